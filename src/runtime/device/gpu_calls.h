/* The part of a driver that is the same for CUDA and HIP. cuda.c and hip.c add what differs. */
#pragma once

#include "driver.h"
#include "error.h"
#include "gpu_api.h"

#include <pthread.h>
#include <stdatomic.h>

/* A member that holds one of the driver's functions. */
#define GMS_DRIVER_FUNCTION(member, parameters)                                                              \
    struct {                                                                                                 \
        cuda_result(*call) parameters; /* NOLINT(bugprone-macro-parentheses) */                              \
        const char *name;                                                                                    \
    } member; /* NOLINT(bugprone-macro-parentheses) */
#define GMS_COMMON_FUNCTION(cuda_name, hip_name, parameters) GMS_DRIVER_FUNCTION(cuda_name, parameters)

typedef struct gms_gpu gms_gpu;

typedef struct gms_vendor {
    gms_driver driver; /* but for the calls that gpu_calls.c makes for both */
    size_t bytes;      /* of its device, which starts with a gms_gpu */
    bool is_hip;
    const char *name;
    /* Finds its own functions in the loaded library, and refuses a version that is too old. */
    gms_status (*bind)(gms_gpu *gpu, int version);
    /* Takes GPU `ordinal`, or the current one if that is negative, and describes it. */
    gms_status (*join)(gms_gpu *gpu, int ordinal);
    /* These may be NULL. */
    gms_status (*prepare_function)(const gms_gpu *gpu, void *function, uint32_t shared_bytes);
    void (*after_error)(const gms_gpu *gpu);
    void (*release)(gms_gpu *gpu);
} gms_vendor;

struct gms_gpu {
    gms_device base;
    gms_driver driver;
    const gms_vendor *vendor;
    GPU_FUNCTIONS(GMS_COMMON_FUNCTION)
    const char *missing; /* a function that the library lacks */
    int handle;
    bool joined;
    pthread_mutex_t creating_pool;
    _Atomic(void *) pool; /* made on first use */
};

gms_status gms_gpu_open(const gms_vendor *vendor, const char *library, int ordinal, gms_device **device);

/* Sets the ordinal, the handle and the name. */
gms_status gms_gpu_choose(gms_gpu *gpu, int ordinal);

void *gms_gpu_find(gms_gpu *gpu, const char *name);

gms_status gms_gpu_check(const gms_gpu *gpu, cuda_result result, const char *function);

/* In both, `device` is a gms_gpu or starts with one. */
#define GMS_FIND(device, member, symbol)                                                                     \
    *(void **)&(device)->member.call = gms_gpu_find((gms_gpu *)(device), (device)->member.name = (symbol))
#define GMS_CALL(device, member, ...)                                                                        \
    gms_gpu_check((const gms_gpu *)(device), (device)->member.call(__VA_ARGS__), (device)->member.name)
