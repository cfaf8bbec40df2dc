/* The wgmma loop's cost model. */
#include "loops/wgmma.h"

#include <math.h>

/* In microseconds, unless a comment says otherwise. */
enum {
    START,
    BLOCK,         /* to multiply one k block, on an otherwise idle GPU */
    CROWDING,      /* the part that this grows by when every SM multiplies, and the clock drops */
    SM_MEGABYTE,   /* into one SM */
    L2_MEGABYTE,   /* out of L2 */
    SPLIT_LINE,    /* the part that a load grows by if its lines straddle cache lines */
    NARROW_BOX,    /* likewise, for each further box that a line of an MN-major operand takes */
    MEGABYTE,      /* to or from memory */
    TILE,          /* from one tile's products to the next's */
    STORE,         /* one tile of 16-bit results, by TMA */
    ROW_STORE,     /* likewise, by rows */
    GENERAL_STORE, /* likewise, by elements */
    CLUSTER_SUM,   /* to add one tile across a cluster */
    REDUCE,        /* the second kernel of a split */
    SLOT_MEGABYTE, /* of its partial sums */
    FULL_GRID      /* to start when no SM is left free for the next kernel to start on */
};

void gms_wgmma_guess_costs(const gms_kernel *kernel, float costs[GMS_COST_CONSTANTS])
{
    const gms_kernel_info *info = &kernel->info;
    const float kilosums = (float)(info->tile[0] * info->tile[1]) / 1024;
    costs[START] = 1.4F;
    costs[BLOCK] = fmaxf(kilosums / 57, 0.1F);
    costs[CROWDING] = 0.1F;
    costs[SM_MEGABYTE] = 8;
    costs[L2_MEGABYTE] = 0.06F;
    costs[SPLIT_LINE] = 0.3F;
    costs[NARROW_BOX] = 0.1F;
    costs[MEGABYTE] = 0.33F;
    costs[TILE] = 0.1F + kilosums / 80;
    costs[STORE] = 0.1F + kilosums / 24;
    costs[ROW_STORE] = 0.3F + kilosums / 12;
    costs[GENERAL_STORE] = 0.3F + kilosums / 4;
    costs[CLUSTER_SUM] = 0.6F + kilosums / 4;
    costs[REDUCE] = 1.5F + kilosums / 16;
    costs[SLOT_MEGABYTE] = 0.3F;
    costs[FULL_GRID] = 0.6F;
}

static float larger(float a, float b)
{
    return a > b ? a : b;
}

static float smaller(float a, float b)
{
    return a < b ? a : b;
}

/* Limits that are nearly equal overlap badly. */
static float slower_of(float a, float b)
{
    const float most = larger(a, b), ratio = smaller(a, b) / most;
    return most * (1 + 0.12F * ratio * ratio * ratio);
}

/* What one k block of an operand costs to load, as megabytes of well-laid lines. Rows past the edge
 * are zeros that take a little time. */
static float load_megabytes(const gms_view *view, float rows, int32_t tile_rows, const float costs[GMS_COST_CONSTANTS])
{
    const bool by_rows = view->col_stride > 1;
    const int64_t line_bytes = (by_rows ? view->col_stride : view->row_stride) * view->bits / 8;
    const float straddle = line_bytes % 128 == 0 ? 0 : line_bytes % 64 == 0 ? 0.5F : line_bytes % 32 == 0 ? 0.75F : 1;
    const float boxes = by_rows ? 64.0F / (float)GMS_WGMMA_BOX_WIDTH(tile_rows) : 1;
    const float lines = by_rows ? (float)tile_rows : 0.7F * rows + 0.3F * (float)tile_rows;
    return 1e-6F * GMS_WGMMA_LINE_BYTES * lines * (1 + costs[SPLIT_LINE] * straddle + costs[NARROW_BOX] * (boxes - 1));
}

/* The time for one tile's results to leave, and the part of it during which the tensor cores can go on. */
typedef struct store_time {
    float us, hidden;
} store_time;

static store_time store_time_of(const gms_job *job, float filled, const float costs[GMS_COST_CONSTANTS])
{
    const gms_task *task = job->task;
    const bool f32 = task->gemm.out.d.bits == 32;
    const float hidden = gms_wgmma_is_ping_pong(job->kernel) ? 1 : 0;
    if (job->options.split == GMS_SPLIT_CLUSTER)
        return (store_time){costs[CLUSTER_SUM] * (0.6F + 0.4F * filled) * (task->may_read_c ? 1.3F : 1), 0};
    switch (gms_wgmma_way_out_of(job)) {
    case GMS_WGMMA_BY_TMA:
        return (store_time){costs[STORE] * (f32 ? 2.0F : 1) * (task->may_read_c ? 1.6F : 1) * (0.3F + 0.7F * filled),
                            f32 || task->may_read_c ? larger(hidden, 0.4F) : 1};
    case GMS_WGMMA_BY_ROWS:
        return (store_time){costs[ROW_STORE] * (0.5F + 0.5F * filled), hidden};
    default:
        return (store_time){costs[GENERAL_STORE] * (task->may_read_c ? 2.2F : 1) * (0.4F + 0.6F * filled), hidden};
    }
}

static float memory_megabytes(const gms_task *task)
{
    const gms_gemm_args *gemm = &task->gemm;
    const float m = (float)gemm->m, n = (float)gemm->n, batch = (float)gemm->batch;
    const float rows = m * (gemm->a.batch_stride ? batch : 1) + n * (gemm->b.batch_stride ? batch : 1);
    const float result_bits = (float)gemm->out.d.bits * 1.1F + (task->may_read_c ? (float)gemm->out.c.bits : 0);
    return 1e-6F / 8 * (rows * (float)gemm->k * (float)gemm->a.bits + m * n * batch * result_bits);
}

float gms_wgmma_predict(const gms_job *job, const float costs[GMS_COST_CONSTANTS])
{
    const gms_gemm_args *gemm = &job->task->gemm;
    const gms_kernel_info *info = &job->kernel->info;
    const gms_tiling tiling = gms_wgmma_tiling(job);
    const gms_deal deal = gms_deal_tiles(job, tiling);
    const int32_t parts = gms_wgmma_k_parts(job);
    const float cluster_m = (float)info->cluster[0], cluster_n = (float)info->cluster[1];
    const float blocks = (float)(deal.workers * parts) * cluster_m * cluster_n;
    const float busy = blocks / (float)job->context->device->info.sm_count;
    const float rows = (float)gemm->m / ((float)deal.tiles_m * cluster_m), cols = (float)gemm->n / ((float)deal.tiles_n * cluster_n);
    const float filled = rows * cols / (float)(info->tile[0] * info->tile[1]);

    const float a = load_megabytes(&gemm->a, rows, info->tile[0], costs), b = load_megabytes(&gemm->b, cols, info->tile[1], costs);
    const float load = larger(costs[SM_MEGABYTE] * (a + b), costs[L2_MEGABYTE] * blocks * (a / cluster_n + b / cluster_m));
    const float block = slower_of(costs[BLOCK] * (1 + costs[CROWDING] * busy * filled), load);

    const store_time store = store_time_of(job, filled, costs);
    const float waves = (float)gms_ceil_div(deal.whole_tiles, deal.workers);
    const float products = (float)gms_ceil_div(deal.k_blocks, parts) * block;
    const float overlapped = store.us * store.hidden;
    const float shared = gms_wgmma_is_ping_pong(job->kernel) ? (products + store.us) / 2 : overlapped;
    const float tile = slower_of(products, shared) + store.us - overlapped + costs[TILE];
    float running = waves > 0 ? (waves - 1) * tile + products : 0, ending = store.us;
    if (deal.shares > 0) {
        const float cut_tiles = (float)(deal.tiles - deal.whole_tiles), shares = (float)deal.shares;
        const bool streams = job->options.split == GMS_SPLIT_STREAM;
        const float slots = streams ? shares + cut_tiles : shares;
        /* Streaming workers stand at different k, so none finds its operands in L2. */
        const float cut_block = streams && deal.tiles_m > 1 && deal.tiles_n > 1 ? larger(block, 0.6F * costs[MEGABYTE] * blocks * (a + b)) : block;
        running += ceilf(cut_tiles * (float)deal.k_blocks / shares) * cut_block + (waves > 0 ? costs[TILE] + store.us - overlapped : 0) +
                   (streams ? 0.5F * costs[REDUCE] : 0);
        ending = costs[REDUCE] + costs[SLOT_MEGABYTE] * slots * 4e-6F * filled * (float)(tiling.tile_m * tiling.tile_n);
    }
    return costs[START] + costs[FULL_GRID] * smaller(larger(2 * busy - 1, 0), 1) +
           slower_of(running + 0.5F * ending, costs[MEGABYTE] * memory_megabytes(job->task)) + 0.5F * ending;
}
