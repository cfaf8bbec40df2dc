/* The real cuBLAS libraries that the program has loaded, and how the drop-in stands in front of them. One
 * process may hold two major versions, so each entry point exists once for each. */
#pragma once

#include "blas_api.h"

#include <stdbool.h>

/* NOLINTBEGIN(bugprone-macro-parentheses) */

#define GEMM_POINTER(name, Size, PARAMETERS, ...)                                                            \
    blas_status (*name)(void *handle PARAMETERS(AS_PARAMETER, Size));
#define FUNCTION_POINTER(name, parameters) blas_status(*name) parameters;

typedef struct real_blas {
    BLAS_GEMMS(GEMM_POINTER)
    BLAS_HANDLE_FUNCTIONS(FUNCTION_POINTER)
} real_blas;

enum { LT_MOST_ATTRIBUTES = 64 };

/* The attributes that this version gives a kind of descriptor, and their values in a new one. */
typedef struct lt_schema {
    blas_status (*get)(void *descriptor, int id, void *value, size_t bytes, size_t *size);
    size_t sizes[LT_MOST_ATTRIBUTES]; /* 0 where there is none */
    uint64_t defaults[LT_MOST_ATTRIBUTES];
} lt_schema;

typedef struct real_lt {
    blas_status (*cublasLtMatmul)(void *handle MATMUL_PARAMETERS(AS_PARAMETER));
    LT_DESCRIPTOR_FUNCTIONS(FUNCTION_POINTER)
    lt_schema operation, layout;
} real_lt;

#define EXPORT_VERSION(version, library, name, parameters, body)                                             \
    __asm__(".symver v" #version "_" #name ", " #name "@" #library ".so." #version);                         \
    __attribute__((visibility("default"))) blas_status v##version##_##name parameters                        \
    {                                                                                                        \
        const __auto_type real = find_##library(version);                                                    \
        return real ? (body) : BLAS_NOT_INITIALIZED;                                                         \
    }

/* Defines the function `name` of `library`. `body` is its result, and sees the library as `real`. */
#define EXPORT(...) EXPORT_VERSION(12, __VA_ARGS__) EXPORT_VERSION(13, __VA_ARGS__)

/* NOLINTEND(bugprone-macro-parentheses) */

enum { OLDEST_CUBLAS = 12, NEWEST_CUBLAS = 13 };

/* NULL, after logging an error, if the program has not loaded it. */
const real_blas *find_libcublas(int version);
const real_lt *find_libcublasLt(int version);

/* Whether `address` is code of a cuBLAS library. */
bool is_inside_cublas(const void *address);
