/* The part of staged.h for an instruction whose registers are 8x8 matrices. runs.h gives the same names. */
#pragma once

enum { MATRIX_SIZE = 8 };

/* Where in a stage this lane points for load_matrices. Each matrix fills one register, and starts where lane
 * 0's first element of that register lies. One load of B holds two steps of k. */
typedef struct lane_offsets {
    uint32_t a, b;
} lane_offsets;

DEVICE lane_offsets offsets_of_lane(const gms_skinny_args *args, warp_place w)
{
    const uint32_t matrix = w.lane / MATRIX_SIZE, line = w.lane % MATRIX_SIZE;
    const uint32_t a_element = 2 * matrix, b_element = 2 * (matrix % MMA_B_REGISTERS);
    const uint32_t a_k = w.slice * WARP_K + mma_a_k(0, a_element);
    const uint32_t b_k = w.slice * WARP_K + matrix / MMA_B_REGISTERS * MMA_K + mma_b_k(0, b_element);
    lane_offsets at;
    at.a = line * line_pitch(TILE_M, args->a.order.k_major) +
           tile_offset(TILE_M, args->a.order.k_major, w.row + mma_a_row(0, a_element), a_k);
    at.b = args->a.tile_bytes + line * line_pitch(TILE_N, args->b.order.k_major) +
           tile_offset(TILE_N, args->b.order.k_major, w.col + mma_b_col(0, b_element), b_k);
    return at;
}

/* The orders are constants. */
DEVICE void multiply_in_order(warp_sums *sums, uint32_t a_at, uint32_t b_at, bool a_k_major, bool b_k_major)
{
    UNROLL
    for (uint32_t k = 0; k < WARP_K; k += 2 * MMA_K) {
        b128 b[SUMS_N];
        UNROLL
        for (uint32_t j = 0; j < SUMS_N; j++)
            b[j] = load_matrices(b_at + tile_offset(TILE_N, b_k_major, j * MMA_N, k), !b_k_major);
        UNROLL
        for (uint32_t index = 0; index < 2 * SUMS_M; index++) {
            const uint32_t i = index % SUMS_M, step = index / SUMS_M;
            const uint32_t offset = tile_offset(TILE_M, a_k_major, i * MMA_M, k + step * MMA_K);
            const b128 a = load_matrices(a_at + offset, !a_k_major);
            UNROLL
            for (uint32_t j = 0; j < SUMS_N; j++)
                mma(sums->at[i][j], a.word, &b[j].word[step * MMA_B_REGISTERS]);
        }
    }
}
