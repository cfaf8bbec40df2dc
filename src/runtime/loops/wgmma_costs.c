/* The wgmma loop's cost model. */
#include "loops/wgmma.h"

#include <math.h>

/* In microseconds, unless a comment says otherwise. */
enum {
    START,
    LATE_START,    /* more, when no SMs were free for the kernel to start on early */
    BLOCK,         /* to multiply one k block, on an otherwise idle GPU */
    CROWDING,      /* the part that this grows by when every SM multiplies, and the clock drops */
    SM_MEGABYTE,   /* into one SM */
    L2_MEGABYTE,   /* out of L2 */
    UNPAIRED,      /* the part that B costs L2 more when neighbouring blocks do not load the same tile */
    FULL_GRID,     /* the part that loads grow by when even the slowest SMs must take a block */
    SPLIT_LINE,    /* likewise, when their lines straddle cache lines */
    NARROW_BOX,    /* likewise, for each further box that a line of an MN-major operand takes */
    MEGABYTE,      /* to or from memory */
    REREAD_A,      /* the part that A costs memory more when several workers read it */
    REREAD_B,      /* likewise */
    OVERLAP,       /* the part of the shorter that memory's time and the SMs' fail to overlap, when equal */
    LATENCY,       /* of memory, which a ring of stages must cover */
    TILE,          /* from one tile's products to the next's */
    STORE,         /* one tile of 16-bit results, by TMA */
    ROW_STORE,     /* likewise, by rows */
    GENERAL_STORE, /* likewise, by elements */
    CLUSTER_SUM,   /* to add one tile across a cluster */
    REDUCE,        /* the second kernel of a split */
    SLOT_MEGABYTE  /* of its partial sums */
};

void gms_wgmma_guess_costs(const gms_kernel *kernel, float costs[GMS_COST_CONSTANTS])
{
    const gms_kernel_info *info = &kernel->info;
    const float kilosums = (float)(info->tile[0] * info->tile[1]) / 1024;
    costs[START] = 1.4F;
    /* Widening int4 takes each byte through shared memory six times. */
    costs[BLOCK] =
        info->type == GMS_S4 ? (float)(info->tile[0] + info->tile[1]) * 6 / 1700 : fmaxf(kilosums / 57, 0.1F);
    costs[CROWDING] = 0.1F;
    costs[SM_MEGABYTE] = 8;
    costs[L2_MEGABYTE] = 0.06F;
    costs[SPLIT_LINE] = 0.3F;
    costs[NARROW_BOX] = 0.1F;
    costs[MEGABYTE] = 0.32F;
    costs[TILE] = 0.1F + kilosums / 80;
    costs[STORE] = 0.1F + kilosums / 24;
    costs[ROW_STORE] = 0.3F + kilosums / 12;
    costs[GENERAL_STORE] = 0.3F + kilosums / 4;
    costs[CLUSTER_SUM] = 0.6F + kilosums / 4;
    costs[REDUCE] = 1.5F + kilosums / 16;
    costs[SLOT_MEGABYTE] = 0.3F;
    costs[LATE_START] = 0.6F;
    costs[UNPAIRED] = 0.4F;
    costs[FULL_GRID] = 0.08F;
    costs[REREAD_A] = 0.15F;
    costs[REREAD_B] = 0.1F;
    costs[OVERLAP] = 0.1F;
    costs[LATENCY] = 1;
}

static float larger(float a, float b)
{
    return a > b ? a : b;
}

static float smaller(float a, float b)
{
    return a < b ? a : b;
}

/* ceilf is a library call on plain x86-64. */
static float round_up(float x)
{
    const float whole = (float)(int64_t)x;
    return whole < x ? whole + 1 : whole;
}

/* Limits that are nearly equal overlap badly. */
static float overlapped(float a, float b, float loss)
{
    const float most = larger(a, b), ratio = smaller(a, b) / most;
    return most * (1 + loss * ratio * ratio * ratio);
}

static float slower_of(float a, float b)
{
    return overlapped(a, b, 0.12F);
}

/* How badly an operand's lines straddle cache lines, from 0 to 1. */
static float straddle_of(const gms_view *view)
{
    const int64_t line_bytes = (view->col_stride > 1 ? view->col_stride : view->row_stride) * view->bits / 8;
    return line_bytes % 128 == 0 || line_bytes < 128 ? 0
           : line_bytes % 64 == 0                    ? 0.5F
           : line_bytes % 32 == 0                    ? 0.75F
                                                     : 1;
}

/* What one k block of an operand costs to load, as megabytes of well-laid lines. A narrow line costs as much
 * as a box of them. */
static float load_megabytes(const gms_view *view, float rows, int32_t tile_rows,
                            const float costs[GMS_COST_CONSTANTS])
{
    const bool by_rows = view->col_stride > 1;
    const float boxes = by_rows ? 64.0F / (float)GMS_WGMMA_BOX_WIDTH(tile_rows, 16) : 1;
    const float lines = by_rows ? larger(rows, (float)GMS_WGMMA_BOX_WIDTH(tile_rows, 16)) : rows;
    return 1e-6F * GMS_WGMMA_LINE_BYTES * lines *
           (1 + costs[SPLIT_LINE] * straddle_of(view) + costs[NARROW_BOX] * (boxes - 1));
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
        return (store_time){costs[STORE] * (f32 ? 2.0F : 1) * (task->may_read_c ? 1.6F : 1) *
                                (0.3F + 0.7F * filled),
                            f32 || task->may_read_c ? larger(hidden, 0.4F) : 1};
    case GMS_WGMMA_BY_ROWS:
        return (store_time){costs[ROW_STORE] * (0.5F + 0.5F * filled), hidden};
    default:
        return (store_time){costs[GENERAL_STORE] * (task->may_read_c ? 3.0F : 1) * (0.4F + 0.6F * filled),
                            hidden};
    }
}

static float operand_megabytes(const gms_gemm_args *gemm, const gms_view *view, int64_t rows)
{
    return 1e-6F / 8 * (float)rows * (float)gemm->k * (float)view->bits *
           (view->batch_stride ? (float)gemm->batch : 1);
}

static float result_megabytes(const gms_task *task)
{
    const gms_gemm_args *gemm = &task->gemm;
    const float bits = (float)gemm->out.d.bits * 1.1F + (task->may_read_c ? (float)gemm->out.c.bits : 0);
    return 1e-6F / 8 * (float)gemm->m * (float)gemm->n * (float)gemm->batch * bits;
}

/* A job in the model's terms. */
typedef struct workload {
    gms_tiling tiling;
    gms_deal deal;
    float blocks, busy; /* how many run, and their share of the SMs */
    float rows, cols;   /* of an average block's tile, inside D */
    float filled;       /* their part of the tile */
    float k_blocks;     /* of one block, in a whole tile */
} workload;

static workload workload_of(const gms_job *job)
{
    const gms_gemm_args *gemm = &job->task->gemm;
    const gms_kernel_info *info = &job->kernel->info;
    const int32_t parts = gms_wgmma_k_parts(job);
    workload w;
    w.tiling = gms_wgmma_tiling(job);
    w.deal = gms_deal_tiles(job, w.tiling);
    w.blocks = (float)(w.deal.workers * parts * info->cluster[0] * info->cluster[1]);
    w.busy = w.blocks / (float)job->context->device->info.sm_count;
    w.rows = (float)gemm->m / (float)(w.deal.tiles_m * info->cluster[0]);
    w.cols = (float)gemm->n / (float)(w.deal.tiles_n * info->cluster[1]);
    w.filled = w.rows * w.cols / (float)(info->tile[0] * info->tile[1]);
    w.k_blocks = round_up((float)w.deal.k_blocks / (float)parts);
    return w;
}

/* One k block takes the longest of its products, its way into the SM, and all blocks' way out of L2. */
static float block_us(const gms_job *job, const workload *w, const float costs[GMS_COST_CONSTANTS])
{
    const gms_gemm_args *gemm = &job->task->gemm;
    const gms_kernel_info *info = &job->kernel->info;
    const int32_t parts = gms_wgmma_k_parts(job);
    const float a = load_megabytes(&gemm->a, w->rows, info->tile[0], costs);
    const float b = load_megabytes(&gemm->b, w->cols, info->tile[1], costs);
    const bool in_step = job->options.split == GMS_SPLIT_NONE || w->deal.whole_tiles > w->deal.workers;
    const float unpaired = !in_step || w->deal.tiles_m == 1 ? 1
                           : w->deal.tiles_m % 2            ? 0.3F + 1 / (float)w->deal.tiles_m
                                                            : 0;
    const float from_l2 =
        a / (float)info->cluster[1] + b / (float)info->cluster[0] * (1 + costs[UNPAIRED] * unpaired);
    /* Clusters that fit only by sharing SMs share their bandwidth too. */
    const float doubled = w->blocks > (float)job->context->cluster_sms[parts] ? 1.6F : 1;
    const float load =
        slower_of(costs[SM_MEGABYTE] * (a + b) * doubled, costs[L2_MEGABYTE] * w->blocks * from_l2);
    const float full = w->busy > 0.98F && w->deal.tiles <= w->deal.workers ? 1 + costs[FULL_GRID] : 1;
    const float width = job->kernel->grouped
                            ? smaller((w->cols + GMS_WGMMA_GROUP_GRAIN / 2.0F) / (float)info->tile[1], 1)
                            : 1;
    return slower_of(costs[BLOCK] * width * doubled * (1 + costs[CROWDING] * w->busy * w->filled),
                     load * full);
}

/* Memory gives its full rate only if enough is in flight. `steps` is the busiest block's k blocks. */
static float memory_us(const gms_job *job, const workload *w, float steps,
                       const float costs[GMS_COST_CONSTANTS])
{
    const gms_gemm_args *gemm = &job->task->gemm;
    const float apart = job->options.split == GMS_SPLIT_STREAM
                            ? 4 * (float)(w->deal.tiles - w->deal.whole_tiles) / (float)w->deal.tiles
                            : 0;
    const float a = operand_megabytes(gemm, &gemm->a, gemm->m),
                b = operand_megabytes(gemm, &gemm->b, gemm->n);
    const float reread = (1 + apart) * (a * (w->deal.tiles_n > 1 ? costs[REREAD_A] : 0) +
                                        b * (w->deal.tiles_m > 1 ? costs[REREAD_B] : 0));
    const float straddled =
        0.2F * costs[SPLIT_LINE] * (a * straddle_of(&gemm->a) + b * straddle_of(&gemm->b));
    const float moving = costs[MEGABYTE] * (a + b + reread + straddled + result_megabytes(job->task));
    const float waiting = costs[LATENCY] * steps / (float)job->kernel->info.stages;
    return sqrtf(sqrtf(moving * moving * moving * moving + waiting * waiting * waiting * waiting));
}

float gms_wgmma_predict(const gms_job *job, const float costs[GMS_COST_CONSTANTS])
{
    const workload w = workload_of(job);
    const float block = block_us(job, &w, costs), products = w.k_blocks * block;
    const store_time store = store_time_of(job, w.filled, costs);
    const float hidden = store.us * store.hidden, between_tiles = store.us - hidden + costs[TILE];
    const float beside = gms_wgmma_is_ping_pong(job->kernel) ? (products + store.us) / 2 : hidden;
    const float waves = round_up((float)w.deal.whole_tiles / (float)w.deal.workers);

    float running = waves > 0 ? (waves - 1) * (slower_of(products, beside) + between_tiles) + products : 0;
    float steps = waves * w.k_blocks, ending = store.us;
    if (w.deal.shares > 0) {
        const float cut_tiles = (float)(w.deal.tiles - w.deal.whole_tiles), shares = (float)w.deal.shares;
        const bool streams = job->options.split == GMS_SPLIT_STREAM;
        const float share = round_up(cut_tiles * w.k_blocks / shares),
                    slots = streams ? shares + cut_tiles : shares;
        steps += share;
        /* Streaming workers stand at different k, so they share little in L2. */
        const float apart = streams && w.deal.tiles_m > 1 && w.deal.tiles_n > 1 ? 1.3F : 1;
        running +=
            share * block * apart + (waves > 0 ? between_tiles : 0) + (streams ? 0.5F * costs[REDUCE] : 0);
        ending = costs[REDUCE] +
                 costs[SLOT_MEGABYTE] * slots * 4e-6F * w.filled * (float)(w.tiling.tile_m * w.tiling.tile_n);
    }
    /* Blocks do not all end at once, so half of the ending runs beside the others' loads. */
    return costs[START] + costs[LATE_START] * smaller(larger(2 * w.busy - 1, 0), 1) +
           overlapped(running + ending / 2, memory_us(job, &w, steps, costs), costs[OVERLAP]) + ending / 2;
}

/* Of the many 16-bit tiles, most are far too wide for a product, or too small. */
static bool may_suit(const gms_gemm_args *gemm, const gms_kernel_info *info)
{
    enum { LONG_SIDE = 256, LARGE_RESULT = 2048 * 1024, SMALL_TILE = 128 * 128 };
    const int64_t m = (int64_t)info->tile[0] * info->cluster[0],
                  n = (int64_t)info->tile[1] * info->cluster[1];
    const bool is_large = gemm->m * gemm->n > LARGE_RESULT && gms_min(gemm->m, gemm->n) >= LONG_SIDE;
    return gemm->a.bits != 16 ||
           (m < 2 * gemm->m + GMS_WGMMA_SLAB && n < 2 * gemm->n + 32 && (!is_large || m * n >= SMALL_TILE));
}

/* The model's main terms, for the better of the plain job and an ideal split. It avoids integer division. */
float gms_wgmma_estimate(const gms_job *job, const float costs[GMS_COST_CONSTANTS])
{
    const gms_gemm_args *gemm = &job->task->gemm;
    const gms_kernel_info *info = &job->kernel->info;
    if (!may_suit(gemm, info) || (gemm->b.col_stride > 1 && info->tile[1] % 16 != 0))
        return INFINITY;
    const float m = (float)gemm->m, n = (float)gemm->n, sms = (float)job->task->sms;
    const float cluster_m = (float)info->cluster[0], cluster_n = (float)info->cluster[1];
    const float tiles_m = round_up(m / ((float)info->tile[0] * cluster_m)) * cluster_m;
    const float tiles_n = round_up(n / ((float)info->tile[1] * cluster_n)) * cluster_n;
    const float tiles = tiles_m * tiles_n * (float)gemm->batch, waves = tiles / sms;
    const float k_blocks = round_up((float)gemm->k / (float)info->tile[2]);
    const float a = load_megabytes(&gemm->a, m / tiles_m, info->tile[0], costs);
    const float b = load_megabytes(&gemm->b, n / tiles_n, info->tile[1], costs);
    const float alone = larger(costs[BLOCK], costs[SM_MEGABYTE] * (a + b));
    const float from_l2 = costs[L2_MEGABYTE] * sms *
                          (a / cluster_n + b / cluster_m * (1 + costs[UNPAIRED] * (tiles_m > 1 ? 0.2F : 1)));
    const float crowded = slower_of(larger(alone, costs[BLOCK] * (1 + costs[CROWDING])), from_l2);

    const gms_view *d = &gemm->out.d;
    const bool by_tma = (d->row_stride | d->col_stride) % 8 <= 1 && info->tile[1] > 8;
    const bool by_rows = d->col_stride == 1 && d->bits == 16 && !job->task->may_read_c &&
                         info->tile[1] >= GMS_WGMMA_NARROWEST_ROW;
    const float store = costs[by_tma    ? STORE
                              : by_rows ? ROW_STORE
                                        : GENERAL_STORE] *
                        (job->task->may_read_c ? 1.6F : 1);
    const float between = costs[TILE] + (by_tma || gms_wgmma_is_ping_pong(job->kernel) ? 0 : store);

    const float plain = larger(round_up(waves) * alone, waves * crowded) * k_blocks +
                        (round_up(waves) - 1) * larger(between, store - k_blocks * crowded) + store;
    const float ending = gms_wgmma_may_split_k(job->kernel) && waves <= 0.5F
                             ? smaller(costs[CLUSTER_SUM], costs[REDUCE])
                             : costs[REDUCE];
    const float split = waves * (k_blocks * crowded + between) * 1.03F + ending;
    const float a_all = operand_megabytes(gemm, &gemm->a, gemm->m),
                b_all = operand_megabytes(gemm, &gemm->b, gemm->n);
    const float reread = (tiles_n > cluster_n ? costs[REREAD_A] * a_all : 0) +
                         (tiles_m > cluster_m ? costs[REREAD_B] * b_all : 0);
    const float memory = costs[MEGABYTE] * (a_all + b_all + reread + result_megabytes(job->task));
    return 0.95F * (costs[START] + overlapped(smaller(plain, split), memory, costs[OVERLAP]));
}
