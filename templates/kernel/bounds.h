/* The lesser and the greater of two counts. */
#pragma once

#include "primitives.h"

DEVICE uint32_t least_of(uint32_t a, uint32_t b)
{
    return a < b ? a : b;
}
DEVICE uint32_t most_of(uint32_t a, uint32_t b)
{
    return a > b ? a : b;
}
