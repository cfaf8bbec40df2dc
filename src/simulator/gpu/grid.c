/* Runs a grid, one cluster at a time. A warp runs until all of its lanes wait, so warps drift as far apart
 * as their barriers let them. */
#include "machine.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

sim_machine sim;

static sim_fiber host;
static char report[SIM_MESSAGE_BYTES];
static uint64_t random_state;

static sim_warp *warps[SIM_MAX_CLUSTER * SIM_MAX_THREADS / WARP_LANES];
static uint32_t warp_count, current_warp;
static bool lanes_descend;

/* Always 0 without a seed. */
static uint32_t random_below(uint32_t limit)
{
    random_state = random_state * 6364136223846793005ULL + 1442695040888963407ULL;
    return sim.grid.seed ? (uint32_t)((random_state >> 32) * limit >> 32) : 0;
}

/* ---- Reports ---- */

static void append_arguments(const char *format, va_list arguments)
{
    const size_t used = strlen(report);
    (void)vsnprintf(report + used, sizeof report - used, format, arguments);
}

__attribute__((format(printf, 1, 2))) static void append(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    append_arguments(format, arguments);
    va_end(arguments);
}

static _Noreturn void return_to_host(void)
{
    sim_fiber_switch(&sim.self->fiber, &host);
    __builtin_unreachable();
}

void sim_fault(const char *format, ...)
{
    append("kernel %s, block %u, thread %u: ", sim.grid.kernel->name, sim.self->block->index,
           sim.self->index);
    va_list arguments;
    va_start(arguments, format);
    append_arguments(format, arguments);
    va_end(arguments);
    return_to_host();
}

/* Kernels are compiled to call this where the host would raise a signal. */
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
void __ubsan_handle_divrem_overflow_abort(void *place, void *dividend, void *divisor)
{
    (void)place, (void)dividend, (void)divisor;
    sim_fault("an integer is divided by zero");
}

static bool is_alive(const sim_thread *thread)
{
    return thread->warp->alive & thread->lane_bit;
}

/* Names the first of each run of threads that wait for the same thing. */
static void describe_waits(const sim_block *block)
{
    const sim_thread *named = NULL;
    for (const sim_thread *thread = block->threads; thread < block->threads + sim.grid.threads; thread++) {
        if (!is_alive(thread) ||
            (named && named->waits_in == thread->waits_in && named->waits_on == thread->waits_on))
            continue;
        named = thread;
        append("; block %u, thread %u waits in %s", block->index, thread->index, thread->waits_in);
        if (thread->waits_on != SIM_NO_OPERAND)
            append("(%u)", thread->waits_on);
    }
}

static _Noreturn void end_cluster(void)
{
    for (const sim_block *block = sim.blocks; block < sim.blocks + sim.grid.cluster; block++) {
        if (block->alive && !report[0])
            append("kernel %s: deadlock", sim.grid.kernel->name);
        if (block->alive)
            describe_waits(block);
    }
    return_to_host();
}

/* ---- Scheduling ---- */

static sim_warp *choose_warp(void)
{
    current_warp += random_below(warp_count);
    lanes_descend = random_below(2);
    for (uint32_t tried = 0; tried < warp_count; tried++) {
        current_warp = (current_warp + 1) % warp_count;
        if (warps[current_warp]->runnable)
            return warps[current_warp];
    }
    return NULL;
}

static sim_thread *choose_lane(const sim_warp *warp)
{
    return &warp->lanes[lanes_descend ? 63 - __builtin_clzll(warp->runnable)
                                      : __builtin_ctzll(warp->runnable)];
}

static void run_another_thread(void)
{
    sim_thread *self = sim.self;
    self->warp->runnable &= ~self->lane_bit;
    const sim_warp *warp = self->warp->runnable ? self->warp : choose_warp();
    if (!warp)
        end_cluster();
    sim.self = choose_lane(warp);
    sim_fiber_switch(&self->fiber, &sim.self->fiber);
}

void sim_sleep(sim_waiters *waiters, const char *primitive, uint32_t operand)
{
    sim.self->waits_in = primitive;
    sim.self->waits_on = operand;
    if (waiters) {
        sim.self->next_waiter = waiters->first;
        waiters->first = sim.self;
    }
    run_another_thread();
}

void sim_yield(void)
{
    sim_thread *self = sim.self;
    sim.self = choose_lane(choose_warp());
    sim_fiber_switch(&self->fiber, &sim.self->fiber);
}

void sim_wake(sim_waiters *waiters)
{
    for (const sim_thread *thread = waiters->first; thread; thread = thread->next_waiter)
        thread->warp->runnable |= thread->lane_bit;
    waiters->first = NULL;
}

/* ---- The lives of threads and blocks ---- */

static void check_block_end(const sim_block *block)
{
    if (sim.grid.dependent && !block->waited_for_predecessor)
        sim_fault("the block ends, and none of its threads called wait_for_predecessor");
    for (const sim_mbarrier *at = block->mbarriers; at < block->mbarriers + block->mbarrier_count; at++)
        if (!sim_queue_is_empty(&at->copies))
            sim_fault("the block ends with a copy in flight: no thread waited for it on the mbarrier at %u",
                      at->address - block->shared_base);
}

static void run_thread(void)
{
    sim.grid.kernel->body(sim.grid.args);

    sim_thread *self = sim.self;
    if (!sim_queue_is_empty(&self->stores))
        sim_fault("the thread ends with a TMA store in flight");
    if (sim_has_wgmmas_in_flight())
        sim_fault("the thread ends with a wgmma in flight");
    self->warp->alive &= ~self->lane_bit;
    if (--self->block->alive == 0)
        check_block_end(self->block);
    sim_leave_barriers();
    run_another_thread();
}

static bool start_thread(sim_block *block, uint32_t index)
{
    sim_thread *thread = &block->threads[index];
    thread->block = block;
    thread->warp = &block->warps[index / sim.grid.kernel->lanes];
    thread->index = index;
    thread->lane = index % sim.grid.kernel->lanes;
    thread->lane_bit = 1ULL << thread->lane;
    thread->may_access_global = !sim.grid.dependent;
    thread->acquired_maps = thread->acquired_maps_end = 0;
    thread->arrived_in_cluster = thread->fenced_wgmma = false;
    thread->fenced_at = thread->wgmmas = thread->wgmma_commits = 0;
    sim_queue_clear(&thread->copies);
    sim_queue_clear(&thread->stores);
    thread->warp->runnable = thread->warp->alive |= thread->lane_bit;
    return sim_fiber_prepare(&thread->fiber, run_thread);
}

/* A kernel that changes its register count starts with all that its launch bounds allow. */
static uint32_t entry_registers(const sim_kernel *kernel)
{
    const uint32_t allowed = SIM_REGISTERS / (kernel->threads * kernel->blocks_per_sm) / 8 * 8;
    return allowed < 256 ? allowed : 256;
}

static bool start_block(uint32_t index, uint32_t rank)
{
    sim_block *block = &sim.blocks[rank];
    block->index = index;
    block->rank = rank;
    block->shared_base = rank << SIM_RANK_SHIFT | SIM_RESERVED_SHARED_BYTES;
    block->alive = sim.grid.threads;
    block->waited_for_predecessor = false;
    block->spare_registers = block->mbarrier_count = 0;
    block->register_waiters.first = NULL;
    memset(block->barriers, 0, sizeof block->barriers);
    block->barriers[0].expected = sim.grid.threads;
    memset(block->shared, SIM_POISON, sim.grid.shared_bytes);
    memset(block->chunks, 0, (sim.grid.shared_bytes + SIM_CHUNK - 1) / SIM_CHUNK * sizeof *block->chunks);
    sim_reset_wgmmas(block);

    for (uint32_t first = 0; first < sim.grid.threads; first += sim.grid.kernel->lanes) {
        sim_warp *warp = warps[warp_count++] = &block->warps[first / sim.grid.kernel->lanes];
        *warp = (sim_warp){.lanes = &block->threads[first], .registers = entry_registers(sim.grid.kernel)};
    }
    for (uint32_t thread = 0; thread < sim.grid.threads; thread++)
        if (!start_thread(block, thread))
            return false;
    return true;
}

static void run_cluster(uint32_t cluster)
{
    warp_count = sim.clock = 0;
    sim.cluster_barrier = (sim_barrier){.expected = sim.grid.cluster * sim.grid.threads};
    for (uint32_t rank = 0; rank < sim.grid.cluster; rank++) {
        if (!start_block(cluster * sim.grid.cluster + rank, rank)) {
            append("kernel %s: the host has no memory for its threads' stacks", sim.grid.kernel->name);
            return;
        }
    }
    current_warp = warp_count - 1;
    sim.self = choose_lane(choose_warp());
    sim_fiber_switch(&host, &sim.self->fiber);
}

const char *sim_run_grid(const sim_grid *grid)
{
    sim.grid = *grid;
    random_state = grid->seed;
    report[0] = '\0';
    /* A prime above every count of clusters makes the steps visit each once. */
    const uint64_t step = grid->seed ? 4294967291ULL : 1;
    const uint32_t clusters = grid->blocks / grid->cluster;
    const uint32_t first = random_below(clusters);
    const bool backwards = random_below(2);
    for (uint32_t i = 0; i < clusters && !report[0]; i++)
        run_cluster((uint32_t)((first + (backwards ? clusters - i : i) * step) % clusters));
    return report[0] ? report : NULL;
}

/* ---- Primitives ---- */

uint32_t thread_index(void)
{
    return sim.self->index;
}

uint32_t block_index(void)
{
    return sim.self->block->index;
}

uint32_t block_count(void)
{
    return sim.grid.blocks;
}

uint32_t cluster_rank(void)
{
    return sim.self->block->rank;
}
