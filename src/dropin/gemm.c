/* cuBLAS's GEMM functions. */
#include "arithmetic.h"
#include "error.h"
#include "handles.h"
#include "precision.h"
#include "real.h"

#include <inttypes.h>

/* Every function's arguments fit those of the most general. */
typedef struct gemm_call {
    STRIDED_EX(AS_MEMBER, int64_t)
    int scalar_type; /* BLAS_ANY if it follows from the compute type */
    bool pointer_arrays;
} gemm_call;

static bool is_known_algorithm(int algo)
{
    return (algo >= BLAS_ALGO_DEFAULT && algo <= BLAS_ALGO_LAST) ||
           (algo >= BLAS_ALGO_DEFAULT_TENSOR_OP && algo <= BLAS_ALGO_LAST_TENSOR_OP) ||
           algo == BLAS_ALGO_AUTOTUNE;
}

/* One operand, which is rows x cols after its operation. */
typedef struct operand {
    const void *data;
    int type, operation;
    int64_t rows, cols, ld, stride;
} operand;

static outcome describe(const gemm_call *call, operand x, gms_matrix *matrix)
{
    const bool plain = x.operation == BLAS_OP_N;
    const int64_t rows = plain ? x.rows : x.cols, cols = plain ? x.cols : x.rows;
    if (x.ld < rows)
        return BECAUSE(PASS_ARGUMENTS, "a leading dimension is %" PRId64 ", for %" PRId64 " rows", x.ld,
                       rows);
    if (x.type == BLAS_E4M3 || x.type == BLAS_E5M2)
        return BECAUSE(PASS_TYPES, "fp8 belongs to cuBLASLt");
    *matrix = gms_col_major(x.data, type_of_blas(x.type), rows, cols, x.ld);
    if (call->pointer_arrays)
        *matrix = gms_pointer_array(*matrix, x.data);
    else if (call->batch_count > 1)
        matrix->batch_stride = x.stride;
    return apply_operation(x.operation, matrix);
}

static outcome make_problem(const gemm_call *call, gms_problem *problem)
{
    const int64_t m = call->m, n = call->n, k = call->k, batch = call->batch_count;
    if (m <= 0 || n <= 0 || k <= 0 || batch <= 0)
        return BECAUSE(m < 0 || n < 0 || k < 0 || batch < 0 ? PASS_ARGUMENTS : PASS_EMPTY,
                       "%" PRId64 "x%" PRId64 "x%" PRId64 ", batch %" PRId64, m, n, k, batch);
    if (!is_known_algorithm(call->algo))
        return BECAUSE(PASS_MODE, "algorithm %d", call->algo);
    gms_matrix a, b, c;
    UNLESS_PASSED(
        describe(call, (operand){call->a, call->a_type, call->transa, m, k, call->lda, call->stride_a}, &a));
    UNLESS_PASSED(
        describe(call, (operand){call->b, call->b_type, call->transb, k, n, call->ldb, call->stride_b}, &b));
    UNLESS_PASSED(
        describe(call, (operand){call->c, call->c_type, BLAS_OP_N, m, n, call->ldc, call->stride_c}, &c));
    *problem = gms_product(a, b, c);
    problem->batch = batch;
    return SERVED;
}

static outcome serve_gemm(const real_blas *real, void *handle, const gemm_call *call)
{
    arithmetic asked = {.compute_type = call->compute_type,
                        .scalar_type = type_of_blas(call->scalar_type),
                        .alpha = call->alpha,
                        .beta = call->beta};
    void *stream;
    int sms;
    if (real->cublasGetStream_v2(handle, &stream) != BLAS_OK ||
        real->cublasGetMathMode(handle, &asked.math_mode) != BLAS_OK ||
        real->cublasGetPointerMode_v2(handle, &asked.pointer_mode) != BLAS_OK ||
        real->cublasGetSmCountTarget(handle, &sms) != BLAS_OK)
        return BECAUSE(PASS_ARGUMENTS, "the handle %p cannot be read", handle);
    gms_problem problem;
    UNLESS_PASSED(make_problem(call, &problem));
    UNLESS_PASSED(set_arithmetic(&asked, &problem));
    problem.max_sms = sms;
    return serve(&problem, workspace_of(handle), stream);
}

#define DEFINE_GEMM(name, Size, PARAMETERS, type, compute, arrays)                                           \
    static blas_status take_##name(const real_blas *real, void *handle PARAMETERS(AS_PARAMETER, Size))       \
    {                                                                                                        \
        gemm_call call = {.batch_count = 1, .compute_type = (compute), .pointer_arrays = (arrays)};          \
        call.a_type = call.b_type = call.c_type = call.scalar_type = (type);                                 \
        PARAMETERS(AS_ASSIGNMENT, Size)                                                                      \
        blas_status status;                                                                                  \
        if (passes_on(#name, serve_gemm(real, handle, &call), &status))                                      \
            return real->name(handle PARAMETERS(AS_ARGUMENT, Size));                                         \
        return status;                                                                                       \
    }                                                                                                        \
    EXPORT(libcublas, name, (void *handle PARAMETERS(AS_PARAMETER, Size)),                                   \
           take_##name(real, handle PARAMETERS(AS_ARGUMENT, Size)))

BLAS_GEMMS(DEFINE_GEMM)
