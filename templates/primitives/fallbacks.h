/* Plain C for the primitives that a target has no instruction for. A platform's header includes it last,
 * and so does the simulator's, which therefore runs the same code. */
#pragma once

#include "primitives/rounding.h"

#if !HAS_DEPENDENT_LAUNCH
#define wait_for_predecessor() ((void)0)
#define release_successor() ((void)0)
#endif

#ifndef HAS_TANH
DEVICE float f32_tanh(float x)
{
    const float two_log2_e = 2.88539008F;
    return f32_fma(-2, f32_reciprocal(1 + f32_exp2(f32_multiply(two_log2_e, x))), 1);
}
#endif

#if !HAS_BF16
#define bf16_pair round_to_bf16_pair
#define bf16_pair_fma bf16_pair_fma_in_f32
#endif

#if !HAS_FP8
#define e4m3_pair round_to_e4m3_pair
#define e5m2_pair round_to_e5m2_pair
#endif

#if !HAS_ASYNC_COPY
/* Lands at once, which is one of the times at which an asynchronous copy may land. */
DEVICE void copy_through_registers(uint32_t shared, uint64_t global, uint32_t bytes, uint32_t valid)
{
    const bool whole = valid == bytes;
    const b128 zeros = {{0, 0, 0, 0}};
    if (bytes == 16)
        shared_store_b128(shared, whole ? global_load_b128(global) : zeros);
    else if (bytes == 8)
        shared_store_b64(shared, whole ? global_load_b64(global) : 0);
    else
        shared_store_b32(shared, whole ? global_load_b32(global) : 0);
    ROLLED
    for (uint32_t i = 0; !whole && i < valid; i++)
        shared_store_b8(shared + i, global_load_b8(global + i));
}
#define copy_async copy_through_registers
#define copy_async_reused(shared, global, valid) copy_through_registers(shared, global, 16, valid)
#define copy_commit() ((void)0)
#define copy_wait(pending) ((void)0)
#endif

#if !HAS_LOAD_MATRICES && TARGET_LANES == 32
DEVICE b128 gather_matrices(uint32_t address, bool transposed)
{
    const uint32_t line = thread_index() % 32 / 4, pair = thread_index() % 4 * 2;
    b128 v;
    UNROLL
    for (uint32_t j = 0; j < 4; j++) {
        if (transposed)
            v.word[j] = shared_load_b16(warp_shuffle(address, 8 * j + pair) + 2 * line) |
                        (uint32_t)shared_load_b16(warp_shuffle(address, 8 * j + pair + 1) + 2 * line) << 16;
        else
            v.word[j] = shared_load_b32(warp_shuffle(address, 8 * j + line) + 2 * pair);
    }
    return v;
}
#define load_matrices gather_matrices
#endif

/* Half 0 or 1 of a word of two f16 or bf16. */
DEVICE float f32_from_half(uint32_t pair, uint32_t half, gms_type type)
{
    const uint16_t bits = (uint16_t)(pair >> 16 * half);
    return type == GMS_F16 ? f32_from_f16(bits) : f32_from_bf16(bits);
}

#if TARGET_LANES == 32
/* NVIDIA's m16n8k16. Four neighbouring lanes hold the k of two rows of A, and of one column of B. */
DEVICE void mma_by_shuffles(float c[4], const uint32_t a[4], const uint32_t b[2], gms_type type)
{
    const uint32_t lane = thread_index() % 32, of_rows = lane / 4 * 4, of_cols = lane % 4 * 8;
    ROLLED
    for (uint32_t part = 0; part < 4; part++) {
        UNROLL
        for (uint32_t r = 0; r < 2; r++) {
            const uint32_t rows[2] = {warp_shuffle(a[2 * r], of_rows + part),
                                      warp_shuffle(a[2 * r + 1], of_rows + part)};
            const uint32_t cols[2] = {warp_shuffle(b[r], of_cols + part),
                                      warp_shuffle(b[r], of_cols + 4 + part)};
            UNROLL
            for (uint32_t i = 0; i < 8; i++)
                c[i % 4] = f32_fma(f32_from_half(rows[i % 4 / 2], i / 4, type),
                                   f32_from_half(cols[i % 2], i / 4, type), c[i % 4]);
        }
    }
}
#endif
