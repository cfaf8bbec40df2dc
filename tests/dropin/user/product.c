#include "product.h"

#include <gemmsmith/gemmsmith.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { GAP = 16, MOST_MATRICES = 4 };

void must_be_zero(int status, const char *call)
{
    if (status == 0)
        return;
    printf("%s returned %d\n", call, status);
    exit(EXIT_FAILURE);
}

/* The library lends only its conversions. */
static gms_type format_of(cudaDataType type)
{
    static const gms_type formats[] = {
        [CUDA_R_16F] = GMS_F16, [CUDA_R_16BF] = GMS_BF16, [CUDA_R_32F] = GMS_F32,
        [CUDA_R_64F] = GMS_F64, [CUDA_C_32F] = GMS_CF32,  [CUDA_C_64F] = GMS_CF64,
        [CUDA_R_8I] = GMS_S8,   [CUDA_R_32I] = GMS_S32,   [CUDA_R_8F_E4M3] = GMS_E4M3};
    return formats[type];
}

static int parts_of(const array *x)
{
    return x->type == CUDA_C_32F || x->type == CUDA_C_64F ? 2 : 1;
}

static size_t count_of(const array *x)
{
    return (size_t)x->stride * (size_t)x->batch;
}

static size_t bytes_of(const array *x)
{
    return count_of(x) * (size_t)gms_type_bits(format_of(x->type)) / 8;
}

static void *device_copy(const void *host, size_t bytes)
{
    CUdeviceptr device;
    MUST(DRIVER(cuMemAlloc_v2)(&device, bytes));
    MUST(DRIVER(cuMemcpyHtoD_v2)(device, host, bytes));
    MUST(DRIVER(cuStreamSynchronize)(NULL));
    return (void *)device;
}

static void upload(array *x)
{
    x->host = malloc(bytes_of(x));
    MUST(gms_from_doubles(x->host, format_of(x->type), x->values, (int64_t)count_of(x)));
    x->device = device_copy(x->host, bytes_of(x));
    void *pointers[MOST_MATRICES];
    for (int i = 0; i < x->batch; i++)
        pointers[i] = (char *)x->device + bytes_of(x) / (size_t)x->batch * (size_t)i;
    x->pointers = device_copy(pointers, sizeof *pointers * (size_t)x->batch);
}

array make_array(cudaDataType type, int rows, int cols, int batch, bool row_major)
{
    static _Thread_local uint32_t random = 1;
    array x = {type, row_major, rows, cols, .ld = (row_major ? cols : rows) + GAP, .batch = batch};
    x.stride = x.ld * (row_major ? rows : cols) + GAP;
    x.values = calloc(2 * count_of(&x), sizeof *x.values);
    for (size_t i = 0; i < 2 * count_of(&x); i++) {
        random = random * 1664525 + 1013904223;
        x.values[i] = (int)(random >> 16) % 5 - 2;
    }
    upload(&x);
    return x;
}

static array make_scalar(cudaDataType type, double real, double imaginary)
{
    array x = {
        type, .rows = 1, .cols = 1, .ld = 1, .stride = 1, .batch = 1, .values = calloc(2, sizeof(double))};
    x.values[0] = real;
    x.values[1] = imaginary;
    upload(&x);
    return x;
}

void free_array(array *x)
{
    free(x->values);
    free(x->host);
    MUST(DRIVER(cuMemFree_v2)((CUdeviceptr)x->device));
    MUST(DRIVER(cuMemFree_v2)((CUdeviceptr)x->pointers));
}

static array make_operand(const product *p, cublasOperation_t operation, int rows, int cols)
{
    const bool plain = operation == CUBLAS_OP_N;
    return make_array(p->input, plain ? rows : cols, plain ? cols : rows, p->batch, p->row_major);
}

void prepare(product *p)
{
    p->m = p->m ? p->m : 48;
    p->n = p->n ? p->n : 32;
    p->k = p->k ? p->k : 16;
    p->batch = p->batch ? p->batch : 1;
    p->a = make_operand(p, p->transa, p->m, p->k);
    p->b = make_operand(p, p->transb, p->k, p->n);
    p->c = make_array(p->output, p->m, p->n, p->batch, p->row_major);
    p->d = p->separate_d ? make_array(p->output, p->m, p->n, p->batch, p->row_major) : p->c;
    const bool bias_is_bf16 = p->input == CUDA_R_8F_E4M3 && p->output == CUDA_R_32F;
    p->bias = make_array(bias_is_bf16 ? CUDA_R_16BF : p->output, p->m, 1, p->batch, false);
    p->a_scales =
        p->scaled_by_line ? make_array(CUDA_R_32F, p->m, 1, 1, false) : make_scalar(CUDA_R_32F, 0.5, 0);
    p->b_scales =
        p->scaled_by_line ? make_array(CUDA_R_32F, p->n, 1, 1, false) : make_scalar(CUDA_R_32F, 4, 0);
    const bool whole = p->scalar == CUDA_R_32I;
    p->scalars[0] = make_scalar(p->scalar, whole ? 1 : 0.5, 2);
    p->scalars[1] = p->beta_zero ? make_scalar(p->scalar, 0, 0) : make_scalar(p->scalar, whole ? 1 : -3, 1);
    p->alpha = p->device_scalars ? p->scalars[0].device : p->scalars[0].host;
    p->beta = p->device_scalars ? p->scalars[1].device : p->scalars[1].host;
}

static double *place_of(const array *x, int matrix, int row, int col)
{
    const int index = matrix * x->stride + (x->row_major ? row * x->ld + col : col * x->ld + row);
    return x->values + (ptrdiff_t)index * parts_of(x);
}

static double complex element(const array *x, cublasOperation_t operation, int matrix, int i, int j)
{
    const double *at = operation == CUBLAS_OP_N ? place_of(x, matrix, i, j) : place_of(x, matrix, j, i);
    const double imaginary = parts_of(x) == 2 ? at[1] : 0;
    return at[0] + I * (operation == CUBLAS_OP_C ? -imaginary : imaginary);
}

static double complex plain(const array *x, int matrix, int i, int j)
{
    return element(x, CUBLAS_OP_N, matrix, i, j);
}

static double complex expected(const product *p, int matrix, int i, int j)
{
    double complex sum = 0;
    for (int l = 0; l < p->k; l++)
        sum += element(&p->a, p->transa, matrix, i, l) * element(&p->b, p->transb, matrix, l, j);
    if (p->scaled)
        sum *= plain(&p->a_scales, 0, p->scaled_by_line ? i : 0, 0) *
               plain(&p->b_scales, 0, p->scaled_by_line ? j : 0, 0);
    sum = plain(&p->scalars[0], 0, 0, 0) * sum + plain(&p->scalars[1], 0, 0, 0) * plain(&p->c, matrix, i, j);
    if (p->epilogue & CUBLASLT_EPILOGUE_BIAS)
        sum += plain(&p->bias, p->bias_per_matrix ? matrix : 0, i, 0);
    const double x = creal(sum);
    if (p->epilogue & CUBLASLT_EPILOGUE_GELU)
        return x / 2 * (1 + tanh(sqrt(2 / M_PI) * (x + 0.044715 * x * x * x)));
    return p->epilogue & CUBLASLT_EPILOGUE_RELU ? fmax(x, 0) : sum;
}

/* Whether the device's memory holds `values`. */
static bool holds_values(const array *x, double tolerance)
{
    double *found = calloc(2 * count_of(x), sizeof *found);
    MUST(DRIVER(cuCtxSynchronize)());
    MUST(DRIVER(cuMemcpyDtoH_v2)(x->host, (CUdeviceptr)x->device, bytes_of(x)));
    MUST(gms_to_doubles(found, x->host, format_of(x->type), (int64_t)count_of(x)));
    bool same = true;
    for (size_t i = 0; i < count_of(x) * (size_t)parts_of(x); i++)
        same &= fabs(found[i] - x->values[i]) <= tolerance * (1 + fabs(x->values[i]));
    free(found);
    return same;
}

bool is_untouched(const array *x)
{
    return holds_values(x, 0);
}

void free_product(product *p)
{
    array *const arrays[] = {&p->a,        &p->b,          &p->c,          &p->bias, &p->a_scales,
                             &p->b_scales, &p->scalars[0], &p->scalars[1], &p->d};
    for (size_t i = 0; i < sizeof arrays / sizeof(array *) - !p->separate_d; i++)
        free_array(arrays[i]);
}

/* The sums are small enough for every type to hold them exactly. */
bool finish(product *p)
{
    for (int matrix = 0; matrix < p->batch; matrix++) {
        for (int i = 0; i < p->m * p->n; i++) {
            const double complex value = expected(p, matrix, i % p->m, i / p->m);
            memcpy(place_of(&p->d, matrix, i % p->m, i / p->m), &value,
                   sizeof(double) * (size_t)parts_of(&p->d));
        }
    }
    const double gelu_error = p->output == CUDA_R_32F ? 1e-3 : 1e-2;
    const bool right = holds_values(&p->d, p->epilogue & CUBLASLT_EPILOGUE_GELU ? gelu_error : 0);
    free_product(p);
    return right;
}
