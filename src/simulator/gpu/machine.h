/* The state of the one cluster that is running, shared by the models of the primitives. */
#pragma once

#include "fiber.h"
#include "grid.h"
#include "hopper.h"

enum {
    SIM_WARPGROUP_THREADS = 128,
    SIM_CHUNK = 16, /* bytes: the unit of swizzles, and of what is known about shared memory */
    SIM_NAMED_BARRIERS = 16,
    SIM_MAX_MBARRIERS = 256,
    SIM_RANK_SHIFT = 24 /* a shared address holds its block's rank from this bit up */
};

typedef struct sim_thread sim_thread;
typedef struct sim_block sim_block;

typedef struct sim_waiters {
    sim_thread *first;
} sim_waiters;

/* Shared memory that an asynchronous copy writes or reads. Swizzled rows are `swizzle` bytes apart. */
typedef struct sim_region {
    uint32_t address, rows, row_bytes, swizzle;
    uint32_t group; /* how many commits came before it */
} sim_region;

/* Copies in flight, oldest first. */
typedef struct sim_queue {
    sim_region *regions;
    uint32_t first, end, capacity, commits;
} sim_queue;

typedef struct sim_warp {
    sim_thread *lanes;
    uint64_t alive, runnable, gathered; /* masks of lanes */
    const char *instruction_name;       /* what the gathered lanes are to execute together */
    sim_warp_instruction *instruction;
    void *operands[SIM_MAX_LANES];
    uint32_t registers;
} sim_warp;

struct sim_thread {
    sim_fiber fiber;
    sim_block *block;
    sim_warp *warp;
    uint32_t index, lane;
    uint64_t lane_bit;
    sim_thread *next_waiter;
    const char *waits_in; /* the primitive, and its operand, for the report of a deadlock */
    uint32_t waits_on;
    bool may_access_global, arrived_in_cluster, fenced_wgmma;
    uintptr_t acquired_maps, acquired_maps_end; /* its latest run of tensor maps in global memory */
    uint32_t cluster_phase;                     /* in which it arrived */
    uint32_t fenced_at;                         /* sim.clock after its latest fence_async_reads */
    uint32_t wgmmas, wgmma_commits;
    sim_queue copies, stores;
};

/* A barrier that counts threads. */
typedef struct sim_barrier {
    uint32_t arrived, expected, phase;
    sim_waiters waiters;
} sim_barrier;

typedef struct sim_mbarrier {
    uint32_t address, arrivals, missing_arrivals, phase;
    int32_t missing_bytes;
    sim_queue copies;
    sim_waiters waiters;
} sim_mbarrier;

/* What is known about one chunk of shared memory. */
typedef struct sim_chunk_state {
    uint16_t incoming;   /* a mask of the bytes that a copy in flight writes */
    uint16_t readers;    /* wgmmas and TMA stores in flight */
    uint16_t writer;     /* 1 + the thread whose ordinary store came last, or 0 */
    uint16_t swizzle;    /* of the TMA load that came last, or 0 */
    uint32_t written_at; /* sim.clock at the ordinary store */
} sim_chunk_state;

struct sim_block {
    uint32_t index, rank, shared_base, alive;
    bool waited_for_predecessor;
    uint32_t spare_registers, mbarrier_count;
    sim_waiters register_waiters;
    sim_barrier barriers[SIM_NAMED_BARRIERS]; /* 0 is block_sync's */
    sim_mbarrier mbarriers[SIM_MAX_MBARRIERS];
    sim_warp warps[SIM_MAX_THREADS / WARP_LANES];
    sim_thread threads[SIM_MAX_THREADS];
    _Alignas(64) uint8_t shared[SIM_MAX_SHARED_BYTES];
    sim_chunk_state chunks[SIM_MAX_SHARED_BYTES / SIM_CHUNK];
};

typedef struct sim_machine {
    sim_thread *self; /* the thread that is running */
    sim_grid grid;
    uint32_t clock; /* counts fences */
    sim_barrier cluster_barrier;
    sim_block blocks[SIM_MAX_CLUSTER];
} sim_machine;

extern __attribute__((visibility("hidden"))) sim_machine sim;

/* ---- grid.c ---- */

/* Ends the launch, with a report that starts with the kernel, block and thread. */
_Noreturn void sim_fault(const char *format, ...) __attribute__((format(printf, 1, 2), cold));

#define SIM_NO_OPERAND UINT32_MAX

/* Lets other threads run until this one is woken: from `waiters` or, if that is NULL, by its warp. */
void sim_sleep(sim_waiters *waiters, const char *primitive, uint32_t operand);
void sim_wake(sim_waiters *waiters);
/* Lets other warps go first. It follows an arrival that frees them, to expose one that came too early. */
void sim_yield(void);

/* ---- sync.c ---- */

/* Takes the running thread, which has ended, out of the barriers that wait for all threads. */
void sim_leave_barriers(void);

/* ---- queue.c ---- */

void sim_queue_clear(sim_queue *queue);
void sim_queue_push(sim_queue *queue, sim_region region);
/* Removes the oldest copy; NULL if there is none. */
const sim_region *sim_queue_pop(sim_queue *queue);
/* The same, if the copy is committed and older than the `pending` newest groups. */
const sim_region *sim_queue_pop_group(sim_queue *queue, uint32_t pending);

static inline bool sim_queue_is_empty(const sim_queue *queue)
{
    return queue->first == queue->end;
}

/* ---- global.c and shared.c: each checks an access of the running thread, and returns its bytes ---- */

void *sim_global(const char *primitive, uint64_t address, uint64_t bytes, uint32_t alignment);

/* Shared accesses are aligned to their size, which is at most a chunk. */
const void *sim_shared_read(const char *primitive, sim_block *block, uint32_t address, uint32_t bytes);
void *sim_shared_write(const char *primitive, uint32_t address, uint32_t bytes);

/* Asynchronous work moves its data at once, and holds the memory until it is waited for: an access that
 * could tell the difference is a fault. */
void *sim_begin_async_write(const char *primitive, sim_block *block, uint32_t address, uint32_t bytes,
                            uint32_t swizzle);
void sim_end_async_write(sim_block *block, uint32_t address, uint32_t bytes);
const void *sim_begin_async_read(const char *primitive, uint32_t address, uint32_t swizzle);
const void *sim_end_async_read(uint32_t address);

/* Block `rank` of the cluster, which must still be running. */
sim_block *sim_peer(const char *primitive, uint32_t rank);

static inline uint32_t sim_swizzled(uint32_t address, uint32_t swizzle)
{
    return swizzle ? address ^ (address >> 7 & (swizzle / SIM_CHUNK - 1)) * SIM_CHUNK : address;
}

/* The address of the chunk that starts at `byte` of a region's `row`. */
static inline uint32_t sim_chunk_address(const sim_region *region, uint32_t row, uint32_t byte)
{
    const uint32_t pitch = region->swizzle ? region->swizzle : region->row_bytes;
    return sim_swizzled(region->address + row * pitch + byte, region->swizzle);
}

/* ---- mbarrier.c ---- */

/* Counts the bytes of `region` on `barrier`, both in `block`, when a thread waits there. */
void sim_count_on_barrier(const char *primitive, sim_block *block, uint32_t barrier, sim_region region);

/* ---- wgmma.c ---- */

void sim_reset_wgmmas(const sim_block *block);
bool sim_has_wgmmas_in_flight(void);
