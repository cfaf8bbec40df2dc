/* Cuts f32 numbers into 16-bit pieces. `count` is always a constant: three of bf16, or two of f16. */
#pragma once

#include "args/pieces.h"
#include "primitives.h"

/* The last bit of bf16 is 2^16 times that of f32. Scaled by as much, even a subnormal is cut exactly. */
enum { BF16_RANGE = 2 * 16 };

DEVICE float power_of_two(int32_t exponent)
{
    return f32_from_bits((uint32_t)(127 + exponent) << 23);
}

DEVICE int32_t load_range(const gms_ranges *ranges, int count, int64_t batch, int64_t row)
{
    if (count == GMS_BF16_PIECES)
        return BF16_RANGE;
    return (int32_t)global_load_b32(ranges->address + 4 * (batch * ranges->batch_stride + row));
}

DEVICE float scale_of(int32_t range)
{
    return power_of_two(range >> 1);
}

/* Each piece is the nearest to what the larger ones leave. An Inf, or a number that `scale` takes past
 * the largest, gives a NaN piece. */
DEVICE void cut_pair(uint64_t bits, float scale, int count, uint32_t *pieces)
{
    const bool in_f16 = count == GMS_F16_PIECES;
    float low = f32_multiply(f32_from_bits((uint32_t)bits), scale);
    float high = f32_multiply(f32_from_bits((uint32_t)(bits >> 32)), scale);
    UNROLL
    for (int i = 0; i < count; i++) {
        const uint32_t pair = in_f16 ? f16_pair(low, high) : bf16_pair(low, high);
        low -= in_f16 ? f32_from_f16((uint16_t)pair) : f32_from_bits(pair << 16);
        high -= in_f16 ? f32_from_f16((uint16_t)(pair >> 16)) : f32_from_bits(pair & 0xFFFF0000);
        pieces[i] = pair;
    }
}

/* The order of k within a line is free, as long as A and B agree. A lane takes a pair of numbers from
 * each of four vectors of its row, and this choice keeps lanes in different banks in either order of A. */
DEVICE uint32_t vector_for(uint32_t turn, uint32_t lane_pair)
{
    return turn ^ 5 * lane_pair;
}

/* The inverse: where the four pieces from a vector lie in their row of an atom, before the swizzle. */
DEVICE uint32_t place_of_vector(uint32_t vector)
{
    const uint32_t lane_pair = vector / 4;
    return 16 * vector_for(vector, lane_pair) + 8 * lane_pair;
}
