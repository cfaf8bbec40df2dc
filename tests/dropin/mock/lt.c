/* libcublasLt.so.13. Attributes have the sizes and defaults that the real one reports. */
#include "mock.h"

#include <stdlib.h>
#include <string.h>

enum { ATTRIBUTES = 64, FILL_MODE = 6, FILL_FULL = 2, AUX_DATA_TYPE = 22 };

typedef struct descriptor {
    char sizes[ATTRIBUTES]; /* as digits */
    int64_t values[ATTRIBUTES];
} descriptor;

static blas_status create(descriptor **made, descriptor contents)
{
    *made = malloc(sizeof contents);
    **made = contents;
    return BLAS_OK;
}

GMS_API blas_status cublasLtMatmulDescCreate(descriptor **made, int compute_type, int scale_type)
{
    descriptor contents = {"444444448088888448888848814000044444848",
                           {compute_type,
                            scale_type, [FILL_MODE] = FILL_FULL, [LT_EPILOGUE] = LT_EPILOGUE_NONE,
                            [AUX_DATA_TYPE] = -1, [LT_BIAS_DATA_TYPE] = -1}};
    contents.sizes[MOCK_FUTURE_ATTRIBUTE] = '4';
    return create(made, contents);
}

GMS_API blas_status cublasLtMatrixLayoutCreate(descriptor **made, int type, int64_t rows, int64_t cols,
                                               int64_t ld)
{
    return create(made, (descriptor){"448884884", {type, LT_ORDER_COL, rows, cols, ld, 1}});
}

static blas_status destroy(descriptor *made)
{
    free(made);
    return BLAS_OK;
}

static size_t size_of(const descriptor *from, int id)
{
    return id < ATTRIBUTES && from->sizes[id] ? (size_t)(from->sizes[id] - '0') : 0;
}

static blas_status get(descriptor *from, int id, void *value, size_t bytes, size_t *size)
{
    if (!size_of(from, id) || (bytes ? bytes != size_of(from, id) : !size))
        return MOCK_INVALID_VALUE;
    if (bytes)
        memcpy(value, &from->values[id], bytes);
    if (size)
        *size = size_of(from, id);
    return BLAS_OK;
}

static blas_status set(descriptor *to, int id, const void *value, size_t bytes)
{
    if (bytes != size_of(to, id))
        return MOCK_INVALID_VALUE;
    memcpy(&to->values[id], value, bytes);
    return BLAS_OK;
}

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define ALIAS(name, function) GMS_API __typeof__(function) name __attribute__((alias(#function)));
ALIAS(cublasLtMatmulDescDestroy, destroy)
ALIAS(cublasLtMatmulDescGetAttribute, get)
ALIAS(cublasLtMatmulDescSetAttribute, set)
ALIAS(cublasLtMatrixLayoutDestroy, destroy)
ALIAS(cublasLtMatrixLayoutGetAttribute, get)
ALIAS(cublasLtMatrixLayoutSetAttribute, set)

GMS_API blas_status cublasLtMatmul(void *handle MATMUL_PARAMETERS(AS_PARAMETER))
{
    printf("cuBLASLt: cublasLtMatmul %p", handle);
    MATMUL_PARAMETERS(PRINT_ARGUMENT)
    puts("");
    return MOCK_STATUS;
}
