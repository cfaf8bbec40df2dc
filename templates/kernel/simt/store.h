/* Takes a tile's sums from shared memory to D, or to a slot, in the order that suits the destination. */
#pragma once

#include "kernel/epilogue.h"
#include "kernel/groups.h"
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
    int64_t row, col; /* of its first, in D */
    uint32_t place, stride;
} results;

DEVICE results results_of(const gms_simt_args *args, tile_position tile, uint32_t shared)
{
    const gms_gemm_args *gemm = &args->gemm;
    const tile_shape shape = shape_of(TILE_M, TILE_N);
    const span rows = span_of_rows(&args->schedule, tile, gemm->m);
    const span cols = span_of_cols(&args->schedule, tile, gemm->n);
    const tile_shape inside = clip_shape(shape, rows.end - rows.begin, cols.end - cols.begin);
    results r;
    r.order = args->schedule.slots_along_n ? GMS_SIMT_ACROSS : GMS_SIMT_DOWN; /* D lies as the slots do */
    r.walk = walk_of(shape, r.order);
    r.count = pieces_inside(shape, r.order, r.walk, inside);
    r.row = rows.begin + r.walk.row;
    r.col = cols.begin + r.walk.col;
    r.place = shared + r.walk.row * SUMS_ROW_BYTES + r.walk.col * NUMBER_BYTES;
    r.stride = (uint32_t)piece_stride(shape, r.order, SUMS_ROW_BYTES, NUMBER_BYTES);
    return r;
}

DEVICE trail trail_in(const gms_view *view, uint64_t matrix, const results *r)
{
    trail t;
    t.address = element_address(view, matrix, r->row, r->col);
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
DEVICE void store_one_by_one(const gms_epilogue_args *out, const factors *f, destination to, const results *r)
{
    enum { MOST = RUN > 1 ? 2 : 1 };
    const tile_shape shape = shape_of(TILE_M, TILE_N);
    const bool along_n = r->order == GMS_SIMT_ACROSS;
    const int gated = out->fused.gate != GMS_NO_SIDE;
    if ((along_n ? r->walk.col : r->walk.row) & gated)
        return;
    ROLLED
    for (int i = 0; i < r->count; i++) {
        const int64_t row = r->row + i * (int)piece_stride(shape, r->order, 1, 0);
        const int64_t col = r->col + i * (int)piece_stride(shape, r->order, 0, 1);
        const uint32_t place = r->place + i * r->stride;
        number sums[2] = {number_from_shared(place),
                          number_from_shared(place + gated * (along_n ? NUMBER_BYTES : SUMS_ROW_BYTES))};
        store_line_by_whole_formula(out, f, to, row, col, along_n, sums, MOST, 1 + gated);
    }
}

DEVICE void store_tile(const gms_simt_args *args, tile_position tile, uint32_t shared)
{
    const results r = results_of(args, tile, shared);
    if (r.count == 0)
        return;
    const gms_epilogue_args *out = &args->gemm.out;
    factors f = load_factors(out);
    const span k = span_of_k(&args->schedule, tile, args->gemm.k);
    f.uses_sum = f.uses_sum && k.end > k.begin; /* an infinite alpha must not meet an empty sum */
    const destination to = destination_of(out, &f, tile.batch);
    if (needs_whole_formula(out)) {
        store_one_by_one(out, &f, to, &r);
        return;
    }
    const trail c = trail_in(&out->c, to.c, &r), d = trail_in(&out->d, to.d, &r);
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
