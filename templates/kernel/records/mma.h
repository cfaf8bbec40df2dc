/* The records loop on a matrix instruction: widened pairs are its A fragments. fma.h gives the same names. */
#pragma once

#include "kernel/records/results.h"
#include "kernel/records/stages.h"

typedef struct thread_sums {
    mma_sum at[TILE_N / MMA_N][MMA_C_ELEMENTS];
} thread_sums;

DEVICE void multiply_stage(const gms_records *format, thread_sums *sums, uint32_t stage, uint32_t tokens)
{
    const uint32_t lane = thread_index() % WARP_LANES;
    const uint32_t lines = stage + RECORD_ROOM + lane % MMA_N * LINE_BYTES + lane / MMA_N * VECTOR_BYTES;
    const b128 vectors[2] = {shared_load_b128(word_address(stage, 0)),
                             shared_load_b128(word_address(stage, 4))};
    scaling s = load_scaling(format, stage, 0);
    UNROLL
    for (uint32_t piece = 0; piece < PIECES; piece++) {
        if (piece > 0 && piece % (1U << format->group_shift) == 0)
            s = load_scaling(format, stage, piece);
        uint32_t pairs[PIECE_PAIRS];
        UNROLL
        for (uint32_t i = 0; i < PIECE_WORDS; i++) {
            const uint32_t word = piece * PIECE_WORDS + i;
            widen_word(vectors[word / 4].word[word % 4], &s, &pairs[i * WORD_PAIRS]);
        }
        UNROLL
        for (uint32_t j = 0; j < TILE_N / MMA_N; j++) {
            const b128 b = load_matrices(lines + j * MMA_N * LINE_BYTES + piece * PIECE_BYTES, false);
            UNROLL
            for (uint32_t step = 0; step < GMS_FINEST_GROUP / MMA_K; step++)
                mma(sums->at[j], &pairs[step * MMA_A_REGISTERS], &b.word[step * MMA_B_REGISTERS]);
        }
    }
    (void)tokens;
}

DEVICE void share_sums(const thread_sums *sums, bool along_n)
{
    const uint32_t lane = thread_index() % WARP_LANES, first_row = thread_index() / WARP_LANES * MMA_M;
    UNROLL
    for (uint32_t index = 0; index < TILE_N / MMA_N * MMA_C_ELEMENTS; index++) {
        const uint32_t j = index / MMA_C_ELEMENTS, i = index % MMA_C_ELEMENTS;
        shared_store_b32(sum_address(along_n, first_row + mma_c_row(lane, i), j * MMA_N + mma_c_col(lane, i)),
                         f32_bits(sums->at[j][i]));
    }
}
