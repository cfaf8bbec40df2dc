/* The part of block.h for kernels that take groups. Finding a tile takes loads and a whole warp, so one spare
 * warp runs ahead and posts each item to the block's other threads. An item without k blocks is the last. */
#pragma once

#include "kernel/groups.h"

enum {
    POSTING_WARP = PRODUCER_WARP + 1 + CONSUMERS,
    MAIL_READERS = CONSUMERS * WARPGROUP + 1 + CONSUMERS,

    /* Offsets in a slot. */
    MAIL_POSITION = 0,
    MAIL_K_BLOCKS = 12,
    MAIL_RANGE = 16,
    MAIL_POSTED_BARRIER = 32,
    MAIL_READ_BARRIER = 40,
    MAIL_SLOT_BYTES = 48,
    MAIL_SLOTS = 8,
    MAILBOX = STAGING_BARRIERS + CONSUMERS * CONSUMER_BARRIER_BYTES
};

DEVICE uint32_t mail_slot(uint32_t number)
{
    return shared_base() + MAILBOX + number % MAIL_SLOTS * MAIL_SLOT_BYTES;
}

/* The posting warp calls this. */
DEVICE void init_mailbox(const gms_wgmma_args *args, uint32_t lane)
{
    if (lane < MAIL_SLOTS) {
        barrier_init(mail_slot(lane) + MAIL_POSTED_BARRIER, 1);
        barrier_init(mail_slot(lane) + MAIL_READ_BARRIER, MAIL_READERS);
    }
    const gms_group_schedule *groups = &args->schedule.groups;
    prefetch_l2(groups->of.ends + 4 * least_of(lane * groups->stretch, groups->count - 1));
}

DEVICE void post_item(uint32_t number, tile_position tile, uint32_t k_blocks)
{
    const uint32_t slot = mail_slot(number);
    const b128 position = {{tile.m, tile.n, tile.batch, k_blocks}};
    if (elect_one()) {
        barrier_wait(slot + MAIL_READ_BARRIER, (number / MAIL_SLOTS + 1) % 2);
        shared_store_b128(slot + MAIL_POSITION, position);
        shared_store_b64(slot + MAIL_RANGE, (uint64_t)tile.end << 32 | tile.begin);
        barrier_arrive(slot + MAIL_POSTED_BARRIER);
    }
    warp_sync();
}

/* An empty group of k ends at 0, and gets one block of zeros. */
DEVICE void post_work(const gms_wgmma_args *args)
{
    work_cursor cursor = first_work(&args->schedule, block_index() / CLUSTER);
    group_cursor group = {0};
    work_item item = {0};
    wait_for_predecessor();
    ROLLED
    for (uint32_t number = 0, more = true; more; number++) {
        more = take_group_work(&args->schedule, &cursor, &group, &item);
        tile_position tile = tile_of_block(item.tile);
        tile.m += is_grouped(args, GMS_AXIS_M) ? tile.begin : 0;
        tile.n += is_grouped(args, GMS_AXIS_N) ? tile.begin : 0;
        if (item.k_end == 0)
            tile.begin = tile.end = 0;
        post_item(number, tile, more ? most_of(item.k_end, 1) : 0);
    }
}

/* A reader's cursor only counts the items that it has taken. */
DEVICE work_cursor first_block_work(const gms_wgmma_args *args)
{
    (void)args;
    const work_cursor cursor = {0};
    return cursor;
}

DEVICE bool has_whole_tile(const gms_wgmma_args *args, const work_cursor *cursor, uint32_t blocks)
{
    (void)args;
    barrier_wait(mail_slot(cursor->tile) + MAIL_POSTED_BARRIER, cursor->tile / MAIL_SLOTS % 2);
    return shared_load_b32(mail_slot(cursor->tile) + MAIL_K_BLOCKS) >= most_of(blocks, 1);
}

DEVICE bool has_block_work(const gms_wgmma_args *args, const work_cursor *cursor)
{
    return has_whole_tile(args, cursor, 1);
}

DEVICE work_item take_block_work(const gms_wgmma_args *args, work_cursor *cursor)
{
    (void)args;
    const uint32_t slot = mail_slot(cursor->tile++);
    const b128 position = shared_load_b128(slot + MAIL_POSITION);
    const uint64_t range = shared_load_b64(slot + MAIL_RANGE);
    barrier_arrive(slot + MAIL_READ_BARRIER);
    const tile_position tile = {position.word[0], position.word[1], position.word[2], (uint32_t)range,
                                (uint32_t)(range >> 32)};
    const work_item item = {tile, 0, position.word[3], false, 0};
    return item;
}

DEVICE void ignore_work(const gms_wgmma_args *args)
{
    work_cursor cursor = first_block_work(args);
    while (has_block_work(args, &cursor))
        take_block_work(args, &cursor);
}
