/* Allocations, pools and copies. A pool keeps nothing, so its memory is poisoned anew each time. */
#include "calls.h"
#include "gpu/allocations.h"

#include <inttypes.h>
#include <string.h>

#define DEVICE_BYTES (4ULL << 30)

static cuda_result allocate(cuda_address *address, size_t bytes)
{
    const int device = sim_current_device();
    if (bytes > sim_driver.largest_allocation)
        return sim_error(CUDA_OUT_OF_MEMORY, "an allocation of %zu bytes failed on request", bytes);
    const uint64_t free_bytes = DEVICE_BYTES - sim_allocated_bytes(device);
    if (bytes > free_bytes)
        return sim_error(CUDA_OUT_OF_MEMORY, "%zu bytes asked for, and the simulated device has %" PRIu64,
                         bytes, free_bytes);
    *address = sim_allocate(device, bytes);
    return *address ? CUDA_OK : sim_error(CUDA_OUT_OF_MEMORY, "the host has no %zu bytes to give", bytes);
}

static cuda_result release(cuda_address address)
{
    const sim_allocation *allocation = sim_allocation_before(address);
    if (allocation && allocation->address == address)
        sim_release(allocation);
    else if (address)
        return sim_error(CUDA_INVALID_VALUE, "%#" PRIx64 " is not the start of a live allocation", address);
    return sim_requested_failure();
}

cuda_result cuMemAlloc_v2(cuda_address *address, size_t bytes)
{
    ENTER(NEEDS_CONTEXT | ALLOCATES);
    return bytes ? allocate(address, bytes) : sim_error(CUDA_INVALID_VALUE, "an allocation of 0 bytes");
}

cuda_result cuMemFree_v2(cuda_address address)
{
    ENTER(NEEDS_CONTEXT | RELEASES);
    return release(address);
}

/* ---- Copies ---- */

static cuda_result check_span(cuda_address address, size_t bytes)
{
    if (bytes && !sim_find_allocation(address, bytes))
        return sim_error(CUDA_INVALID_VALUE, "%zu bytes at %#" PRIx64 " are not inside one allocation", bytes,
                         address);
    return CUDA_OK;
}

cuda_result cuMemcpyHtoD_v2(cuda_address dst, const void *src, size_t bytes)
{
    ENTER(NEEDS_CONTEXT);
    TRY(check_span(dst, bytes));
    memcpy(sim_host_pointer(dst), src, bytes);
    return CUDA_OK;
}

cuda_result cuMemcpyDtoH_v2(void *dst, cuda_address src, size_t bytes)
{
    ENTER(NEEDS_CONTEXT);
    TRY(check_span(src, bytes));
    memcpy(dst, sim_host_pointer(src), bytes);
    return CUDA_OK;
}

/* ---- Pools ---- */

cuda_result cuMemPoolCreate(void **pool, const cuda_pool_properties *properties)
{
    ENTER(NEEDS_INIT);
    const int device = properties->location_id;
    if (properties->allocation_type != CUDA_ALLOCATION_PINNED ||
        properties->location_type != CUDA_LOCATION_DEVICE || device < 0 || device >= SIM_DEVICES)
        return sim_error(CUDA_INVALID_VALUE, "a pool must be of pinned memory on one of the devices");
    return sim_create_handle(pool, (sim_handle){.kind = SIM_POOL, .device = device});
}

cuda_result cuMemPoolSetAttribute(void *pool, int attribute, void *value)
{
    (void)value;
    ENTER(NEEDS_INIT);
    if (attribute != CUDA_POOL_RELEASE_THRESHOLD)
        return sim_error(SIM_NOT_SUPPORTED, "pool attribute %d is not modelled", attribute);
    return sim_check_handle(pool, SIM_POOL);
}

cuda_result cuMemPoolDestroy(void *pool)
{
    ENTER(NEEDS_INIT | RELEASES);
    return sim_destroy_handle(pool, SIM_POOL);
}

cuda_result cuMemAllocFromPoolAsync(cuda_address *address, size_t bytes, void *pool, void *stream)
{
    ENTER(NEEDS_CONTEXT | ALLOCATES);
    TRY(sim_check_handle(pool, SIM_POOL));
    TRY(sim_check_stream(stream));
    return allocate(address, bytes);
}

cuda_result cuMemFreeAsync(cuda_address address, void *stream)
{
    ENTER(NEEDS_CONTEXT | RELEASES);
    TRY(sim_check_stream(stream));
    return release(address);
}
