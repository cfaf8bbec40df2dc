/* Running a translated call on the thread's current CUDA context. */
#pragma once

#include "outcome.h"

#include <gemmsmith/gemmsmith.h>

/* Device memory that the program lends to cuBLAS. It may be empty. */
typedef struct workspace {
    void *memory;
    size_t bytes;
} workspace;

outcome serve(gms_problem *problem, workspace lent, void *stream);
