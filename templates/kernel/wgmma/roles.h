/* The body of a kernel for one product: it sets the block up, and gives each warp its role. list.h is the
 * body for many. Include either after `produce` and `consume`, which take a product_args. That starts with
 * a gms_wgmma_args. */
#pragma once

DEVICE void set_up_block(const gms_wgmma_args *tiles, uint32_t warp, uint32_t lane)
{
    if (tiles->release_early)
        release_successor();
    if (warp < 4 && elect_one())
        init_barriers(tiles, warp);
    if (warp == PRODUCER_WARP && lane < 8 && tiles->maps_in_use >> lane & 1)
        tma_prefetch_map((const gms_tensor_map *)tiles + lane);
#if GROUPED
    if (warp == POSTING_WARP)
        init_mailbox(tiles, lane);
#endif
    block_sync();
    if (CLUSTER > 1 || splits_k(tiles)) {
        cluster_arrive_relaxed();
        cluster_wait();
    }
}

DEVICE void run_roles(const product_args *args)
{
    const gms_wgmma_args *tiles = (const gms_wgmma_args *)args;
    const uint32_t warp = uniform_warp(), lane = thread_index() % WARP_LANES;
    set_up_block(tiles, warp, lane);
    const ring r = ring_start();
    if (warp >= PRODUCER_WARP) {
        if (PRODUCER_REGISTERS > 0)
            registers_shrink((int)PRODUCER_REGISTERS);
        const uint32_t served = warp - PRODUCER_WARP - 1;
        if (warp == PRODUCER_WARP && elect_one()) {
            produce(args, r);
        } else if (served < CONSUMERS && elect_one()) {
#if GROUPED
            deliver(tiles, served);
        } else if (warp == POSTING_WARP) {
            post_work(tiles);
#else
            if (served == 0)
                prefetch_first_blocks(args);
            deliver(tiles, served);
#endif
        }
    } else {
        if (CONSUMER_REGISTERS > 0)
            registers_grow((int)CONSUMER_REGISTERS);
        consume(args, r, warp / 4, warp % 4, lane);
    }
}
