/* What the runtime loads from HIP, and the simulator exports, beyond gpu_api.h. As of ROCm 6. */
#pragma once

#include "gpu_api.h"

/* For hipDeviceGetAttribute. On RDNA a multiprocessor is a pair of compute units. */
enum { HIP_DEVICE_L2_BYTES = 19, HIP_DEVICE_SM_COUNT = 63, HIP_DEVICE_SHARED_BYTES_PER_BLOCK = 74 };

/* Nothing else tells the architecture. The function that fills this keeps its layout in later releases. */
typedef struct hip_properties {
    uint64_t before[145];
    char arch[256]; /* such as "gfx942:sramecc+:xnack-" */
    uint64_t after[7];
} hip_properties;

/* X(exported symbol, parameters). Every kernel has one parameter, so a launch's `arguments[0]` points at it
 * and `extra` is NULL. */
#define HIP_FUNCTIONS(X)                                                                                     \
    X(hipGetLastError, (void))                                                                               \
    X(hipGetDevice, (int *ordinal))                                                                          \
    X(hipSetDevice, (int ordinal))                                                                           \
    X(hipDeviceGetAttribute, (int *value, int attribute, int ordinal))                                       \
    X(hipGetDevicePropertiesR0600, (hip_properties * properties, int ordinal))                               \
    X(hipModuleLaunchKernel, (void *function, unsigned blocks, unsigned blocks_y, unsigned blocks_z,         \
                              unsigned threads, unsigned threads_y, unsigned threads_z,                      \
                              unsigned shared_bytes, void *stream, void **arguments, void **extra))

enum {
    HIP_MAJOR_VERSION = 10000000, /* the unit of hipRuntimeGetVersion's first number */
    HIP_OLDEST_RUNTIME = 6 * HIP_MAJOR_VERSION,
    HIP_MOST_BLOCKS = UINT32_MAX / 1024 /* of any size: a grid has fewer than 2^32 threads */
};
