/* The arguments of the kernel that puts 16-bit activations in the order of their packed weights. */
#pragma once

#include "args/common.h"

enum {
    GMS_REORDER_THREADS = 256,
    GMS_REORDER_RUN = 8 /* elements that a thread stores at once; an order is padded to a multiple of it */
};

/* A unit is `unit_runs` neighbouring runs of one row. */
typedef struct gms_reorder_args {
    gms_view from, to;
    uint64_t order; /* for each k of `to`, a uint32_t that names the k of `from` */
    uint64_t rows, units;
    uint32_t k, row_runs, unit_runs, row_units;
} gms_reorder_args;
