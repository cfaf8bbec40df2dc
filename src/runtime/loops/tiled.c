#include "tiled.h"

#include <math.h>

enum { SECTOR_BYTES = 32, LEAST_BLOCKS_IN_PART = 2 };

gms_tiling gms_tiled_tiling(const gms_job *job)
{
    const gms_kernel_info *info = &job->kernel->info;
    const int64_t resident = (int64_t)job->task->sms * info->blocks_per_sm;
    const int64_t workers = gms_min(resident, gms_most_blocks(job->context, job->task->sms));
    return (gms_tiling){info->tile[0], info->tile[1], info->tile[2], (int32_t)workers};
}

/* Every worker starts, even if the last wave is thin: that spreads its tiles evenly over the SMs. */
gms_deal gms_tiled_deal(const gms_job *job, gms_tiling tiling)
{
    gms_deal deal = gms_deal_tiles(job, tiling);
    if (job->options.split == GMS_SPLIT_NONE)
        deal.workers = gms_min(deal.tiles, tiling.workers);
    return deal;
}

const char *gms_tiled_refuse(const gms_job *job)
{
    if (job->options.split == GMS_SPLIT_CLUSTER)
        return "its loop has no clusters";
    if (job->options.group)
        return "its loop takes one matrix at a time";
    const gms_deal deal = gms_tiled_deal(job, gms_tiled_tiling(job));
    return gms_refuse_deal(job, &deal);
}

int gms_tiled_list_options(const gms_job *job, bool likely, gms_options options[GMS_MAX_OPTIONS])
{
    gms_job unsplit = *job;
    unsplit.options = (gms_options){0};
    const gms_tiling tiling = gms_tiled_tiling(job);
    const gms_deal deal = gms_tiled_deal(&unsplit, tiling);
    const int64_t last_wave = deal.tiles % tiling.workers;

    int count = 0;
    options[count++] = unsplit.options;
    if (last_wave == 0 || deal.k_blocks < 2 * LEAST_BLOCKS_IN_PART)
        return count;
    const int64_t most_parts = gms_min(tiling.workers / last_wave, deal.k_blocks / LEAST_BLOCKS_IN_PART);
    for (int64_t parts = most_parts; parts > 1 && count < (likely ? 4 : GMS_MAX_OPTIONS - 1); parts /= 2)
        options[count++] = (gms_options){.split = GMS_SPLIT_WORKSPACE, .parts = (int32_t)parts};
    options[count++] = (gms_options){.split = GMS_SPLIT_STREAM};
    return count;
}

/* What reading or writing each element of a matrix once moves, in kilobytes. */
static float matrix_kb(const gms_view *view, int64_t rows, int64_t cols)
{
    const int64_t stride = gms_lies_in_rows(view) ? view->col_stride : view->row_stride;
    const float bytes = fminf((float)gms_max(stride, 1) * (float)gms_element_bits(view) / 8, SECTOR_BYTES);
    return (view->row_stride ? (float)rows : 1) * (view->col_stride ? (float)cols : 1) * bytes / 1000;
}

static float batch_kb(const gms_view *view, int64_t rows, int64_t cols, int64_t batch)
{
    return matrix_kb(view, rows, cols) * (view->batch_stride || view->indirect ? (float)batch : 1);
}

/* A time set by the longer of two activities, which overlap less well the closer they are. */
static float overlapped(float first, float second)
{
    const float a = first * first, b = second * second;
    return sqrtf(sqrtf(a * a + b * b));
}

static float memory_us(const gms_job *job, const gms_deal *deal, const float costs[GMS_COST_CONSTANTS])
{
    const gms_gemm_args *gemm = &job->task->gemm;
    float once = batch_kb(&gemm->a, gemm->m, gemm->k, gemm->batch) +
                 batch_kb(&gemm->b, gemm->n, gemm->k, gemm->batch) +
                 batch_kb(&gemm->out.d, gemm->m, gemm->n, gemm->batch);
    if (job->task->may_read_c)
        once += batch_kb(&gemm->out.c, gemm->m, gemm->n, gemm->batch);
    const float by_tiles = (matrix_kb(&gemm->a, gemm->m, gemm->k) * (float)deal->tiles_n +
                            matrix_kb(&gemm->b, gemm->n, gemm->k) * (float)deal->tiles_m) *
                           (float)gemm->batch;
    return fmaxf(once * costs[GMS_TILED_MEMORY_NS_KB], by_tiles * costs[GMS_TILED_SECTOR_NS_KB]) / 1000;
}

/* The time for `workers` blocks, spread over the SMs, to take a tile of `k_blocks` each. */
static float wave_us(const gms_job *job, int by_element, int64_t workers, float k_blocks,
                     const float costs[GMS_COST_CONSTANTS])
{
    const float extra = (float)by_element * costs[GMS_TILED_TRANSPOSE_NS];
    const float sharing = (float)gms_ceil_div(workers, job->task->sms);
    const float busy = sharing * (k_blocks * (costs[GMS_TILED_FMA_NS] + extra) + costs[GMS_TILED_TILE_NS]);
    const float alone = k_blocks * (costs[GMS_TILED_LATENCY_NS] + extra) + costs[GMS_TILED_TILE_WAIT_NS];
    return workers ? overlapped(busy / 1000, alone / 1000) : 0;
}

float gms_tiled_estimate(const gms_job *job, const float costs[GMS_COST_CONSTANTS])
{
    const gms_gemm_args *gemm = &job->task->gemm;
    const int32_t *tile = job->kernel->info.tile;
    const float tiles =
        (float)gms_ceil_div(gemm->m, tile[0]) * (float)gms_ceil_div(gemm->n, tile[1]) * (float)gemm->batch;
    const float k_blocks = (float)gemm->k / (float)tile[2];
    const float tile_us = 1e-3F * (k_blocks * costs[GMS_TILED_FMA_NS] + costs[GMS_TILED_TILE_NS]);
    const float spread_us = tiles * tile_us / (float)job->task->sms;
    /* Few tiles leave SMs idle, unless a second kernel adds their parts. */
    const float wait_us = 1e-3F * costs[GMS_TILED_TILE_WAIT_NS];
    const float whole_us = fmaxf(tile_us, wait_us + 1e-3F * k_blocks * costs[GMS_TILED_LATENCY_NS]);
    const float split_us = fmaxf(spread_us, wait_us) + costs[GMS_TILED_REDUCE_US];
    return costs[GMS_TILED_FIXED_US] + fmaxf(spread_us, fminf(whole_us, split_us));
}

float gms_tiled_predict(const gms_job *job, int by_element, const float costs[GMS_COST_CONSTANTS])
{
    const gms_tiling tiling = gms_tiled_tiling(job);
    const gms_deal deal = gms_tiled_deal(job, tiling);
    const float k_blocks = (float)job->task->gemm.k / (float)tiling.tile_k;
    const int64_t waves = deal.whole_tiles / tiling.workers, cut_tiles = deal.tiles - deal.whole_tiles;

    float issue = (float)waves * wave_us(job, by_element, tiling.workers, k_blocks, costs) +
                  wave_us(job, by_element, deal.whole_tiles % tiling.workers, k_blocks, costs);
    float reduce = 0;
    if (cut_tiles > 0) {
        const float slot_kb = (float)gms_deal_needs(job, tiling, &deal).workspace_bytes / 1000;
        issue += wave_us(job, by_element, deal.shares,
                         (float)gms_ceil_div(cut_tiles * deal.k_blocks, deal.shares), costs);
        if (deal.shares % cut_tiles != 0) /* then some runs cross from one tile into the next */
            issue += wave_us(job, by_element, deal.shares, 0, costs);
        reduce = costs[GMS_TILED_REDUCE_US] + slot_kb * costs[GMS_TILED_SLOT_NS_KB] / 1000;
    }
    return costs[GMS_TILED_FIXED_US] + overlapped(issue, memory_us(job, &deal, costs)) + reduce;
}

gms_needs gms_tiled_needs(const gms_job *job)
{
    const gms_tiling tiling = gms_tiled_tiling(job);
    const gms_deal deal = gms_tiled_deal(job, tiling);
    return gms_deal_needs(job, tiling, &deal);
}
