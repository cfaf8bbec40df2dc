/* Asks L2 for what a block will soon wait for. */
#pragma once

#include "kernel/mma/layout.h"
#include "kernel/mma/work.h"

enum { CACHE_LINE_BITS = 1024, PREFETCHES_ACROSS = 4 };

DEVICE reach at_most(reach r, int32_t size)
{
    r.left = r.left < size ? r.left : size;
    return r;
}

/* Passes over a view whose lines are not contiguous, or whose address is in memory. */
DEVICE void prefetch_patch(const gms_view *view, uint32_t batch, reach rows, reach cols)
{
    const bool in_rows = view->col_stride == 1;
    if (cols.left <= 0 || view->indirect || (!in_rows && view->row_stride != 1))
        return;
    const int64_t first = view->offset + batch * view->batch_stride + rows.first * view->row_stride +
                          cols.first * view->col_stride;
    const int64_t stride = in_rows ? view->row_stride : view->col_stride;
    const uint32_t line_bits = (in_rows ? cols.left : rows.left) * view->bits,
                   lines = in_rows ? rows.left : cols.left;
    const uint32_t thread = own_thread();
    ROLLED
    for (uint32_t line = thread / PREFETCHES_ACROSS; line < lines; line += THREADS / PREFETCHES_ACROSS) {
        ROLLED
        for (uint32_t bit = thread % PREFETCHES_ACROSS * CACHE_LINE_BITS; bit < line_bits;
             bit += PREFETCHES_ACROSS * CACHE_LINE_BITS)
            prefetch_l2(view->address + ((uint64_t)(first + line * stride) * view->bits + bit) / 8);
    }
}

/* Before a tile is stored: its C, and the blocks that will fill the ring for the cursor's next item. */
DEVICE void prefetch_for_store(const gms_mma_args *args, const work *w, work_cursor cursor)
{
    const gms_gemm_args *gemm = &args->gemm;
    if (args->prefetches_c && !w->partial)
        prefetch_patch(&gemm->out.c, w->batch, at_most(w->rows, TILE_M), at_most(w->cols, TILE_N));
    if (args->schedule.groups.of.axis || !has_work(&args->schedule, &cursor))
        return;
    const work next = work_of(args, take_work(&args->schedule, &cursor));
    const reach k = at_most(next.k, STAGES * TILE_K);
    prefetch_patch(&gemm->a, next.batch, at_most(next.rows, TILE_M), k);
    prefetch_patch(&gemm->b, next.batch, at_most(next.cols, TILE_N), k);
}

DEVICE reach part_of(reach whole, uint32_t part, int32_t size)
{
    const reach r = {(int32_t)part * size, whole.left - (int32_t)part * size};
    return at_most(r, size);
}

/* The blocks that read a line of A or B each ask for a part of it. Reads no memory. */
DEVICE void prefetch_share(const gms_mma_args *args, work_cursor cursor)
{
    const work_item item = take_work(&args->schedule, &cursor);
    const work w = work_of(args, item);
    prefetch_patch(&args->gemm.a, w.batch, at_most(w.rows, TILE_M),
                   part_of(w.k, item.tile.n, args->a.prefetched_k));
    prefetch_patch(&args->gemm.b, w.batch, at_most(w.cols, TILE_N),
                   part_of(w.k, item.tile.m, args->b.prefetched_k));
}
