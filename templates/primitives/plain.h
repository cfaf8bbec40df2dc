/* The primitives that plain C says well enough for AMD's compiler and for the simulator. Neither may fuse a
 * product with a later sum. cuda/primitives.h says what each means. Include it after the memory accesses. */
#pragma once

DEVICE void shared_load_two_f64(uint32_t address, double *first, double *second)
{
    const union {
        b128 bits;
        double values[2];
    } loaded = {shared_load_b128(address)};
    *first = loaded.values[0];
    *second = loaded.values[1];
}

DEVICE void prefetch_l2(uint64_t address)
{
    (void)address;
}

#define REINTERPRET(name, to_type, from_type)                                                                \
    DEVICE to_type name(from_type from)                                                                      \
    {                                                                                                        \
        const union {                                                                                        \
            from_type from;                                                                                  \
            to_type to;                                                                                      \
        } both = {from};                                                                                     \
        return both.to;                                                                                      \
    }
REINTERPRET(f32_from_bits, float, uint32_t)
REINTERPRET(f32_bits, uint32_t, float)
REINTERPRET(f64_from_bits, double, uint64_t)
REINTERPRET(f64_bits, uint64_t, double)

DEVICE float f32_fma(float a, float b, float c)
{
    return __builtin_fmaf(a, b, c);
}
DEVICE float f32_multiply(float a, float b)
{
    return a * b;
}
DEVICE double f64_fma(double a, double b, double c)
{
    return __builtin_fma(a, b, c);
}
DEVICE double f64_multiply(double a, double b)
{
    return a * b;
}

DEVICE float f32_exp2(float x)
{
    return __builtin_exp2f(x);
}
DEVICE float f32_reciprocal(float x)
{
    return 1 / x;
}

DEVICE float f32_from_bf16(uint16_t bits)
{
    return f32_from_bits((uint32_t)bits << 16);
}

DEVICE int32_t s8_nearest(float value)
{
    const float clamped = value < INT8_MIN ? INT8_MIN : value > INT8_MAX ? INT8_MAX : value;
    return __builtin_isnan(value) ? 0 : (int32_t)__builtin_rintf(clamped);
}

DEVICE uint32_t repeat_half(uint32_t word, int half)
{
    return (word >> 16 * half & 0xFFFF) * 0x10001;
}

DEVICE uint32_t mask_and_flip(uint32_t word, uint32_t mask, uint32_t flips)
{
    return (word & mask) ^ flips;
}

DEVICE uint32_t count_bits(uint32_t word)
{
    return (uint32_t)__builtin_popcount(word);
}

DEVICE uint32_t funnel_shift_right(uint32_t low, uint32_t high, uint32_t bits)
{
    return (uint32_t)(((uint64_t)high << 32 | low) >> bits % 32);
}
