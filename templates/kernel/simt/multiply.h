/* A thread's sums, and the multiply-adds that feed them from shared memory. The lanes of a warp form a grid
 * of 8 by 4. Each owns a vector of rows and a vector of columns, repeated across the warp's tile. */
#pragma once

#include "kernel/simt/operand.h"

#define LANES_M 8
#define LANES_N 4
#define GRID_LANES (LANES_M * LANES_N) /* a wave of 64 lanes counts as two warps */
#define THREAD_M (WARP_M / LANES_M)
#define THREAD_N (WARP_N / LANES_N)
#define SUMS_ROW_BYTES ((TILE_N + 1) * NUMBER_BYTES) /* odd, so that columns read as fast as rows */

typedef struct thread_sums {
    running_sum at[THREAD_M][THREAD_N];
} thread_sums;

/* Each aligned four lanes cover 2 by 2 of the grid: shared memory then serves a vector to half a warp at
 * once, not to a quarter. */
DEVICE uint32_t first_row_of_thread(void)
{
    const uint32_t warp = thread_index() / GRID_LANES, lane = thread_index() % GRID_LANES;
    return warp % (TILE_M / WARP_M) * WARP_M + (lane / 8 * 2 + lane % 2) * VECTOR;
}

DEVICE uint32_t first_col_of_thread(void)
{
    const uint32_t warp = thread_index() / GRID_LANES, lane = thread_index() % GRID_LANES;
    return warp / (TILE_M / WARP_M) * WARP_N + lane / 2 % LANES_N * VECTOR;
}

/* How far a thread's row (or column) `i` lies from its first. */
DEVICE int spread(int i, int lanes)
{
    return i / VECTOR * VECTOR * lanes + i % VECTOR;
}

DEVICE void clear_sums(thread_sums *sums)
{
    UNROLL
    for (int i = 0; i < THREAD_M * THREAD_N; i++)
        sums->at[i / THREAD_N][i % THREAD_N] = sum_zero();
}

DEVICE void load_numbers(number *numbers, int count, uint32_t first, int lanes)
{
    UNROLL
    for (int i = 0; i < count; i += VECTOR)
        numbers_from_shared(first + spread(i, lanes) * NUMBER_BYTES, numbers + i);
}

/* What a thread multiplies for one k. */
typedef struct fragment {
    number a[THREAD_M], b[THREAD_N];
} fragment;

DEVICE void load_fragment(fragment *f, uint32_t a_first, uint32_t b_first, int k)
{
    load_numbers(f->a, THREAD_M, a_first + k * LINE_BYTES(TILE_M), LANES_M);
    load_numbers(f->b, THREAD_N, b_first + k * LINE_BYTES(TILE_N), LANES_N);
}

DEVICE void multiply_fragment(thread_sums *sums, const fragment *f)
{
    UNROLL
    for (int i = 0; i < THREAD_M; i++) {
        UNROLL
        for (int step = 0; step < THREAD_N; step++) {
            /* To and fro, so that every multiply-add can reuse an operand of the one before. */
            const int j = i % 2 ? THREAD_N - 1 - step : step;
            sums->at[i][j] = sum_add_product(sums->at[i][j], f->a[i], f->b[j]);
        }
    }
}

/* Adds a block's first `depth` products to each sum, in ascending k. */
DEVICE void multiply_block(thread_sums *sums, uint32_t a_shared, uint32_t b_shared, int depth)
{
    const uint32_t a_first = a_shared + first_row_of_thread() * NUMBER_BYTES;
    const uint32_t b_first = b_shared + first_col_of_thread() * NUMBER_BYTES;
    fragment f[2];
    int k = 0;
    ROLLED
    for (; k + UNROLLED_K <= depth; k += UNROLLED_K) {
        load_fragment(&f[0], a_first, b_first, k);
        UNROLL
        for (int i = 0; i < UNROLLED_K; i++) {
            if (i + 1 < UNROLLED_K)
                load_fragment(&f[(i + 1) % 2], a_first, b_first, k + i + 1);
            multiply_fragment(sums, &f[i % 2]);
        }
    }
    ROLLED
    for (; k < depth; k++) {
        load_fragment(&f[0], a_first, b_first, k);
        multiply_fragment(sums, &f[0]);
    }
}

/* Lays the block's sums out row by row. They go column by column, or ptxas joins them into vector stores,
 * which tie each sum to a register in the same bank as its factor from B. */
DEVICE void sums_to_shared(const thread_sums *sums, uint32_t shared)
{
    const uint32_t first =
        shared + first_row_of_thread() * SUMS_ROW_BYTES + first_col_of_thread() * NUMBER_BYTES;
    UNROLL
    for (int j = 0; j < THREAD_N; j++) {
        UNROLL
        for (int i = 0; i < THREAD_M; i++)
            number_to_shared(first + spread(i, LANES_M) * SUMS_ROW_BYTES + spread(j, LANES_N) * NUMBER_BYTES,
                             sum_total(sums->at[i][j]));
    }
}
