/* The rules for a whole problem, and its normal form. This runs on every call, so it formats a message only
 * on failure. */
#include "task.h"
#include "apart.h"
#include "device/driver.h"
#include "factors.h"
#include "fused.h"
#include "groups.h"
#include "matrix.h"
#include "mixes.h"
#include "overlap.h"
#include "scales.h"
#include "view.h"
#include "weights/records.h"

#include <inttypes.h>
#include <string.h>

static gms_status check_settings(const gms_problem *problem)
{
    if (problem->signature != GMS_PROBLEM_SIGNATURE)
        return gms_fail(GMS_ERROR_INVALID,
                        "signature is %#" PRIx64 "; a problem must be made by gms_product or gms_blas",
                        problem->signature);
    if (problem->math < GMS_MATH_DEFAULT || problem->math > GMS_MATH_TF32)
        return gms_fail(GMS_ERROR_INVALID,
                        "math is %" PRId32 "; it must be GMS_MATH_DEFAULT, STRICT, FAST or TF32",
                        problem->math);
    if (problem->invariant < GMS_INVARIANT_NONE || problem->invariant > GMS_INVARIANT_COLUMNS)
        return gms_fail(GMS_ERROR_INVALID,
                        "invariant is %" PRId32 "; it must be GMS_INVARIANT_NONE, ROWS or COLUMNS",
                        problem->invariant);
    if (problem->bit_op < GMS_BIT_AND || problem->bit_op > GMS_BIT_SIGNS)
        return gms_fail(GMS_ERROR_INVALID, "bit_op is %" PRId64 "; it must be GMS_BIT_AND, XOR or SIGNS",
                        problem->bit_op);
    if (problem->bit_op != GMS_BIT_AND && problem->a.type != GMS_B1)
        return gms_fail(GMS_ERROR_INVALID, "bit_op is %" PRId64 "; it must be 0 unless a and b are b1",
                        problem->bit_op);
    if (problem->bit_op != GMS_BIT_AND && problem->a.cols > INT32_MAX)
        return gms_fail(GMS_ERROR_UNSUPPORTED,
                        "a.cols is %" PRId64 "; with this bit_op it must be under 2^31", problem->a.cols);
    GMS_TRY(gms_check_not_negative(problem->batch, "batch", ""));
    GMS_TRY(gms_check_not_negative(problem->max_sms, "max_sms", ""));
    return GMS_CHECK_RESERVED(problem, "problem");
}

static bool has_c(const gms_problem *problem)
{
    const gms_matrix *c = &problem->c;
    return c->data || c->imaginary || c->type || c->rows || c->cols || c->fault;
}

static gms_status check_c(const gms_problem *problem, gms_view *view)
{
    const gms_matrix *c = &problem->c;
    if (!has_c(problem))
        return GMS_CHECK_RESERVED(c, "c");
    GMS_TRY(gms_check_matrix(c, "c", problem->batch, view));
    GMS_TRY(gms_check_equal("c.rows", c->rows, "d.rows", problem->d.rows));
    GMS_TRY(gms_check_equal("c.cols", c->cols, "d.cols", problem->d.cols));
    gms_type accumulator;
    GMS_TRY(gms_check_mix(problem->a.type, problem->b.type, c->type, "c", &accumulator));
    if ((c->type == GMS_S32) == (problem->d.type == GMS_S32))
        return GMS_OK;
    return gms_fail(GMS_ERROR_UNSUPPORTED, "c.type is %s and d.type is %s; both must be s32, or neither",
                    gms_type_name((gms_type)c->type), gms_type_name((gms_type)problem->d.type));
}

/* Shapes and types are checked whatever the scalars, so a mistake shows on the first call. */
static gms_status check_operands(const gms_problem *problem, gms_task *task)
{
    const gms_matrix *a = &problem->a, *b = &problem->b, *d = &problem->d;
    GMS_TRY(gms_check_matrix(a, "a", problem->batch, &task->gemm.a));
    GMS_TRY(gms_check_matrix(b, "b", problem->batch, &task->gemm.b));
    GMS_TRY(gms_check_matrix(d, "d", problem->batch, &task->gemm.out.d));
    GMS_TRY(gms_check_equal("a.cols", a->cols, "b.rows", b->rows));
    GMS_TRY(gms_check_result_shape(problem, task));
    if (gms_is_packed_weights(a) || gms_is_packed_weights(b) || gms_is_packed_weights(&problem->c) ||
        gms_is_packed_weights(d))
        GMS_TRY(gms_check_packed_weights(problem));
    GMS_TRY(gms_check_mix(a->type, b->type, d->type, "d", &task->accumulator));
    if (d->conjugate && gms_is_complex(d->type))
        return gms_fail(GMS_ERROR_INVALID, "d.conjugate is %" PRId32 "; only a, b and c can be conjugated",
                        d->conjugate);
    return check_c(problem, &task->gemm.out.c);
}

/* Those that follow from the types. */
static void find_features(const gms_problem *problem, gms_task *task)
{
    const bool leaves_integers = task->accumulator == GMS_S32 && problem->d.type != GMS_S32;
    task->factor_type = leaves_integers ? GMS_F32 : task->accumulator;
    task->bit_op = (gms_bit_op)problem->bit_op;
    if (leaves_integers || gms_is_fp8(problem->d.type) || gms_is_fp8(problem->c.type))
        task->features |= GMS_FEATURE_CONVERSION;
    if (task->bit_op != GMS_BIT_AND)
        task->features |= GMS_FEATURE_BIT_OP;
    if (gms_is_quantised(problem->a.type) != gms_is_quantised(problem->b.type))
        task->features |= GMS_FEATURE_WEIGHTS;
    if (problem->a.imaginary || problem->b.imaginary || problem->c.imaginary || problem->d.imaginary)
        task->features |= GMS_FEATURE_PLANAR;
}

static gms_status find_workspace_limit(const gms_problem *problem, int64_t *limit)
{
    const int64_t bytes = problem->workspace_bytes;
    const uint64_t address = (uintptr_t)problem->workspace;
    if (!address && bytes == GMS_DEFAULT_WORKSPACE) {
        *limit = GMS_POOL_LIMIT;
        return GMS_OK;
    }
    if (bytes == GMS_DEFAULT_WORKSPACE)
        return gms_fail(GMS_ERROR_INVALID,
                        "workspace is %p but workspace_bytes is GMS_DEFAULT_WORKSPACE; it must be the "
                        "workspace's size",
                        problem->workspace);
    GMS_TRY(gms_check_not_negative(bytes, "workspace_bytes", ""));
    if (address && (bytes >= GMS_MAX_EXTENT_BYTES || address + (uint64_t)bytes < address))
        return gms_fail(GMS_ERROR_INVALID,
                        "workspace_bytes is %" PRId64 ", which overflows from workspace %p; it must be the "
                        "workspace's size",
                        bytes, problem->workspace);
    const int64_t usable = bytes - (int64_t)(-address & (GMS_WORKSPACE_ALIGNMENT - 1));
    *limit = usable < 0 ? 0 : usable < GMS_MAX_EXTENT_BYTES ? usable : GMS_MAX_EXTENT_BYTES;
    return GMS_OK;
}

static gms_status place_operands(const gms_problem *problem, gms_task *task)
{
    gms_gemm_args *gemm = &task->gemm;
    if (gemm->k > 0) {
        GMS_TRY(gms_place_view(&problem->a, "a", gemm->batch, &gemm->a));
        GMS_TRY(gms_place_view(&problem->b, "b", gemm->batch, &gemm->b));
        gms_transpose_view(&gemm->b);
        task->features |= gemm->a.packing || gemm->b.packing ? GMS_FEATURE_PACKED_WEIGHTS : 0;
    }
    GMS_TRY(gms_place_view(&problem->d, "d", gemm->batch, &gemm->out.d));
    if (task->may_read_c && has_c(problem))
        return gms_place_view(&problem->c, "c", gemm->batch, &gemm->out.c);
    gemm->out.c = gemm->out.d;
    return GMS_OK;
}

gms_status gms_make_task(const gms_problem *problem, int sm_count, gms_task *task)
{
    GMS_TRY(gms_check_given(problem, "problem"));
    GMS_TRY(check_settings(problem));
    memset(task, 0, sizeof *task);
    gms_gemm_args *gemm = &task->gemm;
    GMS_TRY(check_operands(problem, task));
    find_features(problem, task);
    GMS_TRY(gms_make_factor(&problem->alpha, "alpha", task->factor_type, &gemm->out.alpha));
    GMS_TRY(gms_make_factor(&problem->beta, "beta", task->factor_type, &gemm->out.beta));
    GMS_TRY(find_workspace_limit(problem, &task->workspace_limit));

    gemm->m = problem->a.rows;
    gemm->n = problem->b.cols;
    gemm->k = gms_is_host_zero(&problem->alpha) ? 0 : problem->a.cols;
    gemm->batch = problem->batch;
    if (gemm->k == 0) /* an infinite alpha must not turn the empty sum into NaN */
        memset(&gemm->out.alpha, 0, sizeof gemm->out.alpha);
    task->math = (gms_math)problem->math;
    task->invariant = (gms_invariant)problem->invariant;
    task->sms = problem->max_sms > 0 && problem->max_sms < sm_count ? (int32_t)problem->max_sms : sm_count;
    task->may_read_c = !gms_is_host_zero(&problem->beta);
    task->empty = gemm->m == 0 || gemm->n == 0 || gemm->batch == 0;
    if (gms_has_scales(&problem->a) || gms_has_scales(&problem->b) || gms_has_scales(&problem->c) ||
        gms_has_scales(&problem->d))
        GMS_TRY(gms_place_scales(problem, task));
    if (gms_first_fused_field(problem)) {
        GMS_TRY(gms_place_fused(problem, task));
        GMS_TRY(gms_make_factor(&problem->d_scale, "d_scale", task->factor_type, &gemm->out.fused.d_scale));
    }
    if (problem->group_axis || problem->group_ends)
        GMS_TRY(gms_place_groups(problem, task));
    if (task->empty)
        return GMS_OK;
    GMS_TRY(place_operands(problem, task));
    return gms_check_apart(problem, task);
}

gms_task gms_swapped_task(const gms_task *task)
{
    gms_task swapped;
    memcpy(&swapped, task, sizeof swapped); /* with its padding */
    swapped.gemm.m = task->gemm.n;
    swapped.gemm.n = task->gemm.m;
    swapped.gemm.a = task->gemm.b;
    swapped.gemm.b = task->gemm.a;
    swapped.gemm.out.row_scales = task->gemm.out.col_scales;
    swapped.gemm.out.col_scales = task->gemm.out.row_scales;
    swapped.a_scales = task->b_scales;
    swapped.b_scales = task->a_scales;
    gms_transpose_view(&swapped.gemm.out.c);
    gms_transpose_view(&swapped.gemm.out.d);
    gms_transpose_fused(&swapped.gemm.out.fused);
    gms_transpose_groups(&swapped.groups);
    if (task->invariant != GMS_INVARIANT_NONE)
        swapped.invariant =
            task->invariant == GMS_INVARIANT_ROWS ? GMS_INVARIANT_COLUMNS : GMS_INVARIANT_ROWS;
    return swapped;
}
