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
    const int to_edge = (int)s->args->n - (int)at.n, to_tile_end = (int)(origin.n + TILE_N - at.n);
    const int cols = to_edge < to_tile_end ? to_edge : to_tile_end;
    const extent inside = {(int)s->args->m - (int)at.m, cols < SUM_COLUMNS ? cols : (int)SUM_COLUMNS};
    return inside;
}

/* Before a tile's main loop, so that its C is in L2 by the end. Threads take the lines in turn. */
DEVICE void prefetch_c(const stager *s, tile_position origin)
{
    const gms_view *c = &s->args->out.c;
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

/* Each warp stores 16 lines, with its lanes along them. */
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
        store_line(out, &s->f, to, at.m + row + (s->along_n ? line : 0), at.n + col + (s->along_n ? 0 : line),
                   !s->along_n, sums, AT_ONCE, lines - line);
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

/* Block r of the cluster owns the rth stretch of the chunk's runs. The others send it theirs, into its
 * second buffer, and it adds them in the order of k. `more` says that another chunk will follow. */
DEVICE void add_across_cluster(const stager *s, tile_position at, extent inside, bool more)
{
    const gms_divisor parts = s->args->k_parts;
    const uint32_t own = s->buffers, inbox = s->buffers + CHUNK_BYTES;
    const uint32_t inbox_full = s->barriers + INBOX_FULL_BARRIER,
                   inboxes_free = s->barriers + INBOXES_FREE_BARRIER;
    const uint32_t rank = cluster_rank(), phase = s->stored % 2;
    const uint32_t stretch = first_run_of(s, 1), first = first_run_of(s, rank);
    const uint32_t count = first_run_of(s, rank + 1) - first;

    if (thread_in_consumer(s) == 0)
        barrier_arrive_expecting(inbox_full, 16 * count * (parts.value - 1));
    barrier_wait(inboxes_free, phase ^ 1);
    ROLLED
    for (uint32_t sent = 0; sent < CHUNK_RUNS; sent += WARPGROUP) {
        const uint32_t index = sent + thread_in_consumer(s);
        const uint32_t owner = index * parts.value / CHUNK_RUNS;
        const uint32_t place = (rank - (rank > owner)) * stretch + index - first_run_of(s, owner);
        if (owner != rank)
            peer_send_b128(inbox + 16 * place, shared_load_b128(own + place_of_run(s, index).offset),
                           inbox_full, owner);
    }
    const destination to = destination_of(&s->args->out, &s->f, at.batch);
    barrier_wait(inbox_full, phase);
    ROLLED
    for (uint32_t added = 0; added < count; added += WARPGROUP) {
        const uint32_t i = added + thread_in_consumer(s);
        const run_place place = place_of_run(s, first + i);
        if (i >= count || place.row >= inside.rows || place.col >= inside.cols)
            continue;
        run sum = run_zero();
        ROLLED
        for (uint32_t part = 0; part < parts.value; part++) {
            const uint32_t from =
                part == rank ? own + place.offset : inbox + 16 * ((part - (part > rank)) * stretch + i);
            sum = run_add(sum, run_from_bits(shared_load_b128(from)));
        }
        store_run(&s->args->out, &s->f, to, (int64_t)at.m + place.row, (int64_t)at.n + place.col, s->along_n,
                  s->along_n ? inside.cols - place.col : inside.rows - place.row, sum);
    }
    /* After the last chunk a peer may have ended, and must not be signalled. */
    if (more) {
        staging_sync(s);
        if (thread_in_consumer(s) < parts.value)
            barrier_arrive_peer(inboxes_free, thread_in_consumer(s));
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
    if (splits_k(s->args))
        add_across_cluster(s, at, inside, more);
    else if (item->partial)
        store_to_slot(s, buffer, at, inside, item->slot);
    else
        store_elements(s, buffer, at, inside);
    warp_sync();
    s->stored++;
}
