/* The options that the wgmma loop weighs. */
#include "loops/wgmma.h"

/* Clusters that split k so as to fill the SMs, largest first. The selector wants only the first two. */
static int list_cluster_splits(const gms_job *job, const gms_deal *deal, bool likely, gms_options *options)
{
    int count = 0;
    const int64_t sms = job->task->sms;
    for (int32_t parts = (int32_t)gms_min(GMS_MAX_CLUSTER, deal->k_blocks);
         parts > 1 && count < (likely ? 2 : GMS_MAX_CLUSTER); parts--) {
        const int64_t room = likely ? gms_min(sms, job->context->cluster_sms[parts]) : sms;
        if (deal->tiles * parts <= room || (!likely && parts == 2 && deal->tiles < 2 * sms))
            options[count++] = (gms_options){.split = GMS_SPLIT_CLUSTER, .parts = parts};
    }
    return count;
}

int gms_wgmma_list_options(const gms_job *job, bool likely, gms_options options[GMS_MAX_OPTIONS])
{
    enum { MANY_PARTS = 4, LONG_K_BLOCKS = 16 };
    const gms_job plain = {job->context, job->kernel, job->task, {0}};
    const gms_tiling tiling = gms_wgmma_tiling(&plain);
    const gms_deal deal = gms_deal_tiles(&plain, tiling);
    int count = 0;
    options[count++] = plain.options;
    if (tiling.workers < 1)
        return count;
    if (gms_wgmma_may_split_k(job->kernel))
        count += list_cluster_splits(job, &deal, likely, options + count);
    if (likely && deal.k_blocks < LONG_K_BLOCKS)
        return count;
    const int64_t cut_tiles = deal.tiles % tiling.workers;
    const int64_t parts = cut_tiles ? gms_min(tiling.workers / cut_tiles, deal.k_blocks / 2) : 0;
    if (parts > 1)
        options[count++] = (gms_options){.split = GMS_SPLIT_WORKSPACE, .parts = (int32_t)parts};
    if (cut_tiles && parts < (likely ? 2 : MANY_PARTS))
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
