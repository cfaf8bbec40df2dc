/* Stores a whole tile of 8-byte or 16-byte sums straight from registers, in the plain formula. Neighbouring
 * lanes then fill whole sectors, if the destination is aligned and contiguous along m. */
#pragma once

#include "kernel/epilogue.h"
#include "kernel/mma/layout.h"
#include "kernel/mma/work.h"

/* This thread's first element of a tile in memory, and the bytes from one column to the next. */
typedef struct tile_lines {
    uint64_t first;
    int64_t pitch;
} tile_lines;

DEVICE int64_t distance_in(tile_lines lines, uint32_t row, uint32_t col)
{
    return col * lines.pitch + row * NUMBER_BYTES;
}

DEVICE tile_lines tile_lines_at(uint64_t tile, int64_t pitch)
{
    const warp_position at = own_warp();
    tile_lines lines = {tile, pitch};
    lines.first += distance_in(lines, at.row + mma_c_row(at.lane, 0), at.col + mma_c_col(at.lane, 0));
    return lines;
}

DEVICE tile_lines tile_lines_of(const gms_view *view, uint64_t matrix, const work *w)
{
    return tile_lines_at(element_address(view, matrix, w->rows.first, w->cols.first),
                         view->col_stride * NUMBER_BYTES);
}

DEVICE uint64_t sum_address(tile_lines lines, int down, int across, int i)
{
    return lines.first + distance_in(lines, down * WARPS_M * MMA_M + mma_c_row(0, i),
                                     across * WARPS_N * MMA_N + mma_c_col(0, i));
}

/* A column of fragments at a time, so that its loads of C are in flight together. */
DEVICE void store_directly(const gms_mma_args *args, const work *w, factors f, destination to,
                           const warp_sums *sums)
{
    const tile_lines c = tile_lines_of(&args->gemm.out.c, to.c, w);
    tile_lines d = tile_lines_of(&args->gemm.out.d, to.d, w);
    if (w->partial) { /* a slot is a D with alpha 1 and no C */
        gms_factor one = {0};
        one.value.f64[0] = 1;
        const factors plain = {number_of_factor(&one), number_zero(), true, false};
        f = plain;
        d = tile_lines_at(slot_address(&args->schedule, w->slot, 0, 0, NUMBER_BYTES), TILE_M * NUMBER_BYTES);
    }
    enum { COLUMN = FRAGMENTS_M * MMA_C_ELEMENTS };
    UNROLL
    for (int across = 0; across < FRAGMENTS_N; across++) {
        number results[COLUMN];
        UNROLL
        for (int e = 0; e < COLUMN; e++)
            results[e] =
                scale_sum(&f, sum_of(args, &sums->at[e / MMA_C_ELEMENTS][across], e % MMA_C_ELEMENTS));
        if (f.uses_c) {
            UNROLL
            for (int e = 0; e < COLUMN; e++)
                results[e] = add_c(
                    &f, results[e],
                    number_load(sum_address(c, e / MMA_C_ELEMENTS, across, e % MMA_C_ELEMENTS), NUMBER_TYPE));
        }
        UNROLL
        for (int e = 0; e < COLUMN; e++)
            number_store(sum_address(d, e / MMA_C_ELEMENTS, across, e % MMA_C_ELEMENTS), NUMBER_TYPE,
                         results[e]);
    }
}
