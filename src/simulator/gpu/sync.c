/* Threads that wait for each other: in a warp, at a barrier, or for registers. */
#include "machine.h"

/* ---- Warps ---- */

static void execute_gathered(sim_warp *warp)
{
    if (warp->instruction)
        warp->instruction(warp->operands);
    warp->runnable |= warp->gathered;
    warp->gathered = 0;
}

/* Lanes that have exited are not waited for, and have NULL operands. */
static void gather(const char *name, sim_warp_instruction *instruction, void *operands)
{
    sim_warp *warp = sim.self->warp;
    if (warp->gathered && warp->instruction != instruction)
        sim_fault("%s while other lanes of the warp are in %s", name, warp->instruction_name);
    warp->instruction_name = name;
    warp->instruction = instruction;
    warp->operands[sim.self->lane] = operands;
    warp->gathered |= sim.self->lane_bit;
    if (warp->gathered == warp->alive)
        execute_gathered(warp);
    else
        sim_sleep(NULL, name, SIM_NO_OPERAND);
}

typedef struct whole_warp_call {
    sim_warp_instruction *instruction;
    void *operands;
} whole_warp_call;

static void execute_on_whole_warp(void *const calls[])
{
    const whole_warp_call *first = calls[0];
    void *operands[SIM_MAX_LANES];
    for (uint32_t lane = 0; lane < sim.grid.kernel->lanes; lane++) {
        const whole_warp_call *call = calls[lane];
        if (!call || call->instruction != first->instruction)
            sim_fault("%s needs the whole warp, but lane %u %s", sim.self->warp->instruction_name, lane,
                      call ? "is in another instruction" : "has exited");
        operands[lane] = call->operands;
    }
    first->instruction(operands);
}

void simulate_warp(const char *name, sim_warp_instruction *instruction, void *operands)
{
    gather(name, execute_on_whole_warp, &(whole_warp_call){instruction, operands});
}

void warp_sync(void)
{
    gather("warp_sync", NULL, NULL);
}

bool elect_one(void)
{
    gather("elect_one", NULL, NULL);
    return sim.self->lane == 0;
}

typedef struct exchange {
    uint32_t value, source, result;
} exchange;

static void shuffle(void *const lanes[])
{
    for (uint32_t lane = 0; lane < sim.grid.kernel->lanes; lane++) {
        exchange *own = lanes[lane];
        if (own) {
            const exchange *source = lanes[own->source];
            own->result = source ? source->value : UINT32_MAX;
        }
    }
}

uint32_t warp_shuffle(uint32_t value, uint32_t lane)
{
    exchange own = {value, lane % sim.grid.kernel->lanes, 0};
    gather("warp_shuffle", shuffle, &own);
    return own.result;
}

static void vote(void *const lanes[])
{
    bool any = false;
    for (uint32_t lane = 0; lane < sim.grid.kernel->lanes; lane++)
        any |= lanes[lane] && *(bool *)lanes[lane];
    for (uint32_t lane = 0; lane < sim.grid.kernel->lanes; lane++)
        if (lanes[lane])
            *(bool *)lanes[lane] = any;
}

bool warp_any(bool condition)
{
    gather("warp_any", vote, &condition);
    return condition;
}

/* ---- Barriers that count threads ---- */

static void open_if_full(sim_barrier *barrier)
{
    if (barrier->arrived < barrier->expected)
        return;
    barrier->arrived = 0;
    barrier->phase++;
    sim_wake(&barrier->waiters);
}

/* Returns the phase in which the thread arrived. */
static uint32_t arrive(sim_barrier *barrier)
{
    const uint32_t phase = barrier->phase;
    barrier->arrived++;
    open_if_full(barrier);
    return phase;
}

static void arrive_and_go_on(sim_barrier *barrier)
{
    const uint32_t phase = arrive(barrier);
    if (barrier->phase != phase)
        sim_yield();
}

static void wait_out(sim_barrier *barrier, uint32_t phase, const char *primitive, uint32_t operand)
{
    if (barrier->phase == phase)
        sim_sleep(&barrier->waiters, primitive, operand);
}

void block_sync(void)
{
    sim_barrier *barrier = &sim.self->block->barriers[0];
    wait_out(barrier, arrive(barrier), "block_sync", SIM_NO_OPERAND);
}

static sim_barrier *named_barrier(uint32_t id, uint32_t threads)
{
    if (id < 1 || id >= SIM_NAMED_BARRIERS)
        sim_fault("named barrier %u is not from 1 to %d", id, SIM_NAMED_BARRIERS - 1);
    if (threads == 0 || threads % sim.grid.kernel->lanes || threads > sim.grid.threads)
        sim_fault("named barrier %u is for %u threads, which are not whole warps of the block", id, threads);
    sim_barrier *barrier = &sim.self->block->barriers[id];
    if (barrier->arrived && barrier->expected != threads)
        sim_fault("named barrier %u is for %u threads here, and for %u in another thread", id, threads,
                  barrier->expected);
    barrier->expected = threads;
    return barrier;
}

void named_sync(uint32_t id, uint32_t threads)
{
    sim_barrier *barrier = named_barrier(id, threads);
    wait_out(barrier, arrive(barrier), "named_sync", id);
}

void named_arrive(uint32_t id, uint32_t threads)
{
    /* The GPU counts warps, so no lane may arrive twice before its neighbour has once. */
    gather("named_arrive", NULL, NULL);
    arrive_and_go_on(named_barrier(id, threads));
}

void cluster_arrive(void)
{
    if (sim.self->arrived_in_cluster)
        sim_fault("cluster_arrive twice without cluster_wait");
    sim.self->arrived_in_cluster = true;
    sim.self->cluster_phase = sim.cluster_barrier.phase;
    arrive_and_go_on(&sim.cluster_barrier);
}

void cluster_wait(void)
{
    if (!sim.self->arrived_in_cluster)
        sim_fault("cluster_wait without cluster_arrive");
    wait_out(&sim.cluster_barrier, sim.self->cluster_phase, "cluster_wait", SIM_NO_OPERAND);
    sim.self->arrived_in_cluster = false;
}

static void leave(sim_barrier *barrier)
{
    barrier->expected--;
    open_if_full(barrier);
}

void sim_leave_barriers(void)
{
    const sim_thread *self = sim.self;
    self->warp->operands[self->lane] = NULL;
    if (self->warp->gathered && self->warp->gathered == self->warp->alive)
        execute_gathered(self->warp);
    leave(&self->block->barriers[0]);
    if (self->arrived_in_cluster && self->cluster_phase == sim.cluster_barrier.phase)
        sim.cluster_barrier.arrived--;
    leave(&sim.cluster_barrier);
}

/* ---- Registers: a warp can grow only by what others of its block gave up. ---- */

static void trade_registers(const char *primitive, uint32_t count, bool grows)
{
    sim_block *block = sim.self->block;
    sim_warp *warp = sim.self->warp;
    if (count < 24 || count > 256 || count % 8)
        sim_fault("%s(%u): the count must be a multiple of 8 from 24 to 256", primitive, count);
    if (grows ? count < warp->registers : count > warp->registers)
        sim_fault("%s(%u) in a thread that has %u", primitive, count, warp->registers);
    while (block->spare_registers + warp->registers < count)
        sim_sleep(&block->register_waiters, primitive, count);
    block->spare_registers += warp->registers - count;
    warp->registers = count;
    sim_wake(&block->register_waiters);
    gather(primitive, NULL, NULL);
}

void registers_shrink(uint32_t count)
{
    trade_registers("registers_shrink", count, false);
}

void registers_grow(uint32_t count)
{
    trade_registers("registers_grow", count, true);
}
