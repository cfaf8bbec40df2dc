/* What the runtime loads from the CUDA driver, and the simulator exports, beyond gpu_api.h. */
#pragma once

#include "gpu_api.h"

/* For cuDeviceGetAttribute. */
enum {
    CUDA_DEVICE_SM_COUNT = 16,
    CUDA_DEVICE_L2_BYTES = 38,
    CUDA_DEVICE_CAPABILITY_MAJOR = 75,
    CUDA_DEVICE_CAPABILITY_MINOR = 76,
    CUDA_DEVICE_SHARED_BYTES_PER_BLOCK = 97
};

/* For cuFuncSetAttribute. The carveout is a percentage. */
enum { CUDA_FUNCTION_MAX_DYNAMIC_SHARED_BYTES = 8, CUDA_FUNCTION_SHARED_CARVEOUT = 9 };

enum { CUDA_LAUNCH_CLUSTER = 4, CUDA_LAUNCH_DEPENDENT = 6 };

typedef struct cuda_launch_attribute {
    int id;
    union {
        unsigned cluster[3];
        int dependent;
        uint64_t reserved[8];
    } value;
} cuda_launch_attribute;

typedef struct cuda_launch_config {
    unsigned grid[3], block[3];
    unsigned shared_bytes;
    void *stream;
    cuda_launch_attribute *attributes;
    unsigned attribute_count;
} cuda_launch_config;

/* For cuTensorMapEncodeTiled. */
enum {
    CUDA_TENSOR_U8 = 0,
    CUDA_TENSOR_U16 = 1,
    CUDA_TENSOR_U32 = 2,
    CUDA_TENSOR_U64 = 4,
    CUDA_TENSOR_TF32 = 11
};
enum { CUDA_SWIZZLE_NONE = 0, CUDA_SWIZZLE_32 = 1, CUDA_SWIZZLE_64 = 2, CUDA_SWIZZLE_128 = 3 };
enum { CUDA_INTERLEAVE_NONE = 0, CUDA_L2_PROMOTION_128 = 2, CUDA_L2_PROMOTION_256 = 3, CUDA_FILL_ZEROS = 0 };

/* X(exported symbol, parameters). All return cuda_result. Every kernel has one parameter, so a launch's
 * `arguments[0]` points at it and `extra` is NULL. */
#define CUDA_FUNCTIONS(X)                                                                                    \
    X(cuDeviceGetAttribute, (int *value, int attribute, int device))                                         \
    X(cuDevicePrimaryCtxRetain, (void **context, int device))                                                \
    X(cuDevicePrimaryCtxRelease_v2, (int device))                                                            \
    X(cuCtxGetCurrent, (void **context))                                                                     \
    X(cuCtxSetCurrent, (void *context))                                                                      \
    X(cuCtxGetDevice, (int *device))                                                                         \
    X(cuFuncSetAttribute, (void *function, int attribute, int value))                                        \
    X(cuLaunchKernelEx, (const cuda_launch_config *config, void *function, void **arguments, void **extra))  \
    X(cuOccupancyMaxActiveClusters, (int *count, void *function, const cuda_launch_config *config))          \
    X(cuTensorMapEncodeTiled,                                                                                \
      (void *map, int type, uint32_t rank, void *address, const uint64_t *extents,                           \
       const uint64_t *byte_strides, const uint32_t *box, const uint32_t *element_strides, int interleave,   \
       int swizzle, int l2_promotion, int fill))

/* As cuDriverGetVersion counts: the first driver that reads the code objects' compression. */
enum { CUDA_OLDEST_DRIVER = 12040 };
