/* The small loop: each block takes a group of whole matrices through shared memory. */
#include "problem/view.h"
#include "small_plan.h"

static bool has_plain_lines(const gms_view *view)
{
    return (view->row_stride == 1 || view->col_stride == 1) &&
           (view->row_stride | view->col_stride) <= UINT16_MAX;
}

/* Spares the usual task a layout: gaps and padding less than double a line, or add a cache line to it. */
static bool surely_fits(const gms_job *job)
{
    const gms_gemm_args *gemm = &job->task->gemm;
    const int64_t side = gms_max(gms_max(gemm->m, gemm->n), gemm->k);
    const int64_t most_bytes = side * (side * gms_type_bits(job->task->accumulator) / 4 + GMS_SMALL_LINE);
    return GMS_SMALL_OPERANDS * most_bytes <= gms_shared_room(job->context, job->kernel) &&
           has_plain_lines(&gemm->a) && has_plain_lines(&gemm->b) && has_plain_lines(&gemm->out.c) &&
           has_plain_lines(&gemm->out.d);
}

static const char *refuse(const gms_job *job)
{
    static const char too_large[] = "its matrices do not fit in shared memory";
    const gms_kernel_info *info = &job->kernel->info;
    const gms_gemm_args *gemm = &job->task->gemm;
    if (gemm->m > GMS_SMALL_LONGEST_SIDE || gemm->n > GMS_SMALL_LONGEST_SIDE ||
        gemm->k > GMS_SMALL_LONGEST_SIDE)
        return "it needs m, n and k of at most 1024";
    /* The swapped task would take the same time, so this halves the selector's work. */
    if (gemm->out.d.col_stride == 1 && gemm->out.d.row_stride != 1)
        return "it takes a row-major D as the swapped task";
    const int64_t elements =
        (gemm->m + gemm->n) * gemm->k + (gms_small_has_buffer(job, GMS_SMALL_D) ? gemm->m * gemm->n : 0);
    if (elements * (gemm->a.bits / 8) > gms_shared_room(job->context, job->kernel))
        return too_large;
    if (gemm->k == 0)
        return "it needs k > 0";
    if (gms_small_uses_mma(info) && job->task->math == GMS_MATH_STRICT)
        return "strict math needs plain multiply-adds";
    if (job->options.split != GMS_SPLIT_NONE)
        return "it does not split k";
    if (surely_fits(job))
        return NULL;
    gms_small_plan plan;
    if (!gms_small_lay_out_operands(job, &plan))
        return "it needs contiguous rows or columns, and matrices that span under 2 GiB";
    return gms_small_matrices_in(&plan, gms_shared_room(job->context, job->kernel)) < 1 ? too_large : NULL;
}

static int list_options(const gms_job *job, bool likely, gms_options options[GMS_MAX_OPTIONS])
{
    int count = 0;
    options[count++] = (gms_options){0};
    /* Smaller groups spread a brief call over more SMs. */
    enum { BRIEF_ELEMENTS = 1 << 23 };
    const gms_gemm_args *gemm = &job->task->gemm;
    const float m = (float)gemm->m, n = (float)gemm->n, k = (float)gemm->k;
    const bool is_brief =
        gemm->batch > job->task->sms && (float)gemm->batch * (m * n + m * k + n * k) < BRIEF_ELEMENTS;
    if ((likely && !is_brief) || refuse(job))
        return count;
    gms_small_plan plan;
    gms_small_make_plan(job, &plan);
    const int64_t most = gms_min(gms_small_matrices_in(&plan, gms_shared_room(job->context, job->kernel)),
                                 job->task->gemm.batch);
    if (plan.group > 1)
        options[count++] = (gms_options){.group = plan.group / 2};
    if (!likely && 2 * (int64_t)plan.group <= most)
        options[count++] = (gms_options){.group = 2 * plan.group};
    return count;
}

static gms_needs needs(const gms_job *job)
{
    (void)job;
    return (gms_needs){.launches = 1};
}

/* A buffer starts on a cache line, and one run may start anywhere in its first. */
static uint32_t buffer_bytes(const gms_small_layout *layout, int32_t group)
{
    const int32_t shift = layout->operand.copy == GMS_SMALL_ONE_RUN ? GMS_SMALL_LINE : 0;
    const int64_t bytes = shift + layout->matrix_bytes + (int64_t)(group - 1) * layout->operand.matrix_pitch;
    return (uint32_t)gms_round_up(bytes, GMS_SMALL_LINE);
}

/* A block for each group keeps the accesses in address order, which memory likes best. But blocks that all
 * load one shared matrix queue for its lines in L2, so they do better to stay and take several groups. */
static bool is_worth_keeping(const gms_small_operand *operand)
{
    return operand->matrix_pitch == 0 && operand->runs * operand->run_bytes > 2 * GMS_SMALL_LINE;
}

static gms_status launch(gms_context *gms, const gms_job *job, uint64_t workspace, void *stream)
{
    (void)workspace;
    gms_small_plan plan;
    gms_small_make_plan(job, &plan);
    gms_small_args args = {
        .gemm = job->task->gemm,
        .group = plan.group,
        .round = plan.round,
        .pieces_down = gms_divisor_of(plan.pieces_down),
        .matrix_pieces = gms_divisor_of(plan.pieces),
        .resident_blocks = plan.blocks_per_sm * job->task->sms,
    };
    gms_small_operand *const operands[GMS_SMALL_OPERANDS] = {&args.a, &args.b, &args.c, &args.d};
    gms_grid grid = {.cluster = 1};
    for (int i = 0; i < GMS_SMALL_OPERANDS; i++) {
        if (!gms_small_has_buffer(job, i))
            continue;
        *operands[i] =
            gms_small_operand_at(&plan.layouts[i], grid.shared_bytes, plan.group, job->kernel->info.threads);
        if (operands[i]->matrix_pitch == 0 && args.gemm.batch > 1)
            operands[i]->prefetch_bytes = 0; /* every block would ask for the same lines */
        grid.shared_bytes += buffer_bytes(&plan.layouts[i], plan.group);
    }
    const gms_gemm_args *gemm = &args.gemm;
    args.a.span_bytes = gms_span_bytes(&gemm->a, gemm->m, gemm->k, gemm->batch);
    args.b.span_bytes = gms_span_bytes(&gemm->b, gemm->n, gemm->k, gemm->batch);
    args.c.span_bytes = gms_span_bytes(&gemm->out.c, gemm->m, gemm->n, gemm->batch);
    /* The prefetched group is about the next to start; further ahead, L2 drops some before their turn. */
    const bool stays = gms_small_is_capped(job) || is_worth_keeping(&args.a) || is_worth_keeping(&args.b);
    args.prefetch_ahead = args.resident_blocks - (stays ? 0 : args.resident_blocks / 4);
    const int64_t most_blocks = stays ? args.resident_blocks : (int64_t)gms->device->most_blocks;
    grid.blocks = (uint32_t)gms_min(gms_ceil_div(args.gemm.batch, plan.group), most_blocks);
    return gms_launch_kernel(gms, job->kernel, grid, &args, sizeof args, stream);
}

const gms_loop gms_small_loop = {
    .name = "small",
    .features = GMS_FEATURE_FUSED,
    .refuse = refuse,
    .list_options = list_options,
    .predict = gms_small_predict,
    .guess_costs = gms_small_guess_costs,
    .cost_names = {GMS_SMALL_COST_NAMES},
    .needs = needs,
    .launch = launch,
};
