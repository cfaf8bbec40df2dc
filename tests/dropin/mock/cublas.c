/* libcublas.so.VERSION. */
#include "mock.h"

#include <stdlib.h>

typedef struct state {
    void *stream;
    int math_mode, pointer_mode, sms;
} state;

GMS_API blas_status cublasCreate_v2(state **handle)
{
    *handle = calloc(1, sizeof **handle);
    return BLAS_OK;
}

GMS_API blas_status cublasDestroy_v2(state *handle)
{
    free(handle);
    return BLAS_OK;
}

GMS_API blas_status cublasSetWorkspace_v2(state *handle, void *memory, size_t bytes)
{
    (void)handle, (void)bytes;
    return (uintptr_t)memory % 256 ? MOCK_INVALID_VALUE : BLAS_OK;
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define PROPERTY(name, Type, member)                                                                         \
    GMS_API blas_status cublasSet##name(state *handle, Type value)                                           \
    {                                                                                                        \
        handle->member = value;                                                                              \
        return BLAS_OK;                                                                                      \
    }                                                                                                        \
    GMS_API blas_status cublasGet##name(const state *handle, Type *value)                                    \
    {                                                                                                        \
        if (!handle)                                                                                         \
            return BLAS_NOT_INITIALIZED;                                                                     \
        *value = handle->member;                                                                             \
        return BLAS_OK;                                                                                      \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

PROPERTY(Stream_v2, void *, stream)
PROPERTY(MathMode, int, math_mode)
PROPERTY(PointerMode_v2, int, pointer_mode)
PROPERTY(SmCountTarget, int, sms)

#define MOCK_GEMM(name, Size, PARAMETERS, ...)                                                               \
    GMS_API blas_status name(void *handle PARAMETERS(AS_PARAMETER, Size))                                    \
    {                                                                                                        \
        printf("cuBLAS %d: " #name " %p", VERSION, handle);                                                  \
        PARAMETERS(PRINT_ARGUMENT, Size)                                                                     \
        puts("");                                                                                            \
        return MOCK_STATUS;                                                                                  \
    }

BLAS_GEMMS(MOCK_GEMM)

#if VERSION == 13
blas_status cublasLtMatmul(void *handle MATMUL_PARAMETERS(AS_PARAMETER));

#define AS_ZERO(type, name) , 0

/* Stands for the functions that cuBLAS builds on cuBLASLt. */
GMS_API blas_status cublasSsyrk_v2(void *handle)
{
    return cublasLtMatmul(handle MATMUL_PARAMETERS(AS_ZERO));
}
#endif
