/* Reads, writes and rounds numbers of any format, on the host and on the GPU. Shares nothing with the
 * library, so that one mistake cannot hide in both a kernel and its check. */
#pragma once

#include "platform.h"

/* The format of a scalar: a real element, or one part of a complex one. */
typedef struct number_format {
    int32_t bits;
    int32_t exponent_bits; /* zero for integers */
    bool is_signed;
    bool is_fnuz;   /* its bias is one higher, and the code of -0 is its one NaN */
    double largest; /* finite value */
} number_format;

ANYWHERE uint64_t low_bits(uint64_t value, int count)
{
    return (unsigned)count < 64 ? value & ((1ULL << count) - 1) : value;
}

ANYWHERE double double_of_bits(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

ANYWHERE uint64_t bits_of_double(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

ANYWHERE double power_of_two(int exponent)
{
    return double_of_bits((uint64_t)(exponent + 1023) << 52);
}

ANYWHERE int fraction_bits(number_format format)
{
    return format.bits - 1 - format.exponent_bits;
}

ANYWHERE int exponent_bias(number_format format)
{
    return (int)low_bits(~0ULL, format.exponent_bits) / 2 + format.is_fnuz;
}

/* Infinities come out as NaN: no checked result should hold either. */
ANYWHERE double decode(number_format format, uint64_t code)
{
    if (format.bits == 64)
        return double_of_bits(code);
    const bool negative = format.is_signed && code >> (format.bits - 1);
    if (format.exponent_bits == 0)
        return (double)code - (negative ? power_of_two(format.bits) : 0);
    const int fraction = fraction_bits(format);
    const int exponent = (int)low_bits(code >> fraction, format.exponent_bits);
    const uint32_t significand =
        (uint32_t)low_bits(code, fraction) + (exponent ? (uint32_t)low_bits(~0ULL, fraction) + 1 : 0);
    const double size =
        significand * power_of_two((exponent ? exponent : 1) - exponent_bias(format) - fraction);
    if (size > format.largest || (format.is_fnuz && negative && size == 0))
        return NAN;
    return negative ? -size : size;
}

/* Rounds a finite value to nearest even, and saturates. */
ANYWHERE uint64_t encode(number_format format, double value)
{
    if (format.bits == 64)
        return bits_of_double(value);
    if (format.exponent_bits == 0) {
        const double smallest = format.is_signed ? -format.largest - 1 : 0;
        return low_bits((uint64_t)(int64_t)rint(fmax(smallest, fmin(format.largest, value))), format.bits);
    }
    const double size = fmin(fabs(value), format.largest);
    const int fraction = fraction_bits(format), lowest = 1 - exponent_bias(format);
    const int own = (int)(bits_of_double(size) >> 52) - 1023, exponent = own < lowest ? lowest : own;
    const uint32_t significand = (uint32_t)rint(size * power_of_two(fraction - exponent));
    /* The significand's leading one carries into the exponent field. */
    const uint64_t code = ((uint64_t)(exponent - lowest) << fraction) + significand;
    return code | (uint64_t)(value < 0 && (code || !format.is_fnuz)) << (format.bits - 1);
}

/* A NaN, or an unlikely integer. */
ANYWHERE uint64_t poison_code(number_format format)
{
    if (format.is_fnuz)
        return 1ULL << (format.bits - 1);
    return low_bits(format.exponent_bits ? ~0ULL : 0xB5B5B5B5U, format.bits);
}

ANYWHERE uint64_t load_code(uint64_t address, int bits, int64_t index)
{
    if (bits == 64)
        return ((const uint64_t *)address)[index];
    if (bits == 32)
        return ((const uint32_t *)address)[index];
    if (bits == 16)
        return ((const uint16_t *)address)[index];
    return low_bits(((const uint8_t *)address)[index * bits / 8] >> (index * bits % 8), bits);
}

/* Scalars narrower than a byte are stored a whole byte at a time. */
ANYWHERE void store_code(uint64_t address, int bits, int64_t index, uint64_t code)
{
    if (bits == 64)
        ((uint64_t *)address)[index] = code;
    else if (bits == 32)
        ((uint32_t *)address)[index] = (uint32_t)code;
    else if (bits == 16)
        ((uint16_t *)address)[index] = (uint16_t)code;
    else
        ((uint8_t *)address)[index] = (uint8_t)code;
}

/* Random bits as a function of a counter: the SplitMix64 generator. */
ANYWHERE uint64_t scramble(uint64_t counter)
{
    uint64_t bits = (counter + 1) * 0x9E3779B97F4A7C15ULL;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9ULL;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBULL;
    return bits ^ bits >> 31;
}

/* A normal number by the Box-Muller transform, with enough noise to fill a double's significand. */
ANYWHERE double normal_of(uint64_t random)
{
    const float radius = sqrtf(-2 * logf((float)((random >> 40) + 1) / (1 << 24)));
    const float angle = (float)low_bits(random >> 16, 24) * (6.2831853F / (1 << 24));
    return (double)(radius * COSINE(angle)) * (1 + (double)(uint32_t)random * power_of_two(-52));
}
