/* A kernel that occupies whole SMs until the host releases it, or its time is up. */
#pragma once

#include <stdint.h>

enum { HOLD_MOST_SMS = 1024 };
enum { HOLD_QUEUED, HOLD_RUNNING, HOLD_ENDED };

/* In host memory that the GPU sees. */
typedef struct hold_flags {
    uint32_t released;
    uint32_t state[HOLD_MOST_SMS];
} hold_flags;

typedef struct hold_args {
    volatile hold_flags *flags;
    int64_t cycles;
} hold_args;
