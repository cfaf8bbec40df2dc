/* The driver functions that tests call for themselves, as an application would. */
#pragma once

#include "device.h"

#define MUST_DRIVER(call)                                                                                    \
    do {                                                                                                     \
        const int result_ = (call);                                                                          \
        cr_assert(result_ == 0, "%s returned %d", #call, result_);                                           \
    } while (0)

/* X(exported symbol, parameters). Device addresses are passed as pointers. */
#define GPU_FUNCTIONS(X)                                                                                     \
    X(cuDevicePrimaryCtxRetain, (void **context, int device))                                                \
    X(cuDevicePrimaryCtxRelease_v2, (int device))                                                            \
    X(cuCtxGetCurrent, (void **context))                                                                     \
    X(cuCtxSetCurrent, (void *context))                                                                      \
    X(cuStreamCreate, (void **stream, unsigned flags))                                                       \
    X(cuStreamQuery, (void *stream))                                                                         \
    X(cuStreamBeginCapture_v2, (void *stream, int mode))                                                     \
    X(cuStreamEndCapture, (void *stream, void **graph))                                                      \
    X(cuGraphInstantiateWithFlags, (void **executable, void *graph, unsigned long long flags))               \
    X(cuGraphLaunch, (void *executable, void *stream))                                                       \
    X(cuGraphExecDestroy, (void *executable))                                                                \
    X(cuGraphDestroy, (void *graph))                                                                         \
    X(cuMemcpyDtoDAsync_v2, (void *dst, const void *src, size_t bytes, void *stream))                        \
    X(cuMemAllocHost_v2, (void **pointer, size_t bytes))

typedef struct gpu_functions {
#define DECLARE(name, parameters) int(*name) parameters; // NOLINT(bugprone-macro-parentheses)
    GPU_FUNCTIONS(DECLARE)
#undef DECLARE
} gpu_functions;

/* The first call makes the test's GPU current on its thread. What the simulator lacks is NULL. */
const gpu_functions *gpu(void);

/* A stream that does not wait for the default one. On the simulator, the default stream. */
void *new_stream(void);
