/* One block of the wgmma loop: its shared memory, its ring of stages, and its place in the cluster. */
#pragma once

#include "args/wgmma.h"
#include "hopper.h"
#include "kernel/scheduler.h"

enum {
    WARPGROUP = 128,
    SLAB = GMS_WGMMA_SLAB,
    LINE_BYTES = GMS_WGMMA_LINE_BYTES,
    CLUSTER = CLUSTER_M * CLUSTER_N,
    SLAB_SUMS = TILE_N / 2, /* accumulators of one thread */

    A_BYTES = TILE_M * LINE_BYTES,
    STAGE_BYTES = A_BYTES + TILE_N * LINE_BYTES,
    CHUNK_BYTES = SLAB * LINE_BYTES,

    /* Offsets in shared memory. Each consumer has two chunks of staging, with a barrier for each. */
    STAGING = STAGES * STAGE_BYTES,
    FULL_BARRIERS = STAGING + CONSUMERS * 2 * CHUNK_BYTES,
    EMPTY_BARRIERS = FULL_BARRIERS + 8 * STAGES,
    STAGING_BARRIERS = EMPTY_BARRIERS + 8 * STAGES,

    /* Named barriers, one of each for every consumer. */
    STAGING_SYNC = 1,
    TURN_SYNC = STAGING_SYNC + CONSUMERS
};

/* A position in the ring. It carries on from tile to tile. */
typedef struct ring {
    uint32_t stage, phase;
} ring;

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

DEVICE uint32_t stage_address(uint32_t stage)
{
    return shared_base() + stage * STAGE_BYTES;
}
DEVICE uint32_t full_barrier(uint32_t stage)
{
    return shared_base() + FULL_BARRIERS + 8 * stage;
}
DEVICE uint32_t empty_barrier(uint32_t stage)
{
    return shared_base() + EMPTY_BARRIERS + 8 * stage;
}

DEVICE uint32_t staging_address(uint32_t consumer, uint32_t buffer)
{
    return shared_base() + STAGING + (2 * consumer + buffer) * CHUNK_BYTES;
}

DEVICE uint32_t staging_barrier(uint32_t consumer, uint32_t buffer)
{
    return shared_base() + STAGING_BARRIERS + 8 * (2 * consumer + buffer);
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

DEVICE work_cursor first_block_work(const gms_wgmma_args *args)
{
    const uint32_t worker = MAY_SPLIT_K ? gms_divide(block_index(), args->k_parts) : block_index() / CLUSTER;
    return first_work(&args->schedule, worker);
}

/* The worker's next item, narrowed to this block: its tile is in elements. */
DEVICE work_item take_block_work(const gms_wgmma_args *args, work_cursor *cursor)
{
    work_item item = take_work(&args->schedule, cursor);
    item.tile.m = (item.tile.m * CLUSTER_M + rank_m()) * TILE_M;
    item.tile.n = (item.tile.n * CLUSTER_N + rank_n()) * TILE_N;
    if (splits_k(args)) {
        item.k_begin = gms_divide(item.k_end * cluster_rank(), args->k_parts);
        item.k_end = gms_divide(item.k_end * (cluster_rank() + 1), args->k_parts);
    }
    return item;
}

/* One warp calls this. A stage is empty once every warp that reads it, in every block, has said so. */
DEVICE void init_barriers(const gms_wgmma_args *args, uint32_t lane)
{
    if (lane < STAGES) {
        barrier_init(full_barrier(lane), 1);
        barrier_init(empty_barrier(lane), 4 * (PING_PONG ? 1 : CONSUMERS) * CLUSTER);
    }
    if (lane < CONSUMERS) {
        barrier_init(staging_barrier(lane, 0), 1);
        barrier_init(staging_barrier(lane, 1), args->k_parts.value);
    }
    fence_barrier_init();
}
