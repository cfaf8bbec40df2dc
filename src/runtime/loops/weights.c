/* The host's half of the loop for packed weights. Its schedule and its results are the wgmma loop's. */
#include "loops/wgmma.h"
#include "loops/wgmma_list.h"
#include "weights/records.h"

#include <math.h>

static const char *refuse(const gms_job *job)
{
    const char *refusal = gms_refuse_records(job->kernel, &job->task->gemm.a);
    return refusal ? refusal : gms_wgmma_refuse(job);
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

enum { CHUNK_COLUMNS = 32 }; /* of sums that a cluster adds at a time */
enum {
    START,
    BLOCK,
    PAIRED_BLOCK,
    FINE_GROUPS,
    TILE,
    MEGABYTE,
    CHUNK,
    CHUNK_PART,
    REDUCE,
    SLOT_MEGABYTE,
    STREAM
};

/* Widening is bound by instruction issue, and overlaps the products only in part. */
static void guess_costs(const gms_kernel *kernel, float costs[GMS_COST_CONSTANTS])
{
    const int32_t *tile = kernel->info.tile;
    const float m = (float)tile[0], n = (float)tile[1], k = (float)tile[2];
    const float widen = m * (k + 32) / 63e3F, multiply = m * n * k / 2048 / 1700;
    costs[START] = 1.3F;
    /* A block that is alone on its SM also waits: for its own wgmma if it has one band, and for its ring. */
    const float busy = hypotf(widen, multiply), ring = 2.6F / (float)kernel->info.stages;
    costs[BLOCK] = fmaxf(busy * (tile[0] == GMS_BAND_ROWS ? 1.15F : 1), fminf(ring, 0.39F));
    costs[PAIRED_BLOCK] = 1.85F * busy;
    costs[FINE_GROUPS] = 0.25F;
    costs[TILE] = 0.1F + m * n / 32768;
    costs[MEGABYTE] = 0.33F;
    costs[CHUNK] = 0.3F + 0.025F * fminf(n, CHUNK_COLUMNS);
    costs[CHUNK_PART] = 0.13F;
    costs[REDUCE] = 2.2F;
    costs[SLOT_MEGABYTE] = 0.55F;
    costs[STREAM] = 0.5F + m * n / 8192; /* to end one tile and start the next */
}

/* One block of k, on the busiest SM. The GPU packs large clusters two blocks to an SM before it must. */
static float block_us(const gms_job *job, const gms_deal *deal, const float costs[GMS_COST_CONSTANTS])
{
    const int32_t parts = gms_wgmma_k_parts(job), sms = job->context->device->info.sm_count;
    const bool paired =
        job->kernel->info.blocks_per_sm > 1 && deal->workers * parts > (parts > 2 ? sms / 2 : sms);
    const int32_t group = GMS_FINEST_GROUP << (job->task->gemm.a.packing & GMS_PACKING_GROUP_SHIFT);
    return costs[paired ? PAIRED_BLOCK : BLOCK] *
           (group < job->kernel->info.tile[2] ? 1 + costs[FINE_GROUPS] : 1);
}

static float memory_us(const gms_gemm_args *gemm, const float costs[GMS_COST_CONSTANTS])
{
    const gms_records records =
        gms_lay_out_records((gms_type)gemm->a.type, gemm->a.packing, gemm->m, gemm->k);
    const float weights = (float)records.matrix_bytes * (gemm->a.batch_stride ? (float)gemm->batch : 1);
    const float token = 2 * (float)gemm->k + (float)gemm->m * (float)gemm->out.d.bits / 8;
    return costs[MEGABYTE] * 1e-6F * (weights + token * (float)gemm->n * (float)gemm->batch);
}

static float predict(const gms_job *job, const float costs[GMS_COST_CONSTANTS])
{
    const gms_tiling tiling = gms_wgmma_tiling(job);
    const gms_deal deal = gms_deal_tiles(job, tiling);
    const int32_t parts = gms_wgmma_k_parts(job);
    const gms_load load = gms_load_of(job, tiling, &deal, parts);
    const int64_t chunks =
        parts > 1 ? tiling.tile_m / GMS_BAND_ROWS * gms_ceil_div(tiling.tile_n, CHUNK_COLUMNS) : 0;
    const float running = load.k_blocks * block_us(job, &deal, costs) + load.whole_tiles * costs[TILE];
    const float ending = deal.shares > 0 ? costs[REDUCE] + costs[SLOT_MEGABYTE] * load.slot_megabytes
                                         : load.whole_tiles * (float)chunks *
                                               (costs[CHUNK] + costs[CHUNK_PART] * (float)parts);
    const float memory = memory_us(&job->task->gemm, costs);
    return costs[START] + fmaxf(running, memory) + 0.05F * fminf(running, memory) + ending +
           (job->options.split == GMS_SPLIT_STREAM ? costs[STREAM] : 0);
}

/* ---- The launch ---- */

/* A successor that arrives early only takes memory's time from this kernel, and crowds onto the idle SMs. */
static void plan_overlap(const gms_job *job, gms_wgmma_args *args)
{
    enum { PREFETCH_BLOCKS = 3, LAST_BLOCKS = 1 };
    args->prefetch_blocks = PREFETCH_BLOCKS;
    args->release_early = job->kernel->info.blocks_per_sm == 1;
    args->release_blocks = LAST_BLOCKS;
}

static gms_status fill_args(gms_context *gms, const gms_job *job, uint64_t workspace, void *memory)
{
    gms_weights_args *args = memory;
    args->weights = gms_records_of(&job->task->gemm);
    GMS_TRY(gms_wgmma_fill_args(gms, job, workspace, &args->tiles));
    plan_overlap(job, &args->tiles);
    return GMS_OK;
}

static gms_status launch(gms_context *gms, const gms_job *job, uint64_t workspace, void *stream)
{
    if (job->kernel->listed)
        return gms_launch_alone(gms, job, stream);
    gms_weights_args args;
    GMS_TRY(fill_args(gms, job, workspace, &args));
    return gms_wgmma_launch(gms, job, &args.tiles, sizeof args, stream);
}

const gms_loop gms_weights_loop = {
    .name = "weights",
    .packs_operands = true,
    .has_grouped_kernels = true,
    .invariance = GMS_INVARIANT_IN_CLUSTERS,
    .features = GMS_FEATURE_WEIGHTS | GMS_FEATURE_GROUPS | GMS_FEATURE_PACKED_WEIGHTS | GMS_FEATURE_FUSED |
                GMS_FEATURE_GATE,
    .refuse = refuse,
    .list_options = list_options,
    .predict = predict,
    .guess_costs = guess_costs,
    .cost_names = {"start", "block", "paired_block", "fine_groups", "tile", "megabyte", "chunk", "chunk_part",
                   "reduce", "slot_megabyte", "stream"},
    .needs = gms_wgmma_needs,
    .launch = launch,
    .args_bytes = sizeof(gms_weights_args),
    .fill_args = fill_args,
};
