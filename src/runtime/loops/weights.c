/* The host's half of the loop for packed weights. Its schedule and its results are the wgmma loop's. */
#include "loops/wgmma.h"
#include "records.h"

#include <math.h>

static gms_records records_of(const gms_gemm_args *gemm)
{
    const gms_view *a = &gemm->a;
    gms_records records = gms_lay_out_records((gms_type)a->type, a->packing, gemm->m, gemm->k);
    records.address = a->address + (uint64_t)a->offset * a->bits / 8;
    records.matrix_bytes = (uint64_t)a->batch_stride * a->bits / 8;
    return records;
}

static const char *refuse(const gms_job *job)
{
    const gms_gemm_args *gemm = &job->task->gemm;
    if (!gemm->a.packing)
        return "the weights must be its first operand";
    if (job->kernel->info.tile[2] * gemm->a.bits != GMS_RECORD_ROW_BITS)
        return "it is for weights of another width";
    return gms_wgmma_refuse(job);
}

/* Every split whose blocks are all resident at once. */
static int list_options(const gms_job *job, bool likely, gms_options options[GMS_MAX_OPTIONS])
{
    gms_job split = {job->context, job->kernel, job->task, {0}};
    const gms_tiling tiling = gms_wgmma_tiling(&split);
    const gms_deal deal = gms_deal_tiles(&split, tiling);
    const bool too_wide = tiling.tile_n > 4 * gms_round_up(job->task->gemm.n, 8);
    if (!job->task->gemm.a.packing || tiling.workers < 1 || (likely && too_wide))
        return 0;
    int count = 0;
    options[count++] = split.options;
    for (int32_t parts = 2; parts <= GMS_MAX_CLUSTER; parts++) {
        split.options = (gms_options){.split = GMS_SPLIT_CLUSTER, .parts = parts};
        if (deal.tiles <= gms_wgmma_tiling(&split).workers)
            options[count++] = split.options;
    }
    const int64_t cut_tiles = deal.tiles % tiling.workers;
    const int64_t parts = cut_tiles ? gms_min(tiling.workers / cut_tiles, deal.k_blocks / 2) : 0;
    if (parts > 1)
        options[count++] = (gms_options){.split = GMS_SPLIT_WORKSPACE, .parts = (int32_t)parts};
    if (cut_tiles)
        options[count++] = (gms_options){.split = GMS_SPLIT_STREAM};
    return count;
}

/* ---- The cost model ---- */

enum {
    START,
    BLOCK,
    PAIRED_BLOCK,
    CROWDED_BLOCK,
    FINE_GROUPS,
    TILE,
    MEGABYTE,
    CLUSTER_CHUNK,
    REDUCE,
    SLOT_MEGABYTE
};

/* A block of k takes as long as the slowest of widening, multiplying, and what L2 can deliver. */
static void guess_costs(const gms_kernel *kernel, float costs[GMS_COST_CONSTANTS])
{
    const float m = (float)kernel->info.tile[0], n = (float)kernel->info.tile[1],
                k = (float)kernel->info.tile[2];
    const float widen = m * k / 56e3F, multiply = m * n * k / 2048 / 1650;
    costs[START] = 2.0F + m * n / 32768;
    costs[BLOCK] = fmaxf(widen, multiply) + 0.3F * fminf(widen, multiply);
    costs[PAIRED_BLOCK] = 1.75F * costs[BLOCK];
    costs[CROWDED_BLOCK] = (66 * m + 2 * n * k) / 45e3F;
    costs[FINE_GROUPS] = widen / 3;
    costs[TILE] = 0.2F + m * n / 32768;
    costs[MEGABYTE] = 0.34F;
    costs[CLUSTER_CHUNK] = 0.7F;
    costs[REDUCE] = 2.5F;
    costs[SLOT_MEGABYTE] = 0.4F;
}

static float predict(const gms_job *job, const float costs[GMS_COST_CONSTANTS])
{
    const gms_gemm_args *gemm = &job->task->gemm;
    const gms_tiling tiling = gms_wgmma_tiling(job);
    const gms_deal deal = gms_deal_tiles(job, tiling);
    const gms_records records =
        gms_lay_out_records((gms_type)gemm->a.type, gemm->a.packing, gemm->m, gemm->k);
    const int32_t parts = gms_wgmma_k_parts(job);
    const bool fine = GMS_FINEST_GROUP << records.group_shift < tiling.tile_k;
    const bool paired = deal.workers * parts > job->context->cluster_sms[parts];
    const float block = fmaxf(costs[paired ? PAIRED_BLOCK : BLOCK] + (fine ? costs[FINE_GROUPS] : 0),
                              costs[CROWDED_BLOCK] * (float)deal.workers / (float)tiling.workers);
    const int64_t chunks = parts > 1 ? tiling.tile_m / GMS_BAND_ROWS * gms_ceil_div(tiling.tile_n, 32) : 0;
    const float tile = (float)gms_ceil_div(deal.k_blocks, parts) * block + costs[TILE];
    const float waves = (float)gms_ceil_div(deal.whole_tiles, deal.workers);
    float compute = waves * tile, after = waves * (float)chunks * costs[CLUSTER_CHUNK];
    if (deal.shares > 0) {
        const float cut = (float)(deal.tiles - deal.whole_tiles);
        compute += cut * (float)deal.k_blocks / (float)deal.shares * block;
        after = costs[REDUCE] + costs[SLOT_MEGABYTE] * ((float)deal.shares + cut) *
                                    (float)(tiling.tile_m * tiling.tile_n) * 4e-6F;
    }
    const float other_bytes =
        (float)gemm->n * (2 * (float)gemm->k + (float)gemm->m * (float)gemm->out.d.bits / 8);
    const float memory =
        costs[MEGABYTE] * 1e-6F * (float)gemm->batch * ((float)records.matrix_bytes + other_bytes);
    return costs[START] + fmaxf(compute, memory) + 0.1F * fminf(compute, memory) + after;
}

/* ---- The launch ---- */

/* A successor that arrives early only takes memory's time from this kernel, and crowds onto the idle SMs. */
static void plan_overlap(const gms_job *job, gms_wgmma_args *args)
{
    enum { PREFETCH_BLOCKS = 4, LAST_BLOCKS = 2 };
    args->prefetch_blocks = PREFETCH_BLOCKS;
    args->keeps_prefetching = false;
    args->release_early = job->kernel->info.blocks_per_sm == 1;
    args->release_blocks = LAST_BLOCKS;
}

static gms_status launch(gms_context *gms, const gms_job *job, uint64_t workspace, void *stream)
{
    const gms_gemm_args *gemm = &job->task->gemm;
    gms_weights_args args = {.weights = records_of(gemm),
                             .read_once = gemm->n <= job->kernel->info.tile[1] &&
                                          (gemm->a.batch_stride || gemm->batch == 1)};
    GMS_TRY(gms_wgmma_fill_args(gms, job, workspace, &args.tiles));
    plan_overlap(job, &args.tiles);
    return gms_wgmma_launch(gms, job, &args.tiles, sizeof args, stream);
}

const gms_loop gms_weights_loop = {
    .name = "weights",
    .packs_operands = true,
    .features = GMS_FEATURE_WEIGHTS | GMS_FEATURE_PACKED_WEIGHTS,
    .refuse = refuse,
    .list_options = list_options,
    .predict = predict,
    .guess_costs = guess_costs,
    .cost_names = {"start", "block", "paired_block", "crowded_block", "fine_groups", "tile", "megabyte",
                   "cluster_chunk", "reduce", "slot_megabyte"},
    .needs = gms_wgmma_needs,
    .launch = launch,
};
