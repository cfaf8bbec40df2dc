/* The portable primitives on NVIDIA GPUs. Kernels touch memory and other threads only through these, so
 * another target, or the simulator, takes the same kernel source with a header of its own. */
#pragma once

#include "args/common.h"
#include "primitives/vectors.h"
#include "target.h"

#define DEVICE static __device__ __forceinline__
#define UNROLL _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")
#define WARP_LANES 32

/* Opens a kernel's body, in which `args` points to the launch's arguments. */
#define KERNEL(name, threads, blocks_per_sm, args_type)                                                      \
    DEVICE void kernel_body(const args_type *args);                                                          \
    extern "C" __global__ void __launch_bounds__(threads, LAUNCH_BLOCKS(blocks_per_sm))                      \
        name(const __grid_constant__ args_type args)                                                         \
    {                                                                                                        \
        kernel_body(&args);                                                                                  \
    }                                                                                                        \
    DEVICE void kernel_body(const args_type *args)

/* ---- Threads. Blocks and grids have one dimension. ---- */

DEVICE uint32_t thread_index(void)
{
    return threadIdx.x;
}
DEVICE uint32_t block_index(void)
{
    return blockIdx.x;
}
DEVICE uint32_t block_count(void)
{
    return gridDim.x;
}
DEVICE void block_sync(void)
{
    __syncthreads();
}
DEVICE void warp_sync(void)
{
    __syncwarp();
}

/* The value that `lane` passed. The whole warp calls it. */
DEVICE uint32_t warp_shuffle(uint32_t value, uint32_t lane)
{
    return __shfl_sync(~0U, value, lane);
}
DEVICE bool warp_any(bool condition)
{
    return __any_sync(~0U, condition);
}

/* ---- Dependent launch: a kernel may start while its predecessor still runs. ---- */

#if HAS_DEPENDENT_LAUNCH
/* A thread calls this before its first global access other than a prefetch, and at least one thread of
 * every block does so before the block ends. */
DEVICE void wait_for_predecessor(void)
{
    asm volatile("griddepcontrol.wait;" ::: "memory");
}
DEVICE void release_successor(void)
{
    asm volatile("griddepcontrol.launch_dependents;");
}
#endif

/* ---- Memory. Global addresses have 64 bits, shared ones 32; each is aligned to the access. ---- */

/* The block's shared memory, aligned to 1024 bytes. */
DEVICE uint32_t shared_base(void)
{
    extern __shared__ __align__(1024) uint8_t shared_memory[];
    return (uint32_t)__cvta_generic_to_shared(shared_memory);
}

/* Defines global_load_b8 to _b128, and likewise global_store, shared_load and shared_store. These are PTX
 * because nvcc 13.0 can loop forever on a pointer made by __cvta_global_to_generic. */
#define SCALAR_ACCESS(space, address_type, in, width, type, carrier, held)                                   \
    DEVICE type space##_load_##width(address_type address)                                                   \
    {                                                                                                        \
        carrier value;                                                                                       \
        asm volatile("ld." #space "." #width " %0, [%1];" : "=" held(value) : in(address) : "memory");       \
        return (type)value;                                                                                  \
    }                                                                                                        \
    DEVICE void space##_store_##width(address_type address, type value)                                      \
    {                                                                                                        \
        asm volatile("st." #space "." #width " [%0], %1;" ::in(address), held((carrier)value) : "memory");   \
    }

#define MEMORY_ACCESS(space, address_type, in)                                                               \
    SCALAR_ACCESS(space, address_type, in, b8, uint8_t, uint16_t, "h")                                       \
    SCALAR_ACCESS(space, address_type, in, b16, uint16_t, uint16_t, "h")                                     \
    SCALAR_ACCESS(space, address_type, in, b32, uint32_t, uint32_t, "r")                                     \
    SCALAR_ACCESS(space, address_type, in, b64, uint64_t, uint64_t, "l")                                     \
    DEVICE b128 space##_load_b128(address_type address)                                                      \
    {                                                                                                        \
        b128 v;                                                                                              \
        asm volatile("ld." #space ".v4.b32 {%0, %1, %2, %3}, [%4];"                                          \
                     : "=r"(v.word[0]), "=r"(v.word[1]), "=r"(v.word[2]), "=r"(v.word[3])                    \
                     : in(address)                                                                           \
                     : "memory");                                                                            \
        return v;                                                                                            \
    }                                                                                                        \
    DEVICE void space##_store_b128(address_type address, b128 v)                                             \
    {                                                                                                        \
        asm volatile("st." #space ".v4.b32 [%0], {%1, %2, %3, %4};" ::in(address), "r"(v.word[0]),           \
                     "r"(v.word[1]), "r"(v.word[2]), "r"(v.word[3])                                          \
                     : "memory");                                                                            \
    }
MEMORY_ACCESS(global, uint64_t, "l")
MEMORY_ACCESS(shared, uint32_t, "r")

/* Sets the four bits from `first_bit` (0 or 4) of a byte whose other half another thread may be setting. */
DEVICE void global_store_nibble(uint64_t address, uint32_t first_bit, uint32_t value)
{
    const uint32_t shift = 8 * (uint32_t)(address % 4) + first_bit;
    asm volatile("red.global.and.b32 [%0], %1; red.global.or.b32 [%0], %2;" ::"l"(address & ~(uint64_t)3),
                 "r"(~(0xFU << shift)), "r"(value << shift)
                 : "memory");
}

/* One aligned access. Doubles put together from a b128's words would each cost two moves. */
DEVICE void shared_load_two_f64(uint32_t address, double *first, double *second)
{
    asm volatile("ld.shared.v2.f64 {%0, %1}, [%2];" : "=d"(*first), "=d"(*second) : "r"(address) : "memory");
}

/* Asks for the line that holds `address`. Allowed before wait_for_predecessor. */
DEVICE void prefetch_l2(uint64_t address)
{
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

#if HAS_ASYNC_COPY
/* Starts a copy of `bytes` (a constant: 4, 8 or 16), of which the first `valid` are read and the rest
 * become zero. The copy lands once its thread has committed it and waited for its group. */
#define copy_async(shared, global, bytes, valid)                                                             \
    do {                                                                                                     \
        if ((bytes) == 16)                                                                                   \
            asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared), "l"(global),         \
                         "r"(valid)                                                                          \
                         : "memory");                                                                        \
        else                                                                                                 \
            asm volatile("cp.async.ca.shared.global [%0], [%1], %3, %2;" ::"r"(shared), "l"(global),         \
                         "r"(valid), "n"(bytes)                                                              \
                         : "memory");                                                                        \
    } while (0)
/* The same for 16 bytes that other threads of the SM will soon ask for too: they pass through its cache. */
DEVICE void copy_async_reused(uint32_t shared, uint64_t global, uint32_t valid)
{
    asm volatile("cp.async.ca.shared.global [%0], [%1], 16, %2;" ::"r"(shared), "l"(global), "r"(valid)
                 : "memory");
}
DEVICE void copy_commit(void)
{
    asm volatile("cp.async.commit_group;" ::: "memory");
}
/* Waits until at most `pending` (a constant) of this thread's newest groups are in flight. */
#define copy_wait(pending) asm volatile("cp.async.wait_group %0;" ::"n"(pending) : "memory")
#endif

#if HAS_LOAD_MATRICES
/* Four 8x8 matrices of 16-bit elements. Lane 8j + r gives the address of row r of matrix j, and word j
 * of lane l is elements 2(l % 4) and 2(l % 4) + 1 of row l / 4, or of that column if `transposed`. */
DEVICE b128 load_matrices(uint32_t address, bool transposed)
{
    b128 v;
    if (transposed)
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(v.word[0]), "=r"(v.word[1]), "=r"(v.word[2]), "=r"(v.word[3])
                     : "r"(address)
                     : "memory");
    else
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(v.word[0]), "=r"(v.word[1]), "=r"(v.word[2]), "=r"(v.word[3])
                     : "r"(address)
                     : "memory");
    return v;
}
#endif

/* ---- Numbers. 16-bit floats are held as bits; narrowing rounds to nearest even. ---- */

DEVICE float f32_from_bits(uint32_t bits)
{
    return __uint_as_float(bits);
}
DEVICE uint32_t f32_bits(float value)
{
    return __float_as_uint(value);
}
DEVICE double f64_from_bits(uint64_t bits)
{
    return __longlong_as_double((long long)bits);
}
DEVICE uint64_t f64_bits(double value)
{
    return (uint64_t)__double_as_longlong(value);
}

/* These round once each, and the compiler never fuses a product with a later sum. */
DEVICE float f32_fma(float a, float b, float c)
{
    return __fmaf_rn(a, b, c);
}
DEVICE float f32_multiply(float a, float b)
{
    return __fmul_rn(a, b);
}
DEVICE double f64_fma(double a, double b, double c)
{
    return __fma_rn(a, b, c);
}
DEVICE double f64_multiply(double a, double b)
{
    return __dmul_rn(a, b);
}

/* Each is within 2 ulp, and may take subnormals as zero, or give zero for them. */
DEVICE float f32_exp2(float x)
{
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}
DEVICE float f32_reciprocal(float x)
{
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

#if __CUDA_ARCH__ >= 750 && !defined(FOR_VOLTA)
#define HAS_TANH
/* Within 2^-16. */
DEVICE float f32_tanh(float x)
{
    asm("tanh.approx.f32 %0, %0;" : "+f"(x));
    return x;
}
#endif

DEVICE float f32_from_bf16(uint16_t bits)
{
    return __uint_as_float((uint32_t)bits << 16);
}

DEVICE float f32_from_f16(uint16_t bits)
{
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
}

DEVICE uint32_t f16_pair(float low, float high)
{
    uint32_t bits;
#if HAS_BF16
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(high), "f"(low));
#else
    asm("{ .reg .b16 low, high; cvt.rn.f16.f32 high, %1; cvt.rn.f16.f32 low, %2; mov.b32 %0, {low, high}; }"
        : "=r"(bits)
        : "f"(high), "f"(low));
#endif
    return bits;
}

/* a b + c on both halves of a word, rounded once. */
DEVICE uint32_t f16_pair_fma(uint32_t a, uint32_t b, uint32_t c)
{
    asm("fma.rn.f16x2 %0, %0, %1, %2;" : "+r"(a) : "r"(b), "r"(c));
    return a;
}

#if HAS_BF16
DEVICE uint32_t bf16_pair(float low, float high)
{
    uint32_t bits;
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(high), "f"(low));
    return bits;
}

DEVICE uint32_t bf16_pair_fma(uint32_t a, uint32_t b, uint32_t c)
{
    asm("fma.rn.bf16x2 %0, %0, %1, %2;" : "+r"(a) : "r"(b), "r"(c));
    return a;
}
#endif

/* The low (0) or the high (1) half of a word, twice. Arithmetic on pairs does this for free. */
DEVICE uint32_t repeat_half(uint32_t word, int half)
{
    if (half)
        asm("{ .reg .b16 low, high; mov.b32 {low, high}, %0; mov.b32 %0, {high, high}; }" : "+r"(word));
    else
        asm("{ .reg .b16 low, high; mov.b32 {low, high}, %0; mov.b32 %0, {low, low}; }" : "+r"(word));
    return word;
}

/* (word & mask) ^ flips in one instruction, where the compiler would take one for each constant. */
DEVICE uint32_t mask_and_flip(uint32_t word, uint32_t mask, uint32_t flips)
{
    asm("lop3.b32 %0, %0, %1, %2, 0x6a;" : "+r"(word) : "r"(mask), "r"(flips));
    return word;
}

/* These three saturate, infinities included. A NaN stays one in fp8, and is 0 in s8. */
#if HAS_FP8
DEVICE uint32_t e4m3_pair(float low, float high)
{
    uint16_t bits;
    asm("cvt.rn.satfinite.e4m3x2.f32 %0, %1, %2;" : "=h"(bits) : "f"(high), "f"(low));
    return bits;
}

DEVICE uint32_t e5m2_pair(float low, float high)
{
    uint16_t bits;
    asm("cvt.rn.satfinite.e5m2x2.f32 %0, %1, %2;" : "=h"(bits) : "f"(high), "f"(low));
    return bits;
}
#endif

DEVICE int32_t s8_nearest(float value)
{
    int32_t nearest;
    asm("cvt.rni.sat.s8.f32 %0, %1;" : "=r"(nearest) : "f"(value));
    return nearest;
}

DEVICE uint32_t count_bits(uint32_t word)
{
    return __popc(word);
}

/* The low word of (high:low) >> (bits % 32). */
DEVICE uint32_t funnel_shift_right(uint32_t low, uint32_t high, uint32_t bits)
{
    return __funnelshift_r(low, high, bits);
}

/* Byte i of the result is the byte of (high:low) that nibble i of `selector` names, from 0 to 7. */
DEVICE uint32_t permute_bytes(uint32_t low, uint32_t high, uint32_t selector)
{
    return __byte_perm(low, high, selector);
}

/* The same value, of which the optimiser knows nothing. */
DEVICE uint32_t opaque(uint32_t value)
{
    asm volatile("" : "+r"(value));
    return value;
}

#include "primitives/fallbacks.h"
