/* The first steps of a fused epilogue, applied to the sums in place: alpha, the bias and, if nothing must
 * come before it, the activation. The stager's alpha, by which every fast way out multiplies, then stands for
 * d_scale. */
#pragma once

#include "kernel/wgmma/lines.h"

/* Of a slab's chunk. Most of a tile may lie past a small group's end. */
DEVICE bool is_wanted(const stager *s, tile_position tile, uint32_t chunk)
{
    return !is_grouped(s->args, GMS_AXIS_N) || tile.n + chunk * SUM_COLUMNS < tile.end;
}

/* ---- The bias ---- */

/* Before a tile's main loop. Afterwards, a load that misses the SM's cache would take a microsecond. */
DEVICE void prefetch_bias(const stager *s, tile_position tile)
{
    const gms_line_bias *bias = &s->args->out.fused.bias;
    if (!RARELY(CAN_FUSE && bias->side))
        return;
    const uint32_t thread = WARP_LANES * opaque(s->warp) + s->lane;
    const uint32_t line = bias->side == GMS_SIDE_M
                              ? at_most(tile.m + thread % (SLABS * SLAB), s->args->m)
                              : at_most(tile.n + (2 * thread + thread % 2) % TILE_N, s->args->n);
    prefetch_l1(bias_address(bias, tile.batch, line));
}

DEVICE uint32_t bias_word(const stager *s, uint32_t bits)
{
    return f32_bits(bias_from_bits(&s->args->out, bits));
}

DEVICE line_words load_bias_words(const stager *s, tile_position tile)
{
    const gms_line_bias *bias = &s->args->out.fused.bias;
    line_words words = {(uint32_t)NO_BIAS, {0}};
    if (bias->side == GMS_SIDE_M) {
        words.row = (uint32_t)fetch_bias(bias, bias_address(bias, tile.batch, row_of_lane(s, tile)));
    } else if (bias->side == GMS_SIDE_N) {
        UNROLL
        for (int i = 0; i < LANE_COLUMNS; i++)
            words.cols[i] =
                (uint32_t)fetch_bias(bias, bias_address(bias, tile.batch, col_of_lane(s, tile, i)));
    }
    words.row = bias_word(s, words.row);
    UNROLL
    for (int i = 0; i < LANE_COLUMNS; i++)
        words.cols[i] = bias_word(s, words.cols[i]);
    return words;
}

/* ---- In place ---- */

/* Whether activations are unrolled, in their rough form. Integer sums and wide operands leave too few
 * registers. */
enum { UNROLLS = NUMBER_TYPE == GMS_F32 && INPUT_BITS <= 16 && !CUSTOM_EPILOGUE };

/* Each step is one straight pass over the tile, under one branch: a jump for each chunk would double its
 * time. */
#define FOR_WANTED_CHUNKS(s, tile, slab, chunk)                                                              \
    UNROLL                                                                                                   \
    for (int chunk = 0; chunk < SLAB_SUM_CHUNKS; chunk++)                                                    \
        if (is_wanted(s, tile, chunk))                                                                       \
            UNROLL                                                                                           \
    for (int slab = 0; slab < SLABS; slab++)

DEVICE void take_chunk(const number sums[SLAB_SUMS], int chunk, float x[CHUNK_WORDS])
{
    UNROLL
    for (int i = 0; i < CHUNK_WORDS; i++)
        x[i] = chunk * CHUNK_WORDS + i < SLAB_SUMS ? real_of(sums[chunk * CHUNK_WORDS + i]) : 0;
}

DEVICE void put_chunk(number sums[SLAB_SUMS], int chunk, const float x[CHUNK_WORDS])
{
    UNROLL
    for (int i = 0; i < CHUNK_WORDS && chunk * CHUNK_WORDS + i < SLAB_SUMS; i++) {
        sums[chunk * CHUNK_WORDS + i] = number_of_real(x[i]);
        pin_number(&sums[chunk * CHUNK_WORDS + i]);
    }
}

/* Takes the sums to x. `by_columns` is a constant. */
DEVICE void add_bias(const stager *s, number sums[SLABS][SLAB_SUMS], float alpha, const line_words *bias,
                     bool by_columns)
{
    uint32_t rows[2 * SLABS];
    UNROLL
    for (int row = 0; row < 2 * SLABS; row++)
        rows[row] = by_columns ? 0 : row_word(s, bias, row / 2, row % 2);
    UNROLL
    for (int col = 0; col < THREAD_COLUMNS; col++) {
        const uint32_t word = by_columns ? col_word(s, bias, col) : 0;
        UNROLL
        for (int row = 0; row < 2 * SLABS; row++) {
            number *sum = &sums[row / 2][sum_index(row % 2, col)];
            *sum =
                number_of_real(f32_fma(alpha, real_of(*sum), f32_from_bits(by_columns ? word : rows[row])));
            pin_number(sum);
        }
    }
}

DEVICE void activate_sums(const stager *s, number sums[SLABS][SLAB_SUMS], tile_position tile, int activation)
{
    FOR_WANTED_CHUNKS (s, tile, slab, chunk) {
        float x[CHUNK_WORDS];
        take_chunk(sums[slab], chunk, x);
        activate(activation, true, x, CHUNK_WORDS);
        put_chunk(sums[slab], chunk, x);
    }
}

/* Before a tile leaves, by a fast way if `is_fast`. Returns what its sums must still be multiplied by to give
 * x. */
DEVICE float start_fusing(stager *s, number sums[SLABS][SLAB_SUMS], tile_position tile, bool is_fast)
{
    const gms_epilogue_args *out = &s->args->out;
    if (!RARELY(is_fused(out) && warp_any(is_fast)))
        return 1;
    const bool goes_on = s->args->fuses_by_chunks || out->fused.gate;
    const float alpha = real_of(load_factor(&out->alpha));
    s->f.alpha = number_of_real(load_d_scale(out));
    if (goes_on && !out->fused.bias.address)
        return alpha;
    const line_words bias = load_bias_words(s, tile);
    if (out->fused.bias.side == GMS_SIDE_N)
        add_bias(s, sums, alpha, &bias, true);
    else
        add_bias(s, sums, alpha, &bias, false);
    const int activation = !UNROLLS || goes_on ? (int)GMS_NO_ACTIVATION : out->fused.activation;
    if (activation == GMS_RELU)
        activate_sums(s, sums, tile, GMS_RELU);
    else if (activation == GMS_GELU)
        activate_sums(s, sums, tile, GMS_GELU);
    else if (activation > GMS_GELU)
        activate_sums(s, sums, tile, activation);
    return 1;
}
