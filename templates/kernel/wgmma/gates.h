/* A gate halves the results, so a chunk of x fills only one `part` of a buffer. */
#pragma once

#include "kernel/wgmma/fused_sums.h"
#include "kernel/wgmma/tma_epilogue.h"

enum { GATED_WORDS = CHUNK_WORDS / 2 };

/* A pair of columns is in one thread. A pair of rows is in lanes four apart, which take one column each. */
DEVICE void pair_rows(const stager *s, float x[CHUNK_WORDS])
{
    const bool is_odd_row = s->lane & 4;
    UNROLL
    for (int i = 0; i < CHUNK_WORDS; i += 2) {
        const float taken = f32_from_bits(warp_shuffle(f32_bits(is_odd_row ? x[i] : x[i + 1]), s->lane ^ 4));
        x[i] = is_odd_row ? taken : x[i];
        x[i + 1] = is_odd_row ? x[i + 1] : taken;
    }
}

/* From pairs to their products, in the first half of x. */
DEVICE void gate_pairs(int activation, bool rough, float x[CHUNK_WORDS])
{
    float gates[GATED_WORDS];
    UNROLL
    for (int i = 0; i < GATED_WORDS; i++)
        gates[i] = x[2 * i];
    activate(activation, rough, gates, GATED_WORDS);
    UNROLL
    for (int i = 0; i < GATED_WORDS; i++)
        x[i] = f32_multiply(gates[i], x[2 * i + 1]);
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

DEVICE void gate_sums(const stager *s, number sums[SLABS][SLAB_SUMS], tile_position tile, float alpha,
                      int activation)
{
    FOR_WANTED_CHUNKS (s, tile, slab, chunk) {
        float x[CHUNK_WORDS];
        take_chunk(sums[slab], chunk, x);
        UNROLL
        for (int i = 0; i < CHUNK_WORDS; i++)
            x[i] = f32_multiply(alpha, x[i]);
        gate_pairs(activation, true, x);
        UNROLL
        for (int i = GATED_WORDS; i < CHUNK_WORDS; i++)
            x[i] = 0;
        put_chunk(sums[slab], chunk, x);
    }
}

/* The usual case, unrolled: a whole tile of 16-bit results, with a smooth activation and no C. */
DEVICE void store_gated_halves(stager *s, number sums[SLABS][SLAB_SUMS], tile_position tile, float alpha)
{
    const gms_fused_args *fused = &s->args->out.fused;
    const bool halves_rows = fused->gate == GMS_SIDE_M;
    if (halves_rows) {
        FOR_WANTED_CHUNKS (s, tile, slab, chunk) {
            float x[CHUNK_WORDS];
            take_chunk(sums[slab], chunk, x);
            pair_rows(s, x);
            put_chunk(sums[slab], chunk, x);
        }
    }
    if (fused->activation == GMS_GELU)
        gate_sums(s, sums, tile, alpha, GMS_GELU);
    else
        gate_sums(s, sums, tile, alpha, fused->activation == GMS_SILU ? GMS_SILU : GMS_GELU_TANH);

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
            number results[CHUNK_WORDS];
            UNROLL
            for (int i = 0; i < GATED_WORDS; i++)
                results[i] = number_of_real(x[i]);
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
