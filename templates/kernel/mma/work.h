/* The scheduler's items, in elements. */
#pragma once

#include "args/mma.h"
#include "kernel/groups.h"
#include "kernel/scheduler.h"

/* From a tile's first element to the end of its matrix, its group or its part of k. */
typedef struct reach {
    int32_t first, left;
} reach;

typedef struct work {
    reach rows, cols, k;
    uint32_t batch, slot;
    bool partial;
} work;

DEVICE reach reach_of(const gms_mma_args *args, tile_position tile, uint32_t axis, uint32_t first,
                      int64_t size)
{
    const span s = span_along(&args->schedule, tile, axis, first, size);
    const reach r = {(int32_t)s.begin, (int32_t)(s.end - s.begin)};
    return r;
}

DEVICE work work_of(const gms_mma_args *args, work_item item)
{
    const reach k = reach_of(args, item.tile, GMS_AXIS_K, 0, args->gemm.k);
    const int32_t begin = (int32_t)item.k_begin * TILE_K, end = (int32_t)item.k_end * TILE_K;
    const work w = {reach_of(args, item.tile, GMS_AXIS_M, item.tile.m * TILE_M, args->gemm.m),
                    reach_of(args, item.tile, GMS_AXIS_N, item.tile.n * TILE_N, args->gemm.n),
                    {k.first + begin, (end < k.left ? end : k.left) - begin},
                    item.tile.batch,
                    item.slot,
                    item.partial};
    return w;
}

/* The whole warp calls it. */
DEVICE bool next_work(const gms_mma_args *args, work_cursor *cursor, work *next)
{
    group_cursor group = {0}; /* each search starts over, which leaves its registers to the products */
    work_item item = {0};
    if (!take_any_work(&args->schedule, cursor, &group, &item))
        return false;
    *next = work_of(args, item);
    return true;
}

/* Repeats next_work from where it started, so that its results need no registers in between. */
DEVICE void find_work_again(const gms_mma_args *args, work_cursor before, work_cursor *cursor, work *w)
{
    *cursor = before;
    cursor->tile = opaque(before.tile);
    cursor->block = opaque(before.block);
    *w = work_of(args, take_work(&args->schedule, cursor));
}
