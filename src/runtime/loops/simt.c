/* The host's half of the simt loop, the kernel of last resort: unsplit, it refuses nothing. */
#include "args/simt.h"
#include "tiled.h"

#include <math.h>

enum { VECTOR_BYTES = 16 };

/* Threads line up along the smaller stride. */
static gms_simt_order element_order(const gms_view *view)
{
    return gms_lies_in_rows(view) ? GMS_SIMT_ACROSS : GMS_SIMT_DOWN;
}

/* A group may start at any row, where no vector does. */
static gms_simt_order operand_order(const gms_job *job, gms_side side)
{
    const gms_gemm_args *gemm = &job->task->gemm;
    const gms_view *view = side == GMS_SIDE_M ? &gemm->a : &gemm->b;
    const gms_kernel_info *info = &job->kernel->info;
    if (gms_lies_in_halves(&gemm->out.fused, side)) /* a thread must keep to one half */
        return info->threads > info->tile[2] ? element_order(view) : GMS_SIMT_DOWN;
    if (info->type == GMS_NO_TYPE || view->indirect || view->row_stride != 1 ||
        job->task->groups.axis == side)
        return element_order(view);
    const uint64_t steps = (uint64_t)(view->col_stride | view->batch_stride) * (view->bits / 8);
    return (view->address | steps) % VECTOR_BYTES == 0 ? GMS_SIMT_DOWN_VECTORS : element_order(view);
}

static float predict(const gms_job *job, const float costs[GMS_COST_CONSTANTS])
{
    const int by_element = (operand_order(job, GMS_SIDE_M) != GMS_SIMT_DOWN_VECTORS) +
                           (operand_order(job, GMS_SIDE_N) != GMS_SIMT_DOWN_VECTORS);
    return gms_tiled_predict(job, by_element, costs);
}

static float fmas_in_a_ns(const gms_kernel *kernel)
{
    const gms_arch *arch = kernel->arch;
    const int32_t type = kernel->info.accumulator;
    const float single = type == GMS_S32 ? fminf(arch->rates.f32_fma, 64) : arch->rates.f32_fma;
    return (type == GMS_F64 || type == GMS_CF64 ? arch->rates.f64_fma : single) * arch->rates.megahertz /
           1000;
}

static void guess_costs(const gms_kernel *kernel, float costs[GMS_COST_CONSTANTS])
{
    const gms_kernel_info *info = &kernel->info;
    const bool is_complex = info->accumulator == GMS_CF32 || info->accumulator == GMS_CF64;
    const float elements = (float)(info->tile[0] * info->tile[1]);
    const float fma_ns = elements * (float)info->tile[2] * (is_complex ? 4.0F : 1.0F) / fmas_in_a_ns(kernel);
    const float operand_elements = (float)((info->tile[0] + info->tile[1]) * info->tile[2]);
    const float schedulers_used = fminf((float)info->threads / 128, 1);

    costs[GMS_TILED_FIXED_US] = 2;
    costs[GMS_TILED_FMA_NS] = 1.1F * fma_ns + (info->type == GMS_NO_TYPE ? 0.1F : 0.03F) * operand_elements;
    costs[GMS_TILED_LATENCY_NS] =
        fmaxf(1.2F * costs[GMS_TILED_FMA_NS] / schedulers_used, 600.0F / (float)(info->stages - 1));
    costs[GMS_TILED_TRANSPOSE_NS] = 0.025F * operand_elements;
    costs[GMS_TILED_TILE_NS] = 150 + 0.2F * elements;
    costs[GMS_TILED_TILE_WAIT_NS] = 1000 + 0.25F * elements;
    costs[GMS_TILED_MEMORY_NS_KB] = 1.2F * gms_memory_us_per_megabyte(kernel->arch);
    costs[GMS_TILED_SECTOR_NS_KB] = 26 / kernel->arch->rates.sms;
    costs[GMS_TILED_REDUCE_US] = 2.5F;
    costs[GMS_TILED_SLOT_NS_KB] = 0.4F;
}

static gms_status launch(gms_context *gms, const gms_job *job, uint64_t workspace, void *stream)
{
    const gms_gemm_args *gemm = &job->task->gemm;
    const gms_tiling tiling = gms_tiled_tiling(job);
    const gms_deal deal = gms_tiled_deal(job, tiling);
    const gms_simt_args args = {
        .gemm = *gemm,
        .schedule = gms_schedule_of(job, tiling, &deal, workspace),
        .a_order = operand_order(job, GMS_SIDE_M),
        .b_order = operand_order(job, GMS_SIDE_N),
        .bit_op = (int32_t)job->task->bit_op,
        .a_scales = job->task->a_scales,
        .b_scales = job->task->b_scales,
    };
    const gms_grid grid = {(uint32_t)deal.workers, 1, (uint32_t)job->kernel->info.shared_bytes};
    GMS_TRY(gms_launch_kernel(gms, job->kernel, grid, &args, sizeof args, stream));
    return gms_launch_reduce(gms, job, &args.schedule, stream);
}

const gms_loop gms_simt_loop = {
    .name = "simt",
    .features = GMS_FEATURE_LINE_SCALES | GMS_FEATURE_CONVERSION | GMS_FEATURE_BLOCK_SCALES |
                GMS_FEATURE_BIT_OP | GMS_FEATURE_WEIGHTS | GMS_FEATURE_PLANAR | GMS_FEATURE_FUSED |
                GMS_FEATURE_GATE | GMS_FEATURE_HALVES | GMS_FEATURE_GROUPS,
    .refuse = gms_tiled_refuse,
    .list_options = gms_tiled_list_options,
    .estimate = gms_tiled_estimate,
    .predict = predict,
    .guess_costs = guess_costs,
    .cost_names = {GMS_TILED_COST_NAMES},
    .needs = gms_tiled_needs,
    .launch = launch,
};
