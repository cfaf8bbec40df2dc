/* Kernels that show what a primitive did. */
#include "hopper.h"
#include "planted.h"

/* Loads the box of `a` at (-16, -1), of `count` bytes, and copies out the shared memory as it lies. */
KERNEL(planted_dump, 1, 1, planted_args)
{
    const uint32_t barrier = shared_base() + DUMP_SHARED_BYTES;
    barrier_init(barrier, 1);
    wait_for_predecessor();
    tma_load(shared_base(), &args->a, -16, -1, 0, barrier, L2_EVICT_NORMAL);
    barrier_arrive_expecting(barrier, args->count);
    barrier_wait(barrier, 0);
    for (uint32_t byte = 0; byte < DUMP_SHARED_BYTES; byte += 16)
        global_store_b128(args->out + byte, shared_load_b128(shared_base() + byte));
}

/* For each of `count` floats writes its f16, its bf16, and the f16 widened again. */
KERNEL(planted_convert, 1, 1, planted_args)
{
    wait_for_predecessor();
    for (uint64_t i = 0; i < args->count; i++) {
        const float value = f32_from_bits(global_load_b32(args->in + 4 * i));
        const uint32_t both = permute_bytes(f16_pair(0, value), bf16_pair(value, 0), 0x5432);
        global_store_b32(args->out + 8 * i, both);
        global_store_b32(args->out + 8 * i + 4, f32_bits(f32_from_f16((uint16_t)both)));
    }
}

/* Each warp appends its number in the grid to the list after the count at `out`. */
KERNEL(planted_roll_call, 128, 1, planted_args)
{
    wait_for_predecessor();
    if (elect_one()) {
        const uint64_t place = global_load_b32(args->out) + 1;
        global_store_b32(args->out, (uint32_t)place);
        global_store_b32(args->out + 4 * place, 4 * block_index() + thread_index() / WARP_LANES);
    }
}
