/* Takes a tile's sums to D or to a slot, through shared memory, a slab of rows at a time. A slab lies there
 * in lines that run as D's do. Neighbouring threads take neighbours in a line, and each takes a few lines,
 * so accesses coalesce at any alignment and several loads of C are in flight. */
#pragma once

#include "kernel/epilogue.h"
#include "kernel/mma/work.h"

enum {
    SLAB_M = TILE_M / SLABS,
    SLAB_FRAGMENTS = FRAGMENTS_M / SLABS,
    SLAB_BYTES = SLAB_M * TILE_N * NUMBER_BYTES + (SLAB_M > TILE_N ? SLAB_M : TILE_N) * CHUNK_BYTES,
    PIECE = NUMBER_BYTES < 16 && SLAB_M * TILE_N >= 8 * THREADS ? 8 : 4
};

typedef struct warp_sums {
    sum_fragment at[FRAGMENTS_M][FRAGMENTS_N];
} warp_sums;

#if STORES_DIRECTLY
#include "kernel/mma/direct_store.h"
#endif

DEVICE uint32_t slab_pitch(bool along_n)
{
    return (along_n ? TILE_N : (int)SLAB_M) * NUMBER_BYTES + CHUNK_BYTES;
}

DEVICE uint32_t slab_place(bool along_n, uint32_t row, uint32_t col)
{
    return (along_n ? row : col) * slab_pitch(along_n) + (along_n ? col : row) * NUMBER_BYTES;
}

/* Each slice of k has a slab of its own. `slab` and `along_n` are constants. */
DEVICE void sums_to_slab(__attribute__((unused)) const gms_mma_args *args, const warp_sums *sums, int slab,
                         bool along_n)
{
    const warp_position at = own_warp();
    const uint32_t lane = USES_WMMA ? 0 : at.lane;
    const uint32_t first = shared_base() + at.slice * SLAB_BYTES +
                           slab_place(along_n, at.row + mma_c_row(lane, 0), at.col + mma_c_col(lane, 0));
    UNROLL
    for (int f = 0; f < SLAB_FRAGMENTS * FRAGMENTS_N; f++) {
        const int down = f / FRAGMENTS_N, across = f % FRAGMENTS_N;
        const sum_fragment *own = &sums->at[slab * SLAB_FRAGMENTS + down][across];
        const uint32_t place = first + slab_place(along_n, down * WARPS_M * MMA_M, across * WARPS_N * MMA_N);
#if USES_WMMA
        mma_store(own->part[0], place, slab_pitch(along_n), along_n);
#else
        UNROLL
        for (int i = 0; i < MMA_C_ELEMENTS; i++)
            number_to_shared(place + slab_place(along_n, mma_c_row(0, i), mma_c_col(0, i)),
                             sum_of(args, own, i));
#endif
    }
}

DEVICE number sum_of_slices(uint32_t address)
{
    number sum = number_from_shared(address);
    UNROLL
    for (int slice = 1; slice < SLICES; slice++)
        sum = number_add(sum, number_from_shared(address + slice * SLAB_BYTES));
    return sum;
}

DEVICE void store_to_slot(const gms_schedule_args *s, uint32_t slot, uint32_t row, uint32_t col, bool crosses,
                          const number sums[PIECE])
{
    const int64_t pitch = (s->slots_along_n ? TILE_N : TILE_M) * NUMBER_BYTES;
    const matrix_line to = {slot_address(s, slot, row, col, NUMBER_BYTES), crosses ? pitch : NUMBER_BYTES};
    store_as(NUMBER_TYPE, to, sums, PIECE, PIECE);
}

/* A piece is what a thread finishes at once. It crosses the lines, unless a gate needs pairs along them. */
DEVICE void store_slab(const gms_mma_args *args, const work *w, const factors *f, destination to, int slab)
{
    const gms_schedule_args *s = &args->schedule;
    const bool lines_along_n = s->slots_along_n, crosses = args->gemm.out.fused.gate == GMS_NO_SIDE;
    const bool along_n = lines_along_n != crosses;
    const uint32_t step = crosses ? slab_pitch(lines_along_n) : NUMBER_BYTES;
    ROLLED
    for (uint32_t piece = own_thread(); piece < SLAB_M * TILE_N / PIECE; piece += THREADS) {
        const uint32_t index = crosses ? piece : piece * PIECE;
        const uint32_t line = (lines_along_n ? index / TILE_N : index / SLAB_M) * (crosses ? PIECE : 1);
        const uint32_t in_line = lines_along_n ? index % TILE_N : index % SLAB_M;
        const uint32_t tile_row = slab * SLAB_M + (lines_along_n ? line : in_line);
        const uint32_t tile_col = lines_along_n ? in_line : line;
        const int32_t rows_left = w->rows.left - (int32_t)tile_row,
                      cols_left = w->cols.left - (int32_t)tile_col;
        if (rows_left <= 0 || cols_left <= 0)
            continue;
        const uint32_t first = shared_base() + line * slab_pitch(lines_along_n) + in_line * NUMBER_BYTES;
        number sums[PIECE];
        UNROLL
        for (int i = 0; i < PIECE; i++)
            sums[i] = sum_of_slices(first + i * step);
        if (w->partial) {
            store_to_slot(s, w->slot, tile_row, tile_col, crosses, sums);
        } else {
            store_line(&args->gemm.out, f, to, w->rows.first + tile_row, w->cols.first + tile_col, along_n,
                       sums, PIECE, along_n ? cols_left : rows_left);
        }
    }
}

/* The slabs take the stages' place. */
DEVICE void store_tile(const gms_mma_args *args, const work *w, const warp_sums *sums)
{
    factors f = load_factors(&args->gemm.out);
    f.uses_sum =
        f.uses_sum && (!TAKES_GROUPS || w->k.left > 0); /* an infinite alpha must not meet an empty sum */
    const destination to = destination_of(&args->gemm.out, &f, w->batch);
#if STORES_DIRECTLY
    if (w->partial ? !args->schedule.slots_along_n
                   : args->stores_directly && w->rows.left >= TILE_M && w->cols.left >= TILE_N) {
        store_directly(args, w, f, to, sums);
        block_sync();
        return;
    }
#endif
    ROLLED
    for (int slab = 0; slab < SLABS; slab++) {
        block_sync();
        UNROLL
        for (int constant = 0; constant < SLABS; constant++) {
            if (constant == slab && args->schedule.slots_along_n)
                sums_to_slab(args, sums, constant, true);
            else if (constant == slab)
                sums_to_slab(args, sums, constant, false);
        }
        block_sync();
        store_slab(args, w, &f, to, slab);
    }
    block_sync();
}
