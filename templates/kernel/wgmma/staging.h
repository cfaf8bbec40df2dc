/* A consumer's results leave through shared memory, a chunk at a time. A chunk is 64 swizzled lines of
 * 128 bytes, which run the way D does: 64 x 64 elements of 16 bits, or 64 x 32 of words. */
#pragma once

#include "kernel/epilogue.h"
#include "kernel/wgmma/block.h"

enum {
    HALF_COLUMNS = 64, /* of a chunk of 16-bit results */
    CHUNK_SLICES = HALF_COLUMNS / 16,
    SLAB_HALF_CHUNKS = (TILE_N + HALF_COLUMNS - 1) / HALF_COLUMNS,
    HALF_CHUNKS = SLABS * SLAB_HALF_CHUNKS,
    SUM_COLUMNS = GMS_WGMMA_SUM_COLUMNS,                                   /* of a chunk of words */
    CHUNK_COLUMNS = (int)TILE_N < SUM_COLUMNS ? (int)TILE_N : SUM_COLUMNS, /* that a narrow tile fills */
    SLAB_SUM_CHUNKS = (TILE_N + SUM_COLUMNS - 1) / SUM_COLUMNS,
    SUM_CHUNKS = SLABS * SLAB_SUM_CHUNKS,
    CHUNK_WORDS = 16 /* of one thread */
};

/* What a consumer's threads know while they store. */
typedef struct stager {
    const gms_wgmma_args *args;
    factors f;
    uint32_t consumer, warp, lane;
    bool along_n;
    uint32_t buffers, barriers;
    uint32_t slice_offset; /* of this lane's line, for store_matrices */
    /* Chunks that left with the courier, and by other ways. Each count picks a buffer and a phase. */
    uint32_t delivered, stored;
} stager;

/* A 16-bit D has the type of 16-bit operands. Narrower ones leave the choice to run time. */
DEVICE bool writes_bf16(const stager *s)
{
    return INPUT_BITS == 16 ? INPUT_TYPE == GMS_BF16 : s->args->out.d.type == GMS_BF16;
}
DEVICE uint32_t half_pair(const stager *s, float low, float high)
{
    return writes_bf16(s) ? bf16_pair(low, high) : f16_pair(low, high);
}
DEVICE float from_half(const stager *s, uint16_t bits)
{
    return writes_bf16(s) ? f32_from_bf16(bits) : f32_from_f16(bits);
}

DEVICE void staging_sync(const stager *s)
{
    named_sync(STAGING_SYNC + s->consumer, WARPGROUP);
}
DEVICE uint32_t swizzled(uint32_t line, uint32_t byte)
{
    return line * LINE_BYTES + (byte ^ line % 8 * 16);
}

/* May read global memory. */
DEVICE stager stager_of(const gms_wgmma_args *args, const ring *r, uint32_t consumer, uint32_t warp,
                        uint32_t lane)
{
    const bool along_n = args->schedule.slots_along_n;
    const stager s = {args,
                      load_factors(&args->out),
                      consumer,
                      warp,
                      lane,
                      along_n,
                      r->base + STAGING + consumer * 2 * CHUNK_BYTES,
                      r->base + STAGING_BARRIERS + consumer * CONSUMER_BARRIER_BYTES,
                      along_n ? swizzled(16 * warp + lane % 16, lane / 16 * 16)
                              : swizzled(lane / 16 * 8 + lane % 8, 32 * warp + lane / 8 % 2 * 16),
                      0,
                      0};
    return s;
}

/* Where a consumer's chunk starts in D, given where its first one does. */
DEVICE tile_position chunk_origin(tile_position origin, uint32_t chunk, uint32_t columns)
{
    const uint32_t per_slab = (TILE_N + columns - 1) / columns;
    origin.m += chunk / per_slab * SLAB;
    origin.n += chunk % per_slab * columns;
    return origin;
}

/* The offset of an element in a chunk of words. Along m, rows 32 to 63 take the second half. */
DEVICE uint32_t sum_offset(bool along_n, uint32_t row, uint32_t col)
{
    return along_n ? swizzled(row, 4 * col) : swizzled(row / 32 * 32 + col, row % 32 * 4);
}

DEVICE void pin_slab(number sums[SLAB_SUMS], int width)
{
    UNROLL
    for (int i = 0; i < width / 2; i++)
        pin_number(&sums[i]);
}

/* This also saves build time: nvcc traces every use of a sum back through the kernel, but only to a pin. */
DEVICE void pin_tile(number sums[SLABS][SLAB_SUMS])
{
    UNROLL
    for (int slab = 0; slab < SLABS; slab++)
        pin_slab(sums[slab], TILE_N);
}

/* Rolled loops find a chunk's registers by trying each constant index in turn. Given a plain ==, the
 * compiler would index by the variable instead, and move the registers to memory. */
DEVICE bool is_chunk(uint32_t chunk, int constant)
{
    return opaque(chunk) == (uint32_t)constant;
}

DEVICE void pick_sums(number sums[SLABS][SLAB_SUMS], uint32_t chunk, number picked[CHUNK_WORDS])
{
    UNROLL
    for (int c = 0; c < SUM_CHUNKS; c++) {
        if (c > 0 && !is_chunk(chunk, c))
            continue;
        UNROLL
        for (int i = 0; i < CHUNK_WORDS; i++) {
            const int index = c % SLAB_SUM_CHUNKS * CHUNK_WORDS + i;
            picked[i] = index < SLAB_SUMS ? sums[c / SLAB_SUM_CHUNKS][index] : number_zero();
        }
        pin_number(picked); /* keeps this a branch, where 16 selects would be slower */
    }
}

/* Unless D is s32, the fast epilogues work in f32, and a number holds the bits of one. */
DEVICE float real_of(number x)
{
    return f32_from_bits(number_bits(x));
}
DEVICE number number_of_real(float x)
{
    return number_from_bits(f32_bits(x));
}
DEVICE bool writes_reals(const gms_wgmma_args *args)
{
    return NUMBER_TYPE == GMS_F32 || (SCALED_EPILOGUE && args->out.d.type != GMS_S32);
}

/* They run only if alpha is not zero. */
DEVICE float times_alpha(const stager *s, number sum)
{
    return f32_multiply(real_of(s->f.alpha), real_of(sum));
}
DEVICE float plus_c(const stager *s, float scaled, float c)
{
    return f32_fma(real_of(s->f.beta), c, scaled);
}

DEVICE number word_times_alpha(const stager *s, number sum)
{
    return writes_reals(s->args) ? number_of_real(times_alpha(s, sum)) : number_multiply(s->f.alpha, sum);
}
DEVICE number word_plus_c(const stager *s, number scaled, number c)
{
    return writes_reals(s->args) ? number_of_real(plus_c(s, real_of(scaled), real_of(c)))
                                 : add_c(&s->f, scaled, c);
}

/* Writes a chunk of words. If `onto_c`, the buffer holds C, and beta times it is added. */
DEVICE void stage_sums(const stager *s, const number sums[CHUNK_WORDS], uint32_t buffer, bool onto_c)
{
    const uint32_t row = 16 * s->warp + s->lane / 4, col = s->lane % 4 * 2;
    if (s->along_n) {
        const uint32_t first = buffer + sum_offset(true, row, col);
        UNROLL
        for (int i = 0; i < CHUNK_COLUMNS / 2; i += 2) {
            const uint32_t address = (first ^ i / 4 * 32) + i / 2 % 2 * 8 * LINE_BYTES;
            number low = sums[i], high = sums[i + 1];
            if (onto_c) {
                const uint64_t c = shared_load_b64(address);
                low = word_plus_c(s, low, number_from_bits((uint32_t)c));
                high = word_plus_c(s, high, number_from_bits((uint32_t)(c >> 32)));
            }
            shared_store_b64(address, (uint64_t)number_bits(high) << 32 | number_bits(low));
        }
    } else {
        const uint32_t first = buffer + sum_offset(false, row, col);
        UNROLL
        for (int i = 0; i < CHUNK_COLUMNS / 2; i++) {
            const uint32_t address =
                (first ^ (i % 2 * (LINE_BYTES + 16) + i / 2 % 2 * 32)) + i / 4 * 8 * LINE_BYTES;
            const number x =
                onto_c ? word_plus_c(s, sums[i], number_from_bits(shared_load_b32(address))) : sums[i];
            shared_store_b32(address, number_bits(x));
        }
    }
}

/* 16-bit results move in slices of 16 columns: four matrices for each warp. */
DEVICE uint32_t slice_address(const stager *s, uint32_t buffer, int slice, bool along_n)
{
    return along_n ? (buffer + s->slice_offset) ^ slice * 32
                   : buffer + s->slice_offset + slice * 16 * LINE_BYTES;
}

DEVICE bool has_slice(int chunk, int slice)
{
    return chunk % SLAB_HALF_CHUNKS * CHUNK_SLICES + slice < (TILE_N + 8) / 16;
}

/* Finishes a chunk, given as a constant. If `onto_c`, its C lies in `buffer`. */
DEVICE void round_chunk(const stager *s, number sums[SLABS][SLAB_SUMS], int chunk, b128 slices[CHUNK_SLICES],
                        bool onto_c, uint32_t buffer)
{
    UNROLL
    for (int slice = 0; slice < CHUNK_SLICES; slice++)
        if (onto_c && has_slice(chunk, slice))
            slices[slice] = load_matrices(slice_address(s, buffer, slice, s->along_n), !s->along_n);
    UNROLL
    for (int i = 0; i < CHUNK_WORDS; i++) {
        const int index = 2 * (chunk % SLAB_HALF_CHUNKS * CHUNK_WORDS + i);
        uint32_t *word = &slices[i / 4].word[i % 4];
        if (index >= SLAB_SUMS) {
            *word = 0;
            continue;
        }
        const number *pair = &sums[chunk / SLAB_HALF_CHUNKS][index];
        float low = times_alpha(s, pair[0]), high = times_alpha(s, pair[1]);
        if (onto_c) {
            low = plus_c(s, low, from_half(s, (uint16_t)*word));
            high = plus_c(s, high, from_half(s, (uint16_t)(*word >> 16)));
        }
        *word = half_pair(s, low, high);
    }
}

DEVICE void stage_slices(const stager *s, const b128 slices[CHUNK_SLICES], int chunk, uint32_t buffer,
                         bool along_n)
{
    UNROLL
    for (int slice = 0; slice < CHUNK_SLICES; slice++)
        if (has_slice(chunk, slice))
            store_matrices(slice_address(s, buffer, slice, along_n), slices[slice], !along_n);
}

DEVICE void stage_halves(const stager *s, const b128 slices[CHUNK_SLICES], int chunk, uint32_t buffer)
{
    if (s->along_n)
        stage_slices(s, slices, chunk, buffer, true);
    else
        stage_slices(s, slices, chunk, buffer, false);
}
