/* The arithmetic primitives that are too long to inline. */
#include "primitives.h"

#include <math.h>

enum { NAN_BITS = 0x7FFF }; /* what the GPU's conversions make of every NaN */

static uint32_t shift_to_nearest_even(uint32_t bits, uint32_t shift)
{
    return (bits + (1U << (shift - 1)) - 1 + (bits >> shift & 1)) >> shift;
}

static uint32_t to_bf16(float value)
{
    return isnan(value) ? NAN_BITS : shift_to_nearest_even(f32_bits(value), 16);
}

static uint32_t to_f16(float value)
{
    const uint32_t sign = f32_bits(value) >> 16 & 0x8000;
    const float magnitude = fabsf(value);
    if (isnan(value))
        return NAN_BITS;
    if (magnitude >= 0x1p16F)
        return sign | 0x7C00;
    if (magnitude < 0x1p-14F) /* adding 1/2 rounds to a multiple of 2^-24, the subnormals' step */
        return sign | (f32_bits(magnitude + 0.5F) - f32_bits(0.5F));
    return sign | shift_to_nearest_even(f32_bits(magnitude * 0x1p-112F), 13);
}

uint32_t bf16_pair(float low, float high)
{
    return to_bf16(high) << 16 | to_bf16(low);
}

uint32_t f16_pair(float low, float high)
{
    return to_f16(high) << 16 | to_f16(low);
}

/* The product is exact in f32. The sum is rounded twice, which only shows if it needs over 24 bits. */
static float half_fma(float (*widen)(uint16_t), uint32_t a, uint32_t b, uint32_t c)
{
    return f32_fma(widen((uint16_t)a), widen((uint16_t)b), widen((uint16_t)c));
}

uint32_t bf16_pair_fma(uint32_t a, uint32_t b, uint32_t c)
{
    return bf16_pair(half_fma(f32_from_bf16, a, b, c), half_fma(f32_from_bf16, a >> 16, b >> 16, c >> 16));
}

uint32_t f16_pair_fma(uint32_t a, uint32_t b, uint32_t c)
{
    return f16_pair(half_fma(f32_from_f16, a, b, c), half_fma(f32_from_f16, a >> 16, b >> 16, c >> 16));
}

static uint32_t to_fp8(float value, uint32_t fraction_bits, int bias, float largest)
{
    const uint32_t sign = f32_bits(value) >> 24 & 0x80;
    const float magnitude = fminf(fabsf(value), largest);
    if (isnan(value))
        return NAN_BITS >> 8;
    if (magnitude < ldexpf(1, 1 - bias))
        return sign | (uint32_t)nearbyintf(ldexpf(magnitude, bias - 1 + (int)fraction_bits));
    return sign | shift_to_nearest_even(f32_bits(ldexpf(magnitude, bias - 127)), 23 - fraction_bits);
}

uint32_t e4m3_pair(float low, float high)
{
    return to_fp8(high, 3, 7, 448) << 8 | to_fp8(low, 3, 7, 448);
}

uint32_t e5m2_pair(float low, float high)
{
    return to_fp8(high, 2, 15, 57344) << 8 | to_fp8(low, 2, 15, 57344);
}

int32_t s8_nearest(float value)
{
    return isnan(value) ? 0 : (int32_t)nearbyintf(fmaxf(INT8_MIN, fminf(value, INT8_MAX)));
}

uint32_t permute_bytes(uint32_t low, uint32_t high, uint32_t selector)
{
    const uint64_t bytes = (uint64_t)high << 32 | low;
    uint32_t result = 0;
    for (int i = 0; i < 4; i++)
        result |= (uint32_t)(bytes >> 8 * (selector >> 4 * i & 7) & 0xFF) << 8 * i;
    return result;
}
