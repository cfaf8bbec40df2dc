/* From packed weights to pairs of 16-bit floats, (weight - zero) * scale. A weight's bits become the low
 * fraction bits of a power of two, and adding a bias leaves the exact difference: only the product rounds. */
#pragma once

#include "args/weights.h"
#include "primitives.h"

enum {
    WORD_PAIRS = 16 / WEIGHT_BITS,
    /* A piece of a record shares its scales for certain. A thread's pair p of it is in row p % 2, and
     * 8 (p / 2) along k. */
    PIECES = GMS_RECORD_ROW_BITS / WEIGHT_BITS / GMS_FINEST_GROUP,
    PIECE_PAIRS = GMS_FINEST_GROUP / 4,
    PIECE_WORDS = PIECE_PAIRS / WORD_PAIRS
};

/* For a thread's upper and lower row, each number twice. */
typedef struct scaling {
    uint32_t scale[2], bias[2], rest[2];
} scaling;

DEVICE uint32_t pair_add(uint32_t a, uint32_t b)
{
    return half_pair_fma(a, IS_F16 ? 0x3C003C00 : 0x3F803F80, b);
}

DEVICE uint32_t pair_subtract(uint32_t a, uint32_t b)
{
    return half_pair_fma(b, IS_F16 ? 0xBC00BC00 : 0xBF80BF80, a);
}

DEVICE uint32_t pair_multiply(uint32_t a, uint32_t b)
{
    const uint32_t minus_zero = 0x80008000;
    return half_pair_fma(a, b, minus_zero);
}

/* The biases of the upper and the lower row that undo biased_pair's offset, and the packer's `excess`. */
DEVICE uint32_t plain_biases(float excess)
{
    if (IS_F16)
        return f16_pair(-1024 - excess, (WEIGHT_BITS == 4 ? -64.0F : -1024.0F) - excess);
    const float bias = (WEIGHT_BITS == 4 ? -128.0F : 128.0F) - excess;
    return bf16_pair(bias, bias);
}

/* Each argument has the upper row's number in its low half. What a bias cannot hold of a zero
 * point, its fraction as a rule, is scaled and added last. */
DEVICE scaling scaling_of(uint32_t scales, uint32_t zeros, uint32_t plain)
{
    const uint32_t biases = pair_subtract(plain, zeros);
    const uint32_t rests = pair_multiply(pair_subtract(pair_subtract(plain, biases), zeros), scales);
    scaling s;
    UNROLL
    for (int row = 0; row < 2; row++) {
        s.scale[row] = repeat_half(scales, row);
        s.bias[row] = repeat_half(biases, row);
        s.rest[row] = repeat_half(rests, row);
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
    UNROLL
    for (int i = 0; i < WORD_PAIRS; i++)
        pairs[i] =
            opaque(half_pair_fma(biased_pair(word, i, s->bias[i % 2]), s->scale[i % 2], s->rest[i % 2]));
}
