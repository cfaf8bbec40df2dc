/* How tests steer a simulator and look into it. The settings and counts cover the whole process. */
#pragma once

#include <dlfcn.h>
#include <stdint.h>

typedef struct gms_sim_counts {
    int64_t calls, launches;                                       /* so far */
    int64_t allocations, modules, pools, streams, context_retains; /* live */
} gms_sim_counts;

typedef struct gms_sim_control {
    /* Makes the nth driver call from now fail, once; 0 cancels. A call that releases something still
     * releases it. cuGetErrorName and cuGetErrorString are not counted. */
    void (*fail_call)(int64_t nth);
    /* Makes larger allocations fail, from a pool too; UINT64_MAX cancels. */
    void (*fail_allocations_above)(uint64_t bytes);
    /* Replaces $GEMMSMITH_SIM_SEED. */
    void (*set_seed)(uint64_t seed);
    gms_sim_counts (*counts)(void);
} gms_sim_control;

/* `library` is a driver's dlopen handle, such as a gms_device's. NULL if that is not a simulator. */
static inline const gms_sim_control *gms_sim_control_of(void *library)
{
    return dlsym(library, "gms_simulator");
}
