/* The skinny loop's cost model, and the options that it weighs. */
#include "loops/skinny.h"

#include <math.h>

/* All in microseconds, but for CROWDING and LINE. */
enum {
    START,
    ITEM,         /* to find a tile, fill the pipeline and drain it */
    TURN,         /* of the main loop, in a block that has its SM to itself */
    SHIFT,        /* more for each turn, if both operands are unaligned */
    CROWDING,     /* the part of its own time that each other block of the SM adds */
    SM_MEGABYTE,  /* through one SM */
    L2_MEGABYTE,  /* from L2, which serves B again for every tile row */
    MEGABYTE,     /* of memory */
    LINE,         /* the bytes that memory could deliver while it turns to another line of A */
    RESULT,       /* to store a whole tile */
    REDUCE,       /* the second kernel of a split */
    SLOT_MEGABYTE /* of its partial sums */
};

enum {
    MOST_TILE_COLUMNS = 4, /* each reads A again */
    WIDEST_ALIGNED = 32,   /* beyond this n, a loop with TMA is faster on operands that it can address */
    NARROWEST_TILE = 16,
    SHORTEST_SPLIT_K = 512
};

/* ---- Options ---- */

static bool is_aligned(gms_skinny_order order)
{
    return !order.shifts && !order.gathers;
}

/* A quick test that spares the selector most of the kernels, and one of the two orientations. */
static bool may_win(const gms_job *job)
{
    const gms_gemm_args *gemm = &job->task->gemm;
    const int64_t width = job->kernel->info.tile[1];
    if (gemm->n > gemm->m || gemm->n > MOST_TILE_COLUMNS * width ||
        (width > NARROWEST_TILE && width >= 4 * gemm->n))
        return false;
    if (gms_skinny_is_direct(job->kernel))
        return gms_skinny_loads_directly(gemm);
    return gemm->n <= WIDEST_ALIGNED || !is_aligned(gms_skinny_order_of(&gemm->a, gemm->m, gemm->k)) ||
           !is_aligned(gms_skinny_order_of(&gemm->b, gemm->n, gemm->k));
}

int gms_skinny_list_options(const gms_job *job, bool likely, gms_options options[GMS_MAX_OPTIONS])
{
    const int64_t k = job->task->gemm.k;
    if (likely && !may_win(job))
        return 0;
    int count = 0;
    options[count++] = (gms_options){0};
    if (k == 0 || (likely && k < SHORTEST_SPLIT_K))
        return count;

    const gms_job streamed = {job->context, job->kernel, job->task, {.split = GMS_SPLIT_STREAM}};
    const gms_tiling tiling = gms_skinny_tiling(&streamed);
    const gms_deal deal = gms_deal_tiles(&streamed, tiling);
    const int64_t cut_tiles = deal.tiles - deal.whole_tiles;
    if (cut_tiles == 0 || (likely && deal.whole_tiles > tiling.workers))
        return count;
    const int64_t parts = gms_min(tiling.workers / cut_tiles, deal.k_blocks / 2);
    if (parts > 1)
        options[count++] = (gms_options){.split = GMS_SPLIT_WORKSPACE, .parts = (int32_t)parts};
    if (parts < 8)
        options[count++] = streamed.options;
    return count;
}

/* ---- Costs ---- */

void gms_skinny_guess_costs(const gms_kernel *kernel, float costs[GMS_COST_CONSTANTS])
{
    const gms_kernel_info *info = &kernel->info;
    const float m = (float)info->tile[0], n = (float)info->tile[1], k = (float)info->tile[2];
    const bool direct = gms_skinny_is_direct(kernel);
    const float stage_kilobytes = (m + n) * k / 512;
    const float fragment_kilobytes = m * n * k / 512 * (1 / (float)info->warp[0] + 1 / (float)info->warp[1]);
    const float unhidden_latency = 0.16F / (float)(direct ? 1 : info->stages - 1);
    costs[START] = 0.85F;
    costs[ITEM] = direct ? 0.4F : 1.0F + 0.0043F * stage_kilobytes;
    costs[TURN] = unhidden_latency + (direct ? 0.14F : 0.055F + 0.007F * fragment_kilobytes);
    costs[SHIFT] = 0.015F * stage_kilobytes;
    costs[CROWDING] = direct ? 0.3F : 0.5F;
    costs[SM_MEGABYTE] = direct ? 26 : 14;
    costs[L2_MEGABYTE] = 0.19F;
    costs[MEGABYTE] = 0.315F;
    costs[LINE] = 31;
    costs[RESULT] = m * n / 5300;
    costs[REDUCE] = 1.0F;
    costs[SLOT_MEGABYTE] = 0.2F;
}

/* How much more than its elements an operand costs: unaligned lines share a sector with their neighbours, and
 * a gathered element takes a sector of its own from L1. */
static float traffic_factor(gms_skinny_order order, float line_bytes)
{
    return order.gathers ? 8 : order.shifts ? 1.125F + 32 / line_bytes : 1;
}

/* Limits that are nearly equal overlap badly. */
static float slowest_of(float a, float b, float c)
{
    return sqrtf(sqrtf(a * a * a * a + b * b * b * b + c * c * c * c));
}

/* A job in the model's terms. */
typedef struct workload {
    gms_skinny_order a, b;
    gms_deal deal;
    float rows, cols, depth;        /* of an average k block */
    float a_line;                   /* the bytes of A that it reads in one stretch */
    float a_megabytes, b_megabytes; /* that it loads */
    float items, k_blocks, turns;   /* of the busiest worker */
    float crowd;                    /* workers on the busiest SM */
} workload;

static workload workload_of(const gms_job *job)
{
    const gms_gemm_args *gemm = &job->task->gemm;
    workload w = {.a = gms_skinny_order_of(&gemm->a, gemm->m, gemm->k),
                  .b = gms_skinny_order_of(&gemm->b, gemm->n, gemm->k),
                  .deal = gms_deal_tiles(job, gms_skinny_tiling(job))};
    const float k_blocks = (float)w.deal.k_blocks;
    w.rows = (float)gemm->m / (float)w.deal.tiles_m;
    w.cols = (float)gemm->n / (float)w.deal.tiles_n;
    w.depth = (float)gemm->k / k_blocks;
    w.a_line = GMS_SKINNY_ELEMENT_BYTES * (w.a.k_major ? w.depth : w.rows);
    const float b_line = GMS_SKINNY_ELEMENT_BYTES * (w.b.k_major ? w.depth : w.cols);
    w.a_megabytes = 1e-6F * GMS_SKINNY_ELEMENT_BYTES * w.depth * w.rows * traffic_factor(w.a, w.a_line);
    w.b_megabytes = 1e-6F * GMS_SKINNY_ELEMENT_BYTES * w.depth * w.cols * traffic_factor(w.b, b_line);

    const int64_t cut_tiles = w.deal.tiles - w.deal.whole_tiles;
    const float waves = (float)gms_ceil_div(w.deal.whole_tiles, w.deal.workers);
    const float share = cut_tiles ? (float)gms_ceil_div(cut_tiles * w.deal.k_blocks, w.deal.shares) : 0;
    const float turn_blocks = gms_skinny_is_direct(job->kernel) ? (float)job->kernel->info.stages : 1;
    w.items = waves + (cut_tiles == 0 ? 0.0F : w.deal.shares % cut_tiles == 0 ? 1.0F : 2.0F);
    w.k_blocks = waves * k_blocks + share;
    w.turns = waves * ceilf(k_blocks / turn_blocks) + ceilf(share / turn_blocks);
    w.crowd = (float)gms_ceil_div(w.deal.workers, job->task->sms);
    return w;
}

static float time_on_sm(const gms_kernel_info *info, const workload *w, const float *costs)
{
    const float tile_m = (float)info->tile[0], tile_n = (float)info->tile[1];
    const float shifted = ((w->a.shifts ? tile_m : 0) + (w->b.shifts ? tile_n : 0)) / (tile_m + tile_n);
    const float gathered = w->a.gathers || w->b.gathers ? 8 : 0; /* those loads are not in flight together */
    const float alone = w->items * (costs[ITEM] + costs[RESULT] * w->rows * w->cols / (tile_m * tile_n)) +
                        w->turns * (costs[TURN] + costs[SHIFT] * (shifted + gathered));
    return alone * (1 + costs[CROWDING] * (w->crowd - 1)) +
           costs[SM_MEGABYTE] * w->crowd * w->k_blocks * (w->a_megabytes + w->b_megabytes);
}

/* Unsplit blocks of one SM move along k together, and share B through L1. */
static float time_in_l2(const workload *w, const float *costs)
{
    const float b_readers = w->deal.shares > 0 ? 1 : w->crowd;
    return costs[L2_MEGABYTE] * (float)w->deal.tiles * (float)w->deal.k_blocks *
           (w->a_megabytes + w->b_megabytes / b_readers);
}

static float time_in_memory(const gms_gemm_args *gemm, const workload *w, const float *costs)
{
    const float m = (float)gemm->m, n = (float)gemm->n, k = (float)gemm->k;
    const float read = GMS_SKINNY_ELEMENT_BYTES * k * (m * (1 + costs[LINE] / w->a_line) + n);
    return costs[MEGABYTE] * 1e-6F * (float)gemm->batch * (read + m * n * (float)gemm->out.d.bits / 8);
}

float gms_skinny_predict(const gms_job *job, const float costs[GMS_COST_CONSTANTS])
{
    const workload w = workload_of(job);
    const float slots = (float)(w.deal.shares + w.deal.tiles - w.deal.whole_tiles);
    const float reduce =
        slots > 0 ? costs[REDUCE] + costs[SLOT_MEGABYTE] * 4e-6F * slots * w.rows * w.cols : 0;
    return costs[START] + reduce +
           slowest_of(time_on_sm(&job->kernel->info, &w, costs), time_in_l2(&w, costs),
                      time_in_memory(&job->task->gemm, &w, costs));
}
