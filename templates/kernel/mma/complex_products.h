/* The products of complex fragments, each from four real products or, with THREE_PRODUCTS, from three. */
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

/* Conjugates. Flipping no bits also has a use: it moves a part, once, from beside its twin to beside the
 * other parts of its kind. ptxas would repeat a plain move for every instruction that reads it. */
DEVICE factor factor_of(const gms_mma_operand *operand, const fragment *loaded, int registers)
{
    factor f = {0};
    UNROLL
    for (int i = 0; i < registers; i++) {
        const double real = f64_from_bits(f64_bits(loaded->part[REAL][i]) ^ operand->flips[REAL]);
        const double imaginary =
            f64_from_bits(f64_bits(loaded->part[IMAGINARY][i]) ^ operand->flips[IMAGINARY]);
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

DEVICE number sum_of(const sum_fragment *sums, int i)
{
    const double first = sums->part[REAL][i], second = sums->part[IMAGINARY][i];
    return THREE_PRODUCTS ? number_of_parts(first - second, sums->part[SUM_PARTS - 1][i] - (first + second))
                          : number_of_parts(first, second);
}
