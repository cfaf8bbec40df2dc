/* As roles.h, for a list. Each role runs the products in which its block has tiles, one after another. */
#pragma once

#include "args/list.h"

typedef struct list_cursor {
    const unsigned char *table;
    uint32_t product, tile; /* the next of each cannot be before these */
    ring r;                 /* where the current product starts */
    uint32_t stages;        /* that it takes, less whole pairs of turns */
} list_cursor;

/* A table in device memory was written before the call, but by the generic proxy. */
DEVICE void acquire_maps(const gms_list_args *list, const gms_tensor_map *first, int count)
{
    ROLLED
    for (int i = 0; i < count && list->table; i++)
        tma_acquire_map(first + i);
}

/* The block's next product; NULL after the last. */
DEVICE const product_args *next_product(const gms_list_args *list, list_cursor *at)
{
    if (at->tile >= list->tiles)
        return NULL;
    const uint32_t *ends = (const uint32_t *)at->table;
    ROLLED
    for (uint32_t last = list->count - 1; at->product < last;) {
        const uint32_t middle = (at->product + last) / 2;
        if (ends[middle] > at->tile)
            last = middle;
        else
            at->product = middle + 1;
    }
    const gms_wgmma_args *args =
        (const gms_wgmma_args *)(at->table +
                                 gms_table_offset(list->count, at->product, sizeof(product_args)));
    const uint32_t tiles = (ends[at->product] - at->tile - 1) / block_count() + 1;
    at->tile += tiles * block_count();
    ring_skip(&at->r, at->stages);
    at->stages = tiles % (2 * STAGES) * (args->schedule.k_blocks.value % (2 * STAGES));
    return (const product_args *)args;
}

DEVICE void run_roles(const gms_list_args *list)
{
    const uint32_t warp = uniform_warp(), lane = thread_index() % WARP_LANES;
    if (warp < 4 && elect_one())
        init_barriers(NULL, warp);
    block_sync();
    if (list->table)
        wait_for_predecessor();
    list_cursor at = {list->table ? (const unsigned char *)constant_at(list->table) : list->inline_table, 0,
                      block_index(), ring_start(), 0};
    if (warp >= PRODUCER_WARP) {
        registers_shrink((int)PRODUCER_REGISTERS);
        const uint32_t served = warp - PRODUCER_WARP - 1;
        if (warp == PRODUCER_WARP && elect_one()) {
            for (const product_args *args; (args = next_product(list, &at));) {
                acquire_maps(list, ((const gms_wgmma_args *)args)->a_maps, GMS_WGMMA_OPERAND_MAPS);
                produce(args, at.r);
            }
        } else if (served < CONSUMERS && elect_one()) {
            for (const gms_wgmma_args *args; (args = (const gms_wgmma_args *)next_product(list, &at));) {
                acquire_maps(list, &args->c_map, GMS_WGMMA_RESULT_MAPS);
                deliver(args, served);
            }
        }
    } else {
        registers_grow((int)CONSUMER_REGISTERS);
        for (const product_args *args; (args = next_product(list, &at));)
            consume(args, at.r, warp / 4, warp % 4, lane);
    }
}
