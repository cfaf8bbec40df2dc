/* An asynchronous copy that reads only its first bytes still counts as an access of its full width. The last
 * vector of an operand, whose width may pass the end of the allocation, is therefore copied in words. */
#pragma once

#include "primitives.h"

/* Reads `valid` bytes, and no more, from an address aligned to 4. Writes whole words, with zeros after those
 * bytes, until `filled` are covered. `element_bytes` is a constant. */
DEVICE void copy_last_bytes(uint32_t shared, uint64_t global, uint32_t valid, uint32_t filled,
                            uint32_t element_bytes)
{
    ROLLED
    for (uint32_t at = 0; at < filled; at += 4) {
        if (element_bytes >= 4 || at >= valid || at + 4 <= valid) {
            copy_async(shared + at, global + at, 4, at < valid ? 4 : 0);
        } else if (element_bytes == 2) {
            shared_store_b32(shared + at, global_load_b16(global + at));
        } else {
            uint32_t word = 0;
            UNROLL
            for (uint32_t i = 0; i < 3; i++)
                word |= at + i < valid ? (uint32_t)global_load_b8(global + at + i) << 8 * i : 0;
            shared_store_b32(shared + at, word);
        }
    }
}
