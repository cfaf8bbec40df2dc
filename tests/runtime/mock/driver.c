/* The simulator, posing as any GPU under a driver of any version. It starts as one that no build serves. */
#include "device/cuda_api.h"

#include <dlfcn.h>
#include <gemmsmith/gemmsmith.h>

GMS_API int mock_driver_version = CUDA_OLDEST_DRIVER;
GMS_API int mock_capability = 35;
GMS_API int mock_shared_bytes = 99 << 10;

GMS_API cuda_result cuDriverGetVersion(int *version)
{
    *version = mock_driver_version;
    return CUDA_OK;
}

GMS_API cuda_result cuDeviceGetAttribute(int *value, int attribute, int device)
{
    cuda_result (*simulated)(int *, int, int);
    *(void **)&simulated = dlsym(RTLD_NEXT, __func__);
    const cuda_result result = simulated(value, attribute, device);
    if (attribute == CUDA_DEVICE_CAPABILITY_MAJOR)
        *value = mock_capability / 10;
    if (attribute == CUDA_DEVICE_CAPABILITY_MINOR)
        *value = mock_capability % 10;
    if (attribute == CUDA_DEVICE_SHARED_BYTES_PER_BLOCK)
        *value = mock_shared_bytes;
    return result;
}

/* It also poses as ROCm 5.7. */
GMS_API cuda_result hipRuntimeGetVersion(int *version)
{
    *version = 50731921;
    return CUDA_OK;
}
