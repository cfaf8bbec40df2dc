/* The lock, errors, and the controls of control.h. */
#include "calls.h"

#include "gpu/allocations.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>

sim_driver_state sim_driver = {.largest_allocation = UINT64_MAX};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int64_t calls, failing_call;

_Thread_local cuda_result sim_last_result;
static _Thread_local char last_text[SIM_MESSAGE_BYTES];

/* ---- Errors ---- */

cuda_result sim_error(cuda_result result, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(last_text, sizeof last_text, format, arguments);
    va_end(arguments);
    return sim_last_result = result;
}

cuda_result cuGetErrorName(cuda_result result, const char **name)
{
    *name = NULL;
    for (const sim_error_name *known = sim_error_names; known->name; known++)
        if (known->result == result)
            *name = known->name;
    return *name ? CUDA_OK : CUDA_INVALID_VALUE;
}

cuda_result cuGetErrorString(cuda_result result, const char **text)
{
    if (result == CUDA_OK || result != sim_last_result)
        return cuGetErrorName(result, text);
    *text = last_text;
    return CUDA_OK;
}

/* ---- Entering and leaving ---- */

static cuda_result fail_if_requested(cuda_result result)
{
    return calls == failing_call ? sim_error(result, "the call failed on request") : CUDA_OK;
}

cuda_result sim_requested_failure(void)
{
    return fail_if_requested(SIM_UNKNOWN);
}

cuda_result sim_enter(const char *call, int traits)
{
    pthread_mutex_lock(&lock);
    calls++;
    if (traits & (NEEDS_INIT | NEEDS_CONTEXT) && !sim_driver.initialised)
        return sim_error(CUDA_NOT_INITIALIZED, "%s before the driver is initialised", call);
    if (traits & NEEDS_CONTEXT)
        TRY(sim_check_context(call));
    return traits & RELEASES ? CUDA_OK
                             : fail_if_requested(traits & ALLOCATES ? CUDA_OUT_OF_MEMORY : SIM_UNKNOWN);
}

void sim_unlock(const cuda_result *entered)
{
    (void)entered;
    pthread_mutex_unlock(&lock);
}

/* ---- Controls ---- */

static void fail_call(int64_t nth)
{
    pthread_mutex_lock(&lock);
    failing_call = nth ? calls + nth : 0;
    pthread_mutex_unlock(&lock);
}

static void fail_allocations_above(uint64_t bytes)
{
    pthread_mutex_lock(&lock);
    sim_driver.largest_allocation = bytes;
    pthread_mutex_unlock(&lock);
}

static void set_seed(uint64_t seed)
{
    pthread_mutex_lock(&lock);
    sim_driver.seed = seed;
    sim_driver.seeded = true;
    pthread_mutex_unlock(&lock);
}

static gms_sim_counts counts(void)
{
    pthread_mutex_lock(&lock);
    gms_sim_counts now = {.calls = calls,
                          .launches = sim_driver.launches,
                          .allocations = (int64_t)sim_allocation_count(),
                          .modules = sim_count_handles(SIM_MODULE),
                          .pools = sim_count_handles(SIM_POOL),
                          .streams = sim_count_handles(SIM_STREAM)};
    for (int device = 0; device < SIM_DEVICES; device++)
        now.context_retains += sim_driver.retains[device];
    pthread_mutex_unlock(&lock);
    return now;
}

GMS_API const gms_sim_control gms_simulator = {fail_call, fail_allocations_above, set_seed, counts};
