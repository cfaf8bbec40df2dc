/* What simt and mma share on the host. In both, a block computes tiles by itself, and several share an SM. */
#pragma once

#include "launch/schedule.h"

enum {
    GMS_TILED_FIXED_US,     /* a launch, and the first block's trip from memory */
    GMS_TILED_FMA_NS,       /* one k block of one tile, on an SM that is kept busy */
    GMS_TILED_LATENCY_NS,   /* the same when nothing hides its waits */
    GMS_TILED_TRANSPOSE_NS, /* more, for each operand that is read an element at a time */
    GMS_TILED_TILE_NS,      /* an SM's work to start and to store a tile */
    GMS_TILED_TILE_WAIT_NS, /* a block's waits for the same */
    GMS_TILED_MEMORY_NS_KB, /* a kilobyte to or from memory */
    GMS_TILED_SECTOR_NS_KB, /* a kilobyte from L2, counted in whole sectors */
    GMS_TILED_REDUCE_US,    /* the second launch */
    GMS_TILED_SLOT_NS_KB    /* a kilobyte of partial sums, written and read */
};

#define GMS_TILED_COST_NAMES                                                                                 \
    "fixed_us", "fma_ns", "latency_ns", "transpose_ns", "tile_ns", "tile_wait_ns", "memory_ns_kb",           \
        "sector_ns_kb", "reduce_us", "slot_ns_kb"

gms_tiling gms_tiled_tiling(const gms_job *job);
gms_deal gms_tiled_deal(const gms_job *job, gms_tiling tiling);

/* Whether a view's smaller stride is that from column to column. A stride of 0 leads nowhere. */
static inline bool gms_lies_in_rows(const gms_view *view)
{
    return view->row_stride == 0 || (view->col_stride != 0 && view->col_stride < view->row_stride);
}

/* As the members of gms_loop. `by_element` counts the operands that are read an element at a time. */
const char *gms_tiled_refuse(const gms_job *job);
int gms_tiled_list_options(const gms_job *job, bool likely, gms_options options[GMS_MAX_OPTIONS]);
float gms_tiled_estimate(const gms_job *job, const float costs[GMS_COST_CONSTANTS]);
float gms_tiled_predict(const gms_job *job, int by_element, const float costs[GMS_COST_CONSTANTS]);
gms_needs gms_tiled_needs(const gms_job *job);
