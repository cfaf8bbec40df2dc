/* Reverses each block's run of the `count` words of `in`, through shared memory. */
#include "hopper.h"
#include "planted.h"

KERNEL(planted_reverse, REVERSE_THREADS, 1, planted_args)
{
    const planted_fault fault = args->fault;
    const uint32_t thread = thread_index();
    const uint32_t first = block_index() * REVERSE_THREADS;
    const uint32_t length = args->count - first < REVERSE_THREADS ? args->count - first : REVERSE_THREADS;
    const uint64_t offset = 4ULL * (first + thread);
    if (thread >= length || (fault == EXIT_BEFORE_WAITING && block_index() == 1))
        return;

    prefetch_l2(8);
    if (fault != EARLY_LOAD && (fault != ONLY_ONE_THREAD_WAITS || thread == 0))
        wait_for_predecessor();
    const uint32_t word = global_load_b32(args->in + offset + (fault == MISALIGNED_LOAD ? 2 : 0));
    shared_store_b32(shared_base() + 4 * (thread + (fault == SHARED_PAST_EDGE)), word);
    if (fault == BARRIERS_DISAGREE && thread >= WARP_LANES)
        named_sync(1, REVERSE_THREADS);
    else if (fault != NO_BLOCK_SYNC)
        block_sync();
    const uint32_t opposite = shared_base() +
                              4 * (length - 1 - thread % (fault == ZERO_DIVISOR ? first : length)) +
                              (fault == MISALIGNED_SHARED);
    global_store_b32(args->out + offset + (fault == STORE_PAST_EDGE ? 4 : 0), shared_load_b32(opposite));
}
