/* The wgmma loop's other ways out, each from a staged chunk of sums: to a D of any type, stride and
 * alignment; to a split-K slot; or to the other blocks of the cluster, to be added there. */
#pragma once

#include "kernel/wgmma/staging.h"

/* How much of a chunk lies inside both its tile and D. Either may be negative. */
typedef struct extent {
    int rows, cols;
} extent;

DEVICE extent extent_inside(const stager *s, tile_position origin, tile_position at)
{
    const int m = is_grouped(s->args, GMS_AXIS_M) ? (int)origin.end : (int)s->args->m;
    const int n = is_grouped(s->args, GMS_AXIS_N) ? (int)origin.end : (int)s->args->n;
    const int to_edge = n - (int)at.n, to_tile_end = (int)(origin.n + TILE_N - at.n);
    const int cols = to_edge < to_tile_end ? to_edge : to_tile_end;
    const extent inside = {m - (int)at.m, cols < SUM_COLUMNS ? cols : (int)SUM_COLUMNS};
    return inside;
}

/* Before a tile's main loop, so that its C is in L2 by the end. Threads take the lines in turn. */
DEVICE void prefetch_c(const stager *s, tile_position origin)
{
    const gms_view *c = &s->args->out.c;
    if (is_gated(&s->args->out))
        return;
    const int rows_left = (int)s->args->m - (int)origin.m, cols_left = (int)s->args->n - (int)origin.n;
    const int rows = rows_left < SLABS * SLAB ? rows_left : SLABS * SLAB,
              cols = cols_left < TILE_N ? cols_left : (int)TILE_N;
    const int lines = s->along_n ? rows : cols, last = (s->along_n ? cols : rows) - 1;
    const uint64_t matrix = matrix_address(c, origin.batch);
    ROLLED
    for (int line = (int)(WARP_LANES * s->warp + s->lane); line < lines && last >= 0; line += WARPGROUP) {
        const matrix_line from = line_from(c, matrix, origin.m + (s->along_n ? line : 0),
                                           origin.n + (s->along_n ? 0 : line), s->along_n);
        ROLLED
        for (int i = 0; i < last + SUM_COLUMNS; i += SUM_COLUMNS)
            prefetch_l2(from.first + (i < last ? i : last) * from.step);
    }
    warp_sync();
}

/* For the plain formula. Each warp stores 16 lines, with its lanes along them. */
DEVICE void store_elements(const stager *s, uint32_t buffer, tile_position at, extent inside)
{
    enum { LINES = 16, AT_ONCE = 8 };
    const gms_epilogue_args *out = &s->args->out;
    const int row = (int)(s->along_n ? LINES * s->warp : s->warp / 2 * 32 + s->lane);
    const int col = (int)(s->along_n ? s->lane : s->warp % 2 * LINES);
    if (row >= inside.rows || col >= inside.cols)
        return;
    const int lines = s->along_n ? inside.rows - row : inside.cols - col;
    const destination to = destination_of(out, &s->f, at.batch);
    const uint32_t first = buffer + swizzled(LINES * s->warp, 4 * s->lane);
    ROLLED
    for (int line = 0; line < LINES && line < lines; line += AT_ONCE) {
        number sums[AT_ONCE];
        UNROLL
        for (int i = 0; i < AT_ONCE; i++)
            sums[i] = number_from_bits(shared_load_b32((first ^ 16 * i) + (line + i) * LINE_BYTES));
        store_plain_line(out, &s->f, to, at.m + row + (s->along_n ? line : 0),
                         at.n + col + (s->along_n ? 0 : line), !s->along_n, sums, AT_ONCE, lines - line);
    }
}

/* A chunk's runs of four sums, numbered along its lines. */
enum { CHUNK_RUNS = SLAB * CHUNK_COLUMNS / RUN };

typedef struct run_place {
    int row, col;
    uint32_t offset;
} run_place;

DEVICE run_place place_of_run(const stager *s, uint32_t index)
{
    run_place place;
    place.row = (int)(s->along_n ? index * RUN / CHUNK_COLUMNS : index * RUN % SLAB);
    place.col = (int)(s->along_n ? index * RUN % CHUNK_COLUMNS : index * RUN / SLAB);
    place.offset = sum_offset(s->along_n, place.row, place.col);
    return place;
}

/* Runs that cross the lines instead, so that a warp's lanes are neighbours in D, however it is aligned. */
DEVICE run_place place_of_crossing_run(const stager *s, uint32_t index)
{
    run_place place;
    place.row = (int)(s->along_n ? index / CHUNK_COLUMNS * RUN : index % SLAB);
    place.col = (int)(s->along_n ? index % CHUNK_COLUMNS : index / SLAB * RUN);
    place.offset = sum_offset(s->along_n, place.row, place.col);
    return place;
}

DEVICE uint32_t thread_in_consumer(const stager *s)
{
    return WARP_LANES * s->warp + s->lane;
}

DEVICE void store_to_slot(const stager *s, uint32_t buffer, tile_position at, extent inside, uint32_t slot)
{
    const uint32_t row = at.m % (TILE_M * CLUSTER_M), col = at.n % (TILE_N * CLUSTER_N);
    UNROLL
    for (uint32_t first = 0; first < CHUNK_RUNS; first += WARPGROUP) {
        const run_place place = place_of_run(s, first + thread_in_consumer(s));
        if (place.row < inside.rows && place.col < inside.cols)
            global_store_b128(slot_address(&s->args->schedule, slot, row + place.row, col + place.col, 4),
                              shared_load_b128(buffer + place.offset));
    }
}

DEVICE uint32_t first_run_of(const stager *s, uint32_t rank)
{
    return gms_divide(rank * CHUNK_RUNS + s->args->k_parts.value - 1, s->args->k_parts);
}

/* Block r of a cluster that splits k owns the rth stretch of a chunk's runs. A lone block owns all. */
typedef struct stretch {
    uint32_t rank, first, count, longest;
} stretch;

DEVICE stretch own_stretch(const stager *s)
{
    stretch own = {0, 0, CHUNK_RUNS, CHUNK_RUNS};
    if (MAY_SPLIT_K) {
        own.rank = cluster_rank();
        own.first = first_run_of(s, own.rank);
        own.count = first_run_of(s, own.rank + 1) - own.first;
        own.longest = first_run_of(s, 1);
    }
    return own;
}

/* Sends the other blocks their runs, into their second buffers, and waits for this block's. */
DEVICE void exchange_runs(const stager *s, stretch own)
{
    const uint32_t parts = s->args->k_parts.value, phase = s->stored % 2;
    const uint32_t inbox = s->buffers + CHUNK_BYTES, inbox_full = s->barriers + INBOX_FULL_BARRIER;
    if (thread_in_consumer(s) == 0)
        barrier_arrive_expecting(inbox_full, 16 * own.count * (parts - 1));
    barrier_wait(s->barriers + INBOXES_FREE_BARRIER, phase ^ 1);
    ROLLED
    for (uint32_t sent = 0; sent < CHUNK_RUNS; sent += WARPGROUP) {
        const uint32_t index = sent + thread_in_consumer(s);
        const uint32_t owner = index * parts / CHUNK_RUNS;
        const uint32_t place = (own.rank - (own.rank > owner)) * own.longest + index - first_run_of(s, owner);
        if (owner != own.rank)
            peer_send_b128(inbox + 16 * place, shared_load_b128(s->buffers + place_of_run(s, index).offset),
                           inbox_full, owner);
    }
    barrier_wait(inbox_full, phase);
}

/* Adds the parts of the block's run `i` in the order of k. */
DEVICE run total_of_run(const stager *s, uint32_t buffer, stretch own, uint32_t i, run_place place)
{
    if (!MAY_SPLIT_K)
        return run_from_bits(shared_load_b128(buffer + place.offset));
    run sum = run_zero();
    ROLLED
    for (uint32_t part = 0; part < s->args->k_parts.value; part++) {
        const uint32_t sent = CHUNK_BYTES + 16 * ((part - (part > own.rank)) * own.longest + i);
        sum =
            run_add(sum, run_from_bits(shared_load_b128(buffer + (part == own.rank ? place.offset : sent))));
    }
    return sum;
}

DEVICE run crossing_run(uint32_t buffer, run_place place)
{
    run sums;
    UNROLL
    for (int i = 0; i < RUN; i++)
        sums.at[i] = number_from_bits(shared_load_b32(buffer + (place.offset ^ swizzled(i, 0))));
    return sums;
}

/* The whole formula is long, so this is the kernel's one copy of it. */
DEVICE void store_runs(const stager *s, uint32_t buffer, tile_position at, extent inside, stretch own)
{
    const gms_epilogue_args *out = &s->args->out;
    const bool crosses = !splits_k(s->args) && !is_gated(out), along_n = s->along_n != crosses;
    ROLLED
    for (uint32_t done = 0; done < own.count; done += WARPGROUP) {
        const uint32_t i = done + thread_in_consumer(s);
        const run_place place = crosses ? place_of_crossing_run(s, i) : place_of_run(s, own.first + i);
        if (i >= own.count || place.row >= inside.rows || place.col >= inside.cols)
            continue;
        const run sums = crosses ? crossing_run(buffer, place) : total_of_run(s, buffer, own, i, place);
        const uint32_t row = at.m + place.row, col = at.n + place.col;
        const int left = along_n ? inside.cols - place.col : inside.rows - place.row;
        const uint32_t batch = opaque(at.batch); /* or its addresses wait in registers */
        if (!MAY_SPLIT_K || needs_whole_formula(out))
            store_by_whole_formula(out, &s->f, batch, row, col, along_n, sums.at, RUN, left);
        else
            store_plain_run(out, &s->f, destination_of(out, &s->f, batch), row, col, along_n, left, sums);
    }
}

/* `more` says that another chunk will follow. After the last, a peer may have ended, and must not be
 * signalled. */
DEVICE void store_by_runs(const stager *s, uint32_t buffer, tile_position at, extent inside, bool more)
{
    const stretch own = own_stretch(s);
    if (splits_k(s->args))
        exchange_runs(s, own);
    store_runs(s, buffer, at, inside, own);
    if (splits_k(s->args) && more) {
        staging_sync(s);
        if (thread_in_consumer(s) < s->args->k_parts.value)
            barrier_arrive_peer(s->barriers + INBOXES_FREE_BARRIER, thread_in_consumer(s));
    }
}

/* Sends one chunk of unscaled sums on its way. Alternating buffers makes one sync a chunk enough. */
DEVICE void store_sum_chunk(stager *s, const number sums[CHUNK_WORDS], const work_item *item, uint32_t chunk,
                            bool more)
{
    const tile_position at = chunk_origin(item->tile, chunk, SUM_COLUMNS);
    const extent inside = extent_inside(s, item->tile, at);
    const uint32_t buffer = s->buffers + (splits_k(s->args) ? 0 : s->stored % 2 * CHUNK_BYTES);
    stage_sums(s, sums, buffer, false);
    staging_sync(s);
    if (item->partial)
        store_to_slot(s, buffer, at, inside, item->slot);
    else if (splits_k(s->args) || needs_whole_formula(&s->args->out))
        store_by_runs(s, buffer, at, inside, more);
    else
        store_elements(s, buffer, at, inside);
    warp_sync();
    s->stored++;
}
