/* The rules for a whole problem, and its normal form. This runs on every call, so it formats a message only
 * on failure. */
#include "task.h"
#include "custom.h"
#include "device/driver.h"
#include "fused.h"
#include "groups.h"
#include "matrix.h"
#include "mixes.h"
#include "overlap.h"
#include "scales.h"
#include "view.h"
#include "weights/records.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define POOL_LIMIT (INT64_C(1) << 30)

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
    return gms_check_reserved(problem->reserved, sizeof problem->reserved / sizeof *problem->reserved,
                              "problem");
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
        return gms_check_reserved(c->reserved, sizeof c->reserved / sizeof *c->reserved, "c");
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

static gms_status make_device_factor(const void *pointer, const char *field, gms_type type,
                                     gms_factor *factor)
{
    if (pointer == GMS_NULL_SCALAR)
        return gms_fail(GMS_ERROR_INVALID, "%s.device is NULL; gms_on_device needs an address", field);
    const int bytes = gms_type_bits(type) / 8;
    factor->address = (uintptr_t)pointer;
    if (factor->address & (uint64_t)(bytes - 1))
        return gms_fail(GMS_ERROR_INVALID,
                        "%s.device is %p; it must be aligned to %d bytes, the size of one %s", field, pointer,
                        bytes, gms_type_name(type));
    return GMS_OK;
}

static gms_status make_integer_factor(double value, const char *field, gms_factor *factor)
{
    if (!(value >= INT32_MIN && value <= INT32_MAX && value == (int32_t)value))
        return gms_fail(GMS_ERROR_INVALID,
                        "%s is %.17g; for integer types it must be an integer that fits s32", field, value);
    factor->value.s32 = (int32_t)value;
    return GMS_OK;
}

static gms_status narrow(double value, const char *field, float *part)
{
    *part = (float)value;
    if (isinf(*part) && !isinf(value))
        return gms_fail(GMS_ERROR_INVALID, "%s holds %g; for these types it must be in the range of f32",
                        field, value);
    return GMS_OK;
}

static bool is_host_zero(const gms_scalar *scalar)
{
    return !scalar->device && scalar->real == 0 && scalar->imag == 0;
}

/* `factor` starts as zero. */
static gms_status make_factor(const gms_scalar *scalar, const char *field, gms_type type, gms_factor *factor)
{
    if (scalar->device)
        return make_device_factor(scalar->device, field, type, factor);
    if (is_host_zero(scalar))
        return GMS_OK;
    if (scalar->imag != 0 && !gms_is_complex(type))
        return gms_fail(GMS_ERROR_INVALID, "%s.imag is %g; for real types it must be 0", field, scalar->imag);
    if (type == GMS_S32)
        return make_integer_factor(scalar->real, field, factor);
    if (type == GMS_F64 || type == GMS_CF64) {
        factor->value.f64[0] = scalar->real;
        factor->value.f64[1] = scalar->imag;
        return GMS_OK;
    }
    GMS_TRY(narrow(scalar->real, field, &factor->value.f32[0]));
    return narrow(scalar->imag, field, &factor->value.f32[1]);
}

static gms_status find_workspace_limit(const gms_problem *problem, int64_t *limit)
{
    const int64_t bytes = problem->workspace_bytes;
    const uint64_t address = (uintptr_t)problem->workspace;
    if (!address && bytes == GMS_DEFAULT_WORKSPACE) {
        *limit = POOL_LIMIT;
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

static bool same_elements(const gms_view *c, const gms_view *d)
{
    return c->address == d->address && c->offset == d->offset && c->row_stride == d->row_stride &&
           c->col_stride == d->col_stride && c->batch_stride == d->batch_stride && c->type == d->type &&
           c->indirect == d->indirect && c->planar == d->planar && c->imaginary == d->imaginary;
}

static gms_status check_workspace_apart(const gms_problem *problem, const char *field,
                                        const gms_region *region)
{
    if (!problem->workspace || problem->workspace_bytes == 0 ||
        !gms_overlaps_bytes(region, (uintptr_t)problem->workspace, problem->workspace_bytes))
        return GMS_OK;
    return gms_fail(GMS_ERROR_INVALID,
                    "workspace (%" PRId64 " bytes at %p) overlaps %s (at %#" PRIx64
                    "); it must be apart from every operand",
                    problem->workspace_bytes, problem->workspace, field, region->view->address);
}

static gms_status check_apart(const gms_problem *problem, const gms_region *d, const char *field,
                              gms_region input)
{
    if (!gms_regions_overlap(d, &input))
        return check_workspace_apart(problem, field, &input);
    const char *rule = strcmp(field, "c") == 0
                           ? "c must be apart from d, or be d itself with the same type and strides"
                           : "the output must be apart from what the call reads";
    return gms_fail(GMS_ERROR_INVALID, "d (at %#" PRIx64 ") overlaps %s (at %#" PRIx64 "); %s",
                    d->view->address, field, input.view->address, rule);
}

static gms_status check_factor_apart(const gms_problem *problem, const gms_region *d, const char *field,
                                     const gms_factor *factor, gms_type type)
{
    if (!factor->address)
        return GMS_OK;
    const gms_view view = {.address = factor->address, .bits = (uint8_t)gms_type_bits(type)};
    return check_apart(problem, d, field, (gms_region){&view, 1, 1, 1});
}

static gms_status check_scales_apart(const gms_problem *problem, const gms_region *d, const char *field,
                                     const gms_matrix *matrix)
{
    if (!gms_has_scales(matrix))
        return GMS_OK;
    gms_matrix values = gms_matrix_of_scales(matrix);
    const void *const arrays[] = {matrix->scales.data, matrix->scales.zero_points};
    for (int i = 0; i < 2 && arrays[i]; i++) {
        gms_view view;
        values.data = arrays[i];
        GMS_TRY(gms_make_view(&values, field, d->batch, &view));
        GMS_TRY(check_apart(problem, d, field, (gms_region){&view, values.rows, values.cols, d->batch}));
    }
    return GMS_OK;
}

static gms_status check_column_apart(const gms_problem *problem, const gms_region *d, const char *field,
                                     gms_matrix column)
{
    gms_view view;
    GMS_TRY(gms_make_view(&column, field, problem->batch, &view));
    return check_apart(problem, d, field, (gms_region){&view, column.rows, 1, problem->batch});
}

static gms_status check_fused_apart(const gms_problem *problem, const gms_task *task, const gms_region *d)
{
    GMS_TRY(check_factor_apart(problem, d, "d_scale", &task->gemm.out.fused.d_scale, task->factor_type));
    const gms_pack_epilogue *custom = problem->epilogue.definition;
    for (int i = 0; custom && i < custom->vector_count; i++)
        GMS_TRY(check_column_apart(problem, d, custom->vector_names[i], gms_matrix_of_vector(problem, i)));
    return gms_has_bias(problem) ? check_column_apart(problem, d, "bias", gms_matrix_of_bias(problem))
                                 : GMS_OK;
}

static gms_status check_overlaps(const gms_problem *problem, const gms_task *task)
{
    const gms_gemm_args *gemm = &task->gemm;
    const gms_region d = {&gemm->out.d, problem->d.rows, problem->d.cols, gemm->batch};
    if (gms_overlaps_itself(&(gms_region){d.view, d.rows, d.cols, gms_groups_share_d(task) ? 1 : d.batch}))
        return gms_fail(GMS_ERROR_INVALID,
                        "d overlaps itself, with rows %" PRId64 ", cols %" PRId64 ", batch %" PRId64
                        ", row_stride %" PRId64 ", col_stride %" PRId64 " and batch_stride %" PRId64
                        "; each element of the output needs its own address",
                        d.rows, d.cols, gemm->batch, problem->d.row_stride, problem->d.col_stride,
                        problem->d.batch_stride);
    if (gemm->k > 0) {
        GMS_TRY(check_apart(problem, &d, "a", (gms_region){&gemm->a, gemm->m, gemm->k, gemm->batch}));
        GMS_TRY(check_apart(problem, &d, "b", (gms_region){&gemm->b, gemm->n, gemm->k, gemm->batch}));
        GMS_TRY(check_scales_apart(problem, &d, "a.scales", &problem->a));
        GMS_TRY(check_scales_apart(problem, &d, "b.scales", &problem->b));
    }
    if (!same_elements(&gemm->out.c, &gemm->out.d))
        GMS_TRY(check_apart(problem, &d, "c", (gms_region){&gemm->out.c, d.rows, d.cols, gemm->batch}));
    GMS_TRY(check_factor_apart(problem, &d, "alpha", &gemm->out.alpha, task->factor_type));
    GMS_TRY(check_factor_apart(problem, &d, "beta", &gemm->out.beta, task->factor_type));
    if (task->features & GMS_FEATURE_FUSED)
        GMS_TRY(check_fused_apart(problem, task, &d));
    if (task->groups.axis) {
        const gms_view ends = {.address = task->groups.ends, .row_stride = gemm->batch > 1, .bits = 32};
        GMS_TRY(check_apart(problem, &d, "group_ends", (gms_region){&ends, gemm->batch, 1, 1}));
    }
    return check_workspace_apart(problem, "d", &d);
}

gms_status gms_make_task(const gms_problem *problem, int sm_count, gms_task *task)
{
    GMS_TRY(gms_check_given(problem, "problem"));
    GMS_TRY(check_settings(problem));
    memset(task, 0, sizeof *task);
    gms_gemm_args *gemm = &task->gemm;
    GMS_TRY(check_operands(problem, task));
    find_features(problem, task);
    GMS_TRY(make_factor(&problem->alpha, "alpha", task->factor_type, &gemm->out.alpha));
    GMS_TRY(make_factor(&problem->beta, "beta", task->factor_type, &gemm->out.beta));
    GMS_TRY(find_workspace_limit(problem, &task->workspace_limit));

    gemm->m = problem->a.rows;
    gemm->n = problem->b.cols;
    gemm->k = is_host_zero(&problem->alpha) ? 0 : problem->a.cols;
    gemm->batch = problem->batch;
    if (gemm->k == 0) /* an infinite alpha must not turn the empty sum into NaN */
        memset(&gemm->out.alpha, 0, sizeof gemm->out.alpha);
    task->math = (gms_math)problem->math;
    task->invariant = (gms_invariant)problem->invariant;
    task->sms = problem->max_sms > 0 && problem->max_sms < sm_count ? (int32_t)problem->max_sms : sm_count;
    task->may_read_c = !is_host_zero(&problem->beta);
    task->empty = gemm->m == 0 || gemm->n == 0 || gemm->batch == 0;
    if (gms_has_scales(&problem->a) || gms_has_scales(&problem->b) || gms_has_scales(&problem->c) ||
        gms_has_scales(&problem->d))
        GMS_TRY(gms_place_scales(problem, task));
    if (gms_first_fused_field(problem)) {
        GMS_TRY(gms_place_fused(problem, task));
        GMS_TRY(make_factor(&problem->d_scale, "d_scale", task->factor_type, &gemm->out.fused.d_scale));
    }
    if (problem->group_axis || problem->group_ends)
        GMS_TRY(gms_place_groups(problem, task));
    if (task->empty)
        return GMS_OK;
    GMS_TRY(place_operands(problem, task));
    return check_overlaps(problem, task);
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
