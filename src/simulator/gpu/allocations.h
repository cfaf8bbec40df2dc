/* Device memory: host allocations, whose addresses serve as device addresses. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct sim_allocation {
    uint64_t address, bytes;
    int device;
} sim_allocation;

/* The address of new, poisoned memory, or 0 if the host has none. */
uint64_t sim_allocate(int device, size_t bytes);
void sim_release(const sim_allocation *allocation);

/* The allocation that holds all of these bytes, or NULL. Valid until memory is allocated or released. */
const sim_allocation *sim_find_allocation(uint64_t address, uint64_t bytes);
/* The last allocation that starts at or before `address`, or NULL. */
const sim_allocation *sim_allocation_before(uint64_t address);

size_t sim_allocation_count(void);
uint64_t sim_allocated_bytes(int device);

static inline void *sim_host_pointer(uint64_t address)
{
    return (void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr)
}
