/* Arithmetic on sizes. */
#pragma once

#include <stdint.h>

static inline int64_t gms_ceil_div(int64_t a, int64_t b)
{
    return (a + b - 1) / b;
}

static inline int64_t gms_round_up(int64_t a, int64_t b)
{
    return gms_ceil_div(a, b) * b;
}

static inline int64_t gms_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t gms_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}
