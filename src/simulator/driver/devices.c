/* Devices, contexts and streams. All work is done when its call returns, so nothing is ever waited for. */
#include "calls.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { DRIVER_VERSION = 13000, DEFAULT_SMS = 8, MAX_SMS = 1024, L2_BYTES = 50 << 20 };

static _Thread_local int *current_context;
static _Thread_local int capture_mode;

int sim_current_device(void)
{
    return current_context ? (int)(current_context - sim_driver.retains) : -1;
}

static cuda_result check_device(int device)
{
    if (device < 0 || device >= SIM_DEVICES)
        return sim_error(CUDA_INVALID_DEVICE, "device %d is not from 0 to %d", device, SIM_DEVICES - 1);
    return CUDA_OK;
}

/* Leaves `value` as it is if the variable is unset or empty. */
static cuda_result read_variable(const char *name, int64_t least, int64_t most, int64_t *value)
{
    const char *text = getenv(name);
    if (!text || !*text)
        return CUDA_OK;
    char *end;
    *value = strtoll(text, &end, 10);
    if (*end || *value < least || *value > most)
        return sim_error(CUDA_INVALID_VALUE, "%s is '%s', but must be a number from %" PRId64 " to %" PRId64,
                         name, text, least, most);
    return CUDA_OK;
}

cuda_result cuInit(unsigned flags)
{
    ENTER(NEEDS_NOTHING);
    if (flags)
        return sim_error(CUDA_INVALID_VALUE, "cuInit takes no flags");
    if (sim_driver.initialised)
        return CUDA_OK;
    int64_t sms = DEFAULT_SMS;
    int64_t seed = 0;
    TRY(read_variable("GEMMSMITH_SIM_SMS", 1, MAX_SMS, &sms));
    TRY(read_variable("GEMMSMITH_SIM_SEED", 0, UINT32_MAX, &seed));
    sim_driver.sm_count = (uint32_t)sms;
    if (!sim_driver.seeded)
        sim_driver.seed = (uint64_t)seed;
    sim_driver.initialised = true;
    return CUDA_OK;
}

cuda_result cuDriverGetVersion(int *version)
{
    ENTER(NEEDS_NOTHING);
    *version = DRIVER_VERSION;
    return CUDA_OK;
}

/* ---- Devices ---- */

cuda_result cuDeviceGetCount(int *count)
{
    ENTER(NEEDS_INIT);
    *count = SIM_DEVICES;
    return CUDA_OK;
}

cuda_result cuDeviceGet(int *device, int ordinal)
{
    ENTER(NEEDS_INIT);
    TRY(check_device(ordinal));
    *device = ordinal;
    return CUDA_OK;
}

cuda_result cuDeviceGetName(char *name, int bytes, int device)
{
    ENTER(NEEDS_INIT);
    TRY(check_device(device));
    (void)snprintf(name, (size_t)bytes, "Simulated %s", SIM_ARCH);
    return CUDA_OK;
}

static int attribute_value(int attribute)
{
    switch (attribute) {
    case CUDA_DEVICE_SM_COUNT:
        return (int)sim_driver.sm_count;
    case CUDA_DEVICE_L2_BYTES:
        return L2_BYTES;
    case CUDA_DEVICE_CAPABILITY_MAJOR:
        return SIM_CAPABILITY / 10;
    case CUDA_DEVICE_CAPABILITY_MINOR:
        return SIM_CAPABILITY % 10;
    case CUDA_DEVICE_SHARED_BYTES_PER_BLOCK:
        return SIM_MAX_SHARED_BYTES;
    default:
        return -1;
    }
}

cuda_result cuDeviceGetAttribute(int *value, int attribute, int device)
{
    ENTER(NEEDS_INIT);
    TRY(check_device(device));
    if (attribute_value(attribute) < 0)
        return sim_error(SIM_NOT_SUPPORTED, "device attribute %d is not modelled", attribute);
    *value = attribute_value(attribute);
    return CUDA_OK;
}

/* ---- Contexts ---- */

cuda_result cuDevicePrimaryCtxRetain(void **context, int device)
{
    ENTER(NEEDS_INIT);
    TRY(check_device(device));
    sim_driver.retains[device]++;
    *context = &sim_driver.retains[device];
    return CUDA_OK;
}

cuda_result cuDevicePrimaryCtxRelease_v2(int device)
{
    ENTER(NEEDS_INIT | RELEASES);
    TRY(check_device(device));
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

cuda_result cuCtxSynchronize(void)
{
    ENTER(NEEDS_CONTEXT);
    return CUDA_OK;
}

/* ---- Streams ---- */

GMS_API cuda_result cuStreamCreate(void **stream, unsigned flags)
{
    (void)flags;
    ENTER(NEEDS_CONTEXT);
    return sim_create_handle(stream, (sim_handle){.kind = SIM_STREAM, .device = sim_current_device()});
}

GMS_API cuda_result cuStreamDestroy_v2(void *stream)
{
    ENTER(NEEDS_INIT | RELEASES);
    return sim_destroy_handle(stream, SIM_STREAM);
}

cuda_result cuStreamSynchronize(void *stream)
{
    ENTER(NEEDS_CONTEXT);
    return sim_check_stream(stream);
}

cuda_result cuThreadExchangeStreamCaptureMode(int *mode)
{
    ENTER(NEEDS_INIT);
    const int previous = capture_mode;
    capture_mode = *mode;
    *mode = previous;
    return CUDA_OK;
}
