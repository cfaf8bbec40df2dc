/* CUDA's errors, device attributes and contexts. */
#include "calls.h"

#include <stdlib.h>
#include <string.h>

enum { DRIVER_VERSION = 13000 };

const sim_error_name sim_error_names[] = {{CUDA_OK, "CUDA_SUCCESS"},
                                          {CUDA_INVALID_VALUE, "CUDA_ERROR_INVALID_VALUE"},
                                          {CUDA_OUT_OF_MEMORY, "CUDA_ERROR_OUT_OF_MEMORY"},
                                          {CUDA_NOT_INITIALIZED, "CUDA_ERROR_NOT_INITIALIZED"},
                                          {CUDA_INVALID_DEVICE, "CUDA_ERROR_INVALID_DEVICE"},
                                          {CUDA_INVALID_CONTEXT, "CUDA_ERROR_INVALID_CONTEXT"},
                                          {CUDA_INVALID_HANDLE, "CUDA_ERROR_INVALID_HANDLE"},
                                          {CUDA_NOT_FOUND, "CUDA_ERROR_NOT_FOUND"},
                                          {CUDA_LAUNCH_FAILED, "CUDA_ERROR_LAUNCH_FAILED"},
                                          {SIM_NOT_SUPPORTED, "CUDA_ERROR_NOT_SUPPORTED"},
                                          {SIM_BAD_CLUSTER, "CUDA_ERROR_INVALID_CLUSTER_SIZE"},
                                          {SIM_UNKNOWN, "CUDA_ERROR_UNKNOWN"},
                                          {0, NULL}};

cuda_result cuDriverGetVersion(int *version)
{
    ENTER(NEEDS_NOTHING);
    *version = DRIVER_VERSION;
    return CUDA_OK;
}

static int attribute_value(int attribute)
{
    const int capability = (int)strtol(sim_gpu.gpu + strlen("sm_"), NULL, 10);
    switch (attribute) {
    case CUDA_DEVICE_SM_COUNT:
        return (int)sim_driver.sm_count;
    case CUDA_DEVICE_L2_BYTES:
        return SIM_L2_BYTES;
    case CUDA_DEVICE_CAPABILITY_MAJOR:
        return capability / 10;
    case CUDA_DEVICE_CAPABILITY_MINOR:
        return capability % 10;
    case CUDA_DEVICE_SHARED_BYTES_PER_BLOCK:
        return (int)sim_gpu.shared_bytes_per_block;
    default:
        return -1;
    }
}

cuda_result cuDeviceGetAttribute(int *value, int attribute, int device)
{
    ENTER(NEEDS_INIT);
    TRY(sim_check_device(device));
    if (attribute_value(attribute) < 0)
        return sim_error(SIM_NOT_SUPPORTED, "device attribute %d is not modelled", attribute);
    *value = attribute_value(attribute);
    return CUDA_OK;
}

/* ---- Contexts ---- */

static _Thread_local int *current_context;

int sim_current_device(void)
{
    return current_context ? (int)(current_context - sim_driver.retains) : -1;
}

cuda_result sim_check_context(const char *call)
{
    if (sim_current_device() < 0)
        return sim_error(CUDA_INVALID_CONTEXT, "%s with no current context", call);
    if (!sim_driver.retains[sim_current_device()])
        return sim_error(CUDA_INVALID_CONTEXT, "%s in a context that was released", call);
    return CUDA_OK;
}

cuda_result cuDevicePrimaryCtxRetain(void **context, int device)
{
    ENTER(NEEDS_INIT);
    TRY(sim_check_device(device));
    sim_driver.retains[device]++;
    *context = &sim_driver.retains[device];
    return CUDA_OK;
}

cuda_result cuDevicePrimaryCtxRelease_v2(int device)
{
    ENTER(NEEDS_INIT | RELEASES);
    TRY(sim_check_device(device));
    if (!sim_driver.retains[device])
        return sim_error(CUDA_INVALID_CONTEXT, "the context of device %d is not retained", device);
    sim_driver.retains[device]--;
    return sim_requested_failure();
}

cuda_result cuCtxGetCurrent(void **context)
{
    ENTER(NEEDS_INIT);
    *context = current_context;
    return CUDA_OK;
}

cuda_result cuCtxSetCurrent(void *context)
{
    ENTER(NEEDS_INIT);
    if (context && (uintptr_t)context - (uintptr_t)sim_driver.retains >= sizeof sim_driver.retains)
        return sim_error(CUDA_INVALID_CONTEXT, "%p is not a context", context);
    current_context = context;
    return CUDA_OK;
}

cuda_result cuCtxGetDevice(int *device)
{
    ENTER(NEEDS_CONTEXT);
    *device = sim_current_device();
    return CUDA_OK;
}
