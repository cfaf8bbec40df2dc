/* The arguments of the portable loop for packed weights, which are its A. */
#pragma once

#include "args/weights.h"

typedef struct gms_records_args {
    gms_gemm_args gemm;
    gms_schedule_args schedule;
    gms_records weights;
    bool b_in_vectors; /* each line of activations is aligned, and contiguous along k */
} gms_records_args;
