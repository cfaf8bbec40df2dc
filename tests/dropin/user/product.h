/* A product in cuBLAS's own terms: its data, and a check that shares nothing with the drop-in. */
#pragma once

#include <complex.h>
#include <cublasLt.h>
#include <cublas_v2.h>
#include <cuda.h>
#include <dlfcn.h>
#include <stdbool.h>

#define DRIVER(name) ((__typeof__(name) *)dlsym(dlopen("libcuda.so.1", RTLD_LAZY), #name))
#define MUST(call) must_be_zero((int)(call), #call)

void must_be_zero(int status, const char *call);

/* A batch of matrices as they are stored, with gaps between their lines and between them. */
typedef struct array {
    cudaDataType type;
    bool row_major;
    int rows, cols, ld, stride, batch;
    double *values; /* two for each complex element */
    void *host, *device;
    void *pointers; /* on the device, to each matrix */
} array;

typedef struct product {
    cudaDataType input, output, scalar;
    cublasComputeType_t compute;
    cublasOperation_t transa, transb;
    int m, n, k, batch;
    bool device_scalars, beta_zero;
    /* For cuBLASLt. */
    bool separate_d, row_major, pointer_arrays, scaled, scaled_by_line, bias_per_matrix;
    cublasLtEpilogue_t epilogue;

    /* Set by `prepare`. */
    array a, b, c, d, bias, a_scales, b_scales, scalars[2];
    const void *alpha, *beta;
} product;

/* Sizes that are zero get small defaults. */
void prepare(product *p);
/* Whether all of D's memory holds what it should. Frees the product. */
bool finish(product *p);
void free_product(product *p);

/* Its memory holds whole numbers from -2 to 2. */
array make_array(cudaDataType type, int rows, int cols, int batch, bool row_major);
bool is_untouched(const array *x);
void free_array(array *x);
