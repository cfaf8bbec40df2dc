/* One block of the wgmma loop: its shared memory, its ring of stages, and its place in the cluster. */
#pragma once

#include "args/wgmma.h"
#include "hopper.h"
#include "kernel/scheduler.h"

/* A kernel for groups defines this as 1, and takes no other work. */
#ifndef GROUPED
#define GROUPED 0
#endif
/* Likewise for lists: see list.h. */
#ifndef LISTED
#define LISTED 0
#endif

/* Moves the guarded code out of the way. Each jump to code that has not run yet costs a call 0.1 us. */
#define RARELY(condition) __builtin_expect(!!(condition), 0)

enum {
    WARPGROUP = 128,
    SLAB = GMS_WGMMA_SLAB,
    LINE_BYTES = GMS_WGMMA_LINE_BYTES,
    LINE_STEPS = LINE_BYTES / 32, /* instructions along a line */
    CLUSTER = CLUSTER_M * CLUSTER_N,
    PRODUCER_WARP = 4 * CONSUMERS, /* the couriers' warps follow it */
    SLAB_SUMS = TILE_N / 2,        /* accumulators of one thread */

    A_BYTES = TILE_M * LINE_BYTES,
#ifndef STAGE_BYTES /* a loop with another kind of operand has its own */
    STAGE_BYTES = A_BYTES + TILE_N * LINE_BYTES,
#endif
    CHUNK_BYTES = SLAB * LINE_BYTES,

    /* Offsets in shared memory. Each consumer has two chunks of staging, and barriers for them. */
    STAGING = (STAGES + LOW_PLANES) * STAGE_BYTES,
    FULL_BARRIERS = STAGING + CONSUMERS * 2 * CHUNK_BYTES,
    EMPTY_BARRIERS = FULL_BARRIERS + 8 * STAGES,
    STAGING_BARRIERS = EMPTY_BARRIERS + 8 * STAGES,

    /* Offsets among one consumer's barriers: a pair for the two buffers twice, then two for split-K. */
    READY_BARRIERS = 0,
    WRITTEN_BARRIERS = 16,
    INBOX_FULL_BARRIER = 32,
    INBOXES_FREE_BARRIER = 40,
    CONSUMER_BARRIER_BYTES = 48,

    /* Named barriers, one of each for every consumer. */
    STAGING_SYNC = 1,
    TURN_SYNC = STAGING_SYNC + CONSUMERS
};

/* The shuffle tells the compiler that a warp's lanes agree on their role. */
DEVICE uint32_t uniform_warp(void)
{
    return warp_shuffle(thread_index() / WARP_LANES, 0);
}

/* A position in the ring. It carries on from tile to tile. */
typedef struct ring {
    uint32_t base, stage, phase;
} ring;

/* A whole warp calls this. Without the shuffle, each turn of a loop would derive the base again. */
DEVICE ring ring_start(void)
{
    const ring r = {warp_shuffle(shared_base(), 0), 0, 0};
    return r;
}

DEVICE void ring_step(ring *r)
{
    if (++r->stage == STAGES) {
        r->stage = 0;
        r->phase ^= 1;
    }
}

DEVICE void ring_skip(ring *r, uint32_t stages)
{
    r->phase ^= (r->stage + stages) / STAGES & 1;
    r->stage = (r->stage + stages) % STAGES;
}

DEVICE uint32_t stage_address(const ring *r)
{
    return r->base + r->stage * STAGE_BYTES;
}
DEVICE uint32_t full_barrier(const ring *r)
{
    return r->base + FULL_BARRIERS + 8 * r->stage;
}
DEVICE uint32_t empty_barrier(const ring *r)
{
    return r->base + EMPTY_BARRIERS + 8 * r->stage;
}

/* Each warp that has read a stage tells every producer that fills it. */
DEVICE void free_stage(uint32_t empty, uint32_t lane)
{
    if (CLUSTER > 1 && lane < CLUSTER)
        barrier_arrive_peer(empty, lane);
    else if (CLUSTER == 1 && lane == 0)
        barrier_arrive(empty);
}

/* The producer's last step: its block must outlive the other blocks' arrivals on its barriers. */
DEVICE void wait_for_peers(ring r)
{
    for (int i = 0; CLUSTER > 1 && i < STAGES; i++, ring_step(&r))
        barrier_wait(empty_barrier(&r), r.phase ^ 1);
}

DEVICE uint32_t staging_address(uint32_t consumer, uint32_t buffer)
{
    return shared_base() + STAGING + (2 * consumer + buffer) * CHUNK_BYTES;
}

DEVICE uint32_t staging_barriers(uint32_t consumer)
{
    return shared_base() + STAGING_BARRIERS + consumer * CONSUMER_BARRIER_BYTES;
}

DEVICE uint32_t ready_barrier(uint32_t consumer, uint32_t buffer)
{
    return staging_barriers(consumer) + READY_BARRIERS + 8 * buffer;
}

DEVICE uint32_t written_barrier(uint32_t consumer, uint32_t buffer)
{
    return staging_barriers(consumer) + WRITTEN_BARRIERS + 8 * buffer;
}

DEVICE uint32_t at_most(uint32_t line, int64_t lines)
{
    return line < (uint32_t)lines ? line : (uint32_t)lines - 1;
}

DEVICE uint32_t first_row_of(uint32_t consumer)
{
    return PING_PONG ? 0 : consumer * SLABS * SLAB;
}

/* A cluster either shares loads among neighbouring tiles, or splits the k of one tile. */
DEVICE bool splits_k(const gms_wgmma_args *args)
{
    return MAY_SPLIT_K && args->k_parts.value > 1;
}
DEVICE uint32_t rank_m(void)
{
    return CLUSTER_M > 1 ? cluster_rank() % CLUSTER_M : 0;
}
DEVICE uint32_t rank_n(void)
{
    return CLUSTER_N > 1 ? cluster_rank() / CLUSTER_M : 0;
}

/* This block's part of a worker's tile, in elements. */
DEVICE tile_position tile_of_block(tile_position tile)
{
    tile.m = (tile.m * CLUSTER_M + rank_m()) * TILE_M;
    tile.n = (tile.n * CLUSTER_N + rank_n()) * TILE_N;
    return tile;
}

DEVICE bool is_grouped(const gms_wgmma_args *args, uint32_t axis)
{
    return GROUPED && args->schedule.groups.of.axis == axis;
}

/* A map's extents are fixed, and a group's end is not. So TMA sees the lines of a grouped axis through a
 * window, whose line y at place z is the matrix's line y + z. What a box has outside the window is cut off.
 * Of the lines from `line` to `end`, this many fit in it. */
DEVICE int lines_in_window(int line, int end, int height)
{
    return end - line < height ? end - line : height;
}

#if GROUPED
#include "kernel/wgmma/mailbox.h"
#else
DEVICE work_cursor first_block_work(const gms_wgmma_args *args)
{
    const uint32_t block = block_index();
    if (LISTED)
        return first_work(&args->schedule,
                          block - args->first_block + (block < args->first_block ? block_count() : 0));
    return first_work(&args->schedule, MAY_SPLIT_K ? gms_divide(block, args->k_parts) : block / CLUSTER);
}

DEVICE bool has_block_work(const gms_wgmma_args *args, const work_cursor *cursor)
{
    return has_work(&args->schedule, cursor);
}

/* Whether the next item is a whole tile, of at least so many k blocks. */
DEVICE bool has_whole_tile(const gms_wgmma_args *args, const work_cursor *cursor, uint32_t blocks)
{
    return cursor->tile < args->schedule.whole_tiles && args->schedule.k_blocks.value >= blocks;
}

/* The worker's next item, narrowed to this block. */
DEVICE work_item take_block_work(const gms_wgmma_args *args, work_cursor *cursor)
{
    work_item item = take_work(&args->schedule, cursor);
    item.tile = tile_of_block(item.tile);
    if (splits_k(args)) {
        item.k_begin = gms_divide(item.k_end * cluster_rank(), args->k_parts);
        item.k_end = gms_divide(item.k_end * (cluster_rank() + 1), args->k_parts);
    }
    return item;
}

/* For a thread that has nothing to do. */
DEVICE void ignore_work(const gms_wgmma_args *args)
{
    (void)args;
}
#endif

/* Barriers are set up one at a time, so one thread of each of the first warps takes a part. A stage is
 * empty once every warp that reads it, in every block, has said so. */
DEVICE void init_barriers(const gms_wgmma_args *args, uint32_t warp)
{
    if (warp < 2) {
        const uint32_t first = shared_base() + (warp == 0 ? FULL_BARRIERS : EMPTY_BARRIERS);
        UNROLL
        for (int stage = 0; stage < STAGES; stage++)
            barrier_init(first + 8 * stage, warp == 0 ? 1 : 4 * (PING_PONG ? 1 : CONSUMERS) * CLUSTER);
    } else {
        UNROLL
        for (int consumer = 0; consumer < CONSUMERS; consumer++) {
            barrier_init(ready_barrier(consumer, warp - 2), 1);
            barrier_init(written_barrier(consumer, warp - 2), 4);
            if (MAY_SPLIT_K)
                barrier_init(staging_barriers(consumer) +
                                 (warp == 2 ? INBOX_FULL_BARRIER : INBOXES_FREE_BARRIER),
                             warp == 2 ? 1 : args->k_parts.value);
        }
    }
    fence_barrier_init();
}
