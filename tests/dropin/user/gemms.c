/* Scenes with cuBLAS's GEMM functions, as its own header declares them. */
#include "blas_api.h"
#include "scenes.h"

/* The header hides these from C. */
#define DECLARE(name, Size, PARAMETERS, ...) cublasStatus_t name(void *handle PARAMETERS(AS_PARAMETER, Size));
GEMMS_OF_TYPE(DECLARE, H, , , )

/* clang-format off */
#define START handle, p->transa, p->transb, p->m, p->n, p->k, p->alpha
#define OPERANDS(OF) START, OF(a), OF(b), p->beta, OF(c)
#define ONE(x)         p->x.device, p->x.ld
#define SPACED(x)      p->x.device, p->x.ld, p->x.stride
#define LISTED(x)      p->x.pointers, p->x.ld
#define ONE_EX(x)      p->x.device, p->x.type, p->x.ld
#define SPACED_EX(x)   p->x.device, p->x.type, p->x.ld, p->x.stride
#define LISTED_EX(x)   p->x.pointers, p->x.type, p->x.ld
#define COMPUTE        p->compute, CUBLAS_GEMM_DEFAULT_TENSOR_OP

#define WIDTHS(X, name, ...) X(name, __VA_ARGS__) X(name##_64, __VA_ARGS__)
#define FAMILY(X, letter, suffix, ...)                                                                       \
    WIDTHS(X, cublas##letter##gemm##suffix,       (OPERANDS(ONE)),              1, __VA_ARGS__)              \
    WIDTHS(X, cublas##letter##gemmStridedBatched, (OPERANDS(SPACED), p->batch), 3, __VA_ARGS__)              \
    WIDTHS(X, cublas##letter##gemmBatched,        (OPERANDS(LISTED), p->batch), 3, __VA_ARGS__)

/* X(function, arguments, batch, types) */
#define FUNCTIONS(X)                                                                                         \
    FAMILY(X, S, _v2, F32)                                                                                   \
    FAMILY(X, D, _v2, TYPES(R_64F, R_64F, R_64F, 64F))                                                       \
    FAMILY(X, C, _v2, TYPES(C_32F, C_32F, C_32F, 32F))                                                       \
    FAMILY(X, Z, _v2, TYPES(C_64F, C_64F, C_64F, 64F))                                                       \
    FAMILY(X, H,    , TYPES(R_16F, R_16F, R_16F, 16F))                                                       \
    WIDTHS(X, cublasSgemmEx,              (OPERANDS(ONE_EX)),          1, TYPES(R_16F, R_32F, R_32F, 32F))   \
    WIDTHS(X, cublasCgemmEx,              (OPERANDS(ONE_EX)),          1, TYPES(C_32F, C_32F, C_32F, 32F))   \
    WIDTHS(X, cublasGemmEx,               (OPERANDS(ONE_EX), COMPUTE), 1, BF16)                              \
    WIDTHS(X, cublasGemmStridedBatchedEx, (OPERANDS(SPACED_EX), p->batch, COMPUTE), 3, BF16)                 \
    WIDTHS(X, cublasGemmBatchedEx,        (OPERANDS(LISTED_EX), p->batch, COMPUTE), 3, BF16)
/* clang-format on */

#define CALLER(name, arguments, ...)                                                                         \
    static cublasStatus_t call_##name(const product *p)                                                      \
    {                                                                                                        \
        return name arguments;                                                                               \
    }
FUNCTIONS(CALLER)

cublasStatus_t gemm_ex(const product *p)
{
    return call_cublasGemmEx(p);
}

static void check(const char *name, cublasStatus_t (*call)(const product *p), product p)
{
    prepare(&p);
    MUST(cublasSetPointerMode(handle,
                              p.device_scalars ? CUBLAS_POINTER_MODE_DEVICE : CUBLAS_POINTER_MODE_HOST));
    judge(name, call(&p), &p);
}

void check_gemm_ex(const char *name, product p)
{
    check(name, gemm_ex, p);
}

/* The operations and the pointer mode change from each call to the next. */
void every_function(void)
{
#define ROW(name, arguments, matrices, ...) {#name, call_##name, {__VA_ARGS__, .batch = (matrices)}},
    static const struct {
        const char *name;
        cublasStatus_t (*call)(const product *p);
        product product;
    } rows[] = {FUNCTIONS(ROW)};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        for (size_t turn = 0; turn < 3; turn++) {
            product p = rows[i].product;
            p.transa = (cublasOperation_t)turn;
            p.transb = (cublasOperation_t)((i + turn) % 3);
            p.device_scalars = turn == 1 && p.scalar != CUDA_R_16F;
            p.beta_zero = turn == 2;
            check(rows[i].name, rows[i].call, p);
        }
    }
}

void every_mix(void)
{
    check_gemm_ex("bf16 into f32", (product){TYPES(R_16BF, R_32F, R_32F, 32F)});
    check_gemm_ex("f16", (product){TYPES(R_16F, R_16F, R_32F, 32F)});
    check_gemm_ex("f16 sums", (product){TYPES(R_16F, R_16F, R_16F, 16F)});
    check_gemm_ex("tf32", (product){TYPES(R_32F, R_32F, R_32F, 32F_FAST_TF32)});
    check_gemm_ex("pedantic f64", (product){TYPES(R_64F, R_64F, R_64F, 64F_PEDANTIC)});
    check_gemm_ex("cf64", (product){TYPES(C_64F, C_64F, C_64F, 64F), .transb = CUBLAS_OP_C});
    check_gemm_ex("int8", (product){INT8, .transa = CUBLAS_OP_T});
    check_gemm_ex("one column", (product){BF16, .n = 1});
    product as_cupy = {TYPES(C_32F, C_32F, C_32F, 32F)};
    as_cupy.compute = (cublasComputeType_t)CUDA_C_32F;
    check_gemm_ex("a data type as the compute type", as_cupy);
}

static void print_status(const char *name, product p)
{
    printf("%s: status %d\n", name, gemm_ex(&p));
}

/* `change` is a statement on `p`. */
#define TRY_WITH(change)                                                                                     \
    do {                                                                                                     \
        product p = good;                                                                                    \
        change;                                                                                              \
        print_status(#change, p);                                                                            \
    } while (0)

void gemm_oddities(void)
{
    check_gemm_ex("f16 scalars on the device",
                  (product){TYPES(R_16F, R_16F, R_16F, 16F), .device_scalars = true});
    check_gemm_ex("int8 into f32", (product){TYPES(R_8I, R_32F, R_32F, 32F), .transa = CUBLAS_OP_T});
    product good = {F32};
    prepare(&good);
    TRY_WITH(p.m = -1);
    TRY_WITH(p.n = 0);
    TRY_WITH(p.a.ld = p.m - 1);
    TRY_WITH((p.n = 1, p.c.ld = 1));
    TRY_WITH(p.transa = (cublasOperation_t)7);
    TRY_WITH(p.compute = CUBLAS_COMPUTE_64F);
    TRY_WITH(p.b.type = CUDA_R_16F);
    TRY_WITH(p.c.device = p.a.device);
    printf("real operands for cublasCgemmEx: status %d\n", call_cublasCgemmEx(&good));
    free_product(&good);
    product large = {TYPES(R_32F, R_32F, R_32F, 32F_PEDANTIC), .m = 512, .n = 512, .k = 256};
    prepare(&large);
    print_status("large and pedantic", large);
    free_product(&large);
}
