/* Where one k block of an operand lies in a stage. It keeps the order that it has in global memory. */
#pragma once

#include "primitives.h"

enum {
    CHUNK_BYTES = 16,
    /* Types of under a byte are counted in bytes. */
    ITEM_BYTES = (BITS + 7) / 8,
    ITEM_K = BITS < 8 ? 8 / BITS : 1,
    CHUNK_ITEMS = CHUNK_BYTES / ITEM_BYTES,
    WARPS_M = TILE_M / WARP_M,
    WARPS_N = TILE_N / WARP_N
};

/* Always constants, so each function of them folds to a number. */
typedef struct layout {
    bool is_b, along_k;
} layout;

DEVICE layout layout_of(bool is_b, int form)
{
    const layout l = {is_b, BITS < 16 || !(form >> is_b & 1)};
    return l;
}

/* In the first stage. A stage is named by its distance from the first. */
DEVICE uint32_t operand_base(layout l)
{
    return shared_base() + (l.is_b ? A_BYTES : 0);
}

DEVICE int tile_rows(layout l)
{
    return l.is_b ? TILE_N : TILE_M;
}
DEVICE int line_count(layout l)
{
    return l.along_k ? tile_rows(l) : TILE_K;
}
DEVICE int line_bytes(layout l)
{
    return (l.along_k ? TILE_K : tile_rows(l)) * BITS / 8;
}

/* Lines are either padded or swizzled. */
DEVICE uint32_t line_pitch(layout l)
{
    return line_bytes(l) + PADDING;
}

/* The bits of an offset that the swizzle may flip: they stay inside a line, and inside 128 bytes.
 * Wide elements are never read from eight lines at once, and each bit fewer saves address registers. */
DEVICE uint32_t swizzle_mask(layout l)
{
    return PADDING ? 0 : ((line_bytes(l) & -line_bytes(l)) - 1) & (BITS >= 64 ? 0x60 : 0x70);
}

/* The low three bits of the line flip those of the chunk in reverse order. So one chunk of eight lines, two
 * of four and four of two each cover all the banks, and these are what the instructions' loads touch. */
DEVICE uint32_t place_in_line(layout l, uint32_t line, uint32_t byte)
{
    const uint32_t flips = (line & 1) << 6 | (line & 2) << 4 | (line & 4) << 2;
    return line * line_pitch(l) + (byte ^ (flips & swizzle_mask(l)));
}

DEVICE uint32_t place_of(layout l, uint32_t row, uint32_t k)
{
    return l.along_k ? place_in_line(l, row, k * BITS / 8) : place_in_line(l, k, row * BITS / 8);
}

/* The place of the sum of two positions that have no bits in common: a thread's own, and a constant. */
DEVICE uint32_t add_places(layout l, uint32_t own, uint32_t constant)
{
    return (own ^ (constant & swizzle_mask(l))) + (constant & ~swizzle_mask(l));
}

/* Opaque, or what follows from it for every form would be computed at the start, and held in registers. */
DEVICE uint32_t own_thread(void)
{
    return opaque(thread_index()) % THREADS;
}

/* Warps take the tile's fragments in turn along m and n, and its steps in turn along k. */
typedef struct warp_position {
    uint32_t lane, row, col, slice;
} warp_position;

DEVICE warp_position own_warp(void)
{
    const uint32_t thread = own_thread(), warp = thread / MMA_LANES;
    const warp_position at = {thread % MMA_LANES, warp % WARPS_M * MMA_M, warp / WARPS_M % WARPS_N * MMA_N,
                              SLICES > 1 ? warp / (WARPS_M * WARPS_N) : 0};
    return at;
}
