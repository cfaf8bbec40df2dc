/* cublasLtMatmul. */
#include "arithmetic.h"
#include "descriptors.h"
#include "error.h"
#include "precision.h"
#include "problem/mixes.h"
#include "serve.h"

#include <inttypes.h>

#define OPERATION_ATTRIBUTES                                                                                 \
    (LT_BIT(LT_COMPUTE_TYPE) | LT_BIT(LT_SCALE_TYPE) | LT_BIT(LT_POINTER_MODE) | LT_BIT(LT_TRANSA) |         \
     LT_BIT(LT_TRANSB) | LT_BIT(LT_EPILOGUE) | LT_BIT(LT_BIAS_POINTER) | LT_BIT(LT_BIAS_BATCH_STRIDE) |      \
     LT_BIT(LT_BIAS_DATA_TYPE) | LT_BIT(LT_SM_COUNT_TARGET) | LT_BIT(LT_FAST_ACCUM) |                        \
     LT_BIT(LT_A_SCALE_POINTER) | LT_BIT(LT_B_SCALE_POINTER) | LT_BIT(LT_A_SCALE_MODE) |                     \
     LT_BIT(LT_B_SCALE_MODE))

#define LAYOUT_ATTRIBUTES                                                                                    \
    (LT_BIT(LT_TYPE) | LT_BIT(LT_ORDER) | LT_BIT(LT_ROWS) | LT_BIT(LT_COLS) | LT_BIT(LT_LD) |                \
     LT_BIT(LT_BATCH_COUNT) | LT_BIT(LT_STRIDED_BATCH_OFFSET) | LT_BIT(LT_BATCH_MODE))

typedef struct matmul_call {
    MATMUL_PARAMETERS(AS_MEMBER)
} matmul_call;

static const void *pointer_in(const lt_values *values, int id)
{
    return (const void *)(uintptr_t)values->of[id];
}

/* ---- Matrices ---- */

typedef struct operand {
    gms_matrix matrix;
    int32_t batch, order;
} operand;

static outcome read_operand(const real_lt *real, const char *name, void *layout, const void *data, operand *x)
{
    lt_values values;
    if (!read_descriptor(&real->layout, layout, LAYOUT_ATTRIBUTES, &values))
        return BECAUSE(PASS_LAYOUT, "%s: %s", name, gms_last_error());
    const int mode = (int)values.of[LT_BATCH_MODE];
    const int64_t rows = (int64_t)values.of[LT_ROWS], cols = (int64_t)values.of[LT_COLS];
    const int64_t ld = (int64_t)values.of[LT_LD];
    x->batch = (int32_t)values.of[LT_BATCH_COUNT];
    x->order = (int32_t)values.of[LT_ORDER];
    if ((x->order != LT_ORDER_COL && x->order != LT_ORDER_ROW) ||
        (mode != LT_BATCH_STRIDED && mode != LT_BATCH_POINTER_ARRAY))
        return BECAUSE(PASS_LAYOUT, "%s has order %d and batch mode %d", name, x->order, mode);
    if (rows <= 0 || cols <= 0 || x->batch <= 0)
        return BECAUSE(PASS_EMPTY, "%s is %" PRId64 "x%" PRId64 ", batch %d", name, rows, cols, x->batch);
    if (ld < (x->order == LT_ORDER_COL ? rows : cols))
        return BECAUSE(PASS_LAYOUT, "%s is %" PRId64 "x%" PRId64 ", with ld %" PRId64, name, rows, cols, ld);
    const gms_type type = type_of_blas((int)values.of[LT_TYPE]);
    x->matrix = (x->order == LT_ORDER_COL ? gms_col_major : gms_row_major)(data, type, rows, cols, ld);
    if (mode == LT_BATCH_POINTER_ARRAY)
        x->matrix = gms_pointer_array(x->matrix, data);
    else if (x->batch > 1)
        x->matrix.batch_stride = (int64_t)values.of[LT_STRIDED_BATCH_OFFSET];
    return SERVED;
}

static outcome make_problem(const real_lt *real, const matmul_call *call, const lt_values *operation,
                            gms_problem *problem)
{
    operand a, b, c, d;
    UNLESS_PASSED(read_operand(real, "A", call->a_desc, call->a, &a));
    UNLESS_PASSED(read_operand(real, "B", call->b_desc, call->b, &b));
    UNLESS_PASSED(read_operand(real, "C", call->c_desc, call->c, &c));
    UNLESS_PASSED(read_operand(real, "D", call->d_desc, call->d, &d));
    if (a.batch != d.batch || b.batch != d.batch || c.batch != d.batch)
        return BECAUSE(PASS_LAYOUT, "the batch counts differ");
    if (c.matrix.type != d.matrix.type)
        return BECAUSE(PASS_TYPES, "C and D differ");
    if (d.order == LT_ORDER_ROW && operation->of[LT_EPILOGUE] != LT_EPILOGUE_NONE)
        return BECAUSE(PASS_EPILOGUE, "cuBLASLt defines none for a row-major D");
    UNLESS_PASSED(apply_operation((int)operation->of[LT_TRANSA], &a.matrix));
    UNLESS_PASSED(apply_operation((int)operation->of[LT_TRANSB], &b.matrix));
    *problem = gms_product(a.matrix, b.matrix, d.matrix);
    problem->c = c.matrix;
    problem->batch = d.batch;
    problem->max_sms = (int32_t)operation->of[LT_SM_COUNT_TARGET];
    return SERVED;
}

/* ---- fp8 scales ---- */

/* `matrix` is A or the transpose of B, so a vector has a scale for each of its rows. */
static outcome scale_rows(const void *scales, int mode, int64_t batch, gms_matrix *matrix)
{
    if (!scales && mode == LT_SCALE_SCALAR)
        return SERVED;
    const bool per_row = mode == LT_SCALE_OUTER_VECTOR;
    if (!scales || !gms_is_fp8(matrix->type) || !(mode == LT_SCALE_SCALAR || (per_row && batch == 1)) ||
        matrix->storage != GMS_STRIDED)
        return BECAUSE(PASS_SCALES, "mode %d for %s, batch %" PRId64, mode,
                       gms_type_name((gms_type)matrix->type), batch);
    const gms_matrix values = gms_row_major(scales, GMS_F32, per_row ? matrix->rows : 1, 1, 1);
    *matrix = gms_scaled(*matrix, values, per_row ? 1 : GMS_ALL, GMS_ALL);
    return SERVED;
}

static outcome set_scales(const lt_values *operation, gms_problem *problem)
{
    UNLESS_PASSED(scale_rows(pointer_in(operation, LT_A_SCALE_POINTER), (int)operation->of[LT_A_SCALE_MODE],
                             problem->batch, &problem->a));
    gms_matrix b = gms_transposed(problem->b);
    UNLESS_PASSED(scale_rows(pointer_in(operation, LT_B_SCALE_POINTER), (int)operation->of[LT_B_SCALE_MODE],
                             problem->batch, &b));
    problem->b = gms_transposed(b);
    if (operation->of[LT_FAST_ACCUM] && gms_is_fp8(problem->a.type) && problem->math == GMS_MATH_DEFAULT)
        problem->math = GMS_MATH_FAST;
    return SERVED;
}

/* ---- The epilogue ---- */

static outcome set_bias(const lt_values *operation, gms_problem *problem)
{
    const int stated_type = (int)operation->of[LT_BIAS_DATA_TYPE];
    const gms_type usual_type =
        gms_is_fp8(problem->a.type) && problem->d.type == GMS_F32 ? GMS_BF16 : (gms_type)problem->d.type;
    const gms_type type = stated_type == BLAS_ANY ? usual_type : type_of_blas(stated_type);
    const void *data = pointer_in(operation, LT_BIAS_POINTER);
    if (!data || type == GMS_NO_TYPE || problem->d.storage != GMS_STRIDED)
        return BECAUSE(PASS_EPILOGUE, "a bias that is NULL, of another type, or for a pointer array");
    problem->bias = gms_bias_per_row(data, type);
    problem->bias.batch_stride = (int64_t)operation->of[LT_BIAS_BATCH_STRIDE];
    return SERVED;
}

static outcome set_epilogue(const lt_values *operation, gms_problem *problem)
{
    const int epilogue = (int)operation->of[LT_EPILOGUE], activation = epilogue & ~LT_EPILOGUE_BIAS;
    if (epilogue == LT_EPILOGUE_NONE)
        return SERVED;
    if (activation == LT_EPILOGUE_RELU)
        problem->activation = GMS_RELU;
    else if (activation == LT_EPILOGUE_GELU)
        problem->activation = GMS_GELU_TANH;
    else if (epilogue != LT_EPILOGUE_BIAS)
        return BECAUSE(PASS_EPILOGUE, "number %d", epilogue);
    return epilogue & LT_EPILOGUE_BIAS ? set_bias(operation, problem) : SERVED;
}

/* ---- The call ---- */

/* The caller's algorithm is a choice among cuBLASLt's kernels, and means nothing here. */
static outcome serve_matmul(const real_lt *real, const void *handle, const matmul_call *call)
{
    if (!handle)
        return BECAUSE(PASS_ARGUMENTS, "the handle is NULL");
    lt_values operation;
    if (!read_descriptor(&real->operation, call->compute_desc, OPERATION_ATTRIBUTES, &operation))
        return PASS_ATTRIBUTE;
    const arithmetic asked = {.compute_type = (int)operation.of[LT_COMPUTE_TYPE],
                              .pointer_mode = (int)operation.of[LT_POINTER_MODE],
                              .scalar_type = type_of_blas((int)operation.of[LT_SCALE_TYPE]),
                              .alpha = call->alpha,
                              .beta = call->beta};
    if (asked.scalar_type == GMS_NO_TYPE)
        return BECAUSE(PASS_SCALARS, "type %d", (int)operation.of[LT_SCALE_TYPE]);
    gms_problem problem;
    UNLESS_PASSED(make_problem(real, call, &operation, &problem));
    UNLESS_PASSED(set_arithmetic(&asked, &problem));
    UNLESS_PASSED(set_scales(&operation, &problem));
    UNLESS_PASSED(set_epilogue(&operation, &problem));
    return serve(&problem, (workspace){call->workspace, call->workspace_bytes}, call->stream);
}

/* cuBLAS calls it too, for work that was passed on or is no GEMM, and may use private attributes. */
static blas_status take_matmul(const real_lt *real, const void *caller,
                               void *handle MATMUL_PARAMETERS(AS_PARAMETER))
{
    matmul_call call;
    MATMUL_PARAMETERS(AS_ASSIGNMENT)
    blas_status status;
    if (is_inside_cublas(caller) || passes_on("cublasLtMatmul", serve_matmul(real, handle, &call), &status))
        return real->cublasLtMatmul(handle MATMUL_PARAMETERS(AS_ARGUMENT));
    return status;
}

EXPORT(libcublasLt, cublasLtMatmul, (void *handle MATMUL_PARAMETERS(AS_PARAMETER)),
       take_matmul(real, __builtin_return_address(0), handle MATMUL_PARAMETERS(AS_ARGUMENT)))
