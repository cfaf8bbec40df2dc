/* Arithmetic with complex f32 accumulators, under the names of f32.h. */
#pragma once

#include "primitives.h"

typedef float part;
#define part_multiply f32_multiply
#define part_fma f32_fma
#include "kernel/numbers/complex.h"

DEVICE number number_of_factor(const gms_factor *factor)
{
    return number_of_parts(factor->value.f32[0], factor->value.f32[1]);
}
#define NUMBER_TYPE GMS_CF32
#define NUMBER_BYTES 8

DEVICE number number_from_bits(uint64_t bits)
{
    return number_of_parts(f32_from_bits((uint32_t)bits), f32_from_bits((uint32_t)(bits >> 32)));
}
DEVICE number number_from_cf16(uint32_t bits)
{
    return number_of_parts(f32_from_f16((uint16_t)bits), f32_from_f16((uint16_t)(bits >> 16)));
}
DEVICE uint64_t number_bits(number x)
{
    return f32_bits(x.real) | (uint64_t)f32_bits(x.imag) << 32;
}

/* A part at a time: nvcc 13.0 can loop for ever on a wider load of alpha or beta. */
DEVICE number number_load(uint64_t address, int type)
{
    if (type == GMS_CF32)
        return number_of_parts(f32_from_bits(global_load_b32(address)),
                               f32_from_bits(global_load_b32(address + 4)));
    return number_from_cf16(global_load_b32(address));
}

DEVICE void number_store(uint64_t address, int type, number x)
{
    if (type == GMS_CF32)
        global_store_b64(address, number_bits(x));
    else
        global_store_b32(address, f16_pair(x.real, x.imag));
}

/* The same for an element whose imaginary part lies `distance` bytes from its real part. */
DEVICE number number_load_parts(uint64_t address, int64_t distance, int type)
{
    if (type == GMS_CF32)
        return number_of_parts(f32_from_bits(global_load_b32(address)),
                               f32_from_bits(global_load_b32(address + distance)));
    return number_of_parts(f32_from_f16(global_load_b16(address)),
                           f32_from_f16(global_load_b16(address + distance)));
}

DEVICE void number_store_parts(uint64_t address, int64_t distance, int type, number x)
{
    if (type == GMS_CF32) {
        global_store_b32(address, f32_bits(x.real));
        global_store_b32(address + distance, f32_bits(x.imag));
        return;
    }
    const uint32_t pair = f16_pair(x.real, x.imag);
    global_store_b16(address, (uint16_t)pair);
    global_store_b16(address + distance, (uint16_t)(pair >> 16));
}

#include "kernel/numbers/words.h"
