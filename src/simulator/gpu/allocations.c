#include "allocations.h"

#include "grid.h"

#include <stdlib.h>
#include <string.h>

/* The gap keeps a short overrun out of the next allocation, where it would go unseen. */
enum { ALIGNMENT = 256, GAP = 4096 };

static sim_allocation *live; /* sorted by address */
static size_t live_count;

static size_t count_starting_by(uint64_t address)
{
    size_t low = 0;
    size_t high = live_count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (live[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint64_t sim_allocate(int device, size_t bytes)
{
    sim_allocation *grown = realloc(live, (live_count + 1) * sizeof *live);
    if (!grown)
        return 0;
    live = grown;
    void *memory;
    if (posix_memalign(&memory, ALIGNMENT, bytes + GAP) != 0)
        return 0;
    memset(memory, SIM_POISON, bytes);

    const uint64_t address = (uintptr_t)memory;
    const size_t at = count_starting_by(address);
    memmove(live + at + 1, live + at, (live_count++ - at) * sizeof *live);
    live[at] = (sim_allocation){address, bytes, device};
    return address;
}

void sim_release(const sim_allocation *allocation)
{
    const size_t at = (size_t)(allocation - live);
    free(sim_host_pointer(allocation->address));
    memmove(live + at, live + at + 1, (--live_count - at) * sizeof *live);
}

const sim_allocation *sim_allocation_before(uint64_t address)
{
    const size_t count = count_starting_by(address);
    return count ? &live[count - 1] : NULL;
}

const sim_allocation *sim_find_allocation(uint64_t address, uint64_t bytes)
{
    const sim_allocation *found = sim_allocation_before(address);
    return found && bytes <= found->bytes && address - found->address <= found->bytes - bytes ? found : NULL;
}

size_t sim_allocation_count(void)
{
    return live_count;
}

uint64_t sim_allocated_bytes(int device)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < live_count; i++)
        bytes += live[i].device == device ? live[i].bytes : 0;
    return bytes;
}
