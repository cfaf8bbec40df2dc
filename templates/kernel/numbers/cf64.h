/* Arithmetic with complex f64 accumulators, under the names of f32.h. */
#pragma once

#include "kernel/numbers/halves.h"

typedef double part;
#define part_multiply f64_multiply
#define part_fma f64_fma
#include "kernel/numbers/complex.h"

DEVICE number number_of_factor(const gms_factor *factor)
{
    return number_of_parts(factor->value.f64[0], factor->value.f64[1]);
}
#define NUMBER_TYPE GMS_CF64
#define NUMBER_BYTES 16

DEVICE number number_in_vector(b128 v, int index)
{
    (void)index;
    return number_of_parts(f64_from_bits(vector_half(v, 0)), f64_from_bits(vector_half(v, 1)));
}
DEVICE void number_into_vector(b128 *v, int index, number x)
{
    (void)index;
    set_vector_half(v, 0, f64_bits(x.real));
    set_vector_half(v, 1, f64_bits(x.imag));
}

DEVICE number number_from_shared(uint32_t address)
{
    number x;
    shared_load_two_f64(address, &x.real, &x.imag);
    return x;
}
DEVICE void numbers_from_shared(uint32_t address, number *x)
{
    x[0] = number_from_shared(address);
}
DEVICE void number_to_shared(uint32_t address, number x)
{
    b128 v;
    number_into_vector(&v, 0, x);
    shared_store_b128(address, v);
}

DEVICE number number_load_parts(uint64_t address, int64_t distance, int type)
{
    (void)type;
    return number_of_parts(f64_from_bits(global_load_b64(address)),
                           f64_from_bits(global_load_b64(address + distance)));
}

DEVICE void number_store_parts(uint64_t address, int64_t distance, int type, number x)
{
    (void)type;
    global_store_b64(address, f64_bits(x.real));
    global_store_b64(address + distance, f64_bits(x.imag));
}

/* A part at a time, as in cf32.h. */
DEVICE number number_load(uint64_t address, int type)
{
    return number_load_parts(address, sizeof(part), type);
}

DEVICE void number_store(uint64_t address, int type, number x)
{
    (void)type;
    b128 v;
    number_into_vector(&v, 0, x);
    global_store_b128(address, v);
}
