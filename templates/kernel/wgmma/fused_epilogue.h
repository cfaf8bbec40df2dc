/* The fused epilogue on the wgmma loop's fast ways out. The stager's alpha, by which they all multiply, then
 * stands for d_scale. The bias and the activation are applied to the sums in place, and a gate as they leave.
 * That code is unrolled, so it knows only the usual types, and no C. The others take a chunk at a time. */
#pragma once

#include "kernel/wgmma/lines.h"
#include "kernel/wgmma/tma_epilogue.h"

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
    ROUGH = INPUT_BITS <= 16                              /* the unrolled activations are */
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

DEVICE uint32_t gated_place(const gated_places *places, int i)
{
    return places->first ^ (i & 1 ? places->down : 0) ^ (i & 2 ? places->across : 0) ^
           (i & 4 ? places->twice_across : 0);
}

DEVICE void stage_gated(const stager *s, const number results[CHUNK_WORDS], uint32_t buffer, uint32_t part)
{
    const gated_places places = gated_places_of(s, part);
    uint32_t at[GATED_WORDS], pairs[CHUNK_WORDS / 2];
    UNROLL
    for (int i = 0; i < GATED_WORDS; i++)
        at[i] = buffer + gated_place(&places, i);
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
    const int activation = is_wanted(s, tile, in_slab) ? fused->activation : (int)GMS_NO_ACTIVATION;
    float x[CHUNK_WORDS];
    UNROLL
    for (int i = 0; i < CHUNK_WORDS; i++)
        x[i] = f32_multiply(alpha, real_of(sums[i]));
    if (s->f.uses_c)
        add_c_halves(s, x, acquire_buffer(s), part);
    if (gated) {
        pair_up(s, x);
        activate(activation, fused->rough, x, GATED_WORDS);
        UNROLL
        for (int i = 0; i < GATED_WORDS; i++)
            sums[i] = number_of_real(f32_multiply(x[i], x[GATED_WORDS + i]));
        stage_gated(s, sums, acquire_buffer(s), part);
    } else {
#if CUSTOM_EPILOGUE
        evaluate_chunk(s, tile, chunk, inputs, x);
#else
        (void)inputs;
        activate(activation, fused->rough, x, CHUNK_WORDS);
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

/* ---- A gate with 16-bit results, unrolled ---- */

DEVICE void store_gated_halves(stager *s, number sums[SLABS][SLAB_SUMS], tile_position tile, float alpha)
{
    const gms_fused_args *fused = &s->args->out.fused;
    const bool halves_rows = fused->gate == GMS_SIDE_M;
    const gated_places places = gated_places_of(s, 0);
    const uint32_t odd_part = gated_offset(s->args, 0, SUM_COLUMNS >> !halves_rows);
    const uint32_t late_part = halves_rows ? 0 : gated_offset(s->args, 0, SUM_COLUMNS);
    uint32_t buffer = 0;
    UNROLL
    for (int chunk = 0; chunk < SUM_CHUNKS; chunk++) {
        const int part = chunk % SLAB_SUM_CHUNKS;
        if (part % 4 == 0 || (part % 2 == 0 && halves_rows))
            buffer = acquire_buffer(s);
        if (is_wanted(s, tile, part)) {
            float x[CHUNK_WORDS];
            take_chunk(sums[chunk / SLAB_SUM_CHUNKS], part, x);
            UNROLL
            for (int i = 0; i < CHUNK_WORDS; i++)
                x[i] = f32_multiply(alpha, x[i]);
            pair_up(s, x);
            activate_smoothly(fused->activation, true, x, GATED_WORDS);
            number results[CHUNK_WORDS];
            UNROLL
            for (int i = 0; i < GATED_WORDS; i++)
                results[i] = number_of_real(f32_multiply(x[i], x[GATED_WORDS + i]));
            uint32_t pairs[GATED_WORDS / 2];
            round_to_halves(s, results, GATED_WORDS, pairs);
            const uint32_t shift = (part & 1 ? odd_part : 0) ^ (part & 2 ? late_part : 0);
            UNROLL
            for (int i = 0; i < GATED_WORDS; i++)
                shared_store_b16(buffer + (gated_place(&places, i) ^ shift),
                                 (uint16_t)(pairs[i / 2] >> i % 2 * 16));
        }
        if (part == SLAB_SUM_CHUNKS - 1 || part % 4 == 3 || (part % 2 == 1 && halves_rows))
            send_buffer(s);
    }
}
