/* The host's half of the simt loop, the kernel of last resort: unsplit, it refuses nothing. */
#include "args/simt.h"
#include "schedule.h"

#include <math.h>

enum {
    FIXED_US,     /* a launch, and the first block's trip from memory */
    FMA_NS,       /* one k block of one tile, on an SM that is kept busy */
    LATENCY_NS,   /* the same when nothing hides its waits */
    TRANSPOSE_NS, /* more, for each operand that is read an element at a time */
    TILE_NS,      /* an SM's work to start and to store a tile */
    TILE_WAIT_NS, /* a block's waits for the same */
    MEMORY_NS_KB, /* a kilobyte to or from memory */
    SECTOR_NS_KB, /* a kilobyte from L2, counted in whole sectors */
    REDUCE_US,    /* the second launch */
    SLOT_NS_KB    /* a kilobyte of partial sums, written and read */
};

enum { SECTOR_BYTES = 32, VECTOR_BYTES = 16, LEAST_BLOCKS_IN_PART = 2 };

static gms_tiling tiling_of(const gms_job *job)
{
    const gms_kernel_info *info = &job->kernel->info;
    const int64_t resident = (int64_t)job->task->sms * info->blocks_per_sm;
    const int64_t workers = gms_min(resident, gms_most_blocks(job->context, job->task->sms));
    return (gms_tiling){info->tile[0], info->tile[1], info->tile[2], (int32_t)workers};
}

/* Every worker starts, even if the last wave is thin: that spreads its tiles evenly over the SMs. */
static gms_deal deal_of(const gms_job *job, gms_tiling tiling)
{
    gms_deal deal = gms_deal_tiles(job, tiling);
    if (job->options.split == GMS_SPLIT_NONE)
        deal.workers = gms_min(deal.tiles, tiling.workers);
    return deal;
}

/* Threads line up along the smaller stride; a stride of 0 has nothing to line up along. */
static gms_simt_order element_order(const gms_view *view)
{
    const bool across =
        view->row_stride == 0 || (view->col_stride != 0 && view->col_stride < view->row_stride);
    return across ? GMS_SIMT_ACROSS : GMS_SIMT_DOWN;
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

static const char *refuse(const gms_job *job)
{
    if (job->options.split == GMS_SPLIT_CLUSTER)
        return "the simt loop has no clusters";
    if (job->options.group)
        return "the simt loop takes one matrix at a time";
    const gms_deal deal = deal_of(job, tiling_of(job));
    return gms_refuse_deal(job, &deal);
}

static int list_options(const gms_job *job, bool likely, gms_options options[GMS_MAX_OPTIONS])
{
    gms_job unsplit = *job;
    unsplit.options = (gms_options){0};
    const gms_tiling tiling = tiling_of(job);
    const gms_deal deal = deal_of(&unsplit, tiling);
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
    const int64_t stride = element_order(view) == GMS_SIMT_ACROSS ? view->col_stride : view->row_stride;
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
    return fmaxf(once * costs[MEMORY_NS_KB], by_tiles * costs[SECTOR_NS_KB]) / 1000;
}

/* The time for `workers` blocks, spread over the SMs, to take a tile of `k_blocks` each. */
static float wave_us(const gms_job *job, int64_t workers, float k_blocks,
                     const float costs[GMS_COST_CONSTANTS])
{
    const int by_element = (operand_order(job, GMS_SIDE_M) != GMS_SIMT_DOWN_VECTORS) +
                           (operand_order(job, GMS_SIDE_N) != GMS_SIMT_DOWN_VECTORS);
    const float extra = (float)by_element * costs[TRANSPOSE_NS];
    const float sharing = (float)gms_ceil_div(workers, job->task->sms);
    const float busy = sharing * (k_blocks * (costs[FMA_NS] + extra) + costs[TILE_NS]);
    const float alone = k_blocks * (costs[LATENCY_NS] + extra) + costs[TILE_WAIT_NS];
    return workers ? overlapped(busy / 1000, alone / 1000) : 0;
}

static float estimate(const gms_job *job, const float costs[GMS_COST_CONSTANTS])
{
    const gms_gemm_args *gemm = &job->task->gemm;
    const int32_t *tile = job->kernel->info.tile;
    const float tiles =
        (float)gms_ceil_div(gemm->m, tile[0]) * (float)gms_ceil_div(gemm->n, tile[1]) * (float)gemm->batch;
    const float tile_ns = (float)gemm->k / (float)tile[2] * costs[FMA_NS] + costs[TILE_NS];
    return costs[FIXED_US] + 1e-3F * tiles * tile_ns / (float)job->task->sms;
}

static float predict(const gms_job *job, const float costs[GMS_COST_CONSTANTS])
{
    const gms_tiling tiling = tiling_of(job);
    const gms_deal deal = deal_of(job, tiling);
    const float k_blocks = (float)job->task->gemm.k / (float)tiling.tile_k;
    const int64_t waves = deal.whole_tiles / tiling.workers, cut_tiles = deal.tiles - deal.whole_tiles;

    float issue = (float)waves * wave_us(job, tiling.workers, k_blocks, costs) +
                  wave_us(job, deal.whole_tiles % tiling.workers, k_blocks, costs);
    float reduce = 0;
    if (cut_tiles > 0) {
        const float slot_kb = (float)gms_deal_needs(job, tiling, &deal).workspace_bytes / 1000;
        issue +=
            wave_us(job, deal.shares, (float)gms_ceil_div(cut_tiles * deal.k_blocks, deal.shares), costs);
        reduce = costs[REDUCE_US] + slot_kb * costs[SLOT_NS_KB] / 1000;
    }
    return costs[FIXED_US] + overlapped(issue, memory_us(job, &deal, costs)) + reduce;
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

    costs[FIXED_US] = 2;
    costs[FMA_NS] = 1.1F * fma_ns + (info->type == GMS_NO_TYPE ? 0.1F : 0.03F) * operand_elements;
    costs[LATENCY_NS] = fmaxf(1.2F * costs[FMA_NS] / schedulers_used, 600.0F / (float)(info->stages - 1));
    costs[TRANSPOSE_NS] = 0.025F * operand_elements;
    costs[TILE_NS] = 150 + 0.2F * elements;
    costs[TILE_WAIT_NS] = 1000 + 0.25F * elements;
    costs[MEMORY_NS_KB] = 1.2F * gms_memory_us_per_megabyte(kernel->arch);
    costs[SECTOR_NS_KB] = 26 / kernel->arch->rates.sms;
    costs[REDUCE_US] = 2.5F;
    costs[SLOT_NS_KB] = 0.4F;
}

static gms_needs needs(const gms_job *job)
{
    const gms_tiling tiling = tiling_of(job);
    const gms_deal deal = deal_of(job, tiling);
    return gms_deal_needs(job, tiling, &deal);
}

static gms_status launch(gms_context *gms, const gms_job *job, uint64_t workspace, void *stream)
{
    const gms_gemm_args *gemm = &job->task->gemm;
    const gms_tiling tiling = tiling_of(job);
    const gms_deal deal = deal_of(job, tiling);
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
    .refuse = refuse,
    .list_options = list_options,
    .estimate = estimate,
    .predict = predict,
    .guess_costs = guess_costs,
    .cost_names = {"fixed_us", "fma_ns", "latency_ns", "transpose_ns", "tile_ns", "tile_wait_ns",
                   "memory_ns_kb", "sector_ns_kb", "reduce_us", "slot_ns_kb"},
    .needs = needs,
    .launch = launch,
};
