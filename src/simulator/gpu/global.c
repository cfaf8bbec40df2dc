/* Kernels' accesses to global memory. */
#include "allocations.h"
#include "machine.h"

#include <inttypes.h>
#include <string.h>

void wait_for_predecessor(void)
{
    sim.self->may_access_global = true;
    sim.self->block->waited_for_predecessor = true;
}

static _Noreturn void report_stray(const char *primitive, uint64_t address, uint64_t bytes)
{
    const sim_allocation *nearest = sim_allocation_before(address);
    if (!nearest)
        sim_fault("%s of %" PRIu64 " bytes at %#" PRIx64 " is outside every allocation", primitive, bytes,
                  address);
    sim_fault("%s of %" PRIu64 " bytes at %#" PRIx64 " is outside every allocation: at offset %" PRIu64
              " of one of %" PRIu64 " bytes",
              primitive, bytes, address, address - nearest->address, nearest->bytes);
}

void *sim_global(const char *primitive, uint64_t address, uint64_t bytes, uint32_t alignment)
{
    if (!sim.self->may_access_global)
        sim_fault("%s before this thread's wait_for_predecessor", primitive);
    if (address & (alignment - 1))
        sim_fault("%s at %#" PRIx64 " is not aligned to %u bytes", primitive, address, alignment);
    const sim_allocation *allocation = sim_find_allocation(address, bytes);
    if (!allocation)
        report_stray(primitive, address, bytes);
    if (allocation->device != sim.grid.device)
        sim_fault("%s at %#" PRIx64 " is in the memory of device %d, but the kernel runs on device %d",
                  primitive, address, allocation->device, sim.grid.device);
    return sim_host_pointer(address);
}

#define GLOBAL_ACCESS(space, address_type, width, type)                                                      \
    type global_load_##width(address_type address)                                                           \
    {                                                                                                        \
        return *(const type *)sim_global(__func__, address, sizeof(type), sizeof(type));                     \
    }                                                                                                        \
    void global_store_##width(address_type address, type value)                                              \
    {                                                                                                        \
        *(type *)sim_global(__func__, address, sizeof(type), sizeof(type)) = value;                          \
    }
FOR_EACH_WIDTH(GLOBAL_ACCESS, global, uint64_t)

void global_store_nibble(uint64_t address, uint32_t first_bit, uint32_t value)
{
    uint8_t *byte = sim_global(__func__, address, 1, 1);
    *byte = (uint8_t)((*byte & ~(0xFU << first_bit)) | value << first_bit);
}

void copy_async(uint32_t shared, uint64_t global, uint32_t bytes, uint32_t valid)
{
    if ((bytes != 4 && bytes != 8 && bytes != 16) || valid > bytes)
        sim_fault("copy_async of %u bytes, %u valid: it copies 4, 8 or 16, and reads no more", bytes, valid);
    if (global % bytes)
        sim_fault("copy_async from %#" PRIx64 " is not aligned to %u bytes", global, bytes);
    void *to = memset(sim_begin_async_write(__func__, sim.self->block, shared, bytes, 0), 0, bytes);
    if (valid) /* compute-sanitizer too wants the whole width inside an allocation */
        memcpy(to, sim_global(__func__, global, bytes, 1), valid);
    sim_queue_push(&sim.self->copies, (sim_region){.address = shared, .rows = 1, .row_bytes = bytes});
}

void copy_commit(void)
{
    sim.self->copies.commits++;
}

void copy_wait(uint32_t pending)
{
    for (const sim_region *copy; (copy = sim_queue_pop_group(&sim.self->copies, pending));) {
        sim_end_async_write(sim.self->block, copy->address, copy->row_bytes);
        /* To wgmma and TMA it is an ordinary store, which needs a fence. */
        sim_shared_write("copy_async", copy->address, copy->row_bytes);
    }
}
