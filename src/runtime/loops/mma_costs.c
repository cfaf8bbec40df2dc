/* The mma loop's additions to the cost model of tiled.h, and its guesses for a GPU that nobody measured. */
#include "mma.h"

#include <math.h>

enum {
    STAGED_NS = GMS_TILED_SLOT_NS_KB + 1, /* more for each tile that is not stored from registers */
    READ_C_NS,                            /* and for each that reads C */
    ACROSS_K_NS                           /* more for each k block, and each operand not along k */
};

float gms_mma_predict(const gms_job *job, const float costs[GMS_COST_CONSTANTS])
{
    const gms_task *task = job->task;
    const gms_mma_operand a = gms_mma_operand_of(job, GMS_SIDE_M), b = gms_mma_operand_of(job, GMS_SIDE_N);
    const int32_t tile_k = job->kernel->info.tile[2];
    const float padding_blocks = (float)(gms_round_up(task->gemm.k, tile_k) - task->gemm.k) / (float)tile_k;
    const float block_ns = (float)(!a.along_k + !b.along_k) * costs[ACROSS_K_NS];
    const float tile_ns = padding_blocks * costs[GMS_TILED_FMA_NS] +
                          (gms_mma_stores_directly(task) ? 0 : costs[STAGED_NS]) +
                          (task->may_read_c ? costs[READ_C_NS] : 0);

    float own[GMS_COST_CONSTANTS];
    memcpy(own, costs, sizeof own);
    own[GMS_TILED_FMA_NS] += block_ns;
    own[GMS_TILED_LATENCY_NS] += block_ns;
    own[GMS_TILED_TILE_NS] += tile_ns;
    own[GMS_TILED_TILE_WAIT_NS] += tile_ns;
    return gms_tiled_predict(job, a.in_halves || b.in_halves ? 2 : 0, own);
}

/* The multiply-adds of the kernel's type that an SM issues in a clock. */
static float issue_rate(const gms_kernel *kernel)
{
    const gms_kernel_info *info = &kernel->info;
    if (info->type == GMS_CF64)
        return kernel->arch->rates.f64_mma / (kernel->math == GMS_MATH_FAST ? 3.0F : 4.0F);
    if (info->type == GMS_F64)
        return kernel->arch->rates.f64_mma;
    if (info->type == GMS_F32 && kernel->math != GMS_MATH_TF32)
        return 2 * kernel->arch->rates.f32_fma;
    return kernel->arch->rates.f16_mma * 16 / (float)gms_type_bits((gms_type)info->type);
}

/* A block takes as long as the slower of its instructions and its traffic in shared memory. */
void gms_mma_guess_costs(const gms_kernel *kernel, float costs[GMS_COST_CONSTANTS])
{
    const float shared_bytes_a_clock = 128;
    const gms_kernel_info *info = &kernel->info;
    const float clock_ns = 1000 / kernel->arch->rates.megahertz;
    const float elements = (float)(info->tile[0] * info->tile[1]);
    const float line_bytes = (float)(info->tile[2] * gms_type_bits((gms_type)info->type)) / 8;
    const float copied = (float)(info->tile[0] + info->tile[1]) * line_bytes;
    const float loaded = (elements / (float)info->warp[0] + elements / (float)info->warp[1]) * line_bytes;
    const float clocks =
        fmaxf(elements * (float)info->tile[2] / issue_rate(kernel), (copied + loaded) / shared_bytes_a_clock);
    const float memory_ns_kb = 1.1F * gms_memory_us_per_megabyte(kernel->arch);

    costs[GMS_TILED_FIXED_US] = 2;
    costs[GMS_TILED_FMA_NS] = (gms_mma_has_schedule(kernel, "wmma") ? 1.25F : 1.05F) * clocks * clock_ns + 10;
    costs[GMS_TILED_LATENCY_NS] = fmaxf(0.7F * costs[GMS_TILED_FMA_NS], 600.0F / (float)(info->stages - 1));
    costs[GMS_TILED_TRANSPOSE_NS] = 0.008F * copied;
    costs[GMS_TILED_TILE_NS] = 100 + 0.02F * elements * (float)gms_type_bits((gms_type)info->accumulator) / 8;
    costs[GMS_TILED_TILE_WAIT_NS] = 1000 + costs[GMS_TILED_TILE_NS];
    costs[GMS_TILED_MEMORY_NS_KB] = memory_ns_kb;
    costs[GMS_TILED_SECTOR_NS_KB] = memory_ns_kb / 2;
    costs[GMS_TILED_REDUCE_US] = 3;
    costs[GMS_TILED_SLOT_NS_KB] = memory_ns_kb;
    costs[STAGED_NS] = 0.15F * costs[GMS_TILED_TILE_NS];
    costs[READ_C_NS] = costs[GMS_TILED_TILE_NS];
    costs[ACROSS_K_NS] =
        (kernel->arch->has.load_matrices || info->type == GMS_F64 || info->type == GMS_CF64 ? 0.003F : 0.2F) *
        costs[GMS_TILED_FMA_NS];
}
