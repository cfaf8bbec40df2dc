/* The simulator, posing as a GPU that no build has kernels for, under a driver of any version. */
#include "cuda_api.h"

#include <gemmsmith/gemmsmith.h>

GMS_API int mock_driver_version = CUDA_OLDEST_DRIVER;

GMS_API cuda_result cuDriverGetVersion(int *version)
{
    *version = mock_driver_version;
    return CUDA_OK;
}

GMS_API cuda_result cuDeviceGetAttribute(int *value, int attribute, int device)
{
    (void)device;
    *value = attribute == CUDA_DEVICE_CAPABILITY_MAJOR ? 3 : 5;
    return CUDA_OK;
}
