/* Arithmetic with f32 accumulators. Each header of this folder gives the same names for its own type, so
 * that the epilogue and the FMA loops are written once. */
#pragma once

#include "primitives.h"

typedef float number;
#define NUMBER_TYPE GMS_F32
#define NUMBER_BYTES 4
#define number_multiply f32_multiply
#define number_fma f32_fma
#define number_from_bits f32_from_bits
#define number_bits f32_bits

DEVICE number number_add(number a, number b)
{
    return a + b;
}
DEVICE number number_of_factor(const gms_factor *factor)
{
    return factor->value.f32[0];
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
