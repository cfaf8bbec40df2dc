/* The arithmetic primitives that are too long to inline. */
#include "primitives.h"

#include "primitives/rounding.h"

#include <math.h>

static uint32_t round_to_f16(float value)
{
    const uint32_t sign = f32_bits(value) >> 16 & 0x8000;
    const float magnitude = fminf(fabsf(value), 0x1p16F); /* which rounds to infinity */
    return isnan(value) ? NARROW_NAN : sign | narrow_magnitude(f32_bits(magnitude), 10, 15);
}

uint32_t bf16_pair(float low, float high)
{
    return round_to_bf16_pair(low, high);
}

uint32_t f16_pair(float low, float high)
{
    return round_to_f16(high) << 16 | round_to_f16(low);
}

uint32_t bf16_pair_fma(uint32_t a, uint32_t b, uint32_t c)
{
    return bf16_pair_fma_in_f32(a, b, c);
}

static float f16_fma(uint32_t a, uint32_t b, uint32_t c)
{
    return f32_fma(f32_from_f16((uint16_t)a), f32_from_f16((uint16_t)b), f32_from_f16((uint16_t)c));
}

uint32_t f16_pair_fma(uint32_t a, uint32_t b, uint32_t c)
{
    return f16_pair(f16_fma(a, b, c), f16_fma(a >> 16, b >> 16, c >> 16));
}

uint32_t e4m3_pair(float low, float high)
{
    return round_to_e4m3_pair(low, high);
}

uint32_t e5m2_pair(float low, float high)
{
    return round_to_e5m2_pair(low, high);
}

uint32_t permute_bytes(uint32_t low, uint32_t high, uint32_t selector)
{
    const uint64_t bytes = (uint64_t)high << 32 | low;
    uint32_t result = 0;
    for (int i = 0; i < 4; i++)
        result |= (uint32_t)(bytes >> 8 * (selector >> 4 * i & 7) & 0xFF) << 8 * i;
    return result;
}
