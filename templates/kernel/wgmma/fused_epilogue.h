/* The fused epilogue on the wgmma loop's fast ways out. The stager's alpha, by which they all multiply, then
 * stands for d_scale. A bias is added to all the sums in place. An activation or a gate is too long to be
 * unrolled, and takes them a chunk at a time. */
#pragma once

#include "kernel/wgmma/lines.h"
#include "kernel/wgmma/tma_epilogue.h"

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

DEVICE void add_bias_to_column(number sums[SLABS][SLAB_SUMS], int col, float alpha,
                               const uint32_t rows[2 * SLABS], uint32_t word, bool by_columns)
{
    UNROLL
    for (int row = 0; row < 2 * SLABS; row++) {
        number *sum = &sums[row / 2][sum_index(row % 2, col)];
        *sum = number_of_real(f32_fma(alpha, real_of(*sum), f32_from_bits(by_columns ? word : rows[row])));
        pin_number(sum);
    }
}

/* Turns the sums into x, if that is `wanted`. The branches are as in adjust_sums. */
DEVICE void add_bias(const stager *s, number sums[SLABS][SLAB_SUMS], tile_position tile, float alpha,
                     bool wanted)
{
    enum { GROUP = 8 / SLABS };
    const bool by_columns = s->args->out.fused.bias.side == GMS_SIDE_N;
    line_words words = {0};
    uint32_t rows[2 * SLABS] = {0};
    if (wanted) {
        words = load_bias_words(s, tile);
        UNROLL
        for (int row = 0; row < 2 * SLABS; row++)
            rows[row] = row_word(s, &words, row / 2, row % 2);
    }
    UNROLL
    for (int first = 0; first < THREAD_COLUMNS; first += GROUP) {
        if (!opaque(wanted))
            continue;
        UNROLL
        for (int col = first; col < first + GROUP && col < THREAD_COLUMNS; col++)
            add_bias_to_column(sums, col, alpha, rows, col_word(s, &words, col), by_columns);
    }
}

/* Before a tile leaves, by a fast way if `is_fast`. Returns what its sums must still be multiplied by to give
 * x. */
DEVICE float start_fusing(stager *s, number sums[SLABS][SLAB_SUMS], tile_position tile, bool is_fast)
{
    const gms_epilogue_args *out = &s->args->out;
    const bool fuses = is_fused(out) && warp_any(is_fast);
    const bool in_place = fuses && (!s->args->fuses_by_chunks || out->fused.bias.address);
    float alpha = 1;
    if (fuses) {
        alpha = real_of(load_factor(&out->alpha));
        s->f.alpha = number_of_real(load_d_scale(out));
    }
    add_bias(s, sums, tile, alpha, in_place);
    return in_place ? 1 : alpha;
}

/* ---- A chunk of x. Its 16-bit results fill only one `part` of a buffer, and so do any that are gated. ----
 */

enum { GATED_WORDS = CHUNK_WORDS / 2 };

DEVICE void add_c_halves(const stager *s, float x[CHUNK_WORDS], uint32_t buffer, uint32_t part)
{
    UNROLL
    for (int slice = 0; slice < 2; slice++) {
        const b128 c = load_matrices(slice_address(s, buffer, 2 * part + slice, s->along_n), !s->along_n);
        UNROLL
        for (int i = 0; i < 8; i++)
            x[8 * slice + i] =
                plus_c(s, x[8 * slice + i], from_half(s, (uint16_t)(c.word[i / 2] >> i % 2 * 16)));
    }
}

/* Rounds the first `count` results, a constant, in pairs. */
DEVICE void round_to_halves(const stager *s, const number results[CHUNK_WORDS], int count, uint32_t *pairs)
{
    UNROLL
    for (int i = 0; i < count; i += 2)
        pairs[i / 2] = half_pair(s, times_alpha(s, results[i]), times_alpha(s, results[i + 1]));
}

DEVICE void stage_half_part(const stager *s, const number results[CHUNK_WORDS], uint32_t buffer,
                            uint32_t part)
{
    UNROLL
    for (int slice = 0; slice < 2; slice++) {
        b128 matrices;
        round_to_halves(s, results + 8 * slice, 8, matrices.word);
        store_matrices(slice_address(s, buffer, 2 * part + slice, s->along_n), matrices, !s->along_n);
    }
}

/* Moves the gates to the first half of x, and what they multiply to the second. A pair of columns is in one
 * thread. A pair of rows is in lanes four apart, which take one column each. */
DEVICE void pair_up(const stager *s, float x[CHUNK_WORDS])
{
    const bool is_odd_row = s->lane & 4;
    float pairs[CHUNK_WORDS];
    UNROLL
    for (int i = 0; i < GATED_WORDS; i++) {
        pairs[i] = x[2 * i];
        pairs[GATED_WORDS + i] = x[2 * i + 1];
    }
    UNROLL
    for (int i = 0; i < CHUNK_WORDS; i++)
        x[i] = pairs[i];
    if (s->args->out.fused.gate == GMS_SIDE_N)
        return;
    UNROLL
    for (int i = 0; i < GATED_WORDS; i++) {
        float *first = &x[i], *second = &x[GATED_WORDS + i];
        const float taken = f32_from_bits(warp_shuffle(f32_bits(is_odd_row ? *first : *second), s->lane ^ 4));
        *first = is_odd_row ? taken : *first;
        *second = is_odd_row ? *second : taken;
    }
}

/* Where a gated result lies in its buffer. Each bit of the row and the column flips its own bits of this. */
DEVICE uint32_t gated_offset(const gms_wgmma_args *args, uint32_t row, uint32_t col)
{
    const bool along_n = args->d_along_n;
    if (writes_halves(args))
        return swizzled(along_n ? row : col, 2 * (along_n ? col : row));
    if (writes_bytes(args))
        return along_n ? row * SUM_COLUMNS + col : col * (SLAB >> (args->out.fused.gate == GMS_SIDE_M)) + row;
    return sum_offset(along_n, row, col);
}

/* A thread's gated results lie in two rows and four columns. */
typedef struct gated_places {
    uint32_t first, down, across, twice_across;
} gated_places;

DEVICE gated_places gated_places_of(const stager *s, uint32_t part)
{
    const gms_wgmma_args *args = s->args;
    const bool halves_rows = args->out.fused.gate == GMS_SIDE_M;
    const uint32_t row = 16 * s->warp + s->lane / 4, col = SUM_COLUMNS * part + s->lane % 4 * 2 + row % 2;
    const uint32_t down = halves_rows ? 4 : 8, across = halves_rows ? 8 : 4;
    const gated_places places = {gated_offset(args, row >> halves_rows, col >> !halves_rows),
                                 gated_offset(args, down, 0), gated_offset(args, 0, across),
                                 gated_offset(args, 0, 2 * across)};
    return places;
}

DEVICE void stage_gated(const stager *s, const number results[CHUNK_WORDS], uint32_t buffer, uint32_t part)
{
    const gated_places places = gated_places_of(s, part);
    uint32_t at[GATED_WORDS], pairs[CHUNK_WORDS / 2];
    UNROLL
    for (int i = 0; i < GATED_WORDS; i++)
        at[i] = buffer + (places.first ^ (i & 1 ? places.down : 0) ^ (i & 2 ? places.across : 0) ^
                          (i & 4 ? places.twice_across : 0));
    if (writes_halves(s->args)) {
        round_to_halves(s, results, GATED_WORDS, pairs);
        UNROLL
        for (int i = 0; i < GATED_WORDS; i++)
            shared_store_b16(at[i], (uint16_t)(pairs[i / 2] >> i % 2 * 16));
    } else if (writes_bytes(s->args)) {
        round_to_bytes(s, results, pairs);
        UNROLL
        for (int i = 0; i < GATED_WORDS; i++)
            shared_store_b8(at[i], (uint8_t)(pairs[i / 2] >> i % 2 * 8));
    } else {
        UNROLL
        for (int i = 0; i < GATED_WORDS; i++)
            shared_store_b32(at[i], f32_bits(times_alpha(s, results[i])));
    }
}

#if CUSTOM_EPILOGUE
#include "kernel/wgmma/custom_chunk.h"
#else
/* An activation needs nothing loaded ahead. */
typedef int chunk_inputs;

DEVICE chunk_inputs load_chunk_inputs(const stager *s, tile_position tile, uint32_t chunk)
{
    (void)s, (void)tile, (void)chunk;
    return 0;
}
#endif

/* Takes a chunk from x, or from sums if `alpha` is not 1, to just before d_scale. Only 16-bit results without
 * a gate meet C here. Returns whether it has also stored them, as it does all but ungated words and bytes. */
DEVICE bool activate_chunk(stager *s, number sums[CHUNK_WORDS], tile_position tile, uint32_t chunk,
                           float alpha, chunk_inputs *inputs)
{
    const gms_fused_args *fused = &s->args->out.fused;
    const bool gated = !CUSTOM_EPILOGUE && fused->gate != GMS_NO_SIDE;
    const uint32_t in_slab = chunk % SLAB_SUM_CHUNKS, last_part = chunk_span(s->args) / SUM_COLUMNS - 1;
    const uint32_t part = in_slab & last_part;
    /* Most of a tile may lie past a small group's end. */
    const bool is_wanted = !is_grouped(s->args, GMS_AXIS_N) || tile.n + in_slab * SUM_COLUMNS < tile.end;
    const int activation = is_wanted ? fused->activation : (int)GMS_NO_ACTIVATION;
    float x[CHUNK_WORDS];
    UNROLL
    for (int i = 0; i < CHUNK_WORDS; i++)
        x[i] = f32_multiply(alpha, real_of(sums[i]));
    if (s->f.uses_c)
        add_c_halves(s, x, acquire_buffer(s), part);
    if (gated) {
        pair_up(s, x);
        activate(activation, x, GATED_WORDS);
        UNROLL
        for (int i = 0; i < GATED_WORDS; i++)
            sums[i] = number_of_real(f32_multiply(x[i], x[GATED_WORDS + i]));
        stage_gated(s, sums, acquire_buffer(s), part);
    } else {
#if CUSTOM_EPILOGUE
        evaluate_chunk(s, tile, chunk, inputs, x);
#else
        (void)inputs;
        activate(activation, x, CHUNK_WORDS);
#endif
        UNROLL
        for (int i = 0; i < CHUNK_WORDS; i++)
            sums[i] = number_of_real(x[i]);
        if (!writes_halves(s->args))
            return false;
        stage_half_part(s, sums, acquire_buffer(s), part);
    }
    if (part == last_part || in_slab == SLAB_SUM_CHUNKS - 1)
        send_buffer(s);
    return true;
}
