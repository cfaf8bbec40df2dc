/* mbarriers. The word in shared memory only names the barrier's state, so overwriting it is noticed. */
#include "machine.h"

enum { MAX_COUNT = (1 << 20) - 1 };

#define SIGNATURE 0xFFFFBA55FFFF0000ULL /* plus the barrier's index; NaN if read as data */

static sim_mbarrier *barrier_at(const char *primitive, sim_block *block, uint32_t address)
{
    const uint64_t index = *(const uint64_t *)sim_shared_read(primitive, block, address, 8) - SIGNATURE;
    if (index >= block->mbarrier_count || block->mbarriers[index].address != address)
        sim_fault("%s at shared offset %u of block %u: no mbarrier is initialised there", primitive,
                  address - block->shared_base, block->index);
    return &block->mbarriers[index];
}

void barrier_init(uint32_t barrier, uint32_t arrivals)
{
    sim_block *block = sim.self->block;
    if (arrivals < 1 || arrivals > MAX_COUNT)
        sim_fault("barrier_init for %u arrivals, which is not from 1 to %d", arrivals, MAX_COUNT);
    uint32_t index = 0;
    while (index < block->mbarrier_count && block->mbarriers[index].address != barrier)
        index++;
    if (index == SIM_MAX_MBARRIERS)
        sim_fault("the simulator holds at most %d mbarriers in a block", SIM_MAX_MBARRIERS);
    sim_mbarrier *state = &block->mbarriers[index];
    if (index == block->mbarrier_count)
        block->mbarrier_count++;
    else if (state->waiters.first || !sim_queue_is_empty(&state->copies))
        sim_fault("barrier_init at shared offset %u, whose mbarrier is in use", barrier - block->shared_base);

    *(uint64_t *)sim_shared_write(__func__, barrier, 8) = SIGNATURE + index;
    *state = (sim_mbarrier){barrier, arrivals, arrivals, .copies = state->copies};
    sim_queue_clear(&state->copies);
}

/* Waiters also wake when only copies are missing, because it is their wait that lands them. */
static void advance(sim_mbarrier *state)
{
    if (state->missing_arrivals)
        return;
    if (state->missing_bytes == 0) {
        state->phase++;
        state->missing_arrivals = state->arrivals;
    }
    sim_wake(&state->waiters);
}

static void arrive(const char *primitive, sim_block *block, uint32_t barrier, uint32_t bytes)
{
    sim_mbarrier *state = barrier_at(primitive, block, barrier);
    if (state->missing_arrivals == 0)
        sim_fault("%s at shared offset %u of block %u: the phase has all its %u arrivals, and %d bytes that "
                  "were not waited for",
                  primitive, barrier - block->shared_base, block->index, state->arrivals,
                  state->missing_bytes);
    if ((int64_t)state->missing_bytes + bytes > MAX_COUNT)
        sim_fault("%s of %u bytes: an mbarrier counts at most %d", primitive, bytes, MAX_COUNT);
    state->missing_bytes += (int32_t)bytes;
    state->missing_arrivals--;
    const uint32_t phase = state->phase;
    advance(state);
    if (state->phase != phase)
        sim_yield();
}

void barrier_arrive(uint32_t barrier)
{
    arrive(__func__, sim.self->block, barrier, 0);
}

void barrier_arrive_peer(uint32_t barrier, uint32_t rank)
{
    arrive(__func__, sim_peer(__func__, rank), address_in_peer(barrier, rank), 0);
}

void barrier_arrive_expecting(uint32_t barrier, uint32_t bytes)
{
    arrive(__func__, sim.self->block, barrier, bytes);
}

void sim_count_on_barrier(const char *primitive, sim_block *block, uint32_t barrier, sim_region region)
{
    sim_mbarrier *state = barrier_at(primitive, block, barrier);
    sim_queue_push(&state->copies, region);
    advance(state);
}

static void land_oldest_copy(sim_mbarrier *state)
{
    const sim_region *region = sim_queue_pop(&state->copies);
    for (uint32_t row = 0; row < region->rows; row++)
        for (uint32_t byte = 0; byte < region->row_bytes; byte += SIM_CHUNK)
            sim_end_async_write(sim.self->block, sim_chunk_address(region, row, byte), SIM_CHUNK);
    state->missing_bytes -= (int32_t)(region->rows * region->row_bytes);
    advance(state);
}

void barrier_wait(uint32_t barrier, uint32_t parity)
{
    if (parity > 1)
        sim_fault("barrier_wait for parity %u, which is not 0 or 1", parity);
    sim_mbarrier *state = barrier_at(__func__, sim.self->block, barrier);
    while (state->phase % 2 == parity) {
        if (state->missing_arrivals == 0 && !sim_queue_is_empty(&state->copies))
            land_oldest_copy(state);
        else
            sim_sleep(&state->waiters, __func__, barrier - shared_base());
    }
}
