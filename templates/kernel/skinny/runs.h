/* The part of staged.h for an instruction that gives each lane one run of k, of one row. matrices.h gives the
 * same names. */
#pragma once

/* Where in a stage this lane's first runs start. */
typedef struct lane_offsets {
    uint32_t a, b;
} lane_offsets;

DEVICE lane_offsets offsets_of_lane(const gms_skinny_args *args, warp_place w)
{
    const uint32_t k = w.slice * WARP_K + mma_a_k(w.lane, 0);
    lane_offsets at;
    at.a = tile_offset(TILE_M, args->a.order.k_major, w.row + mma_a_row(w.lane, 0), k);
    at.b = args->a.tile_bytes + tile_offset(TILE_N, args->b.order.k_major, w.col + mma_b_col(w.lane, 0), k);
    return at;
}

DEVICE void load_run(mma_operand *words, uint32_t first, uint32_t tile_rows, bool k_major)
{
    UNROLL
    for (uint32_t i = 0; i < LANE_RUN / 2; i++) {
        const uint32_t at = first + tile_offset(tile_rows, k_major, 0, 2 * i);
        if (!k_major) {
            words[i] = shared_load_b16(at) | (uint32_t)shared_load_b16(at + line_pitch(tile_rows, false))
                                                 << 16;
        } else if (LANE_RUN < VECTOR_ELEMENTS && i == 0) {
            const uint64_t pair = shared_load_b64(at);
            words[0] = (uint32_t)pair;
            words[1] = (uint32_t)(pair >> 32);
        } else if (i % 4 == 0) {
            const b128 vector = shared_load_b128(at);
            UNROLL
            for (uint32_t j = 0; j < 4 && i + j < LANE_RUN / 2; j++)
                words[i + j] = vector.word[j];
        }
    }
}

/* The orders are constants. */
DEVICE void multiply_in_order(warp_sums *sums, uint32_t a_at, uint32_t b_at, bool a_k_major, bool b_k_major)
{
    UNROLL
    for (uint32_t k = 0; k < WARP_K; k += MMA_K) {
        mma_operand a[MMA_A_REGISTERS], b[SUMS_N][MMA_B_REGISTERS];
        UNROLL
        for (uint32_t j = 0; j < SUMS_N; j++)
            load_run(b[j], b_at + tile_offset(TILE_N, b_k_major, j * MMA_N, k), TILE_N, b_k_major);
        UNROLL
        for (uint32_t i = 0; i < SUMS_M; i++) {
            load_run(a, a_at + tile_offset(TILE_M, a_k_major, i * MMA_M, k), TILE_M, a_k_major);
            UNROLL
            for (uint32_t j = 0; j < SUMS_N; j++)
                mma(sums->at[i][j], a, b[j]);
        }
    }
}
