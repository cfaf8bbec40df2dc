/* From the warps' sums to D or a workspace slot. The slices of k meet in shared memory, in lines that run
 * the way D's do, and are added in a fixed order. */
#pragma once

#include "kernel/epilogue.h"
#include "kernel/skinny/tile.h"

DEVICE uint32_t sum_offset(bool along_n, uint32_t slice, uint32_t row, uint32_t col)
{
    const uint32_t index = along_n ? (slice * TILE_M + row) * (TILE_N + RUN) + col
                                   : (slice * TILE_N + col) * (TILE_M + RUN) + row;
    return index * (uint32_t)sizeof(number);
}

DEVICE void share_sums(const warp_sums *sums, bool along_n)
{
    const warp_place w = place_of_warp();
    UNROLL
    for (uint32_t e = 0; e < MMA_C_ELEMENTS; e++) {
        const uint32_t row = w.row + mma_c_row(w.lane, e), col = w.col + mma_c_col(w.lane, e);
        UNROLL
        for (uint32_t index = 0; index < SUMS_M * SUMS_N; index++) {
            const uint32_t i = index / SUMS_N, j = index % SUMS_N;
            shared_store_b32(shared_base() + sum_offset(along_n, w.slice, row + i * MMA_M, col + j * MMA_N),
                             f32_bits(sums->at[i][j][e]));
        }
    }
}

DEVICE run add_slices(uint32_t address, bool along_n)
{
    run total = run_from_bits(shared_load_b128(address));
    UNROLL
    for (uint32_t slice = 1; slice < SLICES; slice++)
        total = run_add(total, run_from_bits(shared_load_b128(address + sum_offset(along_n, slice, 0, 0))));
    return total;
}

/* A thread has the same run of several lines. `along_n` is a constant. */
DEVICE void store_in_order(const gms_skinny_args *args, const work_item *item, region r,
                           const warp_sums *sums, bool along_n)
{
    const gms_epilogue_args *out = &args->gemm.out;
    const factors f = load_factors(out);
    const destination to = destination_of(out, &f, item->tile.batch);
    const uint32_t line_runs = (along_n ? TILE_N : TILE_M) / RUN;
    const uint32_t along = thread_index() % line_runs * RUN, length = along_n ? r.cols : r.rows;
    const uint32_t lines = along >= length ? 0 : along_n ? r.rows : r.cols;
    share_sums(sums, along_n);
    block_sync();
    ROLLED
    for (uint32_t line = thread_index() / line_runs; line < lines; line += THREADS / line_runs) {
        const uint32_t row = along_n ? line : along, col = along_n ? along : line;
        const run total = add_slices(shared_base() + sum_offset(along_n, 0, row, col), along_n);
        if (item->partial)
            global_store_b128(slot_address(&args->schedule, item->slot, row, col, sizeof(number)),
                              run_bits(total));
        else
            store_run(out, &f, to, r.row + row, r.col + col, along_n, length - along, total);
    }
}

DEVICE void store_sums(const gms_skinny_args *args, const work_item *item, region r, const warp_sums *sums)
{
    if (args->schedule.slots_along_n)
        store_in_order(args, item, r, sums, true);
    else
        store_in_order(args, item, r, sums, false);
}
