/* Arithmetic with f64 accumulators, under the names of f32.h. */
#pragma once

#include "primitives.h"

typedef double number;
#define NUMBER_TYPE GMS_F64
#define NUMBER_BYTES 8
#define number_multiply f64_multiply
#define number_fma f64_fma
#define number_from_bits f64_from_bits
#define number_bits f64_bits

DEVICE number number_add(number a, number b)
{
    return a + b;
}
DEVICE number number_of_factor(const gms_factor *factor)
{
    return factor->value.f64[0];
}

DEVICE void numbers_from_shared(uint32_t address, number *x)
{
    shared_load_two_f64(address, &x[0], &x[1]);
}

DEVICE number number_load(uint64_t address, int type)
{
    (void)type;
    return f64_from_bits(global_load_b64(address));
}
DEVICE void number_store(uint64_t address, int type, number x)
{
    (void)type;
    global_store_b64(address, f64_bits(x));
}

#include "kernel/numbers/bits.h"
#include "kernel/numbers/real.h"
