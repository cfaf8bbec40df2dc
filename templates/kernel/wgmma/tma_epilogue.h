/* The plain epilogue of the wgmma loop. A consumer only fills staging buffers, and its courier does the rest.
 */
#pragma once

#include "kernel/wgmma/courier.h"

/* Returns the next buffer once it may be written: it is free, or it holds its chunk of C. */
DEVICE uint32_t acquire_buffer(const stager *s)
{
    barrier_wait(s->barriers + READY_BARRIERS + s->delivered % 2 * 8, s->delivered / 2 % 2);
    return s->buffers + s->delivered % 2 * CHUNK_BYTES;
}

DEVICE void send_buffer(stager *s)
{
    fence_async_reads();
    warp_sync();
    if (s->lane == 0)
        barrier_arrive(s->barriers + WRITTEN_BARRIERS + s->delivered % 2 * 8);
    s->delivered++;
}

/* The other half of end_deliveries. */
DEVICE void end_product(stager *s)
{
    ROLLED
    do {
        acquire_buffer(s);
        send_buffer(s);
    } while (s->delivered % TURNS_TO_START_OVER != 0);
    staging_sync(s);
}

DEVICE void store_word_chunk(stager *s, number sums[CHUNK_WORDS])
{
    UNROLL
    for (int i = 0; i < CHUNK_WORDS; i++)
        sums[i] = word_times_alpha(s, sums[i]);
    const uint32_t buffer = acquire_buffer(s);
    if (s->f.uses_c)
        stage_sums(s, sums, buffer, true);
    else
        stage_sums(s, sums, buffer, false);
    send_buffer(s);
}

/* Rounds the first `count` results, a constant, in pairs. */
DEVICE void round_to_halves(const stager *s, const number results[CHUNK_WORDS], int count, uint32_t *pairs)
{
    UNROLL
    for (int i = 0; i < count; i += 2)
        pairs[i / 2] = half_pair(s, times_alpha(s, results[i]), times_alpha(s, results[i + 1]));
}

/* `type` is a constant. */
DEVICE void round_to_type(const stager *s, const number sums[CHUNK_WORDS], int type, uint32_t *pairs)
{
    UNROLL
    for (int i = 0; i < CHUNK_WORDS; i += 2)
        pairs[i / 2] = element_pair(times_alpha(s, sums[i]), times_alpha(s, sums[i + 1]), type);
}

DEVICE void round_to_bytes(const stager *s, const number sums[CHUNK_WORDS], uint32_t pairs[CHUNK_WORDS / 2])
{
    if (NUMBER_TYPE == GMS_S32)
        round_to_type(s, sums, GMS_S8, pairs);
    else if (s->args->out.d.type == GMS_E4M3)
        round_to_type(s, sums, GMS_E4M3, pairs);
    else
        round_to_type(s, sums, GMS_E5M2, pairs);
}

/* A chunk of bytes is not swizzled, and never meets C. */
DEVICE void store_byte_chunk(stager *s, const number sums[CHUNK_WORDS])
{
    uint32_t pairs[CHUNK_WORDS / 2];
    round_to_bytes(s, sums, pairs);
    const uint32_t row = 16 * s->warp + s->lane / 4, col = s->lane % 4 * 2;
    const uint32_t first = acquire_buffer(s) + (s->along_n ? row * SUM_COLUMNS + col : col * SLAB + row);
    UNROLL
    for (int i = 0; i < CHUNK_WORDS / 2; i++) {
        const int down = i % 2 * 8, across = i / 2 * 8;
        if (s->along_n) {
            shared_store_b16(first + down * SUM_COLUMNS + across, (uint16_t)pairs[i]);
        } else {
            shared_store_b8(first + across * SLAB + down, (uint8_t)pairs[i]);
            shared_store_b8(first + (across + 1) * SLAB + down, (uint8_t)(pairs[i] >> 8));
        }
    }
    send_buffer(s);
}

/* Stores a tile's first `count` chunks of 16-bit results. `onto_c` is a constant. */
DEVICE void store_halves(stager *s, number sums[SLABS][SLAB_SUMS], int count, bool onto_c)
{
    UNROLL
    for (int chunk = 0; chunk < HALF_CHUNKS; chunk++) {
        if (chunk >= count)
            continue;
        const uint32_t buffer = acquire_buffer(s);
        b128 slices[CHUNK_SLICES];
        round_chunk(s, sums, chunk, slices, onto_c, buffer);
        stage_halves(s, slices, chunk, buffer);
        send_buffer(s);
    }
}

/* A tile's last HELD_CHUNKS can wait in spare registers, rounded, and leave while the next tile's first
 * k blocks multiply. The tensor cores then idle only for the rounding. */
enum { FIRST_HELD = HALF_CHUNKS - HELD_CHUNKS };

typedef struct held_results {
    b128 slices[HELD_CHUNKS > 0 ? HELD_CHUNKS : 1][CHUNK_SLICES];
    uint32_t next; /* HALF_CHUNKS once all have left */
} held_results;

DEVICE void hold_results(const stager *s, held_results *held, number sums[SLABS][SLAB_SUMS])
{
    UNROLL
    for (int chunk = FIRST_HELD; chunk < HALF_CHUNKS; chunk++)
        round_chunk(s, sums, chunk, held->slices[chunk - FIRST_HELD], false, 0);
    held->next = FIRST_HELD;
}

/* Overwrites every field, which frees the registers for the other epilogues. */
DEVICE void hold_nothing(held_results *held)
{
    const held_results nothing = {{{{{0}}}}, HALF_CHUNKS};
    *held = nothing;
}

DEVICE void store_held_chunk(stager *s, held_results *held)
{
    const uint32_t buffer = acquire_buffer(s);
    UNROLL
    for (int chunk = FIRST_HELD; chunk < HALF_CHUNKS; chunk++)
        if (is_chunk(held->next, chunk))
            stage_halves(s, held->slices[chunk - FIRST_HELD], chunk, buffer);
    send_buffer(s);
    held->next++;
}
