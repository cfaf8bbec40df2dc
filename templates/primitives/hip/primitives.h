/* The portable primitives on AMD GPUs; cuda/primitives.h says what each means. They use only the compiler's
 * builtins, so they need neither ROCm's headers nor its libraries. */
#pragma once

#include "args/common.h"
#include "primitives/vectors.h"
#include "target.h"

#define DEVICE static inline __attribute__((device, always_inline))
#define UNROLL _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")
#define WARP_LANES TARGET_LANES

#if defined(__GFX9__) != (WARP_LANES == 64)
#error "`lanes` must be 64 for a gfx9 target, and 32 for a later one"
#endif

#define IN_global __attribute__((address_space(1)))
#define IN_shared __attribute__((address_space(3)))
#define IN_constant __attribute__((address_space(4)))

/* The body reads its arguments where they lie: the address of a parameter would be that of a private copy.
 * `blocks_per_sm` sets no limit on registers, so that no version of the compiler has to spill to meet one. */
#define KERNEL(name, threads, blocks_per_sm, args_type)                                                      \
    DEVICE void kernel_body(const args_type *args);                                                          \
    extern "C" __attribute__((global, amdgpu_flat_work_group_size(threads, threads))) void name(             \
        const args_type)                                                                                     \
    {                                                                                                        \
        kernel_body((const args_type *)__builtin_amdgcn_kernarg_segment_ptr());                              \
    }                                                                                                        \
    DEVICE void kernel_body(const args_type *args)

/* ---- Threads ---- */

DEVICE uint32_t thread_index(void)
{
    return __builtin_amdgcn_workitem_id_x();
}
DEVICE uint32_t block_index(void)
{
    return __builtin_amdgcn_workgroup_id_x();
}
/* The first of the hidden arguments, in code objects of version 5. */
DEVICE uint32_t block_count(void)
{
    return *(const IN_constant uint32_t *)__builtin_amdgcn_implicitarg_ptr();
}

DEVICE void block_sync(void)
{
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
/* A wave's lanes are always in step, so this only binds the compiler. */
DEVICE void warp_sync(void)
{
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

DEVICE uint32_t warp_shuffle(uint32_t value, uint32_t lane)
{
    if (__builtin_constant_p(lane)) /* the result is then known to be uniform */
        return (uint32_t)__builtin_amdgcn_readlane((int)value, (int)(lane % WARP_LANES));
    return (uint32_t)__builtin_amdgcn_ds_bpermute((int)(lane % WARP_LANES * 4), (int)value);
}
DEVICE bool warp_any(bool condition)
{
#if WARP_LANES == 64
    return __builtin_amdgcn_ballot_w64(condition) != 0;
#else
    return __builtin_amdgcn_ballot_w32(condition) != 0;
#endif
}

/* ---- Memory ---- */

DEVICE uint32_t shared_base(void)
{
    extern __attribute__((shared, aligned(1024))) uint8_t shared_memory[];
    return (uint32_t)(uintptr_t)(IN_shared uint8_t *)shared_memory;
}

#define VECTOR_OF(type, count) type __attribute__((ext_vector_type(count)))

/* A b128 travels as a vector, which the compiler keeps in one access. */
typedef uint8_t b8_carrier;
typedef uint16_t b16_carrier;
typedef uint32_t b32_carrier;
typedef uint64_t b64_carrier;
typedef VECTOR_OF(uint32_t, 4) b128_carrier;

#define MEMORY_ACCESS(space, address_type, width, type)                                                      \
    DEVICE type space##_load_##width(address_type address)                                                   \
    {                                                                                                        \
        const width##_carrier value = *(const IN_##space width##_carrier *)(uintptr_t)address;               \
        return __builtin_bit_cast(type, value);                                                              \
    }                                                                                                        \
    DEVICE void space##_store_##width(address_type address, type value)                                      \
    {                                                                                                        \
        *(IN_##space width##_carrier *)(uintptr_t)address = __builtin_bit_cast(width##_carrier, value);      \
    }
FOR_EACH_WIDTH(MEMORY_ACCESS, global, uint64_t)
FOR_EACH_WIDTH(MEMORY_ACCESS, shared, uint32_t)

DEVICE void global_store_nibble(uint64_t address, uint32_t first_bit, uint32_t value)
{
    const uint32_t shift = 8 * (uint32_t)(address % 4) + first_bit;
    IN_global uint32_t *word = (IN_global uint32_t *)(address & ~(uint64_t)3);
    __hip_atomic_fetch_and(word, ~(0xFU << shift), __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
    __hip_atomic_fetch_or(word, value << shift, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

/* ---- Numbers ---- */

#include "primitives/plain.h"

typedef VECTOR_OF(_Float16, 2) f16_vector;

DEVICE float f32_from_f16(uint16_t bits)
{
    return __builtin_bit_cast(_Float16, bits);
}

/* The compiler would merge the conversion into the multiply-add before it, which then rounds differently. */
DEVICE uint32_t f16_pair(float low, float high)
{
    asm("" : "+v"(low), "+v"(high));
    const f16_vector pair = {(_Float16)low, (_Float16)high};
    return __builtin_bit_cast(uint32_t, pair);
}

DEVICE uint32_t f16_pair_fma(uint32_t a, uint32_t b, uint32_t c)
{
    return __builtin_bit_cast(uint32_t, __builtin_elementwise_fma(__builtin_bit_cast(f16_vector, a),
                                                                  __builtin_bit_cast(f16_vector, b),
                                                                  __builtin_bit_cast(f16_vector, c)));
}

/* The instruction's selector has a byte where ours has a nibble. */
DEVICE uint32_t permute_bytes(uint32_t low, uint32_t high, uint32_t selector)
{
    const uint32_t halves = (selector & 0x77) | (selector & 0x7700) << 8;
    return __builtin_amdgcn_perm(high, low, (halves | halves << 4) & 0x07070707);
}

DEVICE uint32_t opaque(uint32_t value)
{
    asm volatile("" : "+v"(value));
    return value;
}

/* ---- Matrix instructions, for the `statement` of an architecture's file ---- */

/* c += a b, where a and b are arrays of registers that the builtin takes as a `type`. */
#define MATRIX_STEP(type, call)                                                                              \
    do {                                                                                                     \
        typedef type operand_vector;                                                                         \
        typedef VECTOR_OF(mma_sum, MMA_C_ELEMENTS) sum_vector;                                               \
        operand_vector a_vector, b_vector;                                                                   \
        sum_vector sums;                                                                                     \
        static_assert(sizeof a_vector == MMA_A_REGISTERS * sizeof *a,                                        \
                      "the type must be as large as a lane's operand");                                      \
        __builtin_memcpy(&a_vector, a, sizeof a_vector);                                                     \
        __builtin_memcpy(&b_vector, b, sizeof b_vector);                                                     \
        __builtin_memcpy(&sums, c, sizeof sums);                                                             \
        sums = call;                                                                                         \
        __builtin_memcpy(c, &sums, sizeof sums);                                                             \
    } while (0)

#define MFMA(name, type) MATRIX_STEP(type, __builtin_amdgcn_mfma_##name(a_vector, b_vector, sums, 0, 0, 0))
#define WMMA(name, type) MATRIX_STEP(type, __builtin_amdgcn_wmma_##name(a_vector, b_vector, sums))
/* Sums wrap; they do not saturate. */
#define INTEGER_WMMA(name, type, a_is_signed, b_is_signed)                                                   \
    MATRIX_STEP(type, __builtin_amdgcn_wmma_##name(a_is_signed, a_vector, b_is_signed, b_vector, sums, false))

#include "primitives/fallbacks.h"
