#include "../kernels/planted.h"
#include "primitives.h"

/* Each thread writes the index of its mirror image in the wave, and whether thread `count` is in that. */
KERNEL(mirror_lanes, 1024, 1, planted_args)
{
    const uint32_t thread = thread_index();
    global_store_b32(args->out + 8 * (uint64_t)thread,
                     warp_shuffle(thread, WARP_LANES - 1 - thread % WARP_LANES));
    global_store_b32(args->out + 8 * (uint64_t)thread + 4, warp_any(thread == args->count));
}
