/* What the program can do. A scene prints a line for each call that fails or gives a wrong result. */
#pragma once

#include "product.h"

#include <stdio.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define TYPES(in, out, scalars, computed)                                                                    \
    .input = CUDA_##in, .output = CUDA_##out, .scalar = CUDA_##scalars, .compute = CUBLAS_COMPUTE_##computed
#define F32 TYPES(R_32F, R_32F, R_32F, 32F)
#define BF16 TYPES(R_16BF, R_16BF, R_32F, 32F)
#define INT8 TYPES(R_8I, R_32I, R_32I, 32I)
#define FP8(out) TYPES(R_8F_E4M3, out, R_32F, 32F), .transa = CUBLAS_OP_T

extern _Thread_local cublasHandle_t handle;
extern _Thread_local CUstream stream;

/* Makes the GPU current on this thread, with a new handle. */
void start_on(int gpu);

/* Finishes the product, and prints what went wrong. */
void judge(const char *name, cublasStatus_t status, product *p);

cublasStatus_t gemm_ex(const product *p);
void check_gemm_ex(const char *name, product p);

void every_function(void);
void every_mix(void);
void gemm_oddities(void);

void check_matmul(const char *name, product p, const array *workspace);
void every_matmul(void);
void matmul_oddities(void);
