/* Hopper's primitives: clusters, mbarriers, TMA and the ordering of wgmma. */
#pragma once

#include "primitives.h"

/* True in one lane, always the same one. The whole warp calls it. */
DEVICE bool elect_one(void)
{
    uint32_t elected;
    asm volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.u32 %0, 1, 0, p; }" : "=r"(elected));
    return elected;
}

/* Asks for the line that holds `address`, for this SM. Not before wait_for_predecessor: it could go stale. */
DEVICE void prefetch_l1(uint64_t address)
{
    asm volatile("prefetch.global.L1 [%0];" ::"l"(address));
}

/* A whole warpgroup changes its register count, a constant. */
#define registers_shrink(count) asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(count))
#define registers_grow(count) asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(count))

/* Named barriers 1 to 15, each for `threads` threads in whole warps. */
DEVICE void named_sync(uint32_t id, uint32_t threads)
{
    asm volatile("bar.sync %0, %1;" ::"r"(id), "r"(threads) : "memory");
}

DEVICE void named_arrive(uint32_t id, uint32_t threads)
{
    asm volatile("bar.arrive %0, %1;" ::"r"(id), "r"(threads) : "memory");
}

/* The inverse of load_matrices. */
DEVICE void store_matrices(uint32_t address, b128 v, bool transposed)
{
    if (transposed)
        asm volatile("stmatrix.sync.aligned.m8n8.x4.trans.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(address),
                     "r"(v.word[0]), "r"(v.word[1]), "r"(v.word[2]), "r"(v.word[3])
                     : "memory");
    else
        asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(address),
                     "r"(v.word[0]), "r"(v.word[1]), "r"(v.word[2]), "r"(v.word[3])
                     : "memory");
}

/* ---- Clusters: consecutive blocks. A block must outlive every access to its shared memory. ---- */

DEVICE uint32_t cluster_rank(void)
{
    uint32_t rank;
    asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
    return rank;
}

/* Every thread of the cluster that has not exited arrives, then waits. Earlier writes become visible. */
DEVICE void cluster_arrive(void)
{
    asm volatile("barrier.cluster.arrive;" ::: "memory");
}
/* A cheaper arrival that publishes no writes, except those before fence_barrier_init. */
DEVICE void cluster_arrive_relaxed(void)
{
    asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory");
}
DEVICE void cluster_wait(void)
{
    asm volatile("barrier.cluster.wait;" ::: "memory");
}

DEVICE uint32_t address_in_peer(uint32_t address, uint32_t rank)
{
    uint32_t remote;
    asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(remote) : "r"(address), "r"(rank));
    return remote;
}

/* Reads `address` in the shared memory of block `rank`. */
DEVICE b128 peer_load_b128(uint32_t address, uint32_t rank)
{
    b128 v;
    asm volatile("ld.shared::cluster.v4.b32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(v.word[0]), "=r"(v.word[1]), "=r"(v.word[2]), "=r"(v.word[3])
                 : "r"(address_in_peer(address, rank))
                 : "memory");
    return v;
}

/* Writes `address` in block `rank`, and counts 16 bytes on that block's `barrier`. */
DEVICE void peer_send_b128(uint32_t address, b128 v, uint32_t barrier, uint32_t rank)
{
    asm volatile(
        "st.async.shared::cluster.mbarrier::complete_tx::bytes.v4.b32 [%0], {%1, %2, %3, %4}, [%5];" ::"r"(
            address_in_peer(address, rank)),
        "r"(v.word[0]), "r"(v.word[1]), "r"(v.word[2]), "r"(v.word[3]), "r"(address_in_peer(barrier, rank))
        : "memory");
}

/* ---- mbarriers: a phase ends when its arrivals and its expected bytes are all in. ---- */

DEVICE void barrier_init(uint32_t barrier, uint32_t arrivals)
{
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals) : "memory");
}

DEVICE void fence_barrier_init(void)
{
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
}

DEVICE void barrier_arrive(uint32_t barrier)
{
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(barrier) : "memory");
}

DEVICE void barrier_arrive_peer(uint32_t barrier, uint32_t rank)
{
    asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(address_in_peer(barrier, rank))
                 : "memory");
}

DEVICE void barrier_arrive_expecting(uint32_t barrier, uint32_t bytes)
{
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes)
                 : "memory");
}

/* Returns once the phase of this parity has ended. A fresh barrier passes parity 1. */
DEVICE void barrier_wait(uint32_t barrier, uint32_t parity)
{
    asm volatile("{ .reg .pred p;\n"
                 "again: mbarrier.try_wait.parity.shared::cta.b64 p, [%0], %1;\n"
                 "@!p bra again; }" ::"r"(barrier),
                 "r"(parity)
                 : "memory");
}

/* ---- TMA, on maps of three dimensions, x innermost. One thread issues each. ---- */

#define L2_EVICT_NORMAL 0x1000000000000000ULL

DEVICE void tma_prefetch_map(const gms_tensor_map *map)
{
    asm volatile("prefetch.tensormap [%0];" ::"l"(map) : "memory");
}

/* Comes before a thread's first use of a map that lies in global memory. */
DEVICE void tma_acquire_map(const gms_tensor_map *map)
{
    asm volatile("fence.proxy.tensormap::generic.acquire.sys [%0], 128;" ::"l"(map) : "memory");
}

/* Global memory that no kernel writes, to be read like the kernel's arguments. */
DEVICE const void *constant_at(uint64_t address)
{
    return (const void *)address;
}

/* Asks for a box in L2. Allowed before wait_for_predecessor. */
DEVICE void tma_prefetch(const gms_tensor_map *map, int x, int y, int z)
{
    asm volatile("cp.async.bulk.prefetch.tensor.3d.L2.global [%0, {%1, %2, %3}];" ::"l"(map), "r"(x), "r"(y),
                 "r"(z)
                 : "memory");
}

DEVICE void tma_load(uint32_t shared, const gms_tensor_map *map, int x, int y, int z, uint32_t barrier,
                     uint64_t policy)
{
    asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes.L2::cache_hint"
                 " [%0], [%1, {%2, %3, %4}], [%5], %6;" ::"r"(shared),
                 "l"(map), "r"(x), "r"(y), "r"(z), "r"(barrier), "l"(policy)
                 : "memory");
}

/* The same load, into every block of the cluster whose bit is in `ranks`, counted on each one's barrier. */
DEVICE void tma_multicast(uint32_t shared, const gms_tensor_map *map, int x, int y, int z, uint32_t barrier,
                          uint16_t ranks, uint64_t policy)
{
    asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 ".multicast::cluster.L2::cache_hint [%0], [%1, {%2, %3, %4}], [%5], %6, %7;" ::"r"(shared),
                 "l"(map), "r"(x), "r"(y), "r"(z), "r"(barrier), "h"(ranks), "l"(policy)
                 : "memory");
}

/* A prefetch and a load without a map, for `bytes` in a row. The addresses and the size are multiples of 16.
 */
DEVICE void bulk_prefetch(uint64_t global, uint32_t bytes)
{
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(global), "r"(bytes) : "memory");
}

DEVICE void bulk_load(uint32_t shared, uint64_t global, uint32_t bytes, uint32_t barrier, uint64_t policy)
{
    asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.L2::cache_hint"
                 " [%0], [%1], %2, [%3], %4;" ::"r"(shared),
                 "l"(global), "r"(bytes), "r"(barrier), "l"(policy)
                 : "memory");
}

DEVICE void tma_store(const gms_tensor_map *map, int x, int y, int z, uint32_t shared, uint64_t policy)
{
    asm volatile("cp.async.bulk.tensor.3d.global.shared::cta.bulk_group.L2::cache_hint"
                 " [%0, {%1, %2, %3}], [%4], %5;" ::"l"(map),
                 "r"(x), "r"(y), "r"(z), "r"(shared), "l"(policy)
                 : "memory");
}

DEVICE void tma_store_commit(void)
{
    asm volatile("cp.async.bulk.commit_group;" ::: "memory");
}

/* Waits until all but this thread's `pending` (a constant) newest groups have read their shared memory.
 * A block may end once all have. */
#define tma_store_wait(pending) asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(pending) : "memory")

/* Goes between a thread's writes to shared memory and the barrier after which TMA or wgmma reads them. */
DEVICE void fence_async_reads(void)
{
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

/* ---- wgmma. The instructions themselves are expanded from wgmma.h.j2. ---- */

DEVICE void wgmma_fence(void)
{
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}
DEVICE void wgmma_commit(void)
{
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}
#define wgmma_wait(pending) asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(pending) : "memory")

/* Stops the compiler from moving uses of an accumulator across this point. */
DEVICE void pin_f32(float *value)
{
    asm volatile("" : "+f"(*value)::"memory");
}
DEVICE void pin_s32(int32_t *value)
{
    asm volatile("" : "+r"(*value)::"memory");
}
