/* The skinny loop: streams A once, where it lies, against a narrow B. */
#include "loops/skinny.h"
#include "problem/view.h"

enum {
    ELEMENT_BYTES = GMS_SKINNY_ELEMENT_BYTES,
    VECTOR_BYTES = 16,
    VECTOR_ELEMENTS = VECTOR_BYTES / ELEMENT_BYTES,
    SECTOR_ELEMENTS = 32 / ELEMENT_BYTES,
    RUN = 4,                     /* sums that a thread stores at once */
    LEAST_BLOCK_ELEMENTS = 4096, /* of A; a block with less to read costs more to start than it saves */
    PREFETCH_SM_BYTES = 48 << 10 /* about what memory delivers to an SM between two kernels */
};

/* ---- What applies ---- */

/* A single row is contiguous across the rows whatever its stride along k, and likewise a single k. */
gms_skinny_order gms_skinny_order_of(const gms_view *view, int64_t rows, int64_t k)
{
    const bool by_k = view->col_stride == 1 || k == 1;
    const bool by_rows = (view->row_stride == 1 || rows == 1) && view->col_stride != 0;
    gms_skinny_order order = {.k_major = by_k || !by_rows, .gathers = !by_k && !by_rows};
    const int64_t line_stride = order.k_major ? view->row_stride : view->col_stride;
    const uint64_t starts = view->address | (uint64_t)(line_stride | view->batch_stride) * ELEMENT_BYTES;
    order.shifts = !order.gathers && (view->indirect || starts % VECTOR_BYTES != 0);
    return order;
}

bool gms_skinny_loads_directly(const gms_gemm_args *gemm)
{
    return gemm->k % VECTOR_ELEMENTS == 0 && gemm->a.col_stride == 1 && gemm->b.col_stride == 1 &&
           !gms_skinny_order_of(&gemm->a, gemm->m, gemm->k).shifts &&
           !gms_skinny_order_of(&gemm->b, gemm->n, gemm->k).shifts;
}

/* Tiles are equally tall, and no taller than they must be. Without a split, there are as many as fill the
 * last wave: every SM then streams, and no second kernel is needed. */
gms_tiling gms_skinny_tiling(const gms_job *job)
{
    const gms_gemm_args *gemm = &job->task->gemm;
    const gms_kernel_info *info = &job->kernel->info;
    const int32_t sms = job->task->sms;
    const int64_t workers = gms_min((int64_t)sms * info->blocks_per_sm, gms_most_blocks(job->context, sms));
    int64_t height = gms_ceil_div(gemm->m, gms_ceil_div(gemm->m, info->tile[0]));
    if (job->options.split == GMS_SPLIT_NONE) {
        const int64_t columns = gms_ceil_div(gemm->n, info->tile[1]) * gemm->batch;
        const int64_t tiles = gms_ceil_div(gemm->m, height) * columns;
        const int64_t tiles_m = gms_round_up(tiles, tiles <= sms ? sms : workers) / columns;
        height = gms_min(height, gms_max(gms_ceil_div(gemm->m, tiles_m), LEAST_BLOCK_ELEMENTS / gemm->k));
    }
    const bool k_major = gms_skinny_order_of(&gemm->a, gemm->m, gemm->k).k_major;
    height = k_major ? gms_round_up(height, RUN) : gms_round_up(height, SECTOR_ELEMENTS);
    return (gms_tiling){(int32_t)height, info->tile[1], info->tile[2], (int32_t)workers};
}

static const char *refuse(const gms_job *job)
{
    if (job->task->math == GMS_MATH_STRICT)
        return "STRICT math does not use tensor cores";
    if (job->task->gemm.k == 0)
        return "there is no product to compute";
    if (job->options.split == GMS_SPLIT_CLUSTER || job->options.group != 0)
        return "it has no clusters, and takes no groups";
    if (gms_skinny_is_direct(job->kernel) && !gms_skinny_loads_directly(&job->task->gemm))
        return "A and B must be contiguous along k, in whole and aligned 16-byte vectors";
    const gms_deal deal = gms_deal_tiles(job, gms_skinny_tiling(job));
    return gms_refuse_deal(job, &deal);
}

static gms_needs needs(const gms_job *job)
{
    if (job->options.split == GMS_SPLIT_NONE)
        return (gms_needs){.launches = 1};
    const gms_tiling tiling = gms_skinny_tiling(job);
    const gms_deal deal = gms_deal_tiles(job, tiling);
    return gms_deal_needs(job, tiling, &deal);
}

/* ---- The launch ---- */

static uint32_t ceil_log2(int64_t value)
{
    return (uint32_t)(63 - __builtin_clzll((uint64_t)(2 * value - 1)));
}

static gms_skinny_source source_of(const gms_view *view, gms_skinny_order order, const gms_kernel_info *info,
                                   int32_t tile_rows, int64_t prefetch_depth)
{
    const int32_t tile_k = info->tile[2];
    const int32_t lines = order.k_major ? tile_rows : tile_k, width = order.k_major ? tile_k : tile_rows;
    const int32_t pitch = width * ELEMENT_BYTES + VECTOR_BYTES;
    const uint32_t vectors_log2 = ceil_log2(width / VECTOR_ELEMENTS);
    const int32_t pass_lines = info->threads >> vectors_log2;
    const int64_t k_step = view->col_stride * ELEMENT_BYTES;
    const int64_t line_step = order.k_major ? view->row_stride * ELEMENT_BYTES : k_step;
    const int64_t prefetched = (order.k_major ? prefetch_depth : width) * ELEMENT_BYTES;
    const int64_t pieces = gms_min(gms_ceil_div(prefetched, GMS_SKINNY_PIECE_BYTES), info->threads);
    return (gms_skinny_source){.element_step = order.gathers ? k_step : ELEMENT_BYTES,
                               .line_step = line_step,
                               .pass_step = line_step * pass_lines,
                               .block_step = k_step * tile_k,
                               .line_vectors_log2 = vectors_log2,
                               .pieces_log2 = ceil_log2(pieces),
                               .pass_bytes = (uint32_t)(pass_lines * pitch),
                               .tile_bytes = (uint32_t)(lines * pitch),
                               .order = order};
}

/* Whether a whole vector may run past the end of a line. The last 8 k are at least as long as that. */
static bool may_overrun(gms_skinny_order order, int64_t rows)
{
    return order.shifts || (!order.k_major && rows % VECTOR_ELEMENTS != 0);
}

static void mark_end(gms_skinny_source *source, const gms_gemm_args *gemm, const gms_view *view, int64_t rows)
{
    if (view->indirect)
        return;
    const uint64_t line_bytes = ((1U << source->line_vectors_log2) + 1) * (uint64_t)VECTOR_BYTES;
    source->end = view->address + gms_span_bytes(view, rows, gemm->k, gemm->batch);
    source->near_end = source->end % VECTOR_BYTES == 0 ? UINT64_MAX : source->end - line_bytes;
}

static gms_skinny_args args_of(const gms_job *job, uint64_t workspace)
{
    const gms_gemm_args *gemm = &job->task->gemm;
    const gms_kernel_info *info = &job->kernel->info;
    const gms_tiling tiling = gms_skinny_tiling(job);
    const gms_deal deal = gms_deal_tiles(job, tiling);
    const gms_skinny_order a = gms_skinny_order_of(&gemm->a, gemm->m, gemm->k);
    const gms_skinny_order b = gms_skinny_order_of(&gemm->b, gemm->n, gemm->k);
    const int64_t margin = may_overrun(a, gemm->m) || may_overrun(b, gemm->n) ? VECTOR_ELEMENTS : 0;
    const int64_t prefetch_depth = gms_ceil_div((int64_t)PREFETCH_SM_BYTES * job->task->sms,
                                                deal.workers * tiling.tile_m * ELEMENT_BYTES);
    const int64_t depth = gms_min(gemm->k, prefetch_depth);
    gms_skinny_args args = {.gemm = *gemm,
                            .schedule = gms_schedule_of(job, tiling, &deal, workspace),
                            .waits_first = gemm->a.indirect || gemm->b.indirect,
                            .always_gathers = a.gathers || b.gathers,
                            .last_depth = (uint32_t)(gemm->k - (deal.k_blocks - 1) * tiling.tile_k),
                            .plain_blocks = (uint32_t)(gms_max(gemm->k - margin, 0) / tiling.tile_k),
                            .prefetch_depth = (uint32_t)depth,
                            .a = source_of(&gemm->a, a, info, info->tile[0], depth),
                            .b = source_of(&gemm->b, b, info, info->tile[1], depth)};
    mark_end(&args.a, gemm, &gemm->a, gemm->m);
    mark_end(&args.b, gemm, &gemm->b, gemm->n);
    return args;
}

/* The stages, whose place the sums later take. The orders decide how much padding each has. */
static uint32_t shared_bytes(const gms_kernel *kernel, const gms_skinny_args *args)
{
    const gms_kernel_info *info = &kernel->info;
    const int64_t m = info->tile[0], n = info->tile[1];
    const int64_t slices =
        (int64_t)info->threads / kernel->arch->lanes * info->warp[0] * info->warp[1] / (m * n);
    const int64_t sums = slices * (m * n + RUN * (args->schedule.slots_along_n ? 2 * m : n));
    const int64_t stages = gms_skinny_is_direct(kernel) ? 0 : info->stages;
    return (uint32_t)gms_max(stages * (args->a.tile_bytes + args->b.tile_bytes),
                             sums * (int64_t)sizeof(float));
}

static gms_status launch(gms_context *gms, const gms_job *job, uint64_t workspace, void *stream)
{
    const gms_skinny_args args = args_of(job, workspace);
    const gms_grid grid = {args.schedule.workers, 1, shared_bytes(job->kernel, &args)};
    GMS_TRY(gms_launch_kernel(gms, job->kernel, grid, &args, sizeof args, stream));
    return gms_launch_reduce(gms, job, &args.schedule, stream);
}

const gms_loop gms_skinny_loop = {
    .name = "skinny",
    .features = GMS_FEATURE_FUSED | GMS_FEATURE_GATE,
    .refuse = refuse,
    .list_options = gms_skinny_list_options,
    .predict = gms_skinny_predict,
    .guess_costs = gms_skinny_guess_costs,
    .cost_names = {"start", "item", "turn", "shift", "crowding", "sm_megabyte", "l2_megabyte", "megabyte",
                   "line", "result", "reduce", "slot_megabyte", "with_c", "fuse"},
    .needs = needs,
    .launch = launch,
};
