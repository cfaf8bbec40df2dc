/* 4-bit operands, widened in shared memory so that memory carries only their own bytes. Each half of a
 * byte becomes the high half of one, whatever its sign: the high halves in place, the low ones in a plane
 * of the same shape. The product is that of the high planes plus that of the low ones, 256 times over. */
#pragma once

#include "kernel/wgmma/staging.h"

/* Of three planes, one is written, one multiplied, and a slower warp may still read the third. */
DEVICE uint32_t bytes_to_low_plane(const ring *r)
{
    return (STAGES + r->stage % LOW_PLANES - r->stage) * STAGE_BYTES;
}

DEVICE void widen_stage(const stager *s, const ring *r)
{
    enum { ROUND_BYTES = 16 * WARPGROUP, ROUNDS = STAGE_BYTES / ROUND_BYTES };
    const uint32_t high = stage_address(r) + 16 * (WARP_LANES * s->warp + s->lane);
    const uint32_t low = high + bytes_to_low_plane(r);
    b128 pairs[ROUNDS];
    UNROLL
    for (int round = 0; round < ROUNDS; round++)
        pairs[round] = shared_load_b128(high + round * ROUND_BYTES);
    UNROLL
    for (int round = 0; round < ROUNDS; round++) {
        b128 highs, lows;
        UNROLL
        for (int i = 0; i < 4; i++) {
            highs.word[i] = pairs[round].word[i] & 0xF0F0F0F0;
            lows.word[i] = pairs[round].word[i] << 4 & 0xF0F0F0F0;
        }
        shared_store_b128(high + round * ROUND_BYTES, highs);
        shared_store_b128(low + round * ROUND_BYTES, lows);
    }
    fence_async_reads();
    staging_sync(s);
}

DEVICE void undo_widening(number sums[SLAB_SUMS])
{
    UNROLL
    for (int i = 0; i < SLAB_SUMS; i++)
        sums[i] >>= 8;
}
