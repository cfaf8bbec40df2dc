/* libcuda.so.1: the simulator, plus the ids of contexts. It tells of the calls that the tests watch. */
#include "device/cuda_api.h"

#include <dlfcn.h>
#include <gemmsmith/gemmsmith.h>
#include <stdio.h>
#include <stdlib.h>

#define SIMULATED(name) ((__typeof__(name) *)dlsym(dlopen(SIMULATOR, RTLD_LAZY), #name))

cuda_result cuCtxGetDevice(int *device);

static unsigned long long resets;

GMS_API cuda_result cuCtxGetId(void *context, unsigned long long *id)
{
    int device = 0;
    const cuda_result result = context ? CUDA_INVALID_CONTEXT : cuCtxGetDevice(&device);
    *id = resets << 8 | (unsigned)device;
    return result;
}

GMS_API cuda_result cuDevicePrimaryCtxReset_v2(int device)
{
    (void)device;
    resets++;
    return CUDA_OK;
}

GMS_API cuda_result cuLaunchKernelEx(const cuda_launch_config *config, void *function, void **arguments,
                                     void **extra)
{
    if (getenv("MOCK_FAILS_LAUNCHES"))
        return CUDA_LAUNCH_FAILED;
    if (config->stream)
        printf("launch on stream %p\n", config->stream);
    return SIMULATED(cuLaunchKernelEx)(config, function, arguments, extra);
}

GMS_API cuda_result cuMemAllocFromPoolAsync(cuda_address *address, size_t bytes, void *pool, void *stream)
{
    puts("pool");
    if (getenv("MOCK_FAILS_POOL"))
        return CUDA_OUT_OF_MEMORY;
    return SIMULATED(cuMemAllocFromPoolAsync)(address, bytes, pool, stream);
}
