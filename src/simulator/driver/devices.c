/* Devices and streams. All work is done when its call returns, so nothing is ever waited for. */
#include "calls.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { DEFAULT_SMS = 8, MAX_SMS = 1024 };

static _Thread_local int capture_mode;

cuda_result sim_check_device(int device)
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
        return sim_error(CUDA_INVALID_VALUE, "the flags must be 0");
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
    TRY(sim_check_device(ordinal));
    *device = ordinal;
    return CUDA_OK;
}

cuda_result cuDeviceGetName(char *name, int bytes, int device)
{
    ENTER(NEEDS_INIT);
    TRY(sim_check_device(device));
    (void)snprintf(name, (size_t)bytes, "Simulated %s", sim_gpu.arch);
    return CUDA_OK;
}

cuda_result cuCtxSynchronize(void)
{
    ENTER(NEEDS_CONTEXT);
    return CUDA_OK;
}

/* ---- Streams ---- */

cuda_result cuStreamCreate(void **stream, unsigned flags)
{
    (void)flags;
    ENTER(NEEDS_CONTEXT);
    return sim_create_handle(stream, (sim_handle){.kind = SIM_STREAM, .device = sim_current_device()});
}

cuda_result cuStreamDestroy_v2(void *stream)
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
