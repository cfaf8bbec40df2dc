/* Scenes with cublasLtMatmul. */
#include "../mock/mock.h"
#include "scenes.h"

#define SET(kind, descriptor, attribute, Type, value)                                                        \
    MUST(cublasLt##kind##SetAttribute(descriptor, attribute, &(Type){value}, sizeof(Type)))
#define SET_LAYOUT(layout, name, ...) SET(MatrixLayout, layout, CUBLASLT_MATRIX_LAYOUT_##name, __VA_ARGS__)
#define SET_OPERATION(operation, name, ...)                                                                  \
    SET(MatmulDesc, operation, CUBLASLT_MATMUL_DESC_##name, __VA_ARGS__)

enum { MATRICES = 4 };

typedef struct matmul {
    product p;
    cublasLtMatmulDesc_t operation;
    cublasLtMatrixLayout_t layouts[MATRICES];
} matmul;

static cublasLtMatrixLayout_t layout_of(const array *x, bool pointer_array)
{
    cublasLtMatrixLayout_t layout;
    MUST(cublasLtMatrixLayoutCreate(&layout, x->type, (uint64_t)x->rows, (uint64_t)x->cols, x->ld));
    SET_LAYOUT(layout, ORDER, int32_t, x->row_major ? CUBLASLT_ORDER_ROW : CUBLASLT_ORDER_COL);
    SET_LAYOUT(layout, BATCH_COUNT, int32_t, x->batch);
    if (pointer_array)
        SET_LAYOUT(layout, BATCH_MODE, uint32_t, LT_BATCH_POINTER_ARRAY);
    else
        SET_LAYOUT(layout, STRIDED_BATCH_OFFSET, int64_t, x->stride);
    return layout;
}

static cublasLtMatmulDesc_t operation_of(const product *p)
{
    cublasLtMatmulDesc_t operation;
    MUST(cublasLtMatmulDescCreate(&operation, p->compute, p->scalar));
    SET_OPERATION(operation, TRANSA, int32_t, p->transa);
    SET_OPERATION(operation, TRANSB, int32_t, p->transb);
    SET_OPERATION(operation, POINTER_MODE, int32_t, p->device_scalars);
    SET_OPERATION(operation, EPILOGUE, uint32_t, p->epilogue ? p->epilogue : CUBLASLT_EPILOGUE_DEFAULT);
    if (p->epilogue & CUBLASLT_EPILOGUE_BIAS)
        SET_OPERATION(operation, BIAS_POINTER, void *, p->bias.device);
    if (p->bias_per_matrix)
        SET_OPERATION(operation, BIAS_BATCH_STRIDE, int64_t, p->bias.stride);
    if (p->scaled) {
        SET_OPERATION(operation, A_SCALE_POINTER, void *, p->a_scales.device);
        SET_OPERATION(operation, B_SCALE_POINTER, void *, p->b_scales.device);
    }
    if (p->scaled_by_line) {
        SET_OPERATION(operation, A_SCALE_MODE, int32_t, CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F);
        SET_OPERATION(operation, B_SCALE_MODE, int32_t, CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F);
    }
    return operation;
}

static matmul describe(product p)
{
    prepare(&p);
    const bool listed = p.pointer_arrays;
    return (matmul){
        p,
        operation_of(&p),
        {layout_of(&p.a, listed), layout_of(&p.b, listed), layout_of(&p.c, listed), layout_of(&p.d, listed)}};
}

static void *address_of(const product *p, const array *x)
{
    return p->pointer_arrays ? x->pointers : x->device;
}

/* A cuBLAS handle is also one of cuBLASLt. */
static cublasStatus_t run(matmul *call, const array *workspace)
{
    const product *p = &call->p;
    const cublasStatus_t status =
        cublasLtMatmul((cublasLtHandle_t)handle, call->operation, p->alpha, address_of(p, &p->a),
                       call->layouts[0], address_of(p, &p->b), call->layouts[1], p->beta,
                       address_of(p, &p->c), call->layouts[2], address_of(p, &p->d), call->layouts[3], NULL,
                       workspace ? workspace->device : NULL, workspace ? (size_t)workspace->rows : 0, stream);
    MUST(cublasLtMatmulDescDestroy(call->operation));
    for (size_t i = 0; i < MATRICES; i++)
        MUST(cublasLtMatrixLayoutDestroy(call->layouts[i]));
    return status;
}

void check_matmul(const char *name, product p, const array *workspace)
{
    matmul call = describe(p);
    judge(name, run(&call, workspace), &call.p);
}

#define CHECK(...) check_matmul(#__VA_ARGS__, (product){__VA_ARGS__}, NULL)

void every_matmul(void)
{
    CHECK(F32);
    CHECK(F32, .separate_d = true, .device_scalars = true, .transb = CUBLAS_OP_T);
    CHECK(BF16, .row_major = true, .transa = CUBLAS_OP_T, .batch = 3);
    CHECK(BF16, .pointer_arrays = true, .batch = 3);
    CHECK(TYPES(R_16F, R_16F, R_16F, 16F));
    CHECK(TYPES(C_64F, C_64F, C_64F, 64F), .transa = CUBLAS_OP_C);
    CHECK(INT8, .transa = CUBLAS_OP_T);
    CHECK(FP8(R_16BF), .scaled = true);
    CHECK(FP8(R_16BF), .scaled = true, .scaled_by_line = true, .beta_zero = true);

    const cublasLtEpilogue_t epilogues[] = {CUBLASLT_EPILOGUE_BIAS, CUBLASLT_EPILOGUE_RELU,
                                            CUBLASLT_EPILOGUE_GELU, CUBLASLT_EPILOGUE_RELU_BIAS,
                                            CUBLASLT_EPILOGUE_GELU_BIAS};
    for (size_t i = 0; i < COUNT_OF(epilogues); i++) {
        CHECK(F32, .epilogue = epilogues[i]);
        CHECK(BF16, .epilogue = epilogues[i], .transa = CUBLAS_OP_T, .beta_zero = true);
    }
    CHECK(TYPES(R_64F, R_64F, R_64F, 64F), .epilogue = CUBLASLT_EPILOGUE_BIAS);
    CHECK(TYPES(R_16F, R_32F, R_32F, 32F), .epilogue = CUBLASLT_EPILOGUE_BIAS, .batch = 3);
    CHECK(BF16, .epilogue = CUBLASLT_EPILOGUE_BIAS, .batch = 3, .bias_per_matrix = true);
    CHECK(FP8(R_32F), .scaled = true, .epilogue = CUBLASLT_EPILOGUE_BIAS);
}

/* `change` is a statement on `call`. */
#define TRY_WITH(change, ...)                                                                                \
    do {                                                                                                     \
        matmul call = describe((product){__VA_ARGS__});                                                      \
        change;                                                                                              \
        printf("%s: status %d\n", #change, run(&call, NULL));                                                \
        free_product(&call.p);                                                                               \
    } while (0)

/* Only for the mock: some of these would write past their memory. */
void matmul_oddities(void)
{
    TRY_WITH(SET_OPERATION(call.operation, EPILOGUE, uint32_t, CUBLASLT_EPILOGUE_BGRADA), BF16);
    TRY_WITH(SET_OPERATION(call.operation, EPILOGUE, uint32_t, CUBLASLT_EPILOGUE_BIAS), BF16);
    TRY_WITH(SET_OPERATION(call.operation, AMAX_D_POINTER, void *, call.p.a_scales.device), FP8(R_16BF));
    TRY_WITH(SET_OPERATION(call.operation, A_SCALE_MODE, int32_t, CUBLASLT_MATMUL_MATRIX_SCALE_VEC128_32F),
             FP8(R_16BF), .scaled = true);
    TRY_WITH(SET_OPERATION(call.operation, POINTER_MODE, int32_t, CUBLASLT_POINTER_MODE_DEVICE_VECTOR), F32);
    TRY_WITH(SET_OPERATION(call.operation, SCALE_TYPE, int32_t, CUDA_R_64F), F32);
    TRY_WITH(SET_OPERATION(call.operation, FILL_MODE, int32_t, CUBLAS_FILL_MODE_LOWER), F32);
    TRY_WITH(SET(MatmulDesc, call.operation, (int)MOCK_FUTURE_ATTRIBUTE, int32_t, 1), F32);
    TRY_WITH(SET_LAYOUT(call.layouts[0], ORDER, int32_t, CUBLASLT_ORDER_COL32), INT8);
    TRY_WITH(SET_LAYOUT(call.layouts[1], PLANE_OFFSET, int64_t, 4096), TYPES(C_32F, C_32F, C_32F, 32F));
    TRY_WITH(SET_LAYOUT(call.layouts[1], BATCH_COUNT, int32_t, 1), F32, .batch = 2);
    TRY_WITH(SET_LAYOUT(call.layouts[1], ROWS, uint64_t, 8), F32);
}
