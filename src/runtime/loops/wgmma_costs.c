/* The wgmma loop's cost model, and the options that it weighs. */
#include "loops/wgmma.h"

#include <math.h>

enum { START, BLOCK, CROWDED_BLOCK, TILE, GENERAL_TILE, MEGABYTE, CLUSTER_CHUNK, REDUCE, SLOT_MEGABYTE };

int gms_wgmma_list_options(const gms_job *job, bool likely, gms_options options[GMS_MAX_OPTIONS])
{
    const gms_job plain = {job->context, job->kernel, job->task, {0}};
    const gms_tiling tiling = gms_wgmma_tiling(&plain);
    const gms_deal deal = gms_deal_tiles(&plain, tiling);
    int count = 0;
    options[count++] = plain.options;
    if (tiling.workers < 1)
        return count;
    if (gms_wgmma_may_split_k(job->kernel))
        for (int32_t parts = 2; parts <= GMS_MAX_CLUSTER; parts++)
            if (deal.tiles * parts <= tiling.workers ||
                (parts == 2 && deal.tiles < 2 * (int64_t)tiling.workers))
                options[count++] = (gms_options){.split = GMS_SPLIT_CLUSTER, .parts = parts};
    const int64_t cut_tiles = deal.tiles % tiling.workers;
    const int64_t parts = cut_tiles ? gms_min(tiling.workers / cut_tiles, deal.k_blocks / 2) : 0;
    if (parts > 1)
        options[count++] = (gms_options){.split = GMS_SPLIT_WORKSPACE, .parts = (int32_t)parts};
    if (cut_tiles && parts < 4)
        options[count++] = (gms_options){.split = GMS_SPLIT_STREAM};
    if (!likely && deal.tiles_m * deal.tiles_n > 2 * (int64_t)tiling.workers && deal.tiles_n > 1) {
        const int32_t band = (int32_t)gms_default_band(tiling, &deal);
        if (band > 1)
            options[count++] = (gms_options){.band = band / 2};
        if (band < deal.tiles_m)
            options[count++] = (gms_options){.band = 2 * band};
    }
    return count;
}

void gms_wgmma_guess_costs(const gms_kernel *kernel, float costs[GMS_COST_CONSTANTS])
{
    const gms_kernel_info *info = &kernel->info;
    const float m = (float)info->tile[0], n = (float)info->tile[1];
    /* Widening takes each byte through shared memory six times. */
    const float multiply = (info->type == GMS_S4 ? 6 * (m + n) : m * n / 32) / 1700;
    const float load = (m / (float)info->cluster[1] + n / (float)info->cluster[0]) * 128 / 40e3F;
    costs[START] = 2.0F + m * n / 32768;
    costs[BLOCK] = fmaxf(multiply, (m + n) * 128 / 110e3F);
    costs[CROWDED_BLOCK] = fmaxf(multiply * 1.05F + load / 8, load);
    costs[TILE] = 0.1F + (gms_wgmma_is_ping_pong(kernel) ? 0 : m * n / 65536);
    costs[GENERAL_TILE] = m * n / 10000;
    costs[MEGABYTE] = 0.34F;
    costs[CLUSTER_CHUNK] = 0.7F;
    costs[REDUCE] = 2.0F;
    costs[SLOT_MEGABYTE] = 0.4F;
}

float gms_wgmma_predict(const gms_job *job, const float costs[GMS_COST_CONSTANTS])
{
    const gms_gemm_args *gemm = &job->task->gemm;
    const gms_kernel_info *info = &job->kernel->info;
    const gms_tiling tiling = gms_wgmma_tiling(job);
    const gms_deal deal = gms_deal_tiles(job, tiling);
    const int32_t parts = gms_wgmma_k_parts(job);
    const float waves = (float)gms_ceil_div(deal.whole_tiles, deal.workers);
    const float crowd = (float)deal.workers / (float)tiling.workers;
    const float block = fmaxf(costs[BLOCK], costs[CROWDED_BLOCK] * crowd);
    float tile = (float)gms_ceil_div(deal.k_blocks, parts) * block + costs[TILE];
    if (parts > 1)
        tile += costs[CLUSTER_CHUNK] * (float)gms_ceil_div(info->tile[1], 32);
    else if (gms_wgmma_way_out_of(job) != GMS_WGMMA_BY_TMA)
        tile += costs[GENERAL_TILE];
    float compute = waves * tile, after = 0;
    if (deal.shares > 0) {
        const float cut = (float)(deal.tiles - deal.whole_tiles);
        compute += cut * (float)deal.k_blocks / (float)deal.shares * block;
        after = costs[REDUCE] + costs[SLOT_MEGABYTE] * ((float)deal.shares + cut) *
                                    (float)(tiling.tile_m * tiling.tile_n) * 4e-6F;
    }
    const float m = (float)gemm->m, n = (float)gemm->n, k = (float)gemm->k;
    const float memory = costs[MEGABYTE] * 1e-6F * (float)gemm->batch *
                         (k * (m + n) * (float)gemm->a.bits / 8 + m * n * (float)gemm->out.d.bits / 8);
    return costs[START] + fmaxf(compute, memory) + 0.03F * fminf(compute, memory) + after;
}
