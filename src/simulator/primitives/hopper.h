/* The simulator's twin of templates/primitives/cuda/hopper.h, which says what each primitive means. */
#pragma once

#include "primitives.h"

#pragma GCC visibility push(default)

bool elect_one(void);
DEVICE void prefetch_l1(uint64_t address)
{
    (void)global_load_b8(address);
}
void registers_shrink(uint32_t count);
void registers_grow(uint32_t count);
void named_sync(uint32_t id, uint32_t threads);
void named_arrive(uint32_t id, uint32_t threads);
void store_matrices(uint32_t address, b128 v, bool transposed);

/* ---- Clusters ---- */

uint32_t cluster_rank(void) __attribute__((pure));
void cluster_arrive(void);
DEVICE void cluster_arrive_relaxed(void)
{
    cluster_arrive();
}
void cluster_wait(void);
uint32_t address_in_peer(uint32_t address, uint32_t rank);
b128 peer_load_b128(uint32_t address, uint32_t rank);
void peer_send_b128(uint32_t address, b128 v, uint32_t barrier, uint32_t rank);

/* ---- mbarriers ---- */

void barrier_init(uint32_t barrier, uint32_t arrivals);
DEVICE void fence_barrier_init(void)
{
}
void barrier_arrive(uint32_t barrier);
void barrier_arrive_peer(uint32_t barrier, uint32_t rank);
void barrier_arrive_expecting(uint32_t barrier, uint32_t bytes);
void barrier_wait(uint32_t barrier, uint32_t parity);

/* ---- TMA ---- */

#define L2_EVICT_NORMAL 0x1000000000000000ULL
#define L2_EVICT_FIRST 0x12F0000000000000ULL
#define L2_EVICT_LAST 0x14F0000000000000ULL

DEVICE void tma_prefetch_map(const gms_tensor_map *map)
{
    (void)map;
}
void tma_acquire_map(const gms_tensor_map *map);
const void *constant_at(uint64_t address);
void tma_prefetch(const gms_tensor_map *map, int x, int y, int z);
void tma_load(uint32_t shared, const gms_tensor_map *map, int x, int y, int z, uint32_t barrier,
              uint64_t policy);
void tma_multicast(uint32_t shared, const gms_tensor_map *map, int x, int y, int z, uint32_t barrier,
                   uint16_t ranks, uint64_t policy);
DEVICE void bulk_prefetch(uint64_t global, uint32_t bytes)
{
    (void)global, (void)bytes;
}
void bulk_load(uint32_t shared, uint64_t global, uint32_t bytes, uint32_t barrier, uint64_t policy);
void tma_store(const gms_tensor_map *map, int x, int y, int z, uint32_t shared, uint64_t policy);
void tma_store_commit(void);
void tma_store_wait(uint32_t pending);
void fence_async_reads(void);

/* ---- wgmma ---- */

void wgmma_fence(void);
void wgmma_commit(void);
void wgmma_wait(uint32_t pending);
#define pin_f32(value) ((void)(value))
#define pin_s32(value) ((void)(value))

/* What the wrappers of wgmma_registers.h.j2 call. */
void simulate_wgmma_from_registers(float *d, gms_type type, uint32_t n, const uint32_t *a, uint64_t b,
                                   bool accumulate, bool b_by_n);
/* What the wrappers of wgmma.h.j2 call: a 64 x n product over 32 bytes of k, into f32 or s32. */
void simulate_wgmma(void *d, gms_type a_type, gms_type b_type, uint32_t n, uint64_t a, uint64_t b,
                    bool accumulate, bool a_by_m, bool b_by_n);

#pragma GCC visibility pop
