/* What the types whose parts are single words have in common. */
#pragma once

#include "kernel/numbers/bits.h"

/* Fills `x` with the 16 / NUMBER_BYTES numbers at an aligned address. */
DEVICE void numbers_from_shared(uint32_t address, number *x)
{
    const b128 vector = shared_load_b128(address);
    UNROLL
    for (int i = 0; i < 16 / NUMBER_BYTES; i++)
        x[i] = number_in_vector(vector, i);
}
