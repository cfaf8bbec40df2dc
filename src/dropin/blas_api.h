/* The part of cuBLAS's binary interface that the drop-in serves or calls, the same in versions 12 and 13. The
 * names of constants are ours, so this header and cuBLAS's can be included together. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef int blas_status;

enum { BLAS_OK = 0, BLAS_NOT_INITIALIZED = 1, BLAS_EXECUTION_FAILED = 13 };

enum { BLAS_OP_N = 0, BLAS_OP_T = 1, BLAS_OP_C = 2 };
enum { BLAS_SCALARS_ON_HOST = 0, BLAS_SCALARS_ON_DEVICE = 1 };

enum {
    BLAS_F32 = 0,
    BLAS_F64 = 1,
    BLAS_F16 = 2,
    BLAS_S8 = 3,
    BLAS_CF32 = 4,
    BLAS_CF64 = 5,
    BLAS_S32 = 10,
    BLAS_BF16 = 14,
    BLAS_E4M3 = 28,
    BLAS_E5M2 = 29
};

enum {
    BLAS_MATH_DEFAULT = 0,
    BLAS_MATH_TENSOR_OP = 1,
    BLAS_MATH_PEDANTIC = 2,
    BLAS_MATH_TF32 = 3,
    BLAS_MATH_BF16X9 = 4,
    BLAS_MATH_FULL_REDUCTION = 16 /* a flag beside any of them */
};

enum {
    BLAS_COMPUTE_16F = 64,
    BLAS_COMPUTE_16F_PEDANTIC = 65,
    BLAS_COMPUTE_32F = 68,
    BLAS_COMPUTE_32F_PEDANTIC = 69,
    BLAS_COMPUTE_64F = 70,
    BLAS_COMPUTE_64F_PEDANTIC = 71,
    BLAS_COMPUTE_32I = 72,
    BLAS_COMPUTE_32I_PEDANTIC = 73,
    BLAS_COMPUTE_32F_FAST_16F = 74,
    BLAS_COMPUTE_32F_FAST_16BF = 75,
    BLAS_COMPUTE_32F_FAST_TF32 = 77,
    BLAS_COMPUTE_32F_BF16X9 = 78
};

enum {
    BLAS_ALGO_DEFAULT = -1,
    BLAS_ALGO_LAST = 23,
    BLAS_ALGO_DEFAULT_TENSOR_OP = 99,
    BLAS_ALGO_LAST_TENSOR_OP = 115,
    BLAS_ALGO_AUTOTUNE = 999
};

/* ---- cuBLASLt ---- */

/* The attributes of a matmul descriptor. */
enum {
    LT_COMPUTE_TYPE = 0,
    LT_SCALE_TYPE = 1,
    LT_POINTER_MODE = 2,
    LT_TRANSA = 3,
    LT_TRANSB = 4,
    LT_EPILOGUE = 7,
    LT_BIAS_POINTER = 8,
    LT_BIAS_BATCH_STRIDE = 10,
    LT_SM_COUNT_TARGET = 15,
    LT_A_SCALE_POINTER = 17,
    LT_B_SCALE_POINTER = 18,
    LT_FAST_ACCUM = 25,
    LT_BIAS_DATA_TYPE = 26,
    LT_A_SCALE_MODE = 31,
    LT_B_SCALE_MODE = 32
};

/* The attributes of a matrix layout. */
enum {
    LT_TYPE = 0,
    LT_ORDER = 1,
    LT_ROWS = 2,
    LT_COLS = 3,
    LT_LD = 4,
    LT_BATCH_COUNT = 5,
    LT_STRIDED_BATCH_OFFSET = 6,
    LT_BATCH_MODE = 8
};

enum { LT_ORDER_COL = 0, LT_ORDER_ROW = 1 };
enum { LT_BATCH_STRIDED = 0, LT_BATCH_POINTER_ARRAY = 1 };
enum { LT_SCALE_SCALAR = 0, LT_SCALE_OUTER_VECTOR = 3 };
/* The bias may be joined to either activation. */
enum { LT_EPILOGUE_NONE = 1, LT_EPILOGUE_RELU = 2, LT_EPILOGUE_BIAS = 4, LT_EPILOGUE_GELU = 32 };

/* ---- Functions ----
 * Each returns a blas_status. A list of parameters applies P(type, name) to all after the first, which is
 * `void *handle`. */

/* clang-format off */
#define WITH(...) __VA_ARGS__
#define WITHOUT(...)

/* The last four are each WITH or WITHOUT. */
#define GEMM_PARAMETERS(P, Size, TYPES, STRIDES, BATCH, COMPUTE)                                             \
    P(int, transa) P(int, transb) P(Size, m) P(Size, n) P(Size, k) P(const void *, alpha)                    \
    P(const void *, a) TYPES(P(int, a_type)) P(Size, lda) STRIDES(P(int64_t, stride_a))                      \
    P(const void *, b) TYPES(P(int, b_type)) P(Size, ldb) STRIDES(P(int64_t, stride_b))                      \
    P(const void *, beta)                                                                                    \
    P(void *, c) TYPES(P(int, c_type)) P(Size, ldc) STRIDES(P(int64_t, stride_c))                            \
    BATCH(P(Size, batch_count)) COMPUTE(P(int, compute_type) P(int, algo))

#define PLAIN(P, Size)      GEMM_PARAMETERS(P, Size, WITHOUT, WITHOUT, WITHOUT, WITHOUT)
#define STRIDED(P, Size)    GEMM_PARAMETERS(P, Size, WITHOUT, WITH,    WITH,    WITHOUT)
#define ARRAYS(P, Size)     GEMM_PARAMETERS(P, Size, WITHOUT, WITHOUT, WITH,    WITHOUT)
#define TYPED(P, Size)      GEMM_PARAMETERS(P, Size, WITH,    WITHOUT, WITHOUT, WITHOUT)
#define PLAIN_EX(P, Size)   GEMM_PARAMETERS(P, Size, WITH,    WITHOUT, WITHOUT, WITH)
#define STRIDED_EX(P, Size) GEMM_PARAMETERS(P, Size, WITH,    WITH,    WITH,    WITH)
#define ARRAYS_EX(P, Size)  GEMM_PARAMETERS(P, Size, WITH,    WITHOUT, WITH,    WITH)

#define BOTH_SIZES(X, name, ...) X(name, int, __VA_ARGS__) X(name##_64, int64_t, __VA_ARGS__)

#define GEMMS_OF_TYPE(X, letter, suffix, type, compute)                                                      \
    BOTH_SIZES(X, cublas##letter##gemm##suffix,       PLAIN,   type, compute, false)                         \
    BOTH_SIZES(X, cublas##letter##gemmStridedBatched, STRIDED, type, compute, false)                         \
    BOTH_SIZES(X, cublas##letter##gemmBatched,        ARRAYS,  type, compute, true)

/* X(symbol, type of sizes, parameters, data type, compute type, whether operands are pointer arrays). Where
 * the parameters hold types, they replace these. */
#define BLAS_GEMMS(X)                                                                                        \
    GEMMS_OF_TYPE(X, S, _v2, BLAS_F32,  BLAS_COMPUTE_32F)                                                    \
    GEMMS_OF_TYPE(X, D, _v2, BLAS_F64,  BLAS_COMPUTE_64F)                                                    \
    GEMMS_OF_TYPE(X, C, _v2, BLAS_CF32, BLAS_COMPUTE_32F)                                                    \
    GEMMS_OF_TYPE(X, Z, _v2, BLAS_CF64, BLAS_COMPUTE_64F)                                                    \
    GEMMS_OF_TYPE(X, H,    , BLAS_F16,  BLAS_COMPUTE_16F)                                                    \
    BOTH_SIZES(X, cublasSgemmEx,              TYPED,      BLAS_F32,  BLAS_COMPUTE_32F, false)                \
    BOTH_SIZES(X, cublasCgemmEx,              TYPED,      BLAS_CF32, BLAS_COMPUTE_32F, false)                \
    BOTH_SIZES(X, cublasGemmEx,               PLAIN_EX,   BLAS_ANY,  BLAS_ANY,         false)                \
    BOTH_SIZES(X, cublasGemmStridedBatchedEx, STRIDED_EX, BLAS_ANY,  BLAS_ANY,         false)                \
    BOTH_SIZES(X, cublasGemmBatchedEx,        ARRAYS_EX,  BLAS_ANY,  BLAS_ANY,         true)

#define MATMUL_PARAMETERS(P)                                                                                 \
    P(void *, compute_desc) P(const void *, alpha)                                                           \
    P(const void *, a) P(void *, a_desc) P(const void *, b) P(void *, b_desc) P(const void *, beta)          \
    P(const void *, c) P(void *, c_desc) P(void *, d) P(void *, d_desc)                                      \
    P(const void *, algo) P(void *, workspace) P(size_t, workspace_bytes) P(void *, stream)

/* X(symbol, parameters) of the others: in libcublas, then in libcublasLt. */
#define BLAS_HANDLE_FUNCTIONS(X)                                                                             \
    X(cublasGetStream_v2, (void *handle, void **stream))                                                     \
    X(cublasGetMathMode, (void *handle, int *mode))                                                          \
    X(cublasGetPointerMode_v2, (void *handle, int *mode))                                                    \
    X(cublasGetSmCountTarget, (void *handle, int *sms))                                                      \
    X(cublasSetStream_v2, (void *handle, void *stream))                                                      \
    X(cublasSetWorkspace_v2, (void *handle, void *workspace, size_t bytes))                                  \
    X(cublasDestroy_v2, (void *handle))

#define LT_DESCRIPTOR_FUNCTIONS(X)                                                                           \
    X(cublasLtMatmulDescCreate, (void **descriptor, int compute_type, int scale_type))                       \
    X(cublasLtMatmulDescDestroy, (void *descriptor))                                                         \
    X(cublasLtMatmulDescGetAttribute, (void *descriptor, int id, void *value, size_t bytes, size_t *size))   \
    X(cublasLtMatrixLayoutCreate, (void **layout, int type, uint64_t rows, uint64_t cols, int64_t ld))       \
    X(cublasLtMatrixLayoutDestroy, (void *layout))                                                           \
    X(cublasLtMatrixLayoutGetAttribute, (void *layout, int id, void *value, size_t bytes, size_t *size))
/* clang-format on */

enum { BLAS_ANY = -1 };

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define AS_PARAMETER(type, name) , type name
#define AS_ARGUMENT(type, name) , name
#define AS_MEMBER(type, name) type name;
#define AS_ASSIGNMENT(type, name) call.name = name;
/* NOLINTEND(bugprone-macro-parentheses) */
