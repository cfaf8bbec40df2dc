#include "small_plan.h"

enum {
    FEWEST_SHARES = 4 /* a derived group takes at most this part of an SM's shared memory */
};

/* The banks serve as many of an mma's lanes at once as have a cache line of operands between them. Four
 * lanes share each row; they hold pairs of 16-bit elements, and pairs of sums. */
static void mma_accesses(const gms_gemm_args *gemm, gms_small_access accesses[GMS_SMALL_OPERANDS])
{
    const int32_t depth = gemm->a.bits == 16 ? 8 : 4;
    const int32_t chunk = GMS_SMALL_CHUNK * 8 / gemm->out.d.bits;
    const bool in_columns = gemm->out.d.row_stride == 1;
    accesses[GMS_SMALL_A] = accesses[GMS_SMALL_B] =
        (gms_small_access){GMS_SMALL_LINE * 8 / (depth * gemm->a.bits), depth, 1};
    accesses[GMS_SMALL_C] = accesses[GMS_SMALL_D] =
        (gms_small_access){in_columns ? chunk : 8, in_columns ? 8 : chunk, 1};
}

/* Consecutive threads go down a matrix's pieces, then across, then on to the next matrix. */
static void fma_accesses(int32_t down, int32_t across, gms_small_access accesses[GMS_SMALL_OPERANDS])
{
    const int32_t rows = (int32_t)gms_min(down, GMS_SMALL_LANES);
    const int32_t cols = (int32_t)gms_min(across, gms_small_ceil_div(GMS_SMALL_LANES, rows));
    const int32_t matrices = gms_small_ceil_div(GMS_SMALL_LANES, rows * cols);
    accesses[GMS_SMALL_A] = (gms_small_access){rows, 1, matrices};
    accesses[GMS_SMALL_B] = (gms_small_access){cols, 1, matrices};
    accesses[GMS_SMALL_C] = accesses[GMS_SMALL_D] = (gms_small_access){rows, cols, matrices};
}

bool gms_small_lay_out_operands(const gms_job *job, gms_small_plan *plan)
{
    const gms_kernel_info *info = &job->kernel->info;
    const gms_gemm_args *gemm = &job->task->gemm;
    const int32_t m = (int32_t)gemm->m;
    const int32_t n = (int32_t)gemm->n;
    const int32_t k = (int32_t)gemm->k;
    const int32_t across = gms_small_ceil_div(n, info->warp[1]);
    plan->pieces_down = gms_small_ceil_div(m, info->warp[0]);
    plan->pieces = plan->pieces_down * across;

    gms_small_access accesses[GMS_SMALL_OPERANDS];
    if (gms_small_uses_mma(info))
        mma_accesses(gemm, accesses);
    else
        fma_accesses(plan->pieces_down, across, accesses);
    const gms_small_matrices operands[GMS_SMALL_OPERANDS] = {
        [GMS_SMALL_A] = {&gemm->a, m, k, accesses[GMS_SMALL_A], false},
        [GMS_SMALL_B] = {&gemm->b, n, k, accesses[GMS_SMALL_B], false},
        [GMS_SMALL_C] = {&gemm->out.c, m, n, accesses[GMS_SMALL_C], false},
        [GMS_SMALL_D] = {&gemm->out.d, m, n, accesses[GMS_SMALL_D], true},
    };
    plan->first_bytes = plan->later_bytes = 0;
    for (int i = 0; i < GMS_SMALL_OPERANDS; i++) {
        gms_small_layout *layout = &plan->layouts[i];
        if (i == GMS_SMALL_C && !job->task->may_read_c)
            *layout = (gms_small_layout){0};
        else if (!gms_small_lay_out(&operands[i], layout))
            return false;
        if (!gms_small_has_buffer(job, i))
            continue;
        plan->first_bytes += layout->matrix_bytes + 2 * GMS_SMALL_LINE; /* with room to align and shift it */
        plan->later_bytes += (int32_t)layout->operand.matrix_pitch;
    }
    return true;
}

int32_t gms_small_matrices_in(const gms_small_plan *plan, int32_t bytes)
{
    if (bytes < plan->first_bytes)
        return 0;
    const int32_t others = plan->later_bytes ? (bytes - plan->first_bytes) / plan->later_bytes : INT16_MAX;
    return (int32_t)gms_min(1 + others, GMS_SMALL_LARGEST_GROUP);
}

/* A group is as many whole rounds as fit while an SM holds all the blocks that it can, but fewer matrices
 * if SMs would otherwise idle. */
static void choose_group(const gms_job *job, gms_small_plan *plan)
{
    const gms_kernel_info *info = &job->kernel->info;
    const int64_t batch = job->task->gemm.batch;
    const int32_t reserved = job->kernel->arch->limits.shared_bytes_reserved;
    const int32_t sm_bytes = gms_shared_room(job->context, job->kernel) + reserved;
    const int32_t most_blocks = gms_small_is_capped(job) ? 1 : info->blocks_per_sm;
    const int32_t at_once = info->threads / job->kernel->arch->lanes * gms_small_pieces_per_warp(job->kernel);
    const int32_t round = (int32_t)gms_max(at_once / plan->pieces, 1);

    /* A tuned or planned group may meet other strides and addresses, which need more padding. */
    int32_t group = (int32_t)gms_min(job->options.group, batch);
    group = group ? (int32_t)gms_min(group, gms_small_matrices_in(plan, sm_bytes - reserved)) : 0;
    if (group == 0) {
        group =
            gms_small_matrices_in(plan, sm_bytes / (int32_t)gms_max(most_blocks, FEWEST_SHARES) - reserved);
        if (batch < (int64_t)group * 2 * job->task->sms)
            group = gms_small_ceil_div((int32_t)batch, 2 * job->task->sms);
        group = group > round ? group / round * round : (int32_t)gms_max(group, 1);
    }
    plan->group = group;
    plan->round = gms_small_uses_mma(info) && at_once % plan->pieces ? group : (int32_t)gms_min(round, group);
    const int32_t block_bytes = plan->first_bytes + (group - 1) * plan->later_bytes + reserved;
    plan->blocks_per_sm = (int32_t)gms_min(most_blocks, sm_bytes / block_bytes);
}

void gms_small_make_plan(const gms_job *job, gms_small_plan *plan)
{
    gms_small_lay_out_operands(job, plan);
    choose_group(job, plan);
}
