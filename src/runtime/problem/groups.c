#include "groups.h"
#include "error.h"
#include "integers.h"
#include "weights/records.h"

#include <inttypes.h>
#include <math.h>

enum { LONGEST_COUNT = 1 << 30 }; /* kernels divide in 31 bits */

static const char AXES[] = " mnk";

gms_problem gms_grouped(gms_problem problem, gms_axis axis, const int32_t *ends, int64_t count)
{
    problem.group_axis = axis;
    problem.group_ends = ends;
    problem.batch = count;
    return problem;
}

/* ---- The rules ---- */

static gms_status check_shared(const gms_problem *problem, const gms_matrix *matrix, const char *field)
{
    const char axis = AXES[problem->group_axis];
    if (gms_is_packed_weights(matrix))
        return gms_fail(GMS_ERROR_UNSUPPORTED,
                        "%s is packed weights, and the groups divide its %c; they must divide the other "
                        "operand's tokens",
                        field, axis);
    if (matrix->storage == GMS_POINTER_ARRAY)
        return gms_fail(GMS_ERROR_INVALID,
                        "%s is a pointer array; it must be one matrix, since the groups divide its %c", field,
                        axis);
    if (problem->batch > 1 && matrix->batch_stride != 0)
        return gms_fail(GMS_ERROR_INVALID,
                        "%s.batch_stride is %" PRId64 "; it must be 0, since the groups divide its %c", field,
                        matrix->batch_stride, axis);
    return GMS_OK;
}

static gms_status check_matrices(const gms_problem *problem)
{
    const int64_t axis = problem->group_axis;
    if (axis != GMS_AXIS_N)
        GMS_TRY(check_shared(problem, &problem->a, "a"));
    if (axis != GMS_AXIS_M)
        GMS_TRY(check_shared(problem, &problem->b, "b"));
    if (axis == GMS_AXIS_K)
        return GMS_OK;
    GMS_TRY(check_shared(problem, &problem->c, "c"));
    GMS_TRY(check_shared(problem, &problem->d, "d"));
    if (axis == GMS_AXIS_M ? problem->d.rows == problem->a.rows : problem->d.cols == problem->b.cols)
        return GMS_OK;
    return gms_fail(GMS_ERROR_UNSUPPORTED,
                    "the gate halves %c, which the groups divide; it must halve the other side of d",
                    AXES[axis]);
}

static gms_status check_sizes(const gms_problem *problem)
{
    if (problem->batch > LONGEST_COUNT)
        return gms_fail(GMS_ERROR_UNSUPPORTED, "batch is %" PRId64 "; there may be at most 2^30 groups",
                        problem->batch);
    if (problem->group_axis == GMS_AXIS_K && problem->a.cols > LONGEST_COUNT)
        return gms_fail(GMS_ERROR_UNSUPPORTED, "a.cols is %" PRId64 "; a k in groups must be at most 2^30",
                        problem->a.cols);
    return GMS_OK;
}

gms_status gms_place_groups(const gms_problem *problem, gms_task *task)
{
    const void *ends = problem->group_ends;
    if (problem->group_axis < GMS_AXIS_M || problem->group_axis > GMS_AXIS_K)
        return gms_fail(GMS_ERROR_INVALID,
                        "group_axis is %" PRId64
                        "; it must be GMS_AXIS_M, N or K, or else 0 with a NULL group_ends",
                        problem->group_axis);
    GMS_TRY(check_matrices(problem));
    GMS_TRY(check_sizes(problem));
    if (task->empty)
        return GMS_OK;
    if (!ends || (uintptr_t)ends % sizeof(int32_t) != 0)
        return gms_fail(
            GMS_ERROR_INVALID,
            "group_ends is %p; it must be the address of `batch` s32 in device memory, aligned to "
            "4 bytes",
            ends);
    task->groups = (gms_groups){.ends = (uintptr_t)ends, .axis = (uint32_t)problem->group_axis};
    task->features |= GMS_FEATURE_GROUPS;
    return GMS_OK;
}

/* ---- The normal form ---- */

int64_t gms_grouped_size(const gms_task *task)
{
    const gms_gemm_args *gemm = &task->gemm;
    return task->groups.axis == GMS_AXIS_M ? gemm->m : task->groups.axis == GMS_AXIS_N ? gemm->n : gemm->k;
}

void gms_transpose_groups(gms_groups *groups)
{
    if (groups->axis == GMS_AXIS_M || groups->axis == GMS_AXIS_N)
        groups->axis = groups->axis == GMS_AXIS_M ? GMS_AXIS_N : GMS_AXIS_M;
}

void gms_advance_groups(gms_groups *groups, int64_t row, int64_t col, int64_t batch)
{
    if (groups->axis == GMS_NO_AXIS)
        return;
    groups->skipped += (uint32_t)batch;
    groups->origin += groups->axis == GMS_AXIS_M ? row : groups->axis == GMS_AXIS_N ? col : 0;
}

/* Each group reads its own part of an operand that they share. */
static void separate(gms_view *view, int64_t rows, int64_t k)
{
    view->batch_stride = gms_round_up(rows * k, 16);
}

gms_task gms_typical_batch(const gms_task *task, double scale)
{
    gms_task typical = *task;
    gms_gemm_args *gemm = &typical.gemm;
    const uint32_t axis = task->groups.axis;
    const int64_t size = gms_grouped_size(task);
    if (axis != GMS_AXIS_K) { /* empty groups cost nothing */
        const double groups = (double)gemm->batch;
        gemm->batch = gms_max(1, llround(groups * -expm1((double)-size / groups)));
    }
    *(axis == GMS_AXIS_M   ? &gemm->m
      : axis == GMS_AXIS_N ? &gemm->n
                           : &gemm->k) =
        (int64_t)ceil((double)size * (gemm->batch > 1 ? scale : 1) / (double)gemm->batch);
    if (axis != GMS_AXIS_N)
        separate(&gemm->a, gemm->m, gemm->k);
    if (axis != GMS_AXIS_M)
        separate(&gemm->b, gemm->n, gemm->k);
    typical.groups = (gms_groups){0};
    typical.features &= ~(uint32_t)GMS_FEATURE_GROUPS;
    return typical;
}
