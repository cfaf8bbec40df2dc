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
    if (!CAN_FUSE || !bias->side)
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

enum {
    UNROLLS = NUMBER_TYPE == GMS_F32 && !CUSTOM_EPILOGUE, /* integer sums leave too few registers */
    ROUGH = INPUT_BITS <= 16 /* whether unrolled activations take their rough form */
};

DEVICE void take_chunk(const number sums[SLAB_SUMS], int chunk, float x[CHUNK_WORDS])
{
    UNROLL
    for (int i = 0; i < CHUNK_WORDS; i++)
        x[i] = chunk * CHUNK_WORDS + i < SLAB_SUMS ? real_of(sums[chunk * CHUNK_WORDS + i]) : 0;
}

/* Takes chunk `chunk` (a constant) of each slab from sums to x, and activates it. */
DEVICE void fuse_columns(const stager *s, number sums[SLABS][SLAB_SUMS], int chunk, float alpha,
                         const line_words *bias, int activation)
{
    const bool by_columns = s->args->out.fused.bias.side == GMS_SIDE_N;
    const int first = chunk * CHUNK_WORDS;
    uint32_t cols[CHUNK_WORDS / 2];
    UNROLL
    for (int i = 0; i < CHUNK_WORDS / 2; i++)
        cols[i] = first / 2 + i < THREAD_COLUMNS ? col_word(s, bias, first / 2 + i) : 0;
    UNROLL
    for (int slab = 0; slab < SLABS; slab++) {
        const uint32_t rows[2] = {row_word(s, bias, slab, 0), row_word(s, bias, slab, 1)};
        float x[CHUNK_WORDS];
        take_chunk(sums[slab], chunk, x);
        UNROLL
        for (int i = 0; i < CHUNK_WORDS; i++)
            x[i] =
                f32_fma(alpha, x[i], f32_from_bits(by_columns ? cols[i / 4 * 2 + i % 2] : rows[i / 2 % 2]));
        activate(activation, ROUGH, x, CHUNK_WORDS);
        UNROLL
        for (int i = 0; i < CHUNK_WORDS; i++) {
            if (first + i < SLAB_SUMS) {
                sums[slab][first + i] = number_of_real(x[i]);
                pin_number(&sums[slab][first + i]);
            }
        }
    }
}

/* Before a tile leaves, by a fast way if `is_fast`. Returns what its sums must still be multiplied by to give
 * x. The branches are as in adjust_sums. */
DEVICE float start_fusing(stager *s, number sums[SLABS][SLAB_SUMS], tile_position tile, bool is_fast)
{
    const gms_epilogue_args *out = &s->args->out;
    const bool fuses = is_fused(out) && warp_any(is_fast);
    const bool goes_on = s->args->fuses_by_chunks || out->fused.gate;
    const bool in_place = fuses && (!goes_on || out->fused.bias.address);
    const int activation = !UNROLLS || goes_on ? (int)GMS_NO_ACTIVATION : out->fused.activation;
    line_words bias = {0};
    float alpha = 1;
    if (fuses) {
        bias = load_bias_words(s, tile);
        alpha = real_of(load_factor(&out->alpha));
        s->f.alpha = number_of_real(load_d_scale(out));
    }
    UNROLL
    for (int chunk = 0; chunk < SLAB_SUM_CHUNKS; chunk++)
        if (opaque(in_place && is_wanted(s, tile, chunk)))
            fuse_columns(s, sums, chunk, alpha, &bias, activation);
    return in_place ? 1 : alpha;
}
