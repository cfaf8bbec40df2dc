/* What follows from number_bits and number_from_bits, for numbers of 4 or 8 bytes. An `index` is a constant,
 * below 16 / NUMBER_BYTES. */
#pragma once

#include "kernel/numbers/halves.h"

#if NUMBER_BYTES == 4
DEVICE number number_from_shared(uint32_t address)
{
    return number_from_bits(shared_load_b32(address));
}
DEVICE void number_to_shared(uint32_t address, number x)
{
    shared_store_b32(address, number_bits(x));
}
DEVICE number number_in_vector(b128 v, int index)
{
    return number_from_bits(v.word[index]);
}
DEVICE void number_into_vector(b128 *v, int index, number x)
{
    v->word[index] = number_bits(x);
}
#else
DEVICE number number_from_shared(uint32_t address)
{
    return number_from_bits(shared_load_b64(address));
}
DEVICE void number_to_shared(uint32_t address, number x)
{
    shared_store_b64(address, number_bits(x));
}
DEVICE number number_in_vector(b128 v, int index)
{
    return number_from_bits(vector_half(v, index));
}
DEVICE void number_into_vector(b128 *v, int index, number x)
{
    set_vector_half(v, index, number_bits(x));
}
#endif
