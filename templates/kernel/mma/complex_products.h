/* The products of complex fragments, each from four real products or, with THREE_PRODUCTS, from three.
 * Conjugation costs nothing. With its parts exchanged, a becomes i conj(a), and a finished sum can be turned
 * back. That gives conj(a) b, whose conjugate is a conj(b). */
#pragma once

#include "args/mma.h"
#include "kernel/mma/fragments.h"

enum { REAL, IMAGINARY, BOTH, SUM_PARTS = THREE_PRODUCTS ? 3 : 2 };

typedef struct sum_fragment {
    mma_sum part[SUM_PARTS][MMA_C_ELEMENTS];
} sum_fragment;

typedef struct factor {
    mma_operand part[3][MOST_REGISTERS]; /* the third is the sum of the two, or else minus the second */
} factor;

DEVICE factor factor_of(const fragment *loaded)
{
    factor f;
    UNROLL
    for (int i = 0; i < MOST_REGISTERS; i++) {
        const double real = loaded->part[REAL][i], imaginary = loaded->part[IMAGINARY][i];
        f.part[REAL][i] = real;
        f.part[IMAGINARY][i] = imaginary;
        f.part[BOTH][i] = THREE_PRODUCTS ? real + imaginary : -imaginary;
    }
    return f;
}

DEVICE void add_parts(sum_fragment *sums, int sum, const factor *a, int a_part, const factor *b, int b_part)
{
    UNROLL
    for (int j = 0; j < FRAGMENTS_N; j++)
        mma(sums[j].part[sum], a->part[a_part], b[j].part[b_part]);
}

DEVICE void add_products(sum_fragment *sums, const factor *a, const factor *b, int form, bool backwards)
{
    (void)form, (void)backwards;
    add_parts(sums, REAL, a, REAL, b, REAL);
#if THREE_PRODUCTS
    add_parts(sums, IMAGINARY, a, IMAGINARY, b, IMAGINARY);
    add_parts(sums, BOTH, a, BOTH, b, BOTH);
#else
    add_parts(sums, IMAGINARY, a, REAL, b, IMAGINARY);
    add_parts(sums, REAL, a, IMAGINARY, b, BOTH);
    add_parts(sums, IMAGINARY, a, IMAGINARY, b, REAL);
#endif
}

DEVICE number sum_of(const gms_mma_args *args, const sum_fragment *sums, int i)
{
    const double first = sums->part[REAL][i], second = sums->part[IMAGINARY][i];
    const double real = THREE_PRODUCTS ? first - second : first;
    const double imaginary = THREE_PRODUCTS ? sums->part[SUM_PARTS - 1][i] - (first + second) : second;
    const bool turned = args->first_part != 0;
    const double other = turned ? real : imaginary;
    /* Subtracting from zero never gives -0. */
    return number_of_parts(turned ? imaginary : real, turned != args->gemm.b.conjugate ? 0 - other : other);
}
