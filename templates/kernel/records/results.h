/* From the records loop's sums to D or a workspace slot, through lines in shared memory that run as D's do.
 */
#pragma once

#include "args/records.h"
#include "kernel/epilogue.h"
#include "kernel/groups.h"

DEVICE uint32_t sum_address(bool along_n, uint32_t row, uint32_t col)
{
    return shared_base() + NUMBER_BYTES * (along_n ? row * (TILE_N + RUN) + col : col * (TILE_M + RUN) + row);
}

DEVICE void store_tile(const gms_records_args *args, const work_item *item)
{
    const gms_epilogue_args *out = &args->gemm.out;
    const factors f = load_factors(out);
    const destination to = destination_of(out, &f, item->tile.batch);
    const bool along_n = args->schedule.slots_along_n;
    const span tokens = span_of_cols(&args->schedule, item->tile, args->gemm.n);
    ROLLED
    for (uint32_t i = thread_index() * RUN; i < TILE_M * TILE_N; i += THREADS * RUN) {
        const uint32_t row = along_n ? i / TILE_N : i % TILE_M, col = along_n ? i % TILE_N : i / TILE_M;
        const int64_t m = (int64_t)item->tile.m * TILE_M + row, n = tokens.begin + col;
        if (m >= args->gemm.m || n >= tokens.end)
            continue;
        const b128 sums = shared_load_b128(sum_address(along_n, row, col));
        if (item->partial)
            global_store_b128(slot_address(&args->schedule, item->slot, row, col, NUMBER_BYTES), sums);
        else
            store_run(out, &f, to, m, n, along_n, along_n ? tokens.end - n : args->gemm.m - m,
                      run_from_bits(sums));
    }
}
