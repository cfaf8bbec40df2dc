/* A word for each row and each column of a consumer's sums: scales, or counts of bits. A warp's lanes
 * load one each and pass them round, which takes few registers. */
#pragma once

#include "kernel/wgmma/staging.h"

enum { LANE_COLUMNS = (TILE_N + WARP_LANES - 1) / WARP_LANES };

typedef struct line_words {
    uint32_t row, cols[LANE_COLUMNS];
} line_words;

/* Past D's edges, a lane takes the last row or column. */
DEVICE uint32_t row_of_lane(const stager *s, tile_position origin)
{
    return at_most(origin.m + s->lane / 16 % SLABS * SLAB + 16 * s->warp + s->lane % 16, s->args->m);
}
DEVICE uint32_t col_of_lane(const stager *s, tile_position origin, int index)
{
    return at_most(origin.n + WARP_LANES * index + s->lane, s->args->n);
}

/* A thread's sums in a slab lie in two rows, and in pairs of columns. */
enum { THREAD_COLUMNS = SLAB_SUMS / 2 };

DEVICE int sum_index(int row, int col)
{
    return col / 2 * 4 + 2 * row + col % 2;
}
DEVICE uint32_t row_word(const stager *s, const line_words *words, int slab, int row)
{
    return warp_shuffle(words->row, 16 * slab + 8 * row + s->lane / 4);
}
DEVICE uint32_t col_word(const stager *s, const line_words *words, int col)
{
    return warp_shuffle(words->cols[col / 8], col / 2 % 4 * 8 + s->lane % 4 * 2 + col % 2);
}

#if SCALED_EPILOGUE
/* The fast epilogues take scaled sums as the bits of an f32. */
DEVICE number adjust_sum(const stager *s, number sum, uint32_t row, uint32_t col)
{
    (void)s;
    return number_of_real(scaled_by_lines(f32_from_bits(row), f32_from_bits(col), sum));
}

DEVICE line_words load_line_words(const stager *s, const work_item *item)
{
    const gms_epilogue_args *out = &s->args->out;
    const tile_position tile = item->tile;
    line_words words;
    words.row = f32_bits(load_line_scale(out, GMS_SIDE_M, tile.batch, row_of_lane(s, tile)));
    UNROLL
    for (int i = 0; i < LANE_COLUMNS; i++)
        words.cols[i] = f32_bits(load_line_scale(out, GMS_SIDE_N, tile.batch, col_of_lane(s, tile, i)));
    return words;
}
#else
/* Turns a sum of ANDs into that of another bit operation. */
DEVICE number adjust_sum(const stager *s, number sum, uint32_t row, uint32_t col)
{
    return number_from_bits(number_bits(sum) * s->args->bit_terms.and_weight + row + col);
}

/* Of the parts of a split k, the first adds the terms. */
DEVICE line_words load_line_words(const stager *s, const work_item *item)
{
    const gms_bit_terms *terms = &s->args->bit_terms;
    const tile_position tile = item->tile;
    line_words words = {0};
    if (item->k_begin > 0)
        return words;
    const uint64_t rows = terms->rows + (s->args->a.batched ? 4 * s->args->m * tile.batch : 0);
    const uint64_t cols = terms->cols + (s->args->b.batched ? 4 * s->args->n * tile.batch : 0);
    words.row = global_load_b32(rows + 4 * (uint64_t)row_of_lane(s, tile));
    UNROLL
    for (int i = 0; i < LANE_COLUMNS; i++)
        words.cols[i] = global_load_b32(cols + 4 * (uint64_t)col_of_lane(s, tile, i));
    return words;
}
#endif

DEVICE void adjust_column(const stager *s, number sums[SLABS][SLAB_SUMS], int col,
                          const uint32_t rows[2 * SLABS], uint32_t word)
{
    UNROLL
    for (int row = 0; row < 2 * SLABS; row++) {
        number *sum = &sums[row / 2][sum_index(row % 2, col)];
        *sum = adjust_sum(s, *sum, rows[row], word);
        pin_number(sum);
    }
}

DEVICE line_words line_words_if(const stager *s, const work_item *item, bool wanted)
{
    line_words words = {0};
    if (RARELY(warp_any(wanted))) /* tells the compiler that the lanes agree */
        words = load_line_words(s, item);
    return words;
}

DEVICE void adjust_sums(const stager *s, number sums[SLABS][SLAB_SUMS], line_words words, bool wanted)
{
    if (!RARELY(warp_any(wanted)))
        return;
    uint32_t rows[2 * SLABS];
    UNROLL
    for (int row = 0; row < 2 * SLABS; row++)
        rows[row] = row_word(s, &words, row / 2, row % 2);
    UNROLL
    for (int col = 0; col < THREAD_COLUMNS; col++)
        adjust_column(s, sums, col, rows, col_word(s, &words, col));
}
