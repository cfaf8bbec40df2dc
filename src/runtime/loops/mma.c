/* The host's half of the mma loop. */
#include "mma.h"
#include "launch/pack.h"

enum { SECTOR_BYTES = 32, PREFETCHED_PART_OF_L2 = 8, LONGEST_K = 1 << 30 };

/* Such a kernel copies wide elements one by one if need be, so nothing is packed for it. */
static bool reads_any_layout(const gms_kernel *kernel)
{
    return gms_mma_has_schedule(kernel, "in_place");
}

static gms_feed feed(const gms_kernel *kernel)
{
    return reads_any_layout(kernel) ? GMS_FEED_IN_PLACE : GMS_FEED_TMA;
}

/* How many warps share each part of the tile, and split its k. */
static int32_t slices_of(const gms_kernel *kernel)
{
    const gms_kernel_info *info = &kernel->info;
    return info->threads / kernel->arch->lanes * info->warp[0] * info->warp[1] /
           (info->tile[0] * info->tile[1]);
}

/* ---- Operands ---- */

/* A group may start anywhere along its axis, and so inside a chunk. */
static bool groups_cut_lines(const gms_task *task, gms_side side, bool along_k)
{
    return task->groups.axis == (along_k ? GMS_AXIS_K : (uint32_t)side);
}

gms_mma_operand gms_mma_operand_of(const gms_job *job, gms_side side)
{
    const gms_gemm_args *gemm = &job->task->gemm;
    const gms_view *view = side == GMS_SIDE_M ? &gemm->a : &gemm->b;
    const int64_t rows = side == GMS_SIDE_M ? gemm->m : gemm->n;
    const bool anywhere = reads_any_layout(job->kernel);
    const bool along_k =
        anywhere ? gms_lies_in_rows(view)
                 : gms_tma_order_of(view, rows, gemm->k, gemm->batch, false) == GMS_TMA_ALONG_COLUMNS;
    const int64_t step = (along_k ? gemm->k : rows) == 1 ? 1 : along_k ? view->col_stride : view->row_stride;
    const int64_t stride = along_k ? view->row_stride : view->col_stride;
    gms_mma_operand operand = {.line_bytes =
                                   view->bits < 8 ? stride / (8 / view->bits) : stride * (view->bits / 8),
                               .item_bytes = step * gms_ceil_div(view->bits, 8),
                               .along_k = along_k};
    const uint64_t places = view->address | (uint64_t)operand.line_bytes | (uint64_t)view->batch_stride * 8;
    const bool may_straddle = view->planar || view->indirect || places % GMS_MMA_CHUNK_BYTES != 0 ||
                              (!along_k && stride < rows && rows % 2) ||
                              groups_cut_lines(job->task, side, along_k);
    operand.in_halves = anywhere && (step != 1 || (view->bits == 64 && may_straddle));
    return operand;
}

/* With the steps that a thread takes through it. */
static gms_mma_operand walked_operand(const gms_job *job, gms_side side)
{
    const gms_kernel_info *info = &job->kernel->info;
    gms_mma_operand operand = gms_mma_operand_of(job, side);
    const int32_t rows = info->tile[side == GMS_SIDE_N], bits = gms_type_bits((gms_type)info->type);
    const int32_t lines = operand.along_k ? rows : info->tile[2];
    const int32_t width = operand.along_k ? info->tile[2] : rows;
    const int64_t lines_at_once =
        info->threads /
        gms_mma_threads_across((uint32_t)info->threads, (uint32_t)lines, (uint32_t)(width * bits / 8));
    const int64_t items = bits < 8 ? width * bits / 8 : width;
    operand.to_next_lines = lines_at_once * operand.line_bytes;
    operand.to_next_block = (operand.along_k ? items * operand.item_bytes : lines * operand.line_bytes) -
                            (lines - lines_at_once) * operand.line_bytes;
    return operand;
}

static bool has_second_format(const gms_kernel *kernel, const gms_view *view)
{
    return view->type != kernel->info.type;
}

static int32_t form_bit(const gms_kernel *kernel, const gms_view *view, const gms_mma_operand *operand)
{
    return view->bits < 16 ? has_second_format(kernel, view) : !operand->along_k;
}

static bool has_plain_columns(const gms_view *view)
{
    return view->row_stride == 1 && !view->planar && !view->conjugate;
}

/* A sector that is written in two pieces is several times slower. */
bool gms_mma_stores_directly(const gms_task *task)
{
    const gms_epilogue_args *out = &task->gemm.out;
    const uint64_t places =
        out->d.address | (uint64_t)(out->d.col_stride | out->d.batch_stride) * (out->d.bits / 8);
    return out->d.bits >= 64 && !out->fused.any && has_plain_columns(&out->c) && has_plain_columns(&out->d) &&
           (out->d.indirect || places % SECTOR_BYTES == 0);
}

/* ---- When it applies ---- */

/* Instructions round in different ways, so invariant calls keep to that of the first kernel for the type. */
static bool has_first_instruction(const gms_job *job)
{
    const gms_kernel *own = job->kernel, *first = gms_kernels;
    while (first->loop != own->loop || first->info.type != own->info.type || first->math != own->math ||
           !gms_runs_here(job->context, first))
        first++;
    return memcmp(first->info.instruction, own->info.instruction, sizeof own->info.instruction) == 0;
}

static const char *refuse_invariant(const gms_job *job)
{
    if (slices_of(job->kernel) > 1)
        return "its warps split k, which batch invariance forbids";
    if (!has_first_instruction(job))
        return "batch invariance keeps this problem on another instruction";
    /* A swap exchanges the two terms of an imaginary part, and turns the invariant axis. */
    if (job->task->accumulator == GMS_CF64 && job->task->invariant == GMS_INVARIANT_ROWS)
        return "batch invariance keeps complex operands in the other order";
    return NULL;
}

static const char *refuse_narrow(const gms_job *job)
{
    const gms_gemm_args *gemm = &job->task->gemm;
    if (!gms_tensor_cores_read(&gemm->a, gemm->m, gemm->k, gemm->batch) ||
        !gms_tensor_cores_read(&gemm->b, gemm->n, gemm->k, gemm->batch))
        return "its operands must be aligned, and whole bytes along k";
    if (gms_mma_has_schedule(job->kernel, "signed") &&
        (has_second_format(job->kernel, &gemm->a) || has_second_format(job->kernel, &gemm->b)))
        return "its instruction takes only signed operands";
    if (gms_mma_has_schedule(job->kernel, "xor") != (job->task->bit_op != GMS_BIT_AND))
        return "its instruction is for another bit operation";
    return NULL;
}

static const char *refuse_groups(const gms_job *job)
{
    if (reads_any_layout(job->kernel))
        return NULL;
    if (job->task->gemm.a.bits >= 64)
        return "it has no registers left for groups";
    for (gms_side side = GMS_SIDE_M; side <= GMS_SIDE_N; side++)
        if (groups_cut_lines(job->task, side, gms_mma_operand_of(job, side).along_k))
            return "an operand is contiguous along the groups' axis";
    return NULL;
}

static const char *refuse(const gms_job *job)
{
    const gms_task *task = job->task;
    if (task->math == GMS_MATH_STRICT && task->accumulator != GMS_S32)
        return "STRICT math does not use tensor cores";
    if (task->gemm.k == 0 || task->gemm.k > LONGEST_K)
        return "k must be from 1 to 2^30";
    const char *refusal = task->gemm.a.bits < 16 ? refuse_narrow(job) : NULL;
    if (!refusal && task->groups.axis)
        refusal = refuse_groups(job);
    if (!refusal && task->invariant != GMS_INVARIANT_NONE && task->accumulator != GMS_S32)
        refusal = refuse_invariant(job);
    return refusal ? refusal : gms_tiled_refuse(job);
}

/* ---- The launch ---- */

/* Under dependent launch blocks go to the first SMs that have room, and would leave others idle. So each asks
 * for enough shared memory that an SM takes no more than its share of them. */
static uint32_t shared_bytes_of(const gms_job *job, const gms_deal *deal)
{
    const gms_context *gms = job->context;
    const int64_t needed = job->kernel->info.shared_bytes;
    if (!gms->is_target || !gms->arch->has.dependent_launch)
        return (uint32_t)needed;
    const int64_t share = gms_ceil_div(deal->workers, gms->device->info.sm_count);
    return (uint32_t)gms_max(needed, gms->arch->limits.shared_bytes_per_sm / (share + 1));
}

/* Whether its lines end inside a chunk. All but the last may then be read to the chunk's end. */
static bool is_ragged(const gms_mma_operand *operand, int64_t rows)
{
    return !operand->along_k && rows * operand->item_bytes % GMS_MMA_CHUNK_BYTES != 0;
}

static int32_t least_regular_depth(const gms_mma_args *args, int32_t tile_k)
{
    const gms_gemm_args *gemm = &args->gemm;
    if (args->a.in_halves || args->b.in_halves)
        return INT32_MAX;
    const int32_t block_items = gemm->a.bits < 8 ? tile_k * gemm->a.bits / 8 : tile_k;
    return block_items + (is_ragged(&args->a, gemm->m) || is_ragged(&args->b, gemm->n));
}

/* In one wave all blocks walk k together, and would each wait for memory at every step. Small operands are
 * better fetched at once. */
static bool prefetches_operands(const gms_job *job, const gms_deal *deal)
{
    const gms_gemm_args *gemm = &job->task->gemm;
    const double bits = (double)(gemm->m + gemm->n) * (double)gemm->k * (double)gemm->batch * gemm->a.bits;
    return job->options.split == GMS_SPLIT_NONE && !job->task->groups.axis && deal->tiles == deal->workers &&
           bits / 8 <= (double)job->context->device->l2_bytes / PREFETCHED_PART_OF_L2;
}

static gms_status launch(gms_context *gms, const gms_job *job, uint64_t workspace, void *stream)
{
    const gms_gemm_args *gemm = &job->task->gemm;
    const gms_tiling tiling = gms_tiled_tiling(job);
    const gms_deal deal = gms_tiled_deal(job, tiling);
    gms_mma_args args = {.gemm = *gemm,
                         .schedule = gms_schedule_of(job, tiling, &deal, workspace),
                         .a = walked_operand(job, GMS_SIDE_M),
                         .b = walked_operand(job, GMS_SIDE_N),
                         .bit_op = (int32_t)job->task->bit_op,
                         .first_part = gemm->a.conjugate != gemm->b.conjugate ? sizeof(double) : 0,
                         .prefetches_operands = prefetches_operands(job, &deal),
                         .prefetches_c = job->task->may_read_c && !gemm->out.fused.gate,
                         .stores_directly = gms_mma_stores_directly(job->task)};
    args.a.prefetched_k = (int32_t)gms_ceil_div(deal.k_blocks, deal.tiles_n) * tiling.tile_k;
    args.b.prefetched_k = (int32_t)gms_ceil_div(deal.k_blocks, deal.tiles_m) * tiling.tile_k;
    args.form = form_bit(job->kernel, &gemm->a, &args.a) + 2 * form_bit(job->kernel, &gemm->b, &args.b);
    args.least_regular_depth = least_regular_depth(&args, tiling.tile_k);
    const gms_grid grid = {(uint32_t)deal.workers, 1, shared_bytes_of(job, &deal)};
    GMS_TRY(gms_launch_kernel(gms, job->kernel, grid, &args, sizeof args, stream));
    return gms_launch_reduce(gms, job, &args.schedule, stream);
}

const gms_loop gms_mma_loop = {
    .name = "mma",
    .packs_operands = true,
    .feed = feed,
    .invariance = GMS_INVARIANT_UNSPLIT,
    .features = GMS_FEATURE_LINE_SCALES | GMS_FEATURE_CONVERSION | GMS_FEATURE_BIT_OP | GMS_FEATURE_PLANAR |
                GMS_FEATURE_FUSED | GMS_FEATURE_GATE | GMS_FEATURE_GROUPS,
    .refuse = refuse,
    .list_options = gms_tiled_list_options,
    .estimate = gms_tiled_estimate,
    .predict = gms_mma_predict,
    .guess_costs = gms_mma_guess_costs,
    .cost_names = {GMS_MMA_COST_NAMES},
    .needs = gms_tiled_needs,
    .launch = launch,
};
