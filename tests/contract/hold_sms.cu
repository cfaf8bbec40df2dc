#include "hold_sms.h"
#include "primitives.h"

/* Launched with all of an SM's shared memory, so that nothing else fits beside it. */
KERNEL(hold_sms, 1, 1, hold_args)
{
    const int64_t start = clock64();
    args->flags->state[block_index()] = HOLD_RUNNING;
    __threadfence_system();
    while (!args->flags->released && clock64() - start < args->cycles)
        __nanosleep(1000);
    args->flags->state[block_index()] = HOLD_ENDED;
}
