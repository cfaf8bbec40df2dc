/* Arithmetic with s32 accumulators, under the names of f32.h. It is done unsigned, where C lets it wrap. */
#pragma once

#include "primitives.h"

typedef int32_t number;

DEVICE number number_add(number a, number b)
{
    return (number)((uint32_t)a + (uint32_t)b);
}
DEVICE number number_multiply(number a, number b)
{
    return (number)((uint32_t)a * (uint32_t)b);
}
DEVICE number number_fma(number a, number b, number c)
{
    return number_add(number_multiply(a, b), c);
}
DEVICE number number_of_factor(const gms_factor *factor)
{
    return factor->value.s32;
}
#define NUMBER_TYPE GMS_S32
#define NUMBER_BYTES 4

DEVICE number number_from_bits(uint32_t bits)
{
    return (number)bits;
}
DEVICE uint32_t number_bits(number x)
{
    return (uint32_t)x;
}

DEVICE number number_load(uint64_t address, int type)
{
    (void)type;
    return (number)global_load_b32(address);
}
DEVICE void number_store(uint64_t address, int type, number x)
{
    (void)type;
    global_store_b32(address, (uint32_t)x);
}

#include "kernel/numbers/real.h"
#include "kernel/numbers/words.h"
