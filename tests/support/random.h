/* Seeded random numbers that are the same on every machine. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define COUNT(array) ((int64_t)(sizeof(array) / sizeof((array)[0])))
#define RANDOM_ITEM(state, array) (array)[random_below(state, COUNT(array))]

/* SplitMix64. */
static inline uint64_t random_bits(uint64_t *state)
{
    uint64_t x = *state += 0x9E3779B97F4A7C15ULL;
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9ULL;
    x = (x ^ (x >> 27)) * 0x94D049BB133111EBULL;
    return x ^ (x >> 31);
}

static inline int64_t random_below(uint64_t *state, int64_t limit)
{
    return (int64_t)(random_bits(state) % (uint64_t)limit);
}

static inline bool random_one_in(uint64_t *state, int64_t cases)
{
    return random_below(state, cases) == 0;
}

/* Nearly normal, with variance 1 and a full significand: the sum of three uniform numbers. */
static inline double random_normal(uint64_t *state)
{
    double sum = 0;
    for (int i = 0; i < 3; i++)
        sum += (double)(int64_t)random_bits(state) * 0x1p-63;
    return sum;
}
