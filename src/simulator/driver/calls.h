/* What the simulated driver's entry points share: one lock, errors, the current context, and handles. */
#pragma once

#include "control.h"
#include "cuda_api.h"
#include "gpu/grid.h"

#define DECLARE_EXPORT(name, parameters) GMS_API cuda_result name parameters;
CUDA_FUNCTIONS(DECLARE_EXPORT)

enum { SIM_DEVICES = 2 };
enum { SIM_NOT_SUPPORTED = 801, SIM_BAD_CLUSTER = 912, SIM_UNKNOWN = 999 };

typedef struct sim_driver_state {
    bool initialised, seeded;
    uint32_t sm_count;
    uint64_t seed, largest_allocation;
    int64_t launches;
    int retains[SIM_DEVICES]; /* a device's primary context is the address of its count */
} sim_driver_state;

extern sim_driver_state sim_driver;

/* The device of this thread's current context, or -1. */
int sim_current_device(void);

/* Sets the text that cuGetErrorString gives this thread for `result`, and returns `result`. */
cuda_result sim_error(cuda_result result, const char *format, ...) __attribute__((format(printf, 2, 3)));

#define TRY(call)                                                                                            \
    do {                                                                                                     \
        const cuda_result tried_ = (call);                                                                   \
        if (tried_ != CUDA_OK)                                                                               \
            return tried_;                                                                                   \
    } while (0)

enum { NEEDS_NOTHING = 0, NEEDS_INIT = 1, NEEDS_CONTEXT = 2, ALLOCATES = 4, RELEASES = 8 };

/* Opens every entry point: holds the lock until it returns, and makes it fail if a test asked for that.
 * One that RELEASES goes on, and ends by returning sim_requested_failure(). */
#define ENTER(traits)                                                                                        \
    __attribute__((cleanup(sim_unlock))) const cuda_result entered_ = sim_enter(__func__, traits);           \
    if (entered_ != CUDA_OK)                                                                                 \
    return entered_

cuda_result sim_enter(const char *call, int traits);
void sim_unlock(const cuda_result *entered);
cuda_result sim_requested_failure(void);

typedef enum sim_handle_kind { SIM_MODULE, SIM_FUNCTION, SIM_POOL, SIM_STREAM } sim_handle_kind;

typedef struct sim_handle {
    sim_handle_kind kind;
    int device;
    const struct sim_handle *module; /* this and the next two are a function's */
    const sim_kernel *kernel;
    uint32_t allowed_shared_bytes;
    struct sim_handle *next;
} sim_handle;

cuda_result sim_create_handle(void **handle, sim_handle contents);
/* Whether `handle` is live, of this kind, and of the current context's device. */
cuda_result sim_check_handle(const void *handle, sim_handle_kind kind);
cuda_result sim_check_stream(const void *stream);
/* A module's functions go with it. */
cuda_result sim_destroy_handle(void *handle, sim_handle_kind kind);
int64_t sim_count_handles(sim_handle_kind kind);
