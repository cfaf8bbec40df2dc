/* The architectures built into the library, as their files describe them: see generator/arch.py. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct gms_arch {
    const char *name;
    const char *target; /* the GPU that its code is for */
    int32_t lanes;
    struct {
        bool async_copy, load_matrices, bf16, fp8, dependent_launch, wgmma;
    } has;
    struct {
        int32_t shared_bytes_per_block, shared_bytes_per_sm, shared_bytes_reserved, registers_per_sm;
        int32_t threads_per_block, threads_per_sm, blocks_per_sm, blocks_per_cluster;
    } limits;
    struct {
        float sms, megahertz;
        float memory_bytes, f32_fma, f64_fma, f16_mma, f64_mma; /* of one SM, in one clock */
    } rates;
} gms_arch;

static inline float gms_memory_us_per_megabyte(const gms_arch *arch)
{
    return 1e6F / (arch->rates.sms * arch->rates.megahertz * arch->rates.memory_bytes);
}

/* The generator writes the list, and ends it with NULL. */
extern const gms_arch *const gms_archs[];

/* NULL if the library has none of that name. */
const gms_arch *gms_find_arch(const char *name);
