/* From packed weights to pairs of 16-bit floats, (weight - zero) * scale. A weight's bits become the low
 * fraction bits of a power of two, and adding a bias leaves the exact difference: only the product rounds. */
#pragma once

#include "primitives.h"

enum { WORD_PAIRS = 16 / WEIGHT_BITS };

/* For a thread's upper and lower row, each number twice. */
typedef struct scaling {
    uint32_t scale[2], bias[2];
} scaling;

DEVICE uint32_t twice(float value)
{
    return half_pair(value, value);
}

DEVICE uint32_t pair_add(uint32_t a, uint32_t b)
{
    return half_pair_fma(a, IS_F16 ? 0x3C003C00 : 0x3F803F80, b);
}

DEVICE uint32_t pair_subtract(uint32_t a, uint32_t b)
{
    return half_pair_fma(b, IS_F16 ? 0xBC00BC00 : 0xBF80BF80, a);
}

/* What biased_pair adds to a weight of the upper or lower `row`, negated. */
DEVICE uint32_t negated_offset(int row)
{
    const uint32_t minus_1024 = 0xE400E400, minus_64 = 0xD400D400;
    const uint32_t minus_128 = 0xC300C300, plus_128 = 0x43004300;
    if (IS_F16)
        return WEIGHT_BITS == 4 && row == 1 ? minus_64 : minus_1024;
    return WEIGHT_BITS == 4 ? minus_128 : plus_128;
}

/* The low halves of the words are the upper row's. */
DEVICE scaling scaling_of(uint32_t scales, uint32_t zeros)
{
    scaling s;
    UNROLL
    for (int row = 0; row < 2; row++) {
        const uint32_t half = row ? 0x3232 : 0x1010;
        s.scale[row] = permute_bytes(scales, 0, half);
        s.bias[row] = pair_subtract(negated_offset(row), permute_bytes(zeros, 0, half));
    }
    return s;
}

/* Pair `index` (a constant) of a word, plus the offset, plus `bias`. Odd pairs are the lower row's. */
DEVICE uint32_t biased_pair(uint32_t word, int index, uint32_t bias)
{
    const uint32_t f16_1024 = 0x64006400, f16_sixteenth = 0x2C002C00, bf16_128 = 0x43004300;
    const uint32_t nibbles = 0x000F000F, bytes = 0x00FF00FF, top_bits = 0x00800080;
    /* f16 has room for the second nibble where it lies, which saves a shift. */
    if (IS_F16 && WEIGHT_BITS == 4 && index % 2 == 1)
        return half_pair_fma(mask_and_flip(word >> 8 * (index / 2), nibbles << 4, f16_1024), f16_sixteenth,
                             bias);
    word >>= WEIGHT_BITS * index;
    if (IS_F16 || WEIGHT_BITS == 4)
        return pair_add(mask_and_flip(word, WEIGHT_BITS == 4 ? nibbles : bytes, IS_F16 ? f16_1024 : bf16_128),
                        bias);
    /* bf16 has room for seven bits. The eighth picks 128 or 256, to be subtracted. */
    return pair_add(pair_subtract(mask_and_flip(word, bytes ^ top_bits, bf16_128),
                                  mask_and_flip(word, top_bits, bf16_128 | top_bits)),
                    bias);
}

DEVICE void widen_word(uint32_t word, const scaling *s, uint32_t pairs[WORD_PAIRS])
{
    const uint32_t minus_zero = 0x80008000;
    UNROLL
    for (int i = 0; i < WORD_PAIRS; i++)
        pairs[i] = opaque(half_pair_fma(biased_pair(word, i, s->bias[i % 2]), s->scale[i % 2], minus_zero));
}
