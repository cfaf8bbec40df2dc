/* Takes a tile's sums from shared memory to D, or to a slot, in the order that suits the destination. */
#pragma once

#include "kernel/epilogue.h"
#include "kernel/scheduler.h"
#include "kernel/simt/multiply.h"

/* The elements of C that a thread has in flight: a quarter of a large share, or all of a small one. */
#define THREAD_SUMS (THREAD_M * THREAD_N)
#define STORE_RUN (THREAD_SUMS > 8 ? THREAD_SUMS / 4 : THREAD_SUMS)

/* Evenly spaced elements. */
typedef struct trail {
    uint64_t address, stride;
} trail;

/* This thread's share of the sums. */
typedef struct results {
    int order, count;
    walk walk;
    uint32_t place, stride;
} results;

DEVICE results results_of(const gms_simt_args *args, tile_position tile, uint32_t shared)
{
    const gms_gemm_args *gemm = &args->gemm;
    const tile_shape shape = shape_of(TILE_M, TILE_N);
    const tile_shape inside =
        clip_shape(shape, gemm->m - (int64_t)tile.m * TILE_M, gemm->n - (int64_t)tile.n * TILE_N);
    results r;
    r.order = args->schedule.slots_along_n ? GMS_SIMT_ACROSS : GMS_SIMT_DOWN; /* D lies as the slots do */
    r.walk = walk_of(shape, r.order);
    r.count = pieces_inside(shape, r.order, r.walk, inside);
    r.place = shared + r.walk.row * SUMS_ROW_BYTES + r.walk.col * NUMBER_BYTES;
    r.stride = (uint32_t)piece_stride(shape, r.order, SUMS_ROW_BYTES, NUMBER_BYTES);
    return r;
}

DEVICE trail trail_in(const gms_view *view, uint64_t matrix, tile_position tile, const results *r)
{
    trail t;
    t.address = element_address(view, matrix, (int64_t)tile.m * TILE_M + r->walk.row,
                                (int64_t)tile.n * TILE_N + r->walk.col);
    t.stride = piece_stride(shape_of(TILE_M, TILE_N), r->order, view->row_stride, view->col_stride) *
               (view->bits / 8);
    return t;
}

/* C may be D, so only here can its loads be put ahead of the stores. */
DEVICE void store_runs(const gms_epilogue_args *out, const factors *f, results r, trail c, int c_type,
                       trail d, int d_type)
{
    ROLLED
    for (; r.count > 0; r.count -= STORE_RUN) {
        number value[STORE_RUN], old[STORE_RUN];
        UNROLL
        for (int i = 0; i < STORE_RUN; i++, r.place += r.stride)
            value[i] = scale_sum(f, number_from_shared(r.place));
        if (f->uses_c) {
            UNROLL
            for (int i = 0; i < STORE_RUN; i++, c.address += c.stride)
                old[i] = i < r.count ? number_load(c.address, c_type) : number_zero();
            UNROLL
            for (int i = 0; i < STORE_RUN; i++)
                value[i] = add_c(f, value[i], out->c.conjugate ? number_conjugate(old[i]) : old[i]);
        }
        UNROLL
        for (int i = 0; i < STORE_RUN; i++, d.address += d.stride)
            if (i < r.count)
                number_store(d.address, d_type, value[i]);
    }
}

/* For all that store_runs does not know. A gate's thread takes the next sum too. */
DEVICE void store_one_by_one(const gms_epilogue_args *out, const factors *f, destination to,
                             tile_position tile, const results *r)
{
    enum { MOST = RUN > 1 ? 2 : 1 };
    const tile_shape shape = shape_of(TILE_M, TILE_N);
    const bool along_n = r->order == GMS_SIMT_ACROSS;
    const int gated = out->fused.gate != GMS_NO_SIDE;
    if ((along_n ? r->walk.col : r->walk.row) & gated)
        return;
    ROLLED
    for (int i = 0; i < r->count; i++) {
        const int row = r->walk.row + i * (int)piece_stride(shape, r->order, 1, 0);
        const int col = r->walk.col + i * (int)piece_stride(shape, r->order, 0, 1);
        const uint32_t place = r->place + i * r->stride;
        number sums[2] = {number_from_shared(place),
                          number_from_shared(place + gated * (along_n ? NUMBER_BYTES : SUMS_ROW_BYTES))};
        store_line_by_whole_formula(out, f, to, (int64_t)tile.m * TILE_M + row,
                                    (int64_t)tile.n * TILE_N + col, along_n, sums, MOST, 1 + gated);
    }
}

DEVICE void store_tile(const gms_simt_args *args, tile_position tile, uint32_t shared)
{
    const results r = results_of(args, tile, shared);
    if (r.count == 0)
        return;
    const gms_epilogue_args *out = &args->gemm.out;
    factors f = load_factors(out);
    f.uses_sum = f.uses_sum && args->gemm.k > 0; /* an infinite alpha must not meet an empty sum */
    const destination to = destination_of(out, &f, tile.batch);
    if (needs_whole_formula(out)) {
        store_one_by_one(out, &f, to, tile, &r);
        return;
    }
    const trail c = trail_in(&out->c, to.c, tile, &r), d = trail_in(&out->d, to.d, tile, &r);
    if (!NARROWER_OUTPUTS || (out->c.type == NUMBER_TYPE && out->d.type == NUMBER_TYPE))
        store_runs(out, &f, r, c, NUMBER_TYPE, d, NUMBER_TYPE);
    else
        store_runs(out, &f, r, c, out->c.type, d, out->d.type);
}

DEVICE void store_slot(const gms_simt_args *args, const work_item *item, uint32_t shared)
{
    const results r = results_of(args, item->tile, shared);
    const uint64_t first = slot_address(&args->schedule, item->slot, r.walk.row, r.walk.col, NUMBER_BYTES);
    for (int i = 0; i < r.count; i++)
        number_store(first + (uint64_t)i * THREADS * NUMBER_BYTES, NUMBER_TYPE,
                     number_from_shared(r.place + i * r.stride));
}
