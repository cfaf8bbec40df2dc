/* The cost model of the wgmma and wide loops. */
#include "args/pieces.h"
#include "loops/wgmma.h"

#include <math.h>

/* In microseconds, unless a comment says otherwise. */
enum {
    START,
    LATE_START,      /* more, when no SMs were free for the kernel to start on early */
    BLOCK,           /* to multiply one k block, on an otherwise idle GPU */
    CROWDING,        /* the part that this grows by when every SM multiplies, and the clock drops */
    SM_MEGABYTE,     /* into one SM */
    L2_MEGABYTE,     /* out of L2 */
    UNPAIRED,        /* the part that B costs L2 more when neighbouring blocks do not load the same tile */
    FULL_GRID,       /* the part that loads grow by when even the slowest SMs must take a block */
    SPLIT_LINE,      /* likewise, when their lines straddle cache lines */
    NARROW_BOX,      /* likewise, for each further box that a line of an MN-major operand takes */
    MEGABYTE,        /* to or from memory */
    REREAD_A,        /* the part that A costs memory more when several workers read it */
    REREAD_B,        /* likewise */
    OVERLAP,         /* the part of the shorter that memory's time and the SMs' fail to overlap, when equal */
    LATENCY,         /* of memory, which a ring of stages must cover */
    TILE,            /* from one tile's products to the next's */
    STORE,           /* one tile of 16-bit results, by TMA */
    ROW_STORE,       /* likewise, by rows */
    GENERAL_STORE,   /* likewise, by elements */
    CLUSTER_SUM,     /* to add one tile across a cluster */
    REDUCE,          /* the second kernel of a split */
    SLOT_MEGABYTE,   /* of its partial sums */
    ACROSS_K,        /* the part that a k block grows by when A is not contiguous along k */
    FUSE,            /* to apply a bias and a smooth activation to one tile */
    WITH_C,          /* the part that a store by TMA grows by when it must load C */
    STRADDLED_STORE, /* likewise, when D's lines straddle cache lines */
    ZERO_FILL,       /* the part that loads grow by when all of a box lies past the end of k */
    CLUSTER_PART     /* more for each block that CLUSTER_SUM adds across */
};

/* What varies too little from kernel to kernel to be fitted for each. From an H100's timings. */
static const float RIVALRY = 0.18F;         /* as OVERLAP, for two limits within an SM */
static const float SHARED_SM = 1.75F;       /* how much slower a block is beside another of its kernel */
static const float OUT_OF_STEP = 1.25F;     /* likewise, when workers at different k share little in L2 */
static const float SECOND_SLOT = 0.55F;     /* of REDUCE, for a streaming worker's run through two tiles */
static const float WRITTEN_BYTE = 0.75F;    /* of memory's time, beside one that is read */
static const float STRADDLING_BYTE = 0.25F; /* more, if D's lines straddle cache lines */
static const float WORD_STORE = 2.75F;      /* a tile of 32-bit results by TMA, beside one of 16 */
static const float C_BY_ELEMENTS = 5, C_IN_CLUSTER = 1.4F; /* a store with C, beside one without */
static const float BIAS_ALONE = 0.4F;                      /* of FUSE */
static const float EMPTY_STORE = 0.7F;    /* that of a tile which has next to nothing inside D */
static const float UNHELD_OVERLAP = 0.6F; /* the part of a store that is hidden if results cannot wait */

void gms_wgmma_guess_from_block(const gms_kernel *kernel, float block_us, float costs[GMS_COST_CONSTANTS])
{
    const gms_kernel_info *info = &kernel->info;
    const float kilosums =
        (float)(info->tile[0] * info->tile[1] * gms_type_bits((gms_type)info->accumulator)) / (32 * 1024);
    costs[START] = kernel->grouped || kernel->listed ? 3.3F : 1.8F; /* those must first find their work */
    costs[LATE_START] = 0.3F;
    costs[BLOCK] = block_us;
    costs[CROWDING] = 0.2F;
    costs[SM_MEGABYTE] = 5.5F;
    costs[L2_MEGABYTE] = 0.07F;
    costs[UNPAIRED] = 0.3F;
    costs[FULL_GRID] = 0.05F;
    costs[SPLIT_LINE] = 0.7F;
    costs[NARROW_BOX] = 0.65F;
    costs[MEGABYTE] = 0.34F;
    costs[REREAD_A] = 0.1F;
    costs[REREAD_B] = 0.03F;
    costs[OVERLAP] = 0.25F;
    costs[LATENCY] = 1.1F;
    costs[TILE] = 0.2F + kilosums / 40;
    costs[STORE] = 0.1F + kilosums / 24;
    costs[ROW_STORE] = 0.3F + kilosums / 13;
    costs[GENERAL_STORE] = 0.35F + kilosums / 3.5F;
    costs[CLUSTER_SUM] = 1 + kilosums / 2.5F;
    costs[REDUCE] = 3 + kilosums / 8;
    costs[SLOT_MEGABYTE] = 0.33F;
    costs[ACROSS_K] = 0.01F;
    costs[FUSE] = 0.3F + kilosums / 24;
    costs[WITH_C] = 1.2F;
    costs[STRADDLED_STORE] = 0.3F;
    costs[ZERO_FILL] = 2;
    costs[CLUSTER_PART] = 0.05F;
}

/* Widening int4 takes each byte through shared memory six times. Promotion takes a quarter longer. */
void gms_wgmma_guess_costs(const gms_kernel *kernel, float costs[GMS_COST_CONSTANTS])
{
    const gms_kernel_info *info = &kernel->info;
    const float sums_per_us = info->type == GMS_E4M3 && kernel->math != GMS_MATH_FAST ? 51000 : 63500;
    const float block_us = info->type == GMS_S4 ? (float)(info->tile[0] + info->tile[1]) * 6 / 1800
                                                : (float)(info->tile[0] * info->tile[1]) / sums_per_us;
    gms_wgmma_guess_from_block(kernel, fmaxf(block_us, 0.1F), costs);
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

/* How badly a matrix's lines straddle cache lines, from 0 to 1. */
static float straddle_of(const gms_view *view)
{
    const int64_t line_bytes = (view->col_stride > 1 ? view->col_stride : view->row_stride) * view->bits / 8;
    return line_bytes % 128 == 0 || line_bytes < 128 ? 0
           : line_bytes % 64 == 0                    ? 0.5F
           : line_bytes % 32 == 0                    ? 0.75F
                                                     : 1;
}

/* ---- One tile ---- */

/* What one k block of an operand costs to load, as megabytes of well-laid lines. A narrow line costs as much
 * as a box of them. */
static inline float load_megabytes(const gms_view *view, float rows, int32_t tile_rows,
                                   const float costs[GMS_COST_CONSTANTS])
{
    const bool by_rows = view->col_stride > 1;
    const float boxes = by_rows && view->bits == 16 ? 64.0F / (float)GMS_WGMMA_BOX_WIDTH(tile_rows, 16) : 1;
    const float lines = by_rows ? larger(rows, (float)GMS_WGMMA_BOX_WIDTH(tile_rows, view->bits)) : rows;
    return 1e-6F * GMS_WGMMA_LINE_BYTES * lines *
           (1 + costs[SPLIT_LINE] * straddle_of(view) + costs[NARROW_BOX] * (boxes - 1));
}

/* A job's average tile, as one block sees it. */
typedef struct tile_model {
    float down, across; /* how many tiles of workers cover D */
    float filled;       /* its part that is inside D */
    float products_us;  /* of one k block, on an otherwise idle GPU */
    float a, b;         /* megabytes of one k block */
} tile_model;

static inline tile_model tile_of(const gms_job *job, const float costs[GMS_COST_CONSTANTS])
{
    const gms_gemm_args *gemm = &job->task->gemm;
    const gms_kernel_info *info = &job->kernel->info;
    const float height = (float)info->tile[0], width = (float)info->tile[1];
    tile_model t;
    t.down = round_up((float)gemm->m / (height * (float)info->cluster[0]));
    t.across = round_up((float)gemm->n / (width * (float)info->cluster[1]));
    const float rows = (float)gemm->m / (t.down * (float)info->cluster[0]);
    const float cols = (float)gemm->n / (t.across * (float)info->cluster[1]);
    t.filled = rows * cols / (height * width);
    t.products_us = costs[BLOCK] * (gemm->a.col_stride > 1 ? 1 + costs[ACROSS_K] : 1);
    if (job->kernel->grouped) /* its instruction narrows */
        t.products_us *= smaller((cols + GMS_WGMMA_GROUP_GRAIN / 2.0F) / width, 1);
    t.a = load_megabytes(&gemm->a, rows, info->tile[0], costs);
    const float piece_bytes = (float)job->task->b_pieces.count * GMS_PIECE_ROW_BYTES;
    t.b = piece_bytes > 0 ? 1e-6F * piece_bytes * cols : load_megabytes(&gemm->b, cols, info->tile[1], costs);
    const float depth = (float)gemm->k / (float)info->tile[2];
    const float filling = 1 + costs[ZERO_FILL] * (1 - depth / round_up(depth));
    t.a *= filling;
    t.b *= filling;
    return t;
}

/* The blocks that run at once. */
typedef struct crowd {
    float blocks;
    bool in_step; /* along k, so that neighbours load the same tile of B */
    float slowdown, load_slowdown;
} crowd;

static float busy_share(const gms_job *job, float blocks)
{
    return blocks / (float)job->context->device->info.sm_count;
}

/* One k block takes the longest of its products, its way into the SM, and all blocks' way out of L2. */
static inline float block_us(const gms_job *job, const tile_model *t, crowd c,
                             const float costs[GMS_COST_CONSTANTS])
{
    const int32_t *cluster = job->kernel->info.cluster;
    const float unpaired = !c.in_step ? 1 : (int64_t)t->down % 2 ? 1 / t->down : 0;
    const float from_l2 =
        t->a / (float)cluster[1] + t->b / (float)cluster[0] * (1 + costs[UNPAIRED] * unpaired);
    const float load = overlapped(costs[SM_MEGABYTE] * (t->a + t->b) * c.slowdown,
                                  costs[L2_MEGABYTE] * c.blocks * from_l2, RIVALRY);
    const float crowding = costs[CROWDING] * busy_share(job, c.blocks) * t->filled;
    return overlapped(t->products_us * c.slowdown * (1 + crowding), load * c.load_slowdown, RIVALRY);
}

/* The time for one tile's results to leave, and the part of it during which the tensor cores can go on. */
typedef struct store_time {
    float us, hidden;
} store_time;

static inline store_time plain_store_time(const gms_job *job, const tile_model *t, gms_wgmma_way_out way_out,
                                          const float costs[GMS_COST_CONSTANTS])
{
    const bool words = job->task->gemm.out.d.bits >= 32, with_c = job->task->may_read_c;
    const float size = EMPTY_STORE + (1 - EMPTY_STORE) * t->filled;
    const float hidden = gms_wgmma_is_ping_pong(job->kernel) ? 1 : 0;
    if (job->options.split == GMS_SPLIT_CLUSTER)
        return (store_time){costs[CLUSTER_SUM] * size * (with_c ? C_IN_CLUSTER : 1) +
                                costs[CLUSTER_PART] * (float)job->options.parts,
                            0};
    if (job->task->accumulator == GMS_CF32) /* straight from registers */
        return (store_time){costs[gms_runs_along_n(&job->task->gemm) ? STORE : ROW_STORE] * size *
                                (with_c ? 1 + costs[WITH_C] : 1),
                            0};
    switch (way_out) {
    case GMS_WGMMA_BY_TMA:
        return (store_time){costs[STORE] * size * (words ? WORD_STORE : 1) *
                                (with_c ? 1 + costs[WITH_C] : 1) *
                                (1 + costs[STRADDLED_STORE] * straddle_of(&job->task->gemm.out.d)),
                            words || with_c ? larger(hidden, UNHELD_OVERLAP) : 1};
    case GMS_WGMMA_BY_ROWS:
        return (store_time){costs[ROW_STORE], hidden};
    default:
        return (store_time){costs[GENERAL_STORE] * size * (with_c ? C_BY_ELEMENTS : 1), hidden};
    }
}

/* Only a ping-pong partner multiplies during a fused epilogue. */
static inline store_time store_time_of(const gms_job *job, const tile_model *t, gms_wgmma_way_out way_out,
                                       const float costs[GMS_COST_CONSTANTS])
{
    const gms_fused_args *fused = &job->task->gemm.out.fused;
    const store_time plain = plain_store_time(job, t, way_out, costs);
    if (!fused->any)
        return plain;
    const float us = plain.us + costs[FUSE] * (fused->activation > GMS_RELU ? 1 : BIAS_ALONE);
    return (store_time){us,
                        gms_wgmma_is_ping_pong(job->kernel) ? plain.hidden : plain.hidden * plain.us / us};
}

/* From the start of one tile's products to that of the next's. */
static float period_us(const gms_job *job, float products_us, store_time store,
                       const float costs[GMS_COST_CONSTANTS])
{
    const float hidden_us = store.us * store.hidden;
    const float beside = gms_wgmma_is_ping_pong(job->kernel) ? (products_us + store.us) / 2 : hidden_us;
    return overlapped(products_us, beside, RIVALRY) + store.us - hidden_us + costs[TILE];
}

/* ---- The whole call ---- */

static float operand_megabytes(const gms_gemm_args *gemm, const gms_view *view, int64_t rows)
{
    return 1e-6F / 8 * (float)rows * (float)gemm->k * (float)gms_element_bits(view) *
           (view->batch_stride ? (float)gemm->batch : 1);
}

/* At memory's full rate. */
static inline float moving_us(const gms_job *job, const tile_model *t, const float costs[GMS_COST_CONSTANTS])
{
    const gms_gemm_args *gemm = &job->task->gemm;
    const gms_view *c = &gemm->out.c, *d = &gemm->out.d;
    const float a = operand_megabytes(gemm, &gemm->a, gemm->m) * (t->across > 1 ? 1 + costs[REREAD_A] : 1);
    const float b = operand_megabytes(gemm, &gemm->b, gemm->n) * (t->down > 1 ? 1 + costs[REREAD_B] : 1);
    const float bits = (float)d->bits * (WRITTEN_BYTE + STRADDLING_BYTE * straddle_of(d)) +
                       (job->task->may_read_c ? (float)c->bits : 0);
    return costs[MEGABYTE] *
           (a + b + 1e-6F / 8 * (float)gemm->m * (float)gemm->n * (float)gemm->batch * bits);
}

/* Memory gives that rate only if enough is in flight. `steps` is the busiest block's k blocks. */
static float memory_us(const gms_job *job, const tile_model *t, float steps,
                       const float costs[GMS_COST_CONSTANTS])
{
    const float moving = moving_us(job, t, costs);
    const float waiting = costs[LATENCY] * steps / (float)job->kernel->info.stages;
    return sqrtf(sqrtf(moving * moving * moving * moving + waiting * waiting * waiting * waiting));
}

static crowd crowd_of(const gms_job *job, const gms_deal *deal, const float costs[GMS_COST_CONSTANTS])
{
    static const float NEARLY_ALL = 0.98F;
    const int32_t *cluster = job->kernel->info.cluster, parts = gms_wgmma_k_parts(job);
    const float blocks = (float)(deal->workers * parts * cluster[0] * cluster[1]);
    const bool fills_gpu_once = busy_share(job, blocks) > NEARLY_ALL && deal->tiles <= deal->workers;
    return (crowd){.blocks = blocks,
                   .in_step = job->options.split == GMS_SPLIT_NONE || deal->whole_tiles > deal->workers,
                   .slowdown = blocks > (float)job->context->cluster_sms[parts] ? SHARED_SM : 1,
                   .load_slowdown = fills_gpu_once ? 1 + costs[FULL_GRID] : 1};
}

float gms_wgmma_predict(const gms_job *job, const float costs[GMS_COST_CONSTANTS])
{
    const gms_tiling tiling = gms_wgmma_tiling(job);
    const gms_deal deal = gms_deal_tiles(job, tiling);
    const tile_model t = tile_of(job, costs);
    const crowd c = crowd_of(job, &deal, costs);
    const store_time store = store_time_of(job, &t, gms_wgmma_way_out_of(job), costs);
    const float k_blocks = round_up((float)deal.k_blocks / (float)gms_wgmma_k_parts(job));
    const float waves = round_up((float)deal.whole_tiles / (float)deal.workers);
    const float block = block_us(job, &t, c, costs), period = period_us(job, k_blocks * block, store, costs);

    float running = (waves - 1) * period + k_blocks * block, steps = waves * k_blocks, ending = store.us;
    if (deal.shares > 0) {
        const bool streams = job->options.split == GMS_SPLIT_STREAM;
        const float cut_tiles = (float)(deal.tiles - deal.whole_tiles), shares = (float)deal.shares;
        const float share = round_up(cut_tiles * k_blocks / shares);
        const float slot_megabytes = 4e-6F * t.filled * (float)(tiling.tile_m * tiling.tile_n);
        running = waves * period + share * block * (streams && t.down > 1 && t.across > 1 ? OUT_OF_STEP : 1) +
                  (streams ? SECOND_SLOT * costs[REDUCE] : 0);
        steps += share;
        ending =
            costs[REDUCE] + costs[SLOT_MEGABYTE] * slot_megabytes * (streams ? shares + cut_tiles : shares);
    }
    const float lateness = smaller(larger(2 * busy_share(job, c.blocks) - 1, 0), 1);
    return costs[START] + costs[LATE_START] * lateness +
           overlapped(running, memory_us(job, &t, steps, costs), costs[OVERLAP]) + ending;
}

/* ---- The estimate ---- */

/* Of the many 16-bit tiles, most are far too wide for a product, or too small. */
static bool may_suit(const gms_gemm_args *gemm, const gms_kernel_info *info)
{
    enum { LONG_SIDE = 256, LARGE_RESULT = 2048 * 1024, SMALL_TILE = 128 * 128 };
    const int64_t m = (int64_t)info->tile[0] * info->cluster[0],
                  n = (int64_t)info->tile[1] * info->cluster[1];
    const bool is_large = gemm->m * gemm->n > LARGE_RESULT && gms_min(gemm->m, gemm->n) >= LONG_SIDE;
    return gemm->a.bits != 16 || (m < 2 * gemm->m + GMS_WGMMA_SLAB && n <= 2 * gemm->n + GMS_WGMMA_SLAB &&
                                  (!is_large || m * n >= SMALL_TILE));
}

/* From D's strides alone. */
static gms_wgmma_way_out likely_way_out(const gms_job *job)
{
    const gms_view *d = &job->task->gemm.out.d;
    const int32_t width = job->kernel->info.tile[1];
    if ((d->row_stride | d->col_stride) * d->bits % 128 <= d->bits && width > 8)
        return GMS_WGMMA_BY_TMA;
    return d->col_stride == 1 && d->bits == 16 && !job->task->may_read_c && width >= GMS_WGMMA_NARROWEST_ROW
               ? GMS_WGMMA_BY_ROWS
               : GMS_WGMMA_GENERAL;
}

/* The better of the plain job and a split that fills every SM. It deals no tiles, to avoid integer division.
 */
float gms_wgmma_estimate(const gms_job *job, const float costs[GMS_COST_CONSTANTS])
{
    static const float HOPE = 0.97F; /* the selector stops at the first estimate above its best prediction */
    const gms_gemm_args *gemm = &job->task->gemm;
    const gms_kernel_info *info = &job->kernel->info;
    if (!may_suit(gemm, info) || (gemm->b.col_stride > 1 && info->tile[1] % 16 != 0))
        return INFINITY;
    const tile_model t = tile_of(job, costs);
    const store_time store = store_time_of(job, &t, likely_way_out(job), costs);
    const float sms = (float)job->task->sms, k_blocks = round_up((float)gemm->k / (float)info->tile[2]);
    const float tiles = t.down * t.across * (float)(info->cluster[0] * info->cluster[1]) * (float)gemm->batch;
    const float exact_waves = tiles / sms, waves = round_up(exact_waves), moving = moving_us(job, &t, costs);

    const float products = k_blocks * block_us(job, &t, (crowd){tiles / waves, true, 1, 1}, costs);
    const float period = period_us(job, products, store, costs);
    const float plain = overlapped((waves - 1) * period + products, moving, costs[OVERLAP]) + store.us;

    const bool by_clusters = gms_wgmma_may_split_k(job->kernel) && 2 * tiles <= sms;
    const float ending =
        by_clusters ? smaller(costs[CLUSTER_SUM] * EMPTY_STORE, costs[REDUCE]) : costs[REDUCE];
    const float crowded = k_blocks * block_us(job, &t, (crowd){sms, waves > 1, 1, 1}, costs);
    const float spread = exact_waves * (crowded + (waves > 1 ? period - products : 0));
    return HOPE * (costs[START] + smaller(plain, overlapped(spread, moving, costs[OVERLAP]) + ending));
}
