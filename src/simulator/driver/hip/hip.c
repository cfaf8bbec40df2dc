/* What HIP does differently: it has a current device in place of contexts, and keeps the latest error. */
#include "device/hip_api.h"
#include "driver/calls.h"

#include <stdio.h>

HIP_FUNCTIONS(DECLARE_EXPORT)

const sim_error_name sim_error_names[] = {{CUDA_OK, "hipSuccess"},
                                          {CUDA_INVALID_VALUE, "hipErrorInvalidValue"},
                                          {CUDA_OUT_OF_MEMORY, "hipErrorOutOfMemory"},
                                          {CUDA_NOT_INITIALIZED, "hipErrorNotInitialized"},
                                          {CUDA_INVALID_DEVICE, "hipErrorInvalidDevice"},
                                          {CUDA_INVALID_HANDLE, "hipErrorInvalidHandle"},
                                          {CUDA_NOT_FOUND, "hipErrorNotFound"},
                                          {CUDA_LAUNCH_FAILED, "hipErrorLaunchFailure"},
                                          {SIM_NOT_SUPPORTED, "hipErrorNotSupported"},
                                          {SIM_UNKNOWN, "hipErrorUnknown"},
                                          {0, NULL}};

cuda_result hipGetLastError(void)
{
    const cuda_result last = sim_last_result;
    sim_last_result = CUDA_OK;
    return last;
}

cuda_result cuDriverGetVersion(int *version)
{
    ENTER(NEEDS_NOTHING);
    *version = HIP_OLDEST_RUNTIME;
    return CUDA_OK;
}

/* ---- Devices ---- */

static _Thread_local int current_device;

int sim_current_device(void)
{
    return current_device;
}

cuda_result sim_check_context(const char *call)
{
    (void)call;
    return CUDA_OK;
}

cuda_result hipGetDevice(int *ordinal)
{
    ENTER(NEEDS_INIT);
    *ordinal = current_device;
    return CUDA_OK;
}

cuda_result hipSetDevice(int ordinal)
{
    ENTER(NEEDS_INIT);
    TRY(sim_check_device(ordinal));
    current_device = ordinal;
    return CUDA_OK;
}

cuda_result hipDeviceGetAttribute(int *value, int attribute, int ordinal)
{
    ENTER(NEEDS_INIT);
    TRY(sim_check_device(ordinal));
    if (attribute == HIP_DEVICE_SM_COUNT)
        *value = (int)sim_driver.sm_count;
    else if (attribute == HIP_DEVICE_L2_BYTES)
        *value = SIM_L2_BYTES;
    else if (attribute == HIP_DEVICE_SHARED_BYTES_PER_BLOCK)
        *value = (int)sim_gpu.shared_bytes_per_block;
    else
        return sim_error(SIM_NOT_SUPPORTED, "device attribute %d is not modelled", attribute);
    return CUDA_OK;
}

cuda_result hipGetDevicePropertiesR0600(hip_properties *properties, int ordinal)
{
    ENTER(NEEDS_INIT);
    TRY(sim_check_device(ordinal));
    (void)snprintf(properties->arch, sizeof properties->arch, "%s:sramecc+:xnack-", sim_gpu.gpu);
    return CUDA_OK;
}

/* ---- Launches ---- */

uint32_t sim_default_shared_bytes(void)
{
    return sim_gpu.shared_bytes_per_block;
}

cuda_result hipModuleLaunchKernel(void *function, unsigned blocks, unsigned blocks_y, unsigned blocks_z,
                                  unsigned threads, unsigned threads_y, unsigned threads_z,
                                  unsigned shared_bytes, void *stream, void **arguments, void **extra)
{
    ENTER(NEEDS_CONTEXT);
    sim_grid grid;
    TRY(sim_describe_grid(function, (unsigned[]){blocks, blocks_y, blocks_z},
                          (unsigned[]){threads, threads_y, threads_z}, shared_bytes, &grid));
    if ((uint64_t)blocks * threads > UINT32_MAX)
        return sim_error(CUDA_INVALID_VALUE,
                         "kernel %s: %u blocks of %u threads, but a grid has fewer than 2^32",
                         grid.kernel->name, blocks, threads);
    return sim_launch(&grid, stream, arguments, extra);
}
