/* How the small loop cuts a task's matrices into pieces, lays them out and groups them, and what that costs.
 */
#pragma once

#include "loop.h"
#include "small_layout.h"

enum { GMS_SMALL_A, GMS_SMALL_B, GMS_SMALL_C, GMS_SMALL_D, GMS_SMALL_OPERANDS };
enum { GMS_SMALL_LANES = 32 }; /* that shared memory serves at once */

typedef struct gms_small_plan {
    gms_small_layout layouts[GMS_SMALL_OPERANDS]; /* C's is all zero if it is not read */
    int32_t pieces_down, pieces;                  /* of one matrix */
    int32_t first_bytes, later_bytes; /* the shared memory of a group's first matrix, and of each other */
    int32_t group, round;             /* in matrices */
    int32_t blocks_per_sm;
} gms_small_plan;

/* Fills the plan up to `later_bytes`. False if an operand cannot be copied in runs. */
bool gms_small_lay_out_operands(const gms_job *job, gms_small_plan *plan);

/* How many matrices of such a plan fit in `bytes` of shared memory. */
int32_t gms_small_matrices_in(const gms_small_plan *plan, int32_t bytes);

/* The whole plan of a job that applies. */
void gms_small_make_plan(const gms_job *job, gms_small_plan *plan);

/* The cost model, and its constants in the order of their names. */
float gms_small_predict(const gms_job *job, const float costs[GMS_COST_CONSTANTS]);
void gms_small_guess_costs(const gms_kernel *kernel, float costs[GMS_COST_CONSTANTS]);
#define GMS_SMALL_COST_NAMES                                                                                 \
    "launch", "megabyte", "block", "piece", "step", "chunk", "aligned_chunk", "any_copy", "bank_turn",       \
        "stalls", "wave", "crowding"

static inline bool gms_small_uses_mma(const gms_kernel_info *info)
{
    return info->instruction[0] > 1;
}

static inline int32_t gms_small_pieces_per_warp(const gms_kernel *kernel)
{
    return gms_small_uses_mma(&kernel->info) ? 1 : kernel->arch->lanes;
}

/* An mma whose elements are whole chunks stores D straight from its registers. */
static inline bool gms_small_has_buffer(const gms_job *job, int operand)
{
    if (operand == GMS_SMALL_D)
        return !gms_small_uses_mma(&job->kernel->info) || job->task->gemm.out.d.bits < GMS_SMALL_CHUNK * 8;
    return operand != GMS_SMALL_C || job->task->may_read_c;
}

/* Blocks spread over all the SMs, so under a cap there may be only one for each. */
static inline bool gms_small_is_capped(const gms_job *job)
{
    return job->task->sms < job->context->device->info.sm_count;
}

/* 32-bit division is quicker, and every new shape needs many. */
static inline int32_t gms_small_ceil_div(int32_t a, int32_t b)
{
    return (a + b - 1) / b;
}
