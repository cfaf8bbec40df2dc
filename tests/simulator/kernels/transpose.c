/* One warp transposes the 16 x 16 matrix of 16-bit elements at `in`, of which `count` columns are read, into
 * the tensor `a`. */
#include "hopper.h"
#include "planted.h"

enum { ROW_BYTES = 2 * TRANSPOSE_SIDE };

static void store(const planted_args *args, uint32_t tile)
{
    const planted_fault fault = args->fault;
    tma_store(&args->a, fault == ODD_COORDINATE, -(fault == NEGATIVE_COORDINATE), 0, tile, L2_EVICT_NORMAL);
    tma_store_commit();
    if (fault == OVERWRITE_STORE_SOURCE)
        shared_store_b32(tile, 0);
    tma_store_wait(fault == NO_STORE_WAIT);
}

KERNEL(planted_transpose, WARP_LANES, 1, planted_args)
{
    const planted_fault fault = args->fault;
    const uint32_t lane = thread_index();
    const uint32_t source = shared_base();
    const uint32_t result = source + TRANSPOSE_SIDE * ROW_BYTES;
    const uint32_t valid = lane % 2 ? 2 * args->count - 16 : 16;

    wait_for_predecessor();
    copy_async(source + 16 * lane, args->in + 16ULL * lane, 16, valid);
    if (fault != NO_COPY_COMMIT)
        copy_commit();
    copy_wait(fault == NO_COPY_WAIT);
    warp_sync();
    if (fault == LANE_EXITS && lane == 7)
        return;

    const b128 quarters = load_matrices(source + lane % 16 * ROW_BYTES + lane / 16 * 16, true);
    store_matrices(result + (lane / 16 * 8 + lane % 8) * ROW_BYTES + lane / 8 % 2 * 16, quarters, false);
    if (fault != NO_PROXY_FENCE)
        fence_async_reads();
    if (elect_one())
        store(args, result);
}
