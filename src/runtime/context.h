/* A context: one device, the kernels loaded on it, and what guides selection. */
#pragma once

#include "device/driver.h"
#include "error.h"
#include "registry.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct gms_tuning gms_tuning;
typedef struct gms_selector gms_selector;

typedef struct gms_loaded_kernel {
    void *module;
    _Atomic(void *) function;
} gms_loaded_kernel;

enum { GMS_MAX_CLUSTER = 8 };

struct gms_context {
    gms_device *device; /* on "host" it has memory calls only, and the reference does the work */
    bool is_host;
    gms_allocator allocator; /* all NULL for the driver's pool */
    pthread_mutex_t loading;
    gms_loaded_kernel *loaded; /* by a kernel's slot */
    _Atomic uint64_t packs;    /* a bit for each kernel pack that it has loaded */
    gms_tuning *tuning;
    gms_selector *selector;
    float *costs;         /* see costs.h */
    const gms_arch *arch; /* whose kernels it runs; NULL on "host" */
    bool is_target;       /* the GPU is the one that they were built for, and not a later one */
    /* The SMs that clusters of each size can occupy: a cluster stays inside one group of SMs. */
    int32_t cluster_sms[GMS_MAX_CLUSTER + 1];
};

/* Sets `status` to `work`, done with the context's device entered. */
#define GMS_ENTERED(gms, status, work)                                                                       \
    do {                                                                                                     \
        void *previous_;                                                                                     \
        (status) = (gms)->device->driver->enter((gms)->device, &previous_);                                  \
        if ((status) == GMS_OK) {                                                                            \
            (status) = (work);                                                                               \
            (gms)->device->driver->leave((gms)->device, previous_);                                          \
        }                                                                                                    \
    } while (0)

/* Sets `arch` and `is_target`, and puts the architecture's name in the device's info. */
gms_status gms_choose_arch(gms_context *gms);

/* The most shared memory that a launch may ask for. A later GPU may have less than the kernel's target. */
static inline int32_t gms_shared_room(const gms_context *gms, const gms_kernel *kernel)
{
    const int32_t most = (int32_t)gms->device->shared_bytes_per_block;
    return kernel->info.shared_bytes < most ? kernel->info.shared_bytes : most;
}

static inline bool gms_runs_here(const gms_context *gms, const gms_kernel *kernel)
{
    return kernel->arch == gms->arch && (kernel->portable || gms->is_target) &&
           (kernel->pack_bit & ~gms->packs) == 0 &&
           (kernel->sized_at_launch || gms_shared_room(gms, kernel) == kernel->info.shared_bytes);
}

/* Blocks spread over every SM that they can, so a cap on SMs is a cap on blocks. */
static inline int64_t gms_most_blocks(const gms_context *gms, int sms)
{
    return sms < gms->device->info.sm_count ? sms : (int64_t)gms->device->most_blocks;
}

/* ---- launch/kernels.c ---- */

/* This device's support kernel of a kind, such as "pack", for elements as wide as `type`; or its "reduce"
 * kernel for that accumulator. NULL if there is none. */
const gms_kernel *gms_find_support_kernel_in(const gms_context *gms, const gms_kernel_table *table,
                                             const char *loop, gms_type type);

static inline const gms_kernel *gms_find_support_kernel(const gms_context *gms, const char *loop,
                                                        gms_type type)
{
    return gms_find_support_kernel_in(gms, &gms_built_in_table, loop, type);
}

/* Fills cluster_sms. The device must be entered. */
gms_status gms_measure_clusters(gms_context *gms);

typedef struct gms_grid {
    uint32_t blocks, cluster;
    uint32_t shared_bytes; /* at most gms_shared_room */
} gms_grid;

/* Launches a kernel as a dependent of the previous one if it can be, loading it on first use. The device must
 * be entered. */
gms_status gms_launch_kernel(gms_context *gms, const gms_kernel *kernel, gms_grid grid, const void *args,
                             size_t args_bytes, void *stream);

/* ---- selection/select.c ---- */

/* The selector holds the choices that the context remembers. Destroying accepts NULL. */
gms_status gms_selector_create(gms_context *gms);
void gms_selector_destroy(gms_selector *selector);
/* Drops remembered choices, after the tuning entries, costs or kernels have changed. */
void gms_selector_forget(gms_selector *selector);
