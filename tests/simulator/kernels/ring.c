/* Blocks of a cluster of `count` trade with their neighbours. Each thread writes four words: the previous
 * block's number, the next block's, the next lane's thread index, and whether its warp holds thread 40. */
#include "hopper.h"
#include "planted.h"

static void cluster_sync(void)
{
    cluster_arrive();
    cluster_wait();
}

KERNEL(planted_ring, RING_THREADS, 1, planted_args)
{
    const uint32_t thread = thread_index();
    const uint32_t own = shared_base() + 16 * thread;
    const uint32_t inbox = own + 16 * RING_THREADS;
    const uint32_t barrier = shared_base() + 2 * 16 * RING_THREADS;
    const uint32_t next = (cluster_rank() + 1) % (args->count + (args->fault == RANK_OUTSIDE_CLUSTER));
    const b128 number = {{block_index()}};

    shared_store_b128(own, number);
    if (thread == 0) {
        barrier_init(barrier, 1);
        barrier_arrive_expecting(barrier, 16 * RING_THREADS);
    }
    if (thread < WARP_LANES)
        named_arrive(1, RING_THREADS);
    else
        named_sync(1, RING_THREADS);
    if (args->fault != NO_FIRST_CLUSTER_SYNC)
        cluster_sync();

    peer_send_b128(inbox, number, barrier, next);
    barrier_wait(barrier, 0);
    b128 result = shared_load_b128(inbox);
    result.word[1] = peer_load_b128(own, next).word[0];
    result.word[2] = warp_shuffle(thread, thread + 1);
    result.word[3] = warp_any(thread == 40);
    wait_for_predecessor();
    global_store_b128(args->out + 16ULL * (block_index() * RING_THREADS + thread), result);
    if (args->fault != NO_LAST_CLUSTER_SYNC)
        cluster_sync();
}
