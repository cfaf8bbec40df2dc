/* The two 64-bit halves of a vector. `index` is a constant. */
#pragma once

#include "primitives.h"

DEVICE uint64_t vector_half(b128 v, int index)
{
    return v.word[2 * index] | (uint64_t)v.word[2 * index + 1] << 32;
}

DEVICE void set_vector_half(b128 *v, int index, uint64_t bits)
{
    v->word[2 * index] = (uint32_t)bits;
    v->word[2 * index + 1] = (uint32_t)(bits >> 32);
}
