/* The types, precision and scalars of a call, by the rules that cuBLAS and cuBLASLt share. */
#pragma once

#include "outcome.h"

#include <gemmsmith/gemmsmith.h>

typedef struct arithmetic {
    int compute_type, math_mode, pointer_mode;
    gms_type scalar_type; /* GMS_NO_TYPE for the one that goes with the others */
    const void *alpha, *beta;
} arithmetic;

/* Sets `math`, `alpha` and `beta` of a problem whose matrices have their types. */
outcome set_arithmetic(const arithmetic *asked, gms_problem *problem);

/* The matrix as a product sees it, after one of BLAS_OP_N, T and C. */
outcome apply_operation(int operation, gms_matrix *matrix);
