/* The part of the CUDA driver's binary interface that the runtime loads, and that the simulator exports.
 * The names of types and constants are ours, so this header and cuda.h can be included together. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef int cuda_result;
typedef uint64_t cuda_address;

enum {
    CUDA_OK = 0,
    CUDA_INVALID_VALUE = 1,
    CUDA_OUT_OF_MEMORY = 2,
    CUDA_NOT_INITIALIZED = 3,
    CUDA_DEINITIALIZED = 4,
    CUDA_STUB_LIBRARY = 34,
    CUDA_NO_DEVICE = 100,
    CUDA_INVALID_DEVICE = 101,
    CUDA_INVALID_IMAGE = 200,
    CUDA_INVALID_CONTEXT = 201,
    CUDA_NO_BINARY_FOR_GPU = 209,
    CUDA_INVALID_HANDLE = 400,
    CUDA_NOT_FOUND = 500,
    CUDA_ILLEGAL_ADDRESS = 700,
    CUDA_LAUNCH_FAILED = 719
};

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

/* For cuThreadExchangeStreamCaptureMode. */
enum { CUDA_CAPTURE_GLOBAL = 0, CUDA_CAPTURE_RELAXED = 2 };

/* For cuMemPoolCreate and cuMemPoolSetAttribute. The threshold is a uint64_t. */
enum { CUDA_ALLOCATION_PINNED = 1, CUDA_LOCATION_DEVICE = 1, CUDA_POOL_RELEASE_THRESHOLD = 4 };

typedef struct cuda_pool_properties {
    int allocation_type, handle_types;
    int location_type, location_id;
    unsigned char reserved[72];
} cuda_pool_properties;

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
enum { CUDA_TENSOR_U8 = 0, CUDA_TENSOR_U16 = 1, CUDA_TENSOR_U32 = 2, CUDA_TENSOR_U64 = 4 };
enum { CUDA_SWIZZLE_NONE = 0, CUDA_SWIZZLE_32 = 1, CUDA_SWIZZLE_64 = 2, CUDA_SWIZZLE_128 = 3 };
enum { CUDA_INTERLEAVE_NONE = 0, CUDA_L2_PROMOTION_128 = 2, CUDA_FILL_ZEROS = 0 };

/* X(exported symbol, parameters). All return cuda_result. Every kernel has one parameter, so a launch's
 * `arguments[0]` points at it and `extra` is NULL. */
#define CUDA_FUNCTIONS(X)                                                                                    \
    X(cuDriverGetVersion, (int *version))                                                                    \
    X(cuInit, (unsigned flags))                                                                              \
    X(cuGetErrorName, (cuda_result result, const char **name))                                               \
    X(cuGetErrorString, (cuda_result result, const char **text))                                             \
    X(cuDeviceGetCount, (int *count))                                                                        \
    X(cuDeviceGet, (int *device, int ordinal))                                                               \
    X(cuDeviceGetName, (char *name, int bytes, int device))                                                  \
    X(cuDeviceGetAttribute, (int *value, int attribute, int device))                                         \
    X(cuDevicePrimaryCtxRetain, (void **context, int device))                                                \
    X(cuDevicePrimaryCtxRelease_v2, (int device))                                                            \
    X(cuCtxGetCurrent, (void **context))                                                                     \
    X(cuCtxSetCurrent, (void *context))                                                                      \
    X(cuCtxGetDevice, (int *device))                                                                         \
    X(cuCtxSynchronize, (void))                                                                              \
    X(cuStreamSynchronize, (void *stream))                                                                   \
    X(cuThreadExchangeStreamCaptureMode, (int *mode))                                                        \
    X(cuMemAlloc_v2, (cuda_address * address, size_t bytes))                                                 \
    X(cuMemFree_v2, (cuda_address address))                                                                  \
    X(cuMemcpyHtoD_v2, (cuda_address dst, const void *src, size_t bytes))                                    \
    X(cuMemcpyDtoH_v2, (void *dst, cuda_address src, size_t bytes))                                          \
    X(cuMemPoolCreate, (void **pool, const cuda_pool_properties *properties))                                \
    X(cuMemPoolSetAttribute, (void *pool, int attribute, void *value))                                       \
    X(cuMemPoolDestroy, (void *pool))                                                                        \
    X(cuMemAllocFromPoolAsync, (cuda_address * address, size_t bytes, void *pool, void *stream))             \
    X(cuMemFreeAsync, (cuda_address address, void *stream))                                                  \
    X(cuModuleLoadData, (void **module, const void *image))                                                  \
    X(cuModuleGetFunction, (void **function, void *module, const char *name))                                \
    X(cuModuleUnload, (void *module))                                                                        \
    X(cuFuncSetAttribute, (void *function, int attribute, int value))                                        \
    X(cuLaunchKernelEx, (const cuda_launch_config *config, void *function, void **arguments, void **extra))  \
    X(cuOccupancyMaxActiveClusters, (int *count, void *function, const cuda_launch_config *config))          \
    X(cuTensorMapEncodeTiled,                                                                                \
      (void *map, int type, uint32_t rank, void *address, const uint64_t *extents,                           \
       const uint64_t *byte_strides, const uint32_t *box, const uint32_t *element_strides, int interleave,   \
       int swizzle, int l2_promotion, int fill))

/* As cuDriverGetVersion counts: the first driver that reads the code objects' compression. */
enum { CUDA_OLDEST_DRIVER = 12040 };
