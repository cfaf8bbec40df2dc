/* The host's half of the loop for elements of 32 bits and more. Its schedule is the wgmma loop's. */
#include "args/wide.h"
#include "launch/pieces.h"
#include "launch/tma.h"
#include "loops/wgmma.h"

#include <math.h>

static gms_feed feed(const gms_kernel *kernel)
{
    if (kernel->info.type == GMS_CF16 || kernel->math == GMS_MATH_TF32)
        return GMS_FEED_B_ALONG_K;
    return kernel->math == GMS_MATH_FAST ? GMS_FEED_F16_PIECES : GMS_FEED_BF16_PIECES;
}

static const char *refuse(const gms_job *job)
{
    /* A and B take different ways to the tensor cores, so a swap changes the order of a sum. */
    if (job->task->invariant == GMS_INVARIANT_ROWS)
        return "batch invariance keeps the fixed operand first";
    return gms_wgmma_refuse(job);
}

static int64_t matrices_of_a(const gms_gemm_args *gemm)
{
    return gemm->a.batch_stride ? gemm->batch : 1;
}

/* Lays out the ranges of A, if the kernel needs any, and returns their bytes. */
static int64_t lay_out_a_ranges(const gms_job *job, uint64_t workspace, gms_ranges *ranges)
{
    const gms_gemm_args *gemm = &job->task->gemm;
    return feed(job->kernel) == GMS_FEED_F16_PIECES
               ? gms_lay_out_ranges(gemm->m, matrices_of_a(gemm), workspace, ranges)
               : 0;
}

static gms_needs needs(const gms_job *job)
{
    const gms_needs split = gms_wgmma_needs(job);
    const int64_t range_bytes = lay_out_a_ranges(job, 0, &(gms_ranges){0});
    return (gms_needs){range_bytes + split.workspace_bytes, split.launches + 2 * (range_bytes > 0)};
}

static gms_status launch(gms_context *gms, const gms_job *job, uint64_t workspace, void *stream)
{
    const gms_gemm_args *gemm = &job->task->gemm;
    gms_wide_args args = {.a = gemm->a, .b = gemm->b, .k = gemm->k, .b_pieces = job->task->b_pieces};
    const int64_t range_bytes = lay_out_a_ranges(job, workspace, &args.a_ranges);
    if (range_bytes > 0) {
        const gms_range_args ranges = {gemm->a, args.a_ranges, gemm->m, gemm->k, matrices_of_a(gemm)};
        GMS_TRY(gms_launch_ranges(gms, &ranges, job->task->sms, stream));
    }
    GMS_TRY(gms_wgmma_fill_args(gms, job, workspace + (uint64_t)range_bytes, &args.tiles));
    args.takes_turns = args.tiles.schedule.k_blocks.value <= (uint32_t)job->kernel->info.stages;
    return gms_wgmma_launch(gms, job, &args.tiles, sizeof args, stream);
}

/* ---- The cost model ---- */

static void guess_costs(const gms_kernel *kernel, float costs[GMS_COST_CONSTANTS])
{
    const float half_products_per_us = 3.9e6F, cutting_us = 0.3F, loading_us = 0.12F;
    const int32_t *tile = kernel->info.tile;
    const int pieces = gms_pieces_in(feed(kernel)), parts = kernel->info.accumulator == GMS_CF32 ? 2 : 1;
    /* In 16-bit products; one of tf32 takes as long as two. */
    const int products = parts * parts * (pieces ? pieces * (pieces + 1) / 2 : 2 / parts);
    const float products_us = (float)(products * tile[0] * tile[1] * tile[2]) / half_products_per_us;
    gms_wgmma_guess_from_block(kernel, hypotf(products_us, pieces ? cutting_us : loading_us), costs);
}

static float ranges_us(const gms_job *job)
{
    const gms_gemm_args *gemm = &job->task->gemm;
    return feed(job->kernel) == GMS_FEED_F16_PIECES
               ? gms_predict_ranges(gemm->m, gemm->k, matrices_of_a(gemm), job->task->sms)
               : 0;
}

static float predict(const gms_job *job, const float costs[GMS_COST_CONSTANTS])
{
    return ranges_us(job) + gms_wgmma_predict(job, costs);
}

const gms_loop gms_wide_loop = {
    .name = "wide",
    .packs_operands = true,
    .feed = feed,
    .invariance = GMS_INVARIANT_IN_CLUSTERS,
    .features = GMS_FEATURE_PLANAR | GMS_FEATURE_FUSED | GMS_FEATURE_GATE,
    .refuse = refuse,
    .list_options = gms_wgmma_list_options,
    .predict = predict,
    .guess_costs = guess_costs,
    .cost_names = {GMS_WGMMA_COST_NAMES},
    .needs = needs,
    .launch = launch,
};
