/* The simulator's twin of templates/primitives/cuda/primitives.h, which says what each primitive means. */
#pragma once

#include "args/common.h"
#include "primitives/vectors.h"

/* Exported, for the kernels of packs. */
#pragma GCC visibility push(default)

#define DEVICE static inline
#define UNROLL
#define ROLLED
#ifdef TARGET_LANES
#define WARP_LANES TARGET_LANES
#else
#define WARP_LANES 32 /* in the models of NVIDIA's instructions */
#endif

typedef struct sim_kernel {
    const char *name;
    void (*body)(const void *args);
    uint32_t threads, lanes, blocks_per_sm, args_bytes;
    struct sim_kernel *next;
} sim_kernel;

void sim_register_kernel(sim_kernel *kernel);

#define KERNEL(name, threads, blocks_per_sm, args_type)                                                      \
    static void name##_body(const args_type *args);                                                          \
    static void name##_entry(const void *args)                                                               \
    {                                                                                                        \
        name##_body(args);                                                                                   \
    }                                                                                                        \
    __attribute__((constructor)) static void name##_register(void)                                           \
    {                                                                                                        \
        static sim_kernel kernel = {#name,         name##_entry,      threads, WARP_LANES,                   \
                                    blocks_per_sm, sizeof(args_type), NULL};                                 \
        sim_register_kernel(&kernel);                                                                        \
    }                                                                                                        \
    static void name##_body(__attribute__((unused)) const args_type *args)

/* ---- Threads ---- */

uint32_t thread_index(void) __attribute__((pure));
uint32_t block_index(void) __attribute__((pure));
uint32_t block_count(void) __attribute__((pure));
void block_sync(void);
void warp_sync(void);
uint32_t warp_shuffle(uint32_t value, uint32_t lane);
bool warp_any(bool condition);

/* How an instruction of a whole warp is modelled. Each lane passes its own operands; once all have,
 * `instruction` runs once, reads every lane's inputs and writes every lane's results. */
typedef void sim_warp_instruction(void *const operands[]);
void simulate_warp(const char *name, sim_warp_instruction *instruction, void *operands);

/* ---- Dependent launch ---- */

void wait_for_predecessor(void);
DEVICE void release_successor(void)
{
}

/* ---- Memory ---- */

uint32_t shared_base(void) __attribute__((pure));

#define MEMORY_ACCESS(space, address_type, width, type)                                                      \
    type space##_load_##width(address_type address);                                                         \
    void space##_store_##width(address_type address, type value);
FOR_EACH_WIDTH(MEMORY_ACCESS, global, uint64_t)
FOR_EACH_WIDTH(MEMORY_ACCESS, shared, uint32_t)

void global_store_nibble(uint64_t address, uint32_t first_bit, uint32_t value);

void copy_async(uint32_t shared, uint64_t global, uint32_t bytes, uint32_t valid);
DEVICE void copy_async_reused(uint32_t shared, uint64_t global, uint32_t valid)
{
    copy_async(shared, global, 16, valid);
}
void copy_commit(void);
void copy_wait(uint32_t pending);
b128 load_matrices(uint32_t address, bool transposed);

/* ---- Numbers ---- */

#include "primitives/plain.h"

/* The product moves the exponent to f32's bias, subnormals included. */
DEVICE float f32_from_f16(uint16_t bits)
{
    const uint32_t magnitude = f32_bits(f32_from_bits((bits & 0x7FFFU) << 13) * 0x1p112F);
    const uint32_t not_finite = (bits & 0x7C00U) == 0x7C00U ? 0x7F800000U : 0;
    return f32_from_bits((bits & 0x8000U) << 16 | not_finite | magnitude);
}

uint32_t bf16_pair(float low, float high) __attribute__((const));
uint32_t f16_pair(float low, float high) __attribute__((const));
uint32_t e4m3_pair(float low, float high) __attribute__((const));
uint32_t e5m2_pair(float low, float high) __attribute__((const));

uint32_t bf16_pair_fma(uint32_t a, uint32_t b, uint32_t c) __attribute__((const));
uint32_t f16_pair_fma(uint32_t a, uint32_t b, uint32_t c) __attribute__((const));

uint32_t permute_bytes(uint32_t low, uint32_t high, uint32_t selector) __attribute__((const));

DEVICE uint32_t opaque(uint32_t value)
{
    return value;
}

#ifdef TARGET_ARCH /* a kernel, and not the simulator itself */
#include "primitives/fallbacks.h"
#endif

#pragma GCC visibility pop
