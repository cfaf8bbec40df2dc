/* The driver functions that tests call for themselves, as an application would. */
#pragma once

#include "device.h"
#include "device/gpu_api.h"

#define MUST_DRIVER(call)                                                                                    \
    do {                                                                                                     \
        const int result_ = (call);                                                                          \
        cr_assert(result_ == 0, "%s returned %d", #call, result_);                                           \
    } while (0)

typedef struct gpu_functions {
#define DECLARE(name, hip_name, parameters)                                                                  \
    cuda_result(*name) parameters; // NOLINT(bugprone-macro-parentheses)
    GPU_CALLER_FUNCTIONS(DECLARE)
#undef DECLARE
    cuda_result (*cuCtxGetCurrent)(void **context); /* NULL under HIP */
} gpu_functions;

/* The first call makes the test's GPU current on its thread. What the simulator lacks is NULL. */
const gpu_functions *gpu(void);

/* A stream that does not wait for the default one. On the simulator, the default stream. */
void *new_stream(void);
