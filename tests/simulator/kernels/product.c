/* A cluster of two blocks multiplies 128 rows of bf16 `a` by 64 columns of `b`, over `count` k blocks. One
 * warpgroup loads, with B multicast, and the other multiplies. */
#include "hopper.h"
#include "planted.h"

enum { SIDE = PRODUCT_SIDE, TILE_BYTES = 2 * SIDE * SIDE, STAGES = 2, BLOCKS = 2, WARPGROUP = 128 };

static uint32_t tile_of(uint32_t k_block, bool is_b)
{
    return shared_base() + (k_block % STAGES * 2 + is_b) * TILE_BYTES;
}

static uint32_t full(uint32_t k_block)
{
    return shared_base() + STAGES * 2 * TILE_BYTES + k_block % STAGES * 16;
}

static uint32_t empty(uint32_t k_block)
{
    return full(k_block) + 8;
}

/* A tile is boxes of SIDE rows of this many bytes, end to end. */
static uint32_t box_width(const planted_args *args)
{
    return args->swizzle ? args->swizzle : 16;
}

static void load_tiles(const planted_args *args, uint32_t k_block)
{
    const int m = (int)cluster_rank() * SIDE;
    const int k = (int)k_block * SIDE;
    for (int x = 0; x < SIDE; x += (int)box_width(args) / 2) {
        const uint32_t box = 2 * SIDE * (uint32_t)x;
        tma_load(tile_of(k_block, false) + box, &args->a, x + (args->a_by_m ? m : k), args->a_by_m ? k : m, 0,
                 full(k_block), L2_EVICT_NORMAL);
        if (cluster_rank() == 0)
            tma_multicast(tile_of(k_block, true) + box, &args->b, x + (args->b_by_n ? 0 : k),
                          args->b_by_n ? k : 0, 0, full(k_block), 3, L2_EVICT_NORMAL);
    }
}

static void produce(const planted_args *args)
{
    const planted_fault fault = args->fault;
    const uint32_t bytes = (2 - (fault == TOO_FEW_BYTES) + (fault == TOO_MANY_BYTES)) * TILE_BYTES;
    tma_prefetch(&args->a, 0, 0, 0);
    if (fault != EARLY_TMA)
        wait_for_predecessor();
    for (uint32_t k_block = 0; k_block < args->count + (fault == EXTRA_LOAD); k_block++) {
        if (fault != NO_EMPTY_WAIT)
            barrier_wait(empty(k_block), (k_block / STAGES + (fault != PRODUCER_PHASE_FLIPPED)) % 2);
        barrier_arrive_expecting(full(k_block), bytes);
        load_tiles(args, k_block);
    }
}

static uint64_t descriptor(const planted_args *args, uint32_t tile, bool mn_major, uint32_t step)
{
    const uint32_t width = box_width(args);
    const uint32_t box_bytes = SIDE * width;
    const uint32_t start = mn_major ? 16 * step * width : 32 * step / width * box_bytes + 32 * step % width;
    const bool exchanged = mn_major && !args->swizzle;
    const uint64_t leading = exchanged ? 8 * width : box_bytes;
    const uint64_t stride = exchanged ? box_bytes : 8 * width;
    const uint64_t mode = width == 128 ? 1 : width == 64 ? 2 : width == 32 ? 3 : 0;
    return (mode + (args->fault == WRONG_SWIZZLE)) << 62 | (stride / 16) * (1ULL << 32) | leading / 16 << 16 |
           ((tile + start) & 0x3FFFF) >> 4;
}

static void multiply(const planted_args *args, uint32_t k_block, float *sums)
{
    if (args->fault != NO_WGMMA_FENCE)
        wgmma_fence();
    for (uint32_t step = 0; step < SIDE / 16; step++)
        simulate_wgmma(sums, GMS_BF16, GMS_BF16, SIDE,
                       descriptor(args, tile_of(k_block, false), args->a_by_m, step),
                       descriptor(args, tile_of(k_block, true), args->b_by_n, step), k_block || step,
                       args->a_by_m, args->b_by_n);
    wgmma_commit();
}

static void consume(const planted_args *args)
{
    const planted_fault fault = args->fault;
    const uint32_t thread = thread_index();
    float sums[SIDE / 2] = {0};
    for (uint32_t k_block = 0; k_block < args->count; k_block++) {
        if (fault != NO_FULL_WAIT)
            barrier_wait(full(k_block), (k_block / STAGES + (fault == CONSUMER_PHASE_FLIPPED)) % 2);
        multiply(args, k_block, sums);
        if (fault != EARLY_RELEASE)
            wgmma_wait(1);
        if (k_block > 0 && thread < BLOCKS)
            barrier_arrive_peer(empty(k_block - 1), thread);
        wgmma_wait(1);
    }
    wgmma_wait(fault == EARLY_ACCUMULATORS);

    wait_for_predecessor();
    for (uint32_t i = 0; i < SIDE / 2; i++) {
        const uint64_t row = cluster_rank() * SIDE + thread / 32 * 16 + thread % 32 / 4 + i / 2 % 2 * 8;
        const uint64_t col = i / 4 * 8 + thread % 4 * 2 + i % 2;
        global_store_b32(args->out + 4 * (row * SIDE + col), f32_bits(sums[i]));
    }
    wgmma_wait(0);
}

KERNEL(planted_product, PRODUCT_THREADS, 2, planted_args)
{
    if (thread_index() < STAGES) {
        barrier_init(full(thread_index()), 1);
        barrier_init(empty(thread_index()), BLOCKS);
        fence_barrier_init();
    }
    cluster_arrive_relaxed();
    cluster_wait();
    if (thread_index() < WARPGROUP) {
        registers_grow(args->fault == TOO_MANY_REGISTERS ? 224 : 216);
        consume(args);
    } else {
        registers_shrink(40);
        if (thread_index() == WARPGROUP)
            produce(args);
    }
    cluster_arrive();
    cluster_wait();
}
