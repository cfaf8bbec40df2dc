/* The skinny loop's cost model, and the options that it weighs. */
#include "loops/skinny.h"
#include "problem/view.h"

#include <math.h>

/* All in microseconds, but for CROWDING and LINE. */
enum {
    START,
    ITEM,          /* to find a tile, fill the pipeline and drain it */
    TURN,          /* of the main loop, in a block that has its SM to itself */
    SHIFT,         /* more for each turn, if both operands are unaligned */
    CROWDING,      /* the part of its own time that each other block of the SM adds */
    SM_MEGABYTE,   /* through one SM */
    L2_MEGABYTE,   /* from L2, which serves B again for every tile row */
    MEGABYTE,      /* more from memory, with one megabyte in flight */
    LINE,          /* the bytes that memory could deliver while it turns to another line of A */
    RESULT,        /* to store a whole tile, element by element */
    REDUCE,        /* the second kernel of a split */
    SLOT_MEGABYTE, /* of its partial sums */
    WITH_C,        /* more for a tile that waits for C */
    FUSE           /* likewise, for a fused epilogue */
};

enum {
    WIDEST_ALIGNED = 32, /* beyond this n, a loop with TMA is faster on operands that it can address */
    NARROWEST_TILE = 16,
    SMALL_A = 1 << 22, /* elements: reading such an A again from L2 costs little */
    SHORTEST_SPLIT_K = 512,
    LONG_K_BLOCKS = 8,
    AMPLE_WORKSPACE = 16 << 20 /* for any split, and for packing in panels */
};

/* ---- Options ---- */

static bool is_aligned(gms_skinny_order order)
{
    return !order.shifts && !order.gathers;
}

/* Each column of tiles reads A again. Without room to pack, even that beats the FMA loop by far. */
static bool suits_width(const gms_task *task, int64_t width)
{
    const gms_gemm_args *gemm = &task->gemm;
    const int64_t small_a_columns = gemm->m * gemm->k * gemm->batch <= SMALL_A ? 4 : 1;
    if (width <= NARROWEST_TILE)
        return gemm->n <= small_a_columns * width;
    return 4 * gemm->n > width &&
           (gemm->n <= gms_max(small_a_columns, 2) * width || task->workspace_limit < AMPLE_WORKSPACE);
}

/* A quick test that spares the selector most of the kernels, and one of the two orientations. */
static bool may_win(const gms_job *job)
{
    const gms_gemm_args *gemm = &job->task->gemm;
    if (gemm->n > gemm->m || !suits_width(job->task, job->kernel->info.tile[1]))
        return false;
    if (gms_skinny_is_direct(job->kernel))
        return gms_skinny_loads_directly(gemm);
    return gemm->n <= WIDEST_ALIGNED || !is_aligned(gms_skinny_order_of(&gemm->a, gemm->m, gemm->k)) ||
           !is_aligned(gms_skinny_order_of(&gemm->b, gemm->n, gemm->k));
}

int gms_skinny_list_options(const gms_job *job, bool likely, gms_options options[GMS_MAX_OPTIONS])
{
    const gms_task *task = job->task;
    if (likely && !may_win(job))
        return 0;
    options[0] = (gms_options){0};
    if (task->gemm.k < (likely ? SHORTEST_SPLIT_K : 1))
        return 1;
    const gms_job streamed = {job->context, job->kernel, task, {.split = GMS_SPLIT_STREAM}};
    const gms_tiling tiling = gms_skinny_tiling(&streamed);
    const gms_deal deal = gms_deal_tiles(&streamed, tiling);
    const int64_t cut_tiles = deal.tiles - deal.whole_tiles;
    if (cut_tiles == 0 || (likely && deal.whole_tiles > tiling.workers))
        return 1;

    /* Equal parts beat streaming unless they leave many workers idle, and a few tall tiles with a long k
     * must split. */
    const int64_t most_parts = deal.k_blocks / 2, parts = gms_min(tiling.workers / cut_tiles, most_parts);
    const bool parts_fill = parts == most_parts || 8 * parts * cut_tiles >= 7 * (int64_t)tiling.workers;
    const bool must_split = job->kernel->info.tile[0] > 2 * NARROWEST_TILE && 2 * deal.tiles < task->sms &&
                            deal.k_blocks > LONG_K_BLOCKS && task->workspace_limit >= AMPLE_WORKSPACE;
    int count = likely && must_split ? 0 : 1;
    if (parts > 1 && (!likely || parts_fill || parts == 2))
        options[count++] = (gms_options){.split = GMS_SPLIT_WORKSPACE, .parts = (int32_t)parts};
    if (!likely || !parts_fill)
        options[count++] = streamed.options;
    return count;
}

/* ---- Costs ---- */

static const float PLAIN_LINE_BYTES = 30;    /* that take as long as a line's request */
static const float SHIFTED_LINE_BYTES = 150; /* likewise, for an unaligned line */
static const float MEMORY_SLOWDOWN = 1.07F;  /* fitted, it would drift below what memory can do */
static const float ALIGNED_RESULT = 0.05F;   /* of the time for one that is stored element by element */

void gms_skinny_guess_costs(const gms_kernel *kernel, float costs[GMS_COST_CONSTANTS])
{
    const gms_kernel_info *info = &kernel->info;
    const float m = (float)info->tile[0], n = (float)info->tile[1], k = (float)info->tile[2];
    const bool direct = gms_skinny_is_direct(kernel);
    const float stage_kilobytes = (m + n) * k / 512;
    const float fragment_kilobytes = m * n * k / 512 * (1 / (float)info->warp[0] + 1 / (float)info->warp[1]);
    costs[START] = 0.7F;
    costs[ITEM] = direct ? 0.55F : 0.88F + 0.016F * stage_kilobytes;
    const gms_arch *arch = kernel->arch;
    const float rate = info->instruction[2] > 1 ? arch->rates.f16_mma : arch->rates.f32_fma / 4;
    const float products = m * n * k / (rate * arch->rates.megahertz);
    const float wait = arch->has.async_copy ? 0.11F : 0.7F;
    costs[TURN] = direct ? fmaxf(0.42F, (float)info->stages * products)
                         : wait + fmaxf(0.0075F * fragment_kilobytes, products);
    costs[SHIFT] = 0.014F * stage_kilobytes;
    costs[CROWDING] = direct ? 0.22F : 0.44F;
    costs[SM_MEGABYTE] = direct ? 15 : 7;
    costs[L2_MEGABYTE] = direct ? 0.19F : 0.07F;
    costs[MEGABYTE] = 0.325F;
    costs[LINE] = 17;
    costs[RESULT] = m * n / 2500;
    /* The second kernel starts early only if the first leaves it registers. */
    costs[REDUCE] = info->blocks_per_sm > 1 ? 1.15F : 0.85F;
    costs[SLOT_MEGABYTE] = 0.7F;
    costs[WITH_C] = costs[FUSE] = 0.5F + m * n / 2500;
}

/* How much more than its elements an operand costs an SM and L2. Each line is a request, an unaligned one is
 * several, and a gathered element is a request of its own. */
static float traffic_factor(gms_skinny_order order, float line_bytes)
{
    return order.gathers ? 8 : 1 + (order.shifts ? SHIFTED_LINE_BYTES : PLAIN_LINE_BYTES) / line_bytes;
}

/* Limits that are nearly equal overlap badly. */
static float slowest_of(double a, double b, double c)
{
    return sqrtf((float)sqrt(a * a * a * a + b * b * b * b + c * c * c * c));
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
    float in_flight;                /* megabytes of A, over all workers */
    float result;                   /* the part of RESULT that a tile takes */
    bool with_c, fused;             /* in this kernel, and not in the second of a split */
} workload;

static workload workload_of(const gms_job *job)
{
    const gms_gemm_args *gemm = &job->task->gemm;
    const gms_kernel_info *info = &job->kernel->info;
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
    const float turn_blocks = gms_skinny_is_direct(job->kernel) ? (float)info->stages : 1;
    w.items = waves + (cut_tiles == 0 ? 0.0F : w.deal.shares % cut_tiles == 0 ? 1.0F : 2.0F);
    w.k_blocks = waves * k_blocks + share;
    w.turns = waves * ceilf(k_blocks / turn_blocks) + ceilf(share / turn_blocks);
    w.crowd = (float)gms_ceil_div(w.deal.workers, job->task->sms);
    w.in_flight = 1e-6F * GMS_SKINNY_ELEMENT_BYTES * w.rows * w.depth * (float)w.deal.workers *
                  fminf(w.k_blocks, (float)(info->stages - 1));
    const bool in_runs = cut_tiles > 0 || gms_view_alignment(&gemm->out.d) * 2 >= gemm->out.d.bits;
    w.result = w.rows * w.cols / (float)(info->tile[0] * info->tile[1]) * (in_runs ? ALIGNED_RESULT : 1);
    w.with_c = job->task->may_read_c && cut_tiles == 0;
    w.fused = gemm->out.fused.any && cut_tiles == 0;
    return w;
}

static float time_on_sm(const gms_kernel_info *info, const workload *w, const float *costs)
{
    const float tile_m = (float)info->tile[0], tile_n = (float)info->tile[1];
    const float shifted = ((w->a.shifts ? tile_m : 0) + (w->b.shifts ? tile_n : 0)) / (tile_m + tile_n);
    const float gathered = w->a.gathers || w->b.gathers ? 8 : 0; /* those loads are not in flight together */
    const float epilogue =
        costs[RESULT] * w->result + (w->with_c ? costs[WITH_C] : 0) + (w->fused ? costs[FUSE] : 0);
    const float alone =
        w->items * (costs[ITEM] + epilogue) + w->turns * (costs[TURN] + costs[SHIFT] * (shifted + gathered));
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

static float time_in_memory(const gms_job *job, const workload *w, const float *costs)
{
    const gms_gemm_args *gemm = &job->task->gemm;
    const float least = MEMORY_SLOWDOWN * gms_memory_us_per_megabyte(job->kernel->arch);
    const float m = (float)gemm->m, n = (float)gemm->n, k = (float)gemm->k;
    const float read = GMS_SKINNY_ELEMENT_BYTES * k * (m * (1 + costs[LINE] / w->a_line) + n);
    const float megabytes = 1e-6F * (float)gemm->batch * (read + m * n * (float)gemm->out.d.bits / 8);
    return (least + costs[MEGABYTE] / w->in_flight) * megabytes;
}

float gms_skinny_predict(const gms_job *job, const float costs[GMS_COST_CONSTANTS])
{
    const workload w = workload_of(job);
    const float slots = (float)(w.deal.shares + w.deal.tiles - w.deal.whole_tiles);
    const float reduce =
        slots > 0 ? costs[REDUCE] + costs[SLOT_MEGABYTE] * 4e-6F * slots * w.rows * w.cols : 0;
    return costs[START] + reduce +
           slowest_of(time_on_sm(&job->kernel->info, &w, costs), time_in_l2(&w, costs),
                      time_in_memory(job, &w, costs));
}
