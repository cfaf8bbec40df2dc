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

enum {
    START,
    BLOCK,
    CROWDING,
    A_BY_M,
    TILE,
    GENERAL_TILE,
    C_TILE,
    MEGABYTE,
    OVERLAP,
    CLUSTER_SUM,
    REDUCE,
    SLOT_MEGABYTE
};

static void guess_costs(const gms_kernel *kernel, float costs[GMS_COST_CONSTANTS])
{
    const float half_products_per_us = 3.9e6F, cutting_us = 0.3F, loading_us = 0.12F;
    const int32_t *tile = kernel->info.tile;
    const int pieces = gms_pieces_in(feed(kernel)), parts = kernel->info.accumulator == GMS_CF32 ? 2 : 1;
    /* In 16-bit products; one of tf32 takes as long as two. */
    const int products = parts * parts * (pieces ? pieces * (pieces + 1) / 2 : 2 / parts);
    const float results = (float)(tile[0] * tile[1] * parts);
    costs[START] = 2.5F;
    costs[BLOCK] = hypotf((float)(products * tile[0] * tile[1] * tile[2]) / half_products_per_us,
                          pieces ? cutting_us : loading_us);
    costs[CROWDING] = 0.28F;
    costs[A_BY_M] = 0.02F;
    costs[TILE] = 0.3F + results / 12000;
    costs[GENERAL_TILE] = results / 5000;
    costs[C_TILE] = results / 10000;
    costs[MEGABYTE] = 0.35F;
    costs[OVERLAP] = 0.15F;
    costs[CLUSTER_SUM] = results / 2400;
    costs[REDUCE] = 1.5F + results / 7000;
    costs[SLOT_MEGABYTE] = 0.45F;
}

static float megabytes_moved(const gms_job *job)
{
    const gms_gemm_args *gemm = &job->task->gemm;
    const float m = (float)gemm->m, n = (float)gemm->n, k = (float)gemm->k, batch = (float)gemm->batch;
    const float operands = k * (m * (float)matrices_of_a(gemm) + n * (gemm->b.batch_stride ? batch : 1));
    const float results = m * n * batch * (job->task->may_read_c ? 2.0F : 1.0F);
    return (operands * (float)gemm->a.bits + results * (float)gms_element_bits(&gemm->out.d)) / 8e6F;
}

static float tile_us(const gms_job *job, const float costs[GMS_COST_CONSTANTS])
{
    if (gms_wgmma_k_parts(job) > 1)
        return costs[CLUSTER_SUM];
    const gms_gemm_args *gemm = &job->task->gemm;
    const bool general = job->task->accumulator == GMS_CF32 ? !gms_runs_along_n(gemm)
                                                            : gms_wgmma_way_out_of(job) == GMS_WGMMA_GENERAL;
    return costs[TILE] + (general ? costs[GENERAL_TILE] : 0) + (job->task->may_read_c ? costs[C_TILE] : 0);
}

static float predict(const gms_job *job, const float costs[GMS_COST_CONSTANTS])
{
    const gms_gemm_args *gemm = &job->task->gemm;
    const gms_tiling tiling = gms_wgmma_tiling(job);
    const gms_deal deal = gms_deal_tiles(job, tiling);
    const gms_load load = gms_load_of(job, tiling, &deal, gms_wgmma_k_parts(job));
    const float busy = (float)deal.workers / (float)tiling.workers;
    const float block =
        costs[BLOCK] * (1 + costs[CROWDING] * busy) * (gemm->a.row_stride == 1 ? 1 + costs[A_BY_M] : 1);
    const float running = load.k_blocks * block + load.whole_tiles * tile_us(job, costs);
    const float memory = costs[MEGABYTE] * megabytes_moved(job);
    const float reduce = deal.shares ? costs[REDUCE] + costs[SLOT_MEGABYTE] * load.slot_megabytes : 0;
    const float ranges = feed(job->kernel) == GMS_FEED_F16_PIECES
                             ? gms_predict_ranges(gemm->m, gemm->k, matrices_of_a(gemm), job->task->sms)
                             : 0;
    return ranges + costs[START] + fmaxf(running, memory) +
           costs[OVERLAP] * fminf(running, memory) * fminf(running, memory) / fmaxf(running, memory) + reduce;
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
    .cost_names = {"start", "block", "crowding", "a_by_m", "tile", "general_tile", "c_tile", "megabyte",
                   "overlap", "cluster_sum", "reduce", "slot_megabyte"},
    .needs = needs,
    .launch = launch,
};
