/* The small loop: each block takes a group of whole matrices through shared memory. */
#include "loop.h"
#include "small_layout.h"

#include <math.h>

enum { A, B, C, D, OPERANDS };
enum {
    LANES = 32,
    LONGEST_SIDE = 1024,
    RESERVED_BYTES = 1024 /* of shared memory, by the driver for each block */
};

/* How a task's matrices are cut into pieces, laid out and grouped. */
typedef struct arrangement {
    gms_small_layout layouts[OPERANDS];
    int32_t pieces_down, pieces;      /* of one matrix */
    int32_t first_bytes, later_bytes; /* the shared memory of a group's first matrix, and of each other */
    int32_t group, round;             /* in matrices */
    int32_t blocks_per_sm;
} arrangement;

static bool uses_mma(const gms_kernel_info *info)
{
    return info->instruction[0] > 1;
}

static int32_t pieces_per_warp(const gms_kernel_info *info)
{
    return uses_mma(info) ? 1 : LANES;
}

/* 32-bit division is several times quicker, and every new shape needs many. */
static int32_t ceil_div(int32_t a, int32_t b)
{
    return (a + b - 1) / b;
}

/* The banks serve as many of an mma's lanes at once as have a cache line of operands between them. Four
 * lanes share each row; they hold pairs of 16-bit elements, and pairs of sums. */
static void mma_accesses(const gms_gemm_args *gemm, gms_small_access accesses[OPERANDS])
{
    const int32_t depth = gemm->a.bits == 16 ? 8 : 4;
    const int32_t chunk = GMS_SMALL_CHUNK * 8 / gemm->out.d.bits;
    const bool in_columns = gemm->out.d.row_stride == 1;
    accesses[A] = accesses[B] = (gms_small_access){GMS_SMALL_LINE * 8 / (depth * gemm->a.bits), depth, 1};
    accesses[C] = accesses[D] = (gms_small_access){in_columns ? chunk : 8, in_columns ? 8 : chunk, 1};
}

/* Consecutive threads go down a matrix's pieces, then across, then on to the next matrix. */
static void fma_accesses(int32_t down, int32_t across, gms_small_access accesses[OPERANDS])
{
    const int32_t rows = (int32_t)gms_min(down, LANES);
    const int32_t cols = (int32_t)gms_min(across, ceil_div(LANES, rows));
    const int32_t matrices = ceil_div(LANES, rows * cols);
    accesses[A] = (gms_small_access){rows, 1, matrices};
    accesses[B] = (gms_small_access){cols, 1, matrices};
    accesses[C] = accesses[D] = (gms_small_access){rows, cols, matrices};
}

static bool lay_out_operands(const gms_job *job, arrangement *plan)
{
    const gms_kernel_info *info = &job->kernel->info;
    const gms_gemm_args *gemm = &job->task->gemm;
    const int32_t m = (int32_t)gemm->m;
    const int32_t n = (int32_t)gemm->n;
    const int32_t k = (int32_t)gemm->k;
    const int32_t across = ceil_div(n, info->warp[1]);
    plan->pieces_down = ceil_div(m, info->warp[0]);
    plan->pieces = plan->pieces_down * across;

    gms_small_access accesses[OPERANDS];
    if (uses_mma(info))
        mma_accesses(gemm, accesses);
    else
        fma_accesses(plan->pieces_down, across, accesses);
    const gms_small_matrices operands[OPERANDS] = {
        [A] = {&gemm->a, m, k, accesses[A], false},
        [B] = {&gemm->b, n, k, accesses[B], false},
        [C] = {&gemm->out.c, m, n, accesses[C], false},
        [D] = {&gemm->out.d, m, n, accesses[D], true},
    };
    plan->first_bytes = plan->later_bytes = 0;
    for (int i = 0; i < OPERANDS; i++) {
        gms_small_layout *layout = &plan->layouts[i];
        if (i == C && !job->task->may_read_c) {
            *layout = (gms_small_layout){0};
            continue;
        }
        if (!gms_small_lay_out(&operands[i], layout))
            return false;
        plan->first_bytes += layout->matrix_bytes + 2 * GMS_SMALL_LINE; /* see buffer_bytes */
        plan->later_bytes += (int32_t)layout->operand.matrix_pitch;
    }
    return true;
}

/* A buffer starts on a cache line, and one run may start anywhere in its first. */
static uint32_t buffer_bytes(const gms_small_layout *layout, int32_t group)
{
    const int32_t shift = layout->operand.copy == GMS_SMALL_ONE_RUN ? GMS_SMALL_LINE : 0;
    const int64_t bytes = shift + layout->matrix_bytes + (int64_t)(group - 1) * layout->operand.matrix_pitch;
    return (uint32_t)gms_round_up(bytes, GMS_SMALL_LINE);
}

static int32_t matrices_in(const arrangement *plan, int32_t bytes)
{
    if (bytes < plan->first_bytes)
        return 0;
    const int32_t others = plan->later_bytes ? (bytes - plan->first_bytes) / plan->later_bytes : INT16_MAX;
    return (int32_t)gms_min(1 + others, GMS_SMALL_LARGEST_GROUP);
}

/* Blocks spread over all the SMs, so under a cap there may be only one for each. */
static bool is_capped(const gms_job *job)
{
    return job->task->sms < job->context->device->info.sm_count;
}

/* A group is as many whole rounds as fit while an SM holds all the blocks that it can, but fewer matrices
 * if SMs would otherwise idle. */
static void choose_group(const gms_job *job, arrangement *plan)
{
    const gms_kernel_info *info = &job->kernel->info;
    const int64_t batch = job->task->gemm.batch;
    const int32_t sm_bytes = info->shared_bytes + RESERVED_BYTES;
    const int32_t most_blocks = is_capped(job) ? 1 : info->blocks_per_sm;
    const int32_t at_once = info->threads / LANES * pieces_per_warp(info);
    const int32_t round = (int32_t)gms_max(at_once / plan->pieces, 1);

    int32_t group = (int32_t)gms_min(job->options.group, batch);
    if (group == 0) {
        group = matrices_in(plan, sm_bytes / (int32_t)gms_max(most_blocks, 4) - RESERVED_BYTES);
        if (batch < (int64_t)group * 2 * job->task->sms)
            group = ceil_div((int32_t)batch, 2 * job->task->sms);
        group = group > round ? group / round * round : (int32_t)gms_max(group, 1);
    }
    plan->group = group;
    plan->round = uses_mma(info) && at_once % plan->pieces ? group : (int32_t)gms_min(round, group);
    const int32_t block_bytes = plan->first_bytes + (group - 1) * plan->later_bytes + RESERVED_BYTES;
    plan->blocks_per_sm = (int32_t)gms_min(most_blocks, sm_bytes / block_bytes);
}

static arrangement arrange(const gms_job *job)
{
    arrangement plan;
    lay_out_operands(job, &plan);
    choose_group(job, &plan);
    return plan;
}

static const char *refuse(const gms_job *job)
{
    static const char too_large[] = "its matrices do not fit in shared memory";
    const gms_kernel_info *info = &job->kernel->info;
    const gms_gemm_args *gemm = &job->task->gemm;
    if (gemm->m > LONGEST_SIDE || gemm->n > LONGEST_SIDE || gemm->k > LONGEST_SIDE)
        return "it needs m, n and k of at most 1024";
    if (((gemm->m + gemm->n) * gemm->k + gemm->m * gemm->n) * (gemm->a.bits / 8) > info->shared_bytes)
        return too_large;
    if (gemm->k == 0)
        return "it needs k > 0";
    if (uses_mma(info) && job->task->math == GMS_MATH_STRICT)
        return "strict math needs plain multiply-adds";
    if (job->options.split != GMS_SPLIT_NONE)
        return "it does not split k";
    arrangement plan;
    if (!lay_out_operands(job, &plan))
        return "it needs contiguous rows or columns";
    return matrices_in(&plan, info->shared_bytes) < gms_max(job->options.group, 1) ? too_large : NULL;
}

static int list_options(const gms_job *job, bool likely, gms_options options[GMS_MAX_OPTIONS])
{
    int count = 0;
    options[count++] = (gms_options){0};
    if (likely || refuse(job))
        return count;
    const arrangement plan = arrange(job);
    const int64_t most = gms_min(matrices_in(&plan, job->kernel->info.shared_bytes), job->task->gemm.batch);
    if (plan.group > 1)
        options[count++] = (gms_options){.group = plan.group / 2};
    if (2 * (int64_t)plan.group <= most)
        options[count++] = (gms_options){.group = 2 * plan.group};
    return count;
}

enum { LAUNCH, MEGABYTE, BLOCK, PIECE, STEP, ALIGNED_COPY, ANY_COPY, BANK_TURN, WAVE, CHAIN, TAIL };

/* What crosses the memory bus for one matrix. A run among gaps drags in about a sector, and a partly
 * written one is read first. */
static float bus_bytes(const gms_small_operand *operand, const gms_view *view, bool written)
{
    if (operand->prefetch_bytes && !view->indirect)
        return (float)operand->matrix_stride;
    const bool has_gaps = !view->indirect || operand->run_stride > operand->run_bytes;
    const uint32_t extra = has_gaps ? (written ? 2 : 1) * GMS_SMALL_SECTOR : sizeof(uint64_t);
    return operand->matrix_pitch ? (float)(operand->runs * (operand->run_bytes + extra)) : 0;
}

/* An SM's time to issue one matrix's copies, beyond that of a group in one run. */
static float copy_us(const gms_small_layout *layout, const float costs[GMS_COST_CONSTANTS])
{
    const gms_small_operand *operand = &layout->operand;
    const float bytes = operand->matrix_pitch ? (float)(operand->runs * operand->run_bytes) : 0;
    if (operand->copy == GMS_SMALL_ANY_RUNS)
        return costs[ANY_COPY] * (bytes / (float)layout->alignment + (float)(LANES / 2 * operand->runs));
    return operand->copy == GMS_SMALL_ALIGNED_RUNS ? costs[ALIGNED_COPY] * bytes / GMS_SMALL_CHUNK : 0;
}

/* The turns that one warp's pieces take at the banks. An mma's loads are counted as if of full lines. */
static float piece_turns(const gms_job *job, const arrangement *plan, int32_t steps)
{
    const gms_kernel_info *info = &job->kernel->info;
    const gms_small_layout *layouts = plan->layouts;
    const float words = fmaxf((float)job->task->gemm.a.bits / 32, 1);
    const float share = uses_mma(info) ? words / LANES : 1;
    const int32_t loads = info->warp[0] * layouts[A].turns + info->warp[1] * layouts[B].turns;
    const int32_t stores = info->warp[0] * info->warp[1] * (layouts[C].turns + layouts[D].turns);
    return share * (float)(steps * info->instruction[2] * loads + stores);
}

/* Like the largest of the times, but more if others come close: blocks overlap them only in part. */
static float overlapped(float a, float b, float c, float d)
{
    return sqrtf(sqrtf(a * a * a * a + b * b * b * b + c * c * c * c + d * d * d * d));
}

/* Memory, instruction issue, shared memory's banks and the latency of each wave of blocks all limit the
 * speed. The last wave's arithmetic has no loads to hide behind. */
static float predict(const gms_job *job, const float costs[GMS_COST_CONSTANTS])
{
    const gms_kernel_info *info = &job->kernel->info;
    const gms_gemm_args *gemm = &job->task->gemm;
    const arrangement plan = arrange(job);
    const gms_view *const views[OPERANDS] = {&gemm->a, &gemm->b, &gemm->out.c, &gemm->out.d};
    float bytes = 0;
    float copies_us = 0;
    for (int i = 0; i < OPERANDS; i++) {
        bytes += bus_bytes(&plan.layouts[i].operand, views[i], i == D);
        copies_us += copy_us(&plan.layouts[i], costs);
    }

    const int32_t steps = ceil_div((int32_t)gemm->k, info->instruction[2]);
    const int32_t warps = ceil_div(plan.round * plan.pieces, pieces_per_warp(info));
    const float rounds = (float)ceil_div(plan.group, plan.round);
    const float piece_us = costs[PIECE] + (float)steps * costs[STEP];
    const float issue_us = costs[BLOCK] + rounds * (float)warps * piece_us + (float)plan.group * copies_us;
    const float copy_turns =
        (float)(plan.first_bytes + (plan.group - 1) * plan.later_bytes) / (GMS_SMALL_LINE / 2);
    const float banks_us =
        costs[BANK_TURN] * (rounds * (float)warps * piece_turns(job, &plan, steps) + copy_turns);
    const float chain_us = costs[CHAIN] * rounds * (float)ceil_div(warps, info->threads / LANES) * piece_us;

    const float groups = fmaxf((float)gemm->batch / (float)(plan.group * job->task->sms), 1); /* of one SM */
    const float resident = fminf(groups, (float)plan.blocks_per_sm);
    return costs[LAUNCH] + costs[TAIL] * resident * fmaxf(issue_us, banks_us) +
           overlapped(costs[MEGABYTE] * 1e-6F * bytes * (float)gemm->batch, groups * issue_us,
                      groups * banks_us, groups / resident * (costs[WAVE] + chain_us));
}

static void guess_costs(const gms_kernel *kernel, float costs[GMS_COST_CONSTANTS])
{
    const float issue_us = 1.0F / (4 * 1755); /* of one warp's instruction, among an SM's four schedulers */
    const gms_kernel_info *info = &kernel->info;
    const float lanes = uses_mma(info) ? LANES : 1;
    const float sums = (float)(info->warp[0] * info->warp[1]) / lanes;
    const float loads = (float)((info->warp[0] + info->warp[1]) * info->instruction[2]) / lanes;
    const float products = info->type >= GMS_CF16 ? 4 * sums : sums;
    costs[LAUNCH] = 1;
    costs[MEGABYTE] = 0.325F;
    costs[BLOCK] = issue_us * 8 * (float)info->threads;
    costs[PIECE] = issue_us * (30 + 5 * sums);
    costs[STEP] = issue_us * (2 + 1.5F * loads + products);
    costs[ALIGNED_COPY] = issue_us * 0.5F;
    costs[ANY_COPY] = issue_us * 0.4F;
    costs[BANK_TURN] = 4 * issue_us;
    costs[WAVE] = 1.5F;
    costs[CHAIN] = 12;
    costs[TAIL] = 0.3F;
}

static gms_needs needs(const gms_job *job)
{
    (void)job;
    return (gms_needs){.launches = 1};
}

static gms_status launch(gms_context *gms, const gms_job *job, uint64_t workspace, void *stream)
{
    (void)workspace;
    const arrangement plan = arrange(job);
    gms_small_args args = {
        .gemm = job->task->gemm,
        .group = plan.group,
        .round = plan.round,
        .pieces_down = gms_divisor_of(plan.pieces_down),
        .matrix_pieces = gms_divisor_of(plan.pieces),
        .resident_blocks = plan.blocks_per_sm * job->task->sms,
    };
    gms_small_operand *const operands[OPERANDS] = {&args.a, &args.b, &args.c, &args.d};
    gms_grid grid = {.cluster = 1};
    for (int i = 0; i < OPERANDS; i++) {
        if (i == C && !job->task->may_read_c)
            continue;
        *operands[i] =
            gms_small_operand_at(&plan.layouts[i], grid.shared_bytes, plan.group, job->kernel->info.threads);
        grid.shared_bytes += buffer_bytes(&plan.layouts[i], plan.group);
    }
    args.prefetch_ahead = args.resident_blocks;
    const int64_t most_blocks = is_capped(job) ? args.resident_blocks : INT32_MAX;
    grid.blocks = (uint32_t)gms_min(gms_ceil_div(args.gemm.batch, plan.group), most_blocks);
    return gms_launch_kernel(gms, job->kernel, grid, &args, sizeof args, stream);
}

const gms_loop gms_small_loop = {
    .name = "small",
    .refuse = refuse,
    .list_options = list_options,
    .predict = predict,
    .guess_costs = guess_costs,
    .cost_names = {"launch", "megabyte", "block", "piece", "step", "aligned_copy", "any_copy", "bank_turn",
                   "wave", "chain", "tail"},
    .needs = needs,
    .launch = launch,
};
