/* From the warps' sums to D or a workspace slot. The slices of k meet in shared memory, in lines that run
 * the way D's do, and are added in a fixed order. */
#pragma once

#include "kernel/epilogue.h"
#include "kernel/skinny/tile.h"

/* The padding keeps a warp's stores in different banks. */
DEVICE uint32_t sum_offset(bool along_n, uint32_t slice, uint32_t row, uint32_t col)
{
    const uint32_t index = along_n ? (slice * TILE_M + row) * (TILE_N + 2 * RUN) + col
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

/* A thread has the same run of several lines of the tile. */
typedef struct own_runs {
    uint32_t along, left; /* where the run starts in its line, and how much of the line follows */
    uint32_t first, step, end;
    bool along_n; /* a constant */
} own_runs;

DEVICE own_runs runs_of_thread(region r, bool along_n)
{
    const uint32_t line_runs = (along_n ? TILE_N : TILE_M) / RUN, length = along_n ? r.cols : r.rows;
    const uint32_t thread = opaque(thread_index()); /* or all this waits in registers during the products */
    own_runs own;
    own.along_n = along_n;
    own.along = thread % line_runs * RUN;
    own.left = length - own.along;
    own.first = thread / line_runs;
    own.step = THREADS / line_runs;
    own.end = own.along >= length ? 0 : along_n ? r.rows : r.cols;
    return own;
}

DEVICE uint32_t row_of(own_runs own, uint32_t line)
{
    return own.along_n ? line : own.along;
}

DEVICE uint32_t col_of(own_runs own, uint32_t line)
{
    return own.along_n ? own.along : line;
}

DEVICE run total_of(own_runs own, uint32_t line)
{
    const uint32_t first = shared_base() + sum_offset(own.along_n, 0, row_of(own, line), col_of(own, line));
    run total = run_from_bits(shared_load_b128(first));
    UNROLL
    for (uint32_t slice = 1; slice < SLICES; slice++)
        total = run_add(total, run_from_bits(shared_load_b128(first + sum_offset(own.along_n, slice, 0, 0))));
    return total;
}

DEVICE void store_to_slot(const gms_schedule_args *schedule, uint32_t slot, own_runs own)
{
    const uint32_t step = own.step * (own.along_n ? schedule->tile_n : schedule->tile_m) * NUMBER_BYTES;
    uint64_t address =
        slot_address(schedule, slot, row_of(own, own.first), col_of(own, own.first), NUMBER_BYTES);
    ROLLED
    for (uint32_t line = own.first; line < own.end; line += own.step, address += step)
        global_store_b128(address, run_bits(total_of(own, line)));
}

/* If the first run is whole and there is no C, the others need no more thought: lines that are a multiple of
 * RUN apart are aligned alike. */
DEVICE void store_to_d(const gms_epilogue_args *out, const factors *f, destination to, region r, own_runs own)
{
    matrix_line d =
        line_from(&out->d, to.d, r.row + row_of(own, own.first), r.col + col_of(own, own.first), own.along_n);
    if (!f->uses_c && !is_fused(out) && is_whole_run(&out->d, d, (int)own.left)) {
        const int64_t step =
            (own.along_n ? out->d.row_stride : out->d.col_stride) * (own.step * (out->d.bits / 8));
        ROLLED
        for (uint32_t line = own.first; line < own.end; line += own.step, d.first += step) {
            run total = total_of(own, line);
            UNROLL
            for (int i = 0; i < RUN; i++)
                total.at[i] = scale_sum(f, total.at[i]);
            store_whole_run(d.first, out->d.type, total);
        }
        return;
    }
    ROLLED
    for (uint32_t line = own.first; line < own.end; line += own.step)
        store_run(out, f, to, r.row + row_of(own, line), r.col + col_of(own, line), own.along_n, own.left,
                  total_of(own, line));
}

DEVICE void store_in_order(const gms_skinny_args *args, const work_item *item, region r,
                           const warp_sums *sums, bool along_n)
{
    const gms_epilogue_args *out = &args->gemm.out;
    const factors f = load_factors(out);
    const destination to = destination_of(out, &f, item->tile.batch);
    share_sums(sums, along_n);
    block_sync();
    if (item->partial)
        store_to_slot(&args->schedule, item->slot, runs_of_thread(r, along_n));
    else
        store_to_d(out, &f, to, r, runs_of_thread(r, along_n));
}

DEVICE void store_sums(const gms_skinny_args *args, const work_item *item, region r, const warp_sums *sums)
{
    if (args->schedule.slots_along_n)
        store_in_order(args, item, r, sums, true);
    else
        store_in_order(args, item, r, sums, false);
}
