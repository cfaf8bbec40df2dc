/* The host's half of the portable loop for packed weights. It reads the activations where they lie. */
#include "args/records.h"
#include "tiled.h"
#include "weights/records.h"

#include <math.h>

enum { VECTOR_BYTES = 16 };

static bool lies_in_vectors(const gms_view *b)
{
    const uint64_t steps = 2 * (uint64_t)(b->row_stride | b->batch_stride);
    return !b->indirect && b->col_stride == 1 && (b->address | steps) % VECTOR_BYTES == 0;
}

static const char *refuse(const gms_job *job)
{
    const char *refusal = gms_refuse_records(job->kernel, &job->task->gemm.a);
    return refusal ? refusal : gms_tiled_refuse(job);
}

/* ---- The cost model, in microseconds ---- */

enum {
    START,
    TILE,     /* to fill the ring, and to store the sums */
    BLOCK,    /* one record, on an SM that is kept busy */
    TOKEN,    /* more, for each line of activations */
    GATHERED, /* more again, if it is read an element at a time */
    WAIT,     /* the least that a block takes over a record */
    MEGABYTE,
    REDUCE
};

static void guess_costs(const gms_kernel *kernel, float costs[GMS_COST_CONSTANTS])
{
    const gms_arch *arch = kernel->arch;
    const gms_kernel_info *info = &kernel->info;
    const float clock = 1 / arch->rates.megahertz, weights = (float)(info->tile[0] * info->tile[2]);
    const bool on_tensor_cores = info->instruction[2] > 1;
    const float widening =
        info->type == GMS_F16 || arch->has.bf16 ? 2.5F : 20; /* instructions for a weight */
    const float products = on_tensor_cores ? 2 * (float)info->tile[1] / arch->rates.f16_mma : 0;
    costs[START] = 2.5F;
    costs[TILE] = 1 + 0.02F * (float)info->tile[1];
    costs[BLOCK] = clock * weights * (widening / arch->rates.f32_fma + products);
    costs[TOKEN] = clock * (on_tensor_cores ? 8 : 2 * weights / arch->rates.f32_fma);
    costs[GATHERED] = clock * 64;
    costs[WAIT] = arch->has.async_copy ? 1 / (float)(info->stages - 1) : 2;
    costs[MEGABYTE] = 1.15F * gms_memory_us_per_megabyte(arch);
    costs[REDUCE] = 3;
}

static float predict(const gms_job *job, const float costs[GMS_COST_CONSTANTS])
{
    const gms_gemm_args *gemm = &job->task->gemm;
    const gms_deal deal = gms_tiled_deal(job, gms_tiled_tiling(job));
    const int64_t waves = gms_ceil_div(deal.whole_tiles, deal.workers);
    const int64_t cut_blocks = (deal.tiles - deal.whole_tiles) * deal.k_blocks;
    const int64_t blocks = waves * deal.k_blocks + gms_ceil_div(cut_blocks, gms_max(deal.shares, 1));
    const float token = costs[TOKEN] + (lies_in_vectors(&gemm->b) ? 0 : costs[GATHERED]);
    const float busy = (float)gms_ceil_div(deal.workers, job->task->sms) *
                       (costs[BLOCK] + token * (float)gemm->n / (float)deal.tiles_n);
    const float running = (float)blocks * fmaxf(busy, costs[WAIT]) + (float)waves * costs[TILE];
    const float megabytes = 1e-6F * (float)gms_records_of(gemm).record_bytes *
                            (float)(deal.tiles_m * deal.k_blocks) * (float)gemm->batch;
    return costs[START] + hypotf(running, costs[MEGABYTE] * megabytes) +
           (deal.shares > 0 ? costs[TILE] + costs[REDUCE] : 0);
}

/* ---- The launch ---- */

static gms_status launch(gms_context *gms, const gms_job *job, uint64_t workspace, void *stream)
{
    const gms_gemm_args *gemm = &job->task->gemm;
    const gms_tiling tiling = gms_tiled_tiling(job);
    const gms_deal deal = gms_tiled_deal(job, tiling);
    const gms_records_args args = {.gemm = *gemm,
                                   .schedule = gms_schedule_of(job, tiling, &deal, workspace),
                                   .weights = gms_records_of(gemm),
                                   .b_in_vectors = lies_in_vectors(&gemm->b)};
    const gms_grid grid = {(uint32_t)deal.workers, 1, (uint32_t)job->kernel->info.shared_bytes};
    GMS_TRY(gms_launch_kernel(gms, job->kernel, grid, &args, sizeof args, stream));
    return gms_launch_reduce(gms, job, &args.schedule, stream);
}

const gms_loop gms_records_loop = {
    .name = "records",
    .invariance = GMS_INVARIANT_UNSPLIT,
    .features = GMS_FEATURE_WEIGHTS | GMS_FEATURE_PACKED_WEIGHTS | GMS_FEATURE_FUSED | GMS_FEATURE_GATE |
                GMS_FEATURE_GROUPS,
    .refuse = refuse,
    .list_options = gms_tiled_list_options,
    .predict = predict,
    .guess_costs = guess_costs,
    .cost_names = {"start", "tile", "block", "token", "gathered", "wait", "megabyte", "reduce"},
    .needs = gms_tiled_needs,
    .launch = launch,
};
