/* The records loop on plain multiply-adds. Four neighbouring threads share two rows, and each sums its own
 * quarter of k for every token. mma.h gives the same names. */
#pragma once

#include "kernel/records/results.h"
#include "kernel/records/stages.h"

typedef struct thread_sums {
    float at[TILE_N][2];
} thread_sums;

/* `line` is at this thread's first activations of the piece. */
DEVICE void multiply_piece(float sums[2], const float weights[2 * PIECE_PAIRS], uint32_t line)
{
    UNROLL
    for (uint32_t step = 0; step < PIECE_PAIRS / 2; step++) {
        const uint32_t pair = shared_load_b32(line + step * VECTOR_BYTES);
        UNROLL
        for (uint32_t i = 0; i < 4; i++)
            sums[i / 2] = f32_fma(weights[4 * step + i], f32_from_half(pair, i % 2, INPUT_TYPE), sums[i / 2]);
    }
}

DEVICE void multiply_stage(const gms_records *format, thread_sums *sums, uint32_t stage, uint32_t tokens)
{
    const uint32_t lines = stage + RECORD_ROOM + thread_index() % 4 * 4;
    ROLLED
    for (uint32_t piece = 0; piece < PIECES; piece++) {
        const scaling s = load_scaling(format, stage, piece);
        uint32_t pairs[PIECE_PAIRS];
        UNROLL
        for (uint32_t i = 0; i < PIECE_WORDS; i++)
            widen_word(shared_load_b32(word_address(stage, piece * PIECE_WORDS + i)), &s,
                       &pairs[i * WORD_PAIRS]);
        float weights[2 * PIECE_PAIRS];
        UNROLL
        for (uint32_t i = 0; i < 2 * PIECE_PAIRS; i++)
            weights[i] = f32_from_half(pairs[i / 2], i % 2, INPUT_TYPE);
        UNROLL
        for (uint32_t token = 0; token < TILE_N; token++)
            if (token < tokens)
                multiply_piece(sums->at[token], weights, lines + token * LINE_BYTES + piece * PIECE_BYTES);
    }
}

DEVICE float add_neighbour(float sum, uint32_t distance)
{
    return sum + f32_from_bits(warp_shuffle(f32_bits(sum), thread_index() % WARP_LANES ^ distance));
}

DEVICE void share_sums(const thread_sums *sums, bool along_n)
{
    const uint32_t upper_row = thread_index() / 32 * 16 + thread_index() % 32 / 4;
    UNROLL
    for (uint32_t i = 0; i < 2 * TILE_N; i++) {
        const float total = add_neighbour(add_neighbour(sums->at[i / 2][i % 2], 1), 2);
        if (thread_index() % 4 == 0)
            shared_store_b32(sum_address(along_n, upper_row + i % 2 * 8, i / 2), f32_bits(total));
    }
}
