/* A factor is alpha, beta or d_scale after checking: a value in the type that kernels apply, or its address.
 */
#pragma once

#include "args/common.h"
#include "error.h"

static inline bool gms_is_host_zero(const gms_scalar *scalar)
{
    return !scalar->device && scalar->real == 0 && scalar->imag == 0;
}

/* `factor` starts as zero. */
gms_status gms_make_factor(const gms_scalar *scalar, const char *field, gms_type type, gms_factor *factor);

/* Fails if a finite value would become infinite. */
gms_status gms_narrow_scalar(double value, const char *field, float *part);
