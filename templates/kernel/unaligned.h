/* Reads 16 bytes from any address as two aligned vectors and a shift. An aligned vector may hold bytes on
 * either side of those wanted, so at the two ends of an operand's span the elements are gathered instead. */
#pragma once

#include "primitives.h"

enum { VECTOR_BYTES = 16 };

DEVICE b128 zero_vector(void)
{
    const b128 zero = {{0, 0, 0, 0}};
    return zero;
}

/* How far `address` lies into its aligned vector. */
DEVICE uint32_t misalignment(uint64_t address)
{
    return (uint32_t)address % VECTOR_BYTES;
}

/* Both are read first: clang would make one indexed load of a choice between two elements. */
DEVICE uint32_t either(bool takes_first, uint32_t first, uint32_t second)
{
    return takes_first ? first : second;
}

/* The 16 bytes that start `shift` bytes into low, and go on in high. Selects keep the words in registers,
 * which an index that is not a constant would not. */
DEVICE b128 realign(b128 low, b128 high, uint32_t shift)
{
    const uint32_t all[8] = {low.word[0],  low.word[1],  low.word[2],  low.word[3],
                             high.word[0], high.word[1], high.word[2], high.word[3]};
    uint32_t six[6];
    uint32_t five[5];
    b128 v;
    UNROLL
    for (int i = 0; i < 6; i++)
        six[i] = either(shift & 8, all[i + 2], all[i]);
    UNROLL
    for (int i = 0; i < 5; i++)
        five[i] = either(shift & 4, six[i + 1], six[i]);
    UNROLL
    for (int i = 0; i < 4; i++)
        v.word[i] = funnel_shift_right(five[i], five[i + 1], 8 * shift);
    return v;
}

/* Zeroes all but the first `bytes`. */
DEVICE b128 keep_bytes(b128 v, uint32_t bytes)
{
    UNROLL
    for (uint32_t i = 0; i < 4; i++)
        v.word[i] &= bytes >= 4 * i + 4 ? ~0U : bytes > 4 * i ? (1U << 8 * (bytes % 4)) - 1 : 0;
    return v;
}

/* A vector whose elements `first` to `end` - 1 come from address + i * step; the others are zero and are
 * not read. `element_bytes` is a constant. */
DEVICE b128 gather_vector(uint64_t address, int64_t step, uint32_t first, uint32_t end,
                          uint32_t element_bytes)
{
    const uint32_t piece_bytes = element_bytes < 4 ? element_bytes : 4;
    b128 v = zero_vector();
    UNROLL
    for (uint32_t byte = 0; byte < VECTOR_BYTES; byte += piece_bytes) {
        const uint32_t element = byte / element_bytes;
        const uint64_t from = address + element * step + byte % element_bytes;
        uint32_t piece = 0;
        if (element >= first && element < end)
            piece = piece_bytes == 1   ? global_load_b8(from)
                    : piece_bytes == 2 ? global_load_b16(from)
                                       : global_load_b32(from);
        v.word[byte / 4] |= piece << 8 * (byte % 4);
    }
    return v;
}
