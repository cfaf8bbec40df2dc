/* What a problem fuses into its epilogue: a bias, an activation, a gate and a scale. */
#pragma once

#include "error.h"
#include "task.h"

/* Checks the gate, and that D has the shape of the product, or with a gate half of it. */
gms_status gms_check_result_shape(const gms_problem *problem, gms_task *task);

/* Checks the rest, and fills the task's `fused` but for its d_scale. The task has its sizes, types and
 * scales. */
gms_status gms_place_fused(const gms_problem *problem, gms_task *task);

/* The bias as a column, with a row for each row or column of the product. */
gms_matrix gms_matrix_of_bias(const gms_problem *problem);

/* Whether TMA can read the halves of a panel of this size where they lie. */
bool gms_tma_interleaves(const gms_task *task, int64_t m, int64_t n, int64_t batch);

/* For D^T = B^T A^T. */
void gms_transpose_fused(gms_fused_args *fused);

/* Moves the bias to a panel that starts at this row, column and matrix of the product. */
void gms_advance_bias(gms_fused_args *fused, int64_t row, int64_t col, int64_t batch);

static inline bool gms_has_bias(const gms_problem *problem)
{
    return problem->bias.data || problem->bias.type || problem->bias.axis;
}

static inline bool gms_has_d_scale(const gms_problem *problem)
{
    return problem->d_scale.device || problem->d_scale.real != 1 || problem->d_scale.imag != 0;
}

/* For messages. NULL if the problem fuses nothing. */
static inline const char *gms_first_fused_field(const gms_problem *problem)
{
    return gms_has_bias(problem)          ? "bias"
           : problem->activation          ? "activation"
           : problem->epilogue.definition ? "epilogue"
           : problem->gate                ? "gate"
           : gms_has_d_scale(problem)     ? "d_scale"
                                          : NULL;
}

static inline int64_t gms_d_rows(const gms_gemm_args *gemm)
{
    return gms_halved(&gemm->out.fused, GMS_SIDE_M, gemm->m);
}

static inline int64_t gms_d_cols(const gms_gemm_args *gemm)
{
    return gms_halved(&gemm->out.fused, GMS_SIDE_N, gemm->n);
}
