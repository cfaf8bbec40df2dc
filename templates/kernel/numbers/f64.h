/* Arithmetic with f64 accumulators, under the names of f32.h. */
#pragma once

#include "kernel/numbers/halves.h"

typedef double number;

DEVICE number number_add(number a, number b)
{
    return a + b;
}
DEVICE number number_multiply(number a, number b)
{
    return f64_multiply(a, b);
}
DEVICE number number_fma(number a, number b, number c)
{
    return f64_fma(a, b, c);
}
DEVICE number number_of_factor(const gms_factor *factor)
{
    return factor->value.f64[0];
}
#define NUMBER_TYPE GMS_F64
#define NUMBER_BYTES 8

DEVICE number number_from_shared(uint32_t address)
{
    return f64_from_bits(shared_load_b64(address));
}
DEVICE void numbers_from_shared(uint32_t address, number *x)
{
    shared_load_two_f64(address, &x[0], &x[1]);
}
DEVICE void number_to_shared(uint32_t address, number x)
{
    shared_store_b64(address, f64_bits(x));
}

DEVICE number number_in_vector(b128 v, int index)
{
    return f64_from_bits(vector_half(v, index));
}
DEVICE void number_into_vector(b128 *v, int index, number x)
{
    set_vector_half(v, index, f64_bits(x));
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

#include "kernel/numbers/real.h"
