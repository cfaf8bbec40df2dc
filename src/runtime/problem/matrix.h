/* What the constructors of matrices and problems leave for the checks. */
#pragma once

#include "error.h"

/* "gms_prb1": marks a problem as made by gms_product, with this layout of its fields. */
#define GMS_PROBLEM_SIGNATURE UINT64_C(0x316272705f736d67)

/* What gms_on_device makes of a null pointer. */
#define GMS_NULL_SCALAR ((const void *)1)

/* How many blocks of scales cover `size` rows or columns. */
static inline int64_t gms_blocks_along(int64_t size, int64_t block)
{
    return block < 1 || size < 1 ? 1 : (size - 1) / block + 1;
}

/* Fails with the bad arguments that a constructor or view recorded in `matrix`. */
gms_status gms_explain_fault(const gms_matrix *matrix, const char *field);
