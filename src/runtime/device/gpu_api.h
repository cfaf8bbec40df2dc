/* What the binary interfaces of the CUDA driver and of HIP have in common. HIP copied it value for value, so
 * it goes by CUDA's names. Those of types and constants are ours, and can stand beside the vendors' own. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef int cuda_result;
typedef uint64_t cuda_address; /* HIP passes a pointer, in the same register */

enum {
    CUDA_OK = 0,
    CUDA_INVALID_VALUE = 1,
    CUDA_OUT_OF_MEMORY = 2,
    CUDA_NOT_INITIALIZED = 3,
    CUDA_DEINITIALIZED = 4,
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

/* For cuThreadExchangeStreamCaptureMode and cuStreamBeginCapture. */
enum { CUDA_CAPTURE_GLOBAL = 0, CUDA_CAPTURE_RELAXED = 2 };

/* For cuStreamCreate. */
enum { CUDA_STREAM_BLOCKING = 0, CUDA_STREAM_NON_BLOCKING = 1 };

/* For cuMemPoolCreate and cuMemPoolSetAttribute. The threshold is a uint64_t. */
enum { CUDA_ALLOCATION_PINNED = 1, CUDA_LOCATION_DEVICE = 1, CUDA_POOL_RELEASE_THRESHOLD = 4 };

typedef struct cuda_pool_properties {
    int allocation_type, handle_types;
    int location_type, location_id;
    unsigned char reserved[72];
} cuda_pool_properties;

/* X(CUDA's symbol, HIP's symbol, parameters). All return cuda_result. The runtime loads these, and the
 * simulator exports them. */
#define GPU_FUNCTIONS(X)                                                                                     \
    X(cuDriverGetVersion, hipRuntimeGetVersion, (int *version))                                              \
    X(cuInit, hipInit, (unsigned flags))                                                                     \
    X(cuGetErrorName, hipDrvGetErrorName, (cuda_result result, const char **name))                           \
    X(cuGetErrorString, hipDrvGetErrorString, (cuda_result result, const char **text))                       \
    X(cuDeviceGetCount, hipGetDeviceCount, (int *count))                                                     \
    X(cuDeviceGet, hipDeviceGet, (int *device, int ordinal))                                                 \
    X(cuDeviceGetName, hipDeviceGetName, (char *name, int bytes, int device))                                \
    X(cuCtxSynchronize, hipDeviceSynchronize, (void))                                                        \
    X(cuStreamSynchronize, hipStreamSynchronize, (void *stream))                                             \
    X(cuThreadExchangeStreamCaptureMode, hipThreadExchangeStreamCaptureMode, (int *mode))                    \
    X(cuMemAlloc_v2, hipMalloc, (cuda_address * address, size_t bytes))                                      \
    X(cuMemFree_v2, hipFree, (cuda_address address))                                                         \
    X(cuMemcpyHtoD_v2, hipMemcpyHtoD, (cuda_address dst, const void *src, size_t bytes))                     \
    X(cuMemcpyDtoH_v2, hipMemcpyDtoH, (void *dst, cuda_address src, size_t bytes))                           \
    X(cuMemPoolCreate, hipMemPoolCreate, (void **pool, const cuda_pool_properties *properties))              \
    X(cuMemPoolSetAttribute, hipMemPoolSetAttribute, (void *pool, int attribute, void *value))               \
    X(cuMemPoolDestroy, hipMemPoolDestroy, (void *pool))                                                     \
    X(cuMemAllocFromPoolAsync, hipMallocFromPoolAsync,                                                       \
      (cuda_address * address, size_t bytes, void *pool, void *stream))                                      \
    X(cuMemFreeAsync, hipFreeAsync, (cuda_address address, void *stream))                                    \
    X(cuModuleLoadData, hipModuleLoadData, (void **module, const void *image))                               \
    X(cuModuleGetFunction, hipModuleGetFunction, (void **function, void *module, const char *name))          \
    X(cuModuleUnload, hipModuleUnload, (void *module))

/* Likewise, what the library's callers do for themselves: here, the profiler and the tests. */
#define GPU_CALLER_FUNCTIONS(X)                                                                              \
    X(cuStreamCreate, hipStreamCreateWithFlags, (void **stream, unsigned flags))                             \
    X(cuStreamDestroy_v2, hipStreamDestroy, (void *stream))                                                  \
    X(cuStreamQuery, hipStreamQuery, (void *stream))                                                         \
    X(cuStreamBeginCapture_v2, hipStreamBeginCapture, (void *stream, int mode))                              \
    X(cuStreamEndCapture, hipStreamEndCapture, (void *stream, void **graph))                                 \
    X(cuGraphInstantiateWithFlags, hipGraphInstantiateWithFlags,                                             \
      (void **executable, void *graph, unsigned long long flags))                                            \
    X(cuGraphUpload, hipGraphUpload, (void *executable, void *stream))                                       \
    X(cuGraphLaunch, hipGraphLaunch, (void *executable, void *stream))                                       \
    X(cuGraphDestroy, hipGraphDestroy, (void *graph))                                                        \
    X(cuGraphExecDestroy, hipGraphExecDestroy, (void *executable))                                           \
    X(cuEventCreate, hipEventCreateWithFlags, (void **event, unsigned flags))                                \
    X(cuEventRecord, hipEventRecord, (void *event, void *stream))                                            \
    X(cuEventElapsedTime, hipEventElapsedTime, (float *milliseconds, void *start, void *stop))               \
    X(cuEventDestroy_v2, hipEventDestroy, (void *event))                                                     \
    X(cuMemcpyDtoDAsync_v2, hipMemcpyDtoDAsync,                                                              \
      (cuda_address dst, cuda_address src, size_t bytes, void *stream))                                      \
    X(cuMemAllocHost_v2, hipMemAllocHost, (void **pointer, size_t bytes))
