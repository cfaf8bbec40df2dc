/* The skinny loop's quickest form, for aligned operands that are contiguous along k: lanes load their
 * registers straight from global memory, and warps meet only at the end.
 *
 * A sum does not care in which order k comes, as long as A and B agree. So each lane takes whole vectors
 * of each of its rows, and feeds the instructions from them in turn. */
#pragma once

#include "kernel/skinny/tile.h"

enum {
    ROWS_APART = MMA_M * ROW_ELEMENTS / MMA_A_ELEMENTS,
    A_ROWS = WARP_M / ROWS_APART, /* that a lane reads */
    B_ROWS = WARP_N / ROWS_APART,
    BLOCK_STEPS = WARP_K / MMA_K * ROW_ELEMENTS / VECTOR_ELEMENTS,
    TURN_STEPS = STAGES * BLOCK_STEPS
};

/* This lane's rows of an operand, ROWS_APART apart. */
typedef struct lane_rows {
    uint64_t from; /* the first row's next vector */
    int64_t step;
    uint32_t count; /* inside the matrix */
} lane_rows;

typedef struct operands {
    lane_rows a, b;
} operands;

/* Where this lane's vectors start in each k block. They are neighbours, so that the warp's first load of a
 * row asks for a whole cache line. */
DEVICE uint32_t own_k(void)
{
    const warp_place w = place_of_warp();
    return w.slice * WARP_K + mma_a_k(w.lane, 0) / LANE_RUN * BLOCK_STEPS * VECTOR_ELEMENTS;
}

DEVICE lane_rows open_rows(const gms_skinny_source *source, corner at, uint32_t rows, uint32_t own_row)
{
    lane_rows own;
    own.from = at.address + own_row * source->line_step + own_k() * ELEMENT_BYTES;
    own.step = source->line_step * ROWS_APART;
    own.count = own_row < rows ? (rows - own_row + ROWS_APART - 1) / ROWS_APART : 0;
    return own;
}

DEVICE operands open_operands(const gms_skinny_args *args, region r, corner a, corner b)
{
    const warp_place w = place_of_warp();
    const operands in = {open_rows(&args->a, a, r.rows, w.row + mma_a_row(w.lane, 0)),
                         open_rows(&args->b, b, r.cols, w.col + mma_b_col(w.lane, 0))};
    return in;
}

DEVICE void load_rows(const lane_rows *own, uint32_t rows, uint32_t k, bool inside, b128 *vectors)
{
    UNROLL
    for (uint32_t i = 0; i < rows; i++) {
        vectors[i] = zero_vector();
        if (inside && i < own->count)
            vectors[i] = global_load_b128(own->from + i * own->step + k * ELEMENT_BYTES);
    }
}

/* Which word of a lane's vectors of a row stands for element `k` of instruction `step`. */
DEVICE uint32_t word_for(uint32_t step, uint32_t k)
{
    const uint32_t run = k / (MMA_K * LANE_RUN / ROW_ELEMENTS);
    return (step * ROW_ELEMENTS + run * LANE_RUN + k % LANE_RUN) / 2;
}

DEVICE void multiply_vectors(warp_sums *sums, b128 a[TURN_STEPS][A_ROWS], b128 b[TURN_STEPS][B_ROWS],
                             uint32_t step)
{
    UNROLL
    for (uint32_t index = 0; index < SUMS_M * SUMS_N; index++) {
        const uint32_t i = index / SUMS_N, j = index % SUMS_N;
        mma_operand a_words[MMA_A_REGISTERS], b_words[MMA_B_REGISTERS];
        UNROLL
        for (uint32_t r = 0; r < MMA_A_REGISTERS; r++) {
            const uint32_t word = word_for(step, mma_a_k(0, 2 * r));
            a_words[r] = a[word / 4][(i * MMA_M + mma_a_row(0, 2 * r)) / ROWS_APART].word[word % 4];
        }
        UNROLL
        for (uint32_t r = 0; r < MMA_B_REGISTERS; r++) {
            const uint32_t word = word_for(step, mma_b_k(0, 2 * r));
            b_words[r] = b[word / 4][j].word[word % 4];
        }
        mma(sums->at[i][j], a_words, b_words);
    }
}

/* Each turn loads STAGES k blocks, and then multiplies them. Meanwhile other warps' loads are in flight. */
DEVICE void sum_products(const gms_skinny_args *args, const work_item *item, operands *in, warp_sums *sums)
{
    ROLLED
    for (uint32_t k_block = item->k_begin; k_block < item->k_end; k_block += STAGES) {
        const uint32_t blocks = item->k_end - k_block < STAGES ? item->k_end - k_block : (uint32_t)STAGES;
        const uint32_t depth = (blocks - 1) * TILE_K + block_depth(args, k_block + blocks - 1);
        b128 a[TURN_STEPS][A_ROWS], b[TURN_STEPS][B_ROWS];
        UNROLL
        for (uint32_t step = 0; step < TURN_STEPS; step++) {
            const uint32_t k = step / BLOCK_STEPS * TILE_K + step % BLOCK_STEPS * VECTOR_ELEMENTS;
            load_rows(&in->a, A_ROWS, k, own_k() + k < depth, a[step]);
            load_rows(&in->b, B_ROWS, k, own_k() + k < depth, b[step]);
        }
        UNROLL
        for (uint32_t step = 0; step < STAGES * WARP_K / MMA_K; step++)
            multiply_vectors(sums, a, b, step);
        in->a.from += STAGES * TILE_K * ELEMENT_BYTES;
        in->b.from += STAGES * TILE_K * ELEMENT_BYTES;
    }
}
