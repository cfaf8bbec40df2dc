/* Arithmetic with f32 accumulators. Each header of this folder gives the same names for its own type, so
 * that the epilogue and the FMA loops are written once. */
#pragma once

#include "primitives.h"

typedef float number;

DEVICE number number_add(number a, number b)
{
    return a + b;
}
DEVICE number number_multiply(number a, number b)
{
    return f32_multiply(a, b);
}
DEVICE number number_fma(number a, number b, number c)
{
    return f32_fma(a, b, c);
}
DEVICE number number_of_factor(const gms_factor *factor)
{
    return factor->value.f32[0];
}
#define NUMBER_TYPE GMS_F32
#define NUMBER_BYTES 4

DEVICE number number_from_bits(uint32_t bits)
{
    return f32_from_bits(bits);
}
DEVICE uint32_t number_bits(number x)
{
    return f32_bits(x);
}

DEVICE number number_from_shared(uint32_t address)
{
    return f32_from_bits(shared_load_b32(address));
}
DEVICE void number_to_shared(uint32_t address, number x)
{
    shared_store_b32(address, f32_bits(x));
}

/* Number `index` (a constant) of the 16 / NUMBER_BYTES in a vector. */
DEVICE number number_in_vector(b128 v, int index)
{
    return f32_from_bits(v.word[index]);
}
DEVICE void number_into_vector(b128 *v, int index, number x)
{
    v->word[index] = f32_bits(x);
}

/* An element of a type that C or D may have. */
DEVICE number number_load(uint64_t address, int type)
{
    if (type == GMS_F32)
        return f32_from_bits(global_load_b32(address));
    const uint16_t bits = global_load_b16(address);
    return type == GMS_BF16 ? f32_from_bf16(bits) : f32_from_f16(bits);
}

DEVICE void number_store(uint64_t address, int type, number x)
{
    if (type == GMS_F32)
        global_store_b32(address, f32_bits(x));
    else
        global_store_b16(address, (uint16_t)(type == GMS_BF16 ? bf16_pair(x, x) : f16_pair(x, x)));
}

#include "kernel/numbers/real.h"
#include "kernel/numbers/words.h"
