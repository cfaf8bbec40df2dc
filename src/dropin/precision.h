/* What cuBLAS's types and modes mean here. The profiler reads cuBLAS's logs by the same rules. */
#pragma once

#include "blas_api.h"

#include <gemmsmith/gemmsmith.h>
#include <stdbool.h>

/* GMS_NO_TYPE for one that the drop-in never serves. */
static inline gms_type type_of_blas(int type)
{
    static const gms_type types[] = {
        [BLAS_F32] = GMS_F32,   [BLAS_F64] = GMS_F64,   [BLAS_F16] = GMS_F16, [BLAS_S8] = GMS_S8,
        [BLAS_CF32] = GMS_CF32, [BLAS_CF64] = GMS_CF64, [BLAS_S32] = GMS_S32, [BLAS_BF16] = GMS_BF16,
        [BLAS_E4M3] = GMS_E4M3, [BLAS_E5M2] = GMS_E5M2};
    return (size_t)type < sizeof types / sizeof *types ? types[type] : GMS_NO_TYPE;
}

/* The fastest math that is as precise as the caller asked. So f16 sums are kept in f32, and permission to cut
 * f32 inputs to 16 bits is taken as permission to cut them to tf32. */
static inline gms_math math_of_blas(int compute_type, int math_mode, gms_type a)
{
    const int mode = math_mode & ~BLAS_MATH_FULL_REDUCTION;
    if (a == GMS_S8) /* exact either way */
        return GMS_MATH_DEFAULT;
    if (mode == BLAS_MATH_PEDANTIC || compute_type == BLAS_COMPUTE_16F_PEDANTIC ||
        compute_type == BLAS_COMPUTE_32F_PEDANTIC || compute_type == BLAS_COMPUTE_64F_PEDANTIC)
        return GMS_MATH_STRICT;
    const bool may_cut = compute_type == BLAS_COMPUTE_32F
                             ? mode == BLAS_MATH_TF32 || mode == BLAS_MATH_TENSOR_OP
                             : compute_type == BLAS_COMPUTE_32F_FAST_TF32 ||
                                   compute_type == BLAS_COMPUTE_32F_FAST_16F ||
                                   compute_type == BLAS_COMPUTE_32F_FAST_16BF;
    return may_cut && (a == GMS_F32 || a == GMS_CF32) ? GMS_MATH_TF32 : GMS_MATH_DEFAULT;
}
