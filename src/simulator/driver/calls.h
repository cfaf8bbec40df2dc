/* What the simulated driver's entry points share: one lock, errors, the current context, and handles. */
#pragma once

#include "control.h"
#include "device/gpu_api.h"
#include "gpu/grid.h"

/* The folder is compiled once for each platform. What both have goes by CUDA's name in the source. */
#ifdef SIM_HIP
#define DECLARE_COMMON(name, hip_name, parameters) GMS_API cuda_result name parameters __asm__(#hip_name);
#else
#define DECLARE_COMMON(name, hip_name, parameters) GMS_API cuda_result name parameters;
#endif
GPU_FUNCTIONS(DECLARE_COMMON)
GPU_CALLER_FUNCTIONS(DECLARE_COMMON)
#define DECLARE_EXPORT(name, parameters) GMS_API cuda_result name parameters;

/* The GPU, from its architecture's file. */
typedef struct sim_target {
    const char *arch, *gpu;
    uint32_t shared_bytes_per_block, shared_bytes_per_sm, shared_bytes_reserved;
    uint32_t threads_per_block, threads_per_sm, blocks_per_cluster;
    bool has_dependent_launch;
} sim_target;

extern const sim_target sim_gpu;

enum { SIM_DEVICES = 2, SIM_L2_BYTES = 50 << 20 };
enum { SIM_NOT_SUPPORTED = 801, SIM_BAD_CLUSTER = 912, SIM_UNKNOWN = 999 };

typedef struct sim_driver_state {
    bool initialised, seeded;
    uint32_t sm_count;
    uint64_t seed, largest_allocation;
    int64_t launches;
    int retains[SIM_DEVICES]; /* a device's primary context is the address of its count */
} sim_driver_state;

extern sim_driver_state sim_driver;

/* ---- Each platform defines these ---- */

/* The device of this thread's current context, or -1. */
int sim_current_device(void);
cuda_result sim_check_context(const char *call);
/* What a function may have until it is allowed more. */
uint32_t sim_default_shared_bytes(void);

typedef struct sim_error_name {
    cuda_result result;
    const char *name;
} sim_error_name;

extern const sim_error_name sim_error_names[]; /* the last has no name */

/* ---- Errors ---- */

/* This thread's latest error. */
extern _Thread_local cuda_result sim_last_result;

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

cuda_result sim_check_device(int device);

/* Starts a grid's description. A platform may then change `cluster` and `dependent`. */
cuda_result sim_describe_grid(const sim_handle *function, const unsigned blocks[3], const unsigned threads[3],
                              uint32_t shared_bytes, sim_grid *grid);
cuda_result sim_launch(sim_grid *grid, void *stream, void **arguments, void **extra);
