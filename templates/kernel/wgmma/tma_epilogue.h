/* The plain epilogue of the wgmma loop: TMA brings C to the staging buffers, and stores D from them. */
#pragma once

#include "kernel/wgmma/staging.h"

DEVICE bool is_plain(const stager *s, const work_item *item)
{
    return TILE_N >= 16 && s->args->tma_stores && s->f.uses_sum && !item->partial;
}

DEVICE uint32_t next_buffer(const stager *s)
{
    return staging_address(s->consumer, s->chunks_done % 2);
}
DEVICE bool writes_f32(const stager *s)
{
    return s->args->out.d.type == GMS_F32;
}
DEVICE uint32_t chunk_columns(bool f32)
{
    return f32 ? (int)SUM_COLUMNS : (int)HALF_COLUMNS;
}
DEVICE uint32_t chunk_count(bool f32)
{
    return f32 ? (int)SUM_CHUNKS : (int)HALF_CHUNKS;
}

/* A chunk is one box, except for f32 along m, where a line holds only 32 rows. */
DEVICE int boxes_in_chunk(const stager *s, bool f32)
{
    return f32 && !s->along_n ? 2 : 1;
}
DEVICE int box_x(const stager *s, tile_position at, int box)
{
    return (int)(s->along_n ? at.n : at.m + 32 * box);
}
DEVICE int box_y(const stager *s, tile_position at)
{
    return (int)(s->along_n ? at.m : at.n);
}

/* Loads a chunk of C into the buffer of chunk number `turn`, or only brings it to L2. */
DEVICE void fetch_c(const stager *s, tile_position origin, uint32_t chunk, bool f32, uint32_t turn, bool load)
{
    const tile_position at = chunk_origin(origin, chunk, chunk_columns(f32));
    const int z = s->args->c_batched ? (int)at.batch : 0;
    const uint32_t buffer = staging_address(s->consumer, turn % 2),
                   barrier = staging_barrier(s->consumer, turn % 2);
    if (load)
        barrier_arrive_expecting(barrier, CHUNK_BYTES);
    ROLLED
    for (int box = 0; box < boxes_in_chunk(s, f32); box++) {
        if (load)
            tma_load(buffer + box * CHUNK_BYTES / 2, &s->args->c_map, box_x(s, at, box), box_y(s, at), z,
                     barrier, L2_EVICT_NORMAL);
        else
            tma_prefetch(&s->args->c_map, box_x(s, at, box), box_y(s, at), z);
    }
}

/* Before a tile's main loop: its first two chunks of C come to the buffers, and the rest to L2. */
DEVICE void request_c(const stager *s, tile_position origin)
{
    if (leads(s)) {
        tma_store_wait(0);
        ROLLED
        for (uint32_t chunk = 0; chunk < chunk_count(writes_f32(s)); chunk++)
            fetch_c(s, origin, chunk, writes_f32(s), s->chunks_done + chunk, chunk < 2);
    }
    warp_sync();
}

/* Returns once the next buffer may be written: it is free, or it holds its chunk of C. */
DEVICE void acquire_buffer(const stager *s, bool with_c)
{
    if (with_c) {
        barrier_wait(staging_barrier(s->consumer, s->chunks_done % 2), s->chunks_done / 2 % 2);
    } else {
        if (leads(s))
            tma_store_wait(1);
        staging_sync(s);
    }
}

DEVICE void send_buffer(stager *s, tile_position origin, uint32_t chunk, bool f32, bool with_c)
{
    fence_async_reads();
    staging_sync(s);
    if (leads(s)) {
        const uint32_t columns = chunk_columns(f32);
        const tile_position at = chunk_origin(origin, chunk, columns);
        const bool is_tail = TILE_N % columns != 0 && at.n + columns > origin.n + TILE_N;
        const gms_tensor_map *map = is_tail ? &s->args->d_tail_map : &s->args->d_map;
        for (int box = 0; box < boxes_in_chunk(s, f32); box++)
            tma_store(map, box_x(s, at, box), box_y(s, at), (int)at.batch,
                      next_buffer(s) + box * CHUNK_BYTES / 2, s->args->d_policy);
        tma_store_commit();
        if (with_c && chunk + 2 < chunk_count(f32)) {
            tma_store_wait(0);
            fetch_c(s, origin, chunk + 2, f32, s->chunks_done, true);
        }
    }
    warp_sync();
    s->chunks_done++;
}

DEVICE void store_f32_chunk(stager *s, float sums[CHUNK_WORDS], tile_position origin, uint32_t chunk)
{
    UNROLL
    for (int i = 0; i < CHUNK_WORDS; i++)
        sums[i] = times_alpha(s, sums[i]);
    acquire_buffer(s, s->f.uses_c);
    if (s->f.uses_c)
        stage_sums(s, sums, next_buffer(s), true);
    else
        stage_sums(s, sums, next_buffer(s), false);
    send_buffer(s, origin, chunk, true, s->f.uses_c);
}

/* `chunk` and `onto_c` are constants. */
DEVICE void stage_halves(const stager *s, float sums[SLABS][SLAB_SUMS], int chunk, bool onto_c)
{
    UNROLL
    for (int slice = 0; slice < CHUNK_SLICES; slice++) {
        const uint32_t address = slice_address(s, next_buffer(s), slice);
        if (has_slice(chunk, slice))
            store_matrices(address, round_slice(s, sums_of_slice(sums, chunk, slice), onto_c, address),
                           !s->along_n);
    }
}

/* Stores a tile's first `count` chunks of 16-bit results. */
DEVICE void store_halves(stager *s, float sums[SLABS][SLAB_SUMS], tile_position origin, uint32_t count)
{
    ROLLED
    for (uint32_t chunk = 0; chunk < count; chunk++) {
        acquire_buffer(s, s->f.uses_c);
        UNROLL
        for (int c = 0; c < HALF_CHUNKS; c++) {
            if (!is_chunk(chunk, c))
                continue;
            if (s->f.uses_c)
                stage_halves(s, sums, c, true);
            else
                stage_halves(s, sums, c, false);
        }
        send_buffer(s, origin, chunk, false, s->f.uses_c);
    }
}

/* A tile's last HELD_CHUNKS can wait in spare registers, rounded, and leave while the next tile's first
 * k blocks multiply. The tensor cores then idle only for the rounding. */
enum { FIRST_HELD = HALF_CHUNKS - HELD_CHUNKS };

typedef struct held_results {
    b128 slices[HELD_CHUNKS > 0 ? HELD_CHUNKS : 1][CHUNK_SLICES];
    tile_position origin;
    uint32_t next; /* HALF_CHUNKS once all have left */
} held_results;

DEVICE void hold_results(const stager *s, held_results *held, float sums[SLABS][SLAB_SUMS],
                         tile_position origin)
{
    UNROLL
    for (int c = FIRST_HELD; c < HALF_CHUNKS; c++) {
        UNROLL
        for (int slice = 0; slice < CHUNK_SLICES; slice++)
            if (has_slice(c, slice))
                held->slices[c - FIRST_HELD][slice] = round_slice(s, sums_of_slice(sums, c, slice), false, 0);
    }
    held->origin = origin;
    held->next = FIRST_HELD;
}

/* Overwrites every field, which frees the registers for the other epilogues. */
DEVICE void hold_nothing(held_results *held)
{
    const held_results nothing = {{{{{0}}}}, {0, 0, 0}, HALF_CHUNKS};
    *held = nothing;
}

DEVICE void store_held_chunk(stager *s, held_results *held)
{
    acquire_buffer(s, false);
    UNROLL
    for (int c = FIRST_HELD; c < HALF_CHUNKS; c++) {
        if (!is_chunk(held->next, c))
            continue;
        UNROLL
        for (int slice = 0; slice < CHUNK_SLICES; slice++)
            if (has_slice(c, slice))
                store_matrices(slice_address(s, next_buffer(s), slice), held->slices[c - FIRST_HELD][slice],
                               !s->along_n);
    }
    send_buffer(s, held->origin, held->next++, false, false);
}
