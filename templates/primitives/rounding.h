/* From f32 to narrower floats in plain C, bit for bit as NVIDIA's instructions do it.
 * Include it after the basic primitives. */
#pragma once

enum { NARROW_NAN = 0x7FFF }; /* what every NaN becomes */

DEVICE bool is_nan(float value)
{
    return (f32_bits(value) & 0x7FFFFFFF) > 0x7F800000;
}

DEVICE uint32_t shift_to_nearest_even(uint32_t bits, uint32_t shift)
{
    return (bits + (1U << (shift - 1)) - 1 + (bits >> shift & 1)) >> shift;
}

/* The exponent and fraction of the nearest float with these fields. `magnitude` is the bits of an f32. */
DEVICE uint32_t narrow_magnitude(uint32_t magnitude, uint32_t fraction_bits, uint32_t bias)
{
    const uint32_t dropped = 23 - fraction_bits, least_normal = (128 - bias) << 23;
    /* The last place of this number is the subnormals' step, so adding it rounds to that. */
    const uint32_t rounder = least_normal + (dropped << 23);
    if (magnitude < least_normal)
        return f32_bits(f32_from_bits(magnitude) + f32_from_bits(rounder)) - rounder;
    return shift_to_nearest_even(magnitude - ((127 - bias) << 23), dropped);
}

DEVICE uint32_t round_to_bf16(float value)
{
    return is_nan(value) ? (uint32_t)NARROW_NAN : shift_to_nearest_even(f32_bits(value), 16);
}

DEVICE uint32_t round_to_fp8(float value, uint32_t fraction_bits, uint32_t bias, float largest)
{
    const uint32_t magnitude = f32_bits(value) & 0x7FFFFFFF, most = f32_bits(largest);
    const uint32_t narrow = narrow_magnitude(magnitude < most ? magnitude : most, fraction_bits, bias);
    return is_nan(value) ? (uint32_t)NARROW_NAN >> 8 : (f32_bits(value) >> 24 & 0x80) | narrow;
}

DEVICE uint32_t round_to_bf16_pair(float low, float high)
{
    return round_to_bf16(high) << 16 | round_to_bf16(low);
}

DEVICE uint32_t round_to_e4m3_pair(float low, float high)
{
    return round_to_fp8(high, 3, 7, 448) << 8 | round_to_fp8(low, 3, 7, 448);
}

DEVICE uint32_t round_to_e5m2_pair(float low, float high)
{
    return round_to_fp8(high, 2, 15, 57344) << 8 | round_to_fp8(low, 2, 15, 57344);
}

/* The product is exact in f32. The sum is rounded twice, which only shows if it needs over 24 bits. */
DEVICE uint32_t bf16_pair_fma_in_f32(uint32_t a, uint32_t b, uint32_t c)
{
    const uint32_t high = 0xFFFF0000;
    return round_to_bf16_pair(
        f32_fma(f32_from_bits(a << 16), f32_from_bits(b << 16), f32_from_bits(c << 16)),
        f32_fma(f32_from_bits(a & high), f32_from_bits(b & high), f32_from_bits(c & high)));
}
