/* The products of fragments of a real type. complex_products.h gives the same names. */
#pragma once

#include "args/mma.h"
#include "kernel/mma/fragments.h"

typedef struct sum_fragment {
    mma_sum part[1][MMA_C_ELEMENTS];
} sum_fragment;

/* A fragment, ready for the instruction. */
typedef fragment factor;

DEVICE factor factor_of(const fragment *loaded)
{
    factor f = *loaded;
#if ROUNDS_TO_TF32
    /* The instruction drops the low 13 bits. The sum keeps an Inf, and moves a NaN out of those bits. */
    UNROLL
    for (int i = 0; i < MOST_REGISTERS; i++) {
        const float x = f32_from_bits(f.part[0][i]);
        f.part[0][i] = __builtin_fabsf(x) <= 0x1.FFFFFEp127F ? f.part[0][i] + 0x1000 : f32_bits(x + x);
    }
#endif
    return f;
}

/* Multiplies one of A's by all of B's. Going `backwards` every other time reuses an operand at the turn. */
DEVICE void add_products(sum_fragment *sums, const factor *a, const factor *b, int form, bool backwards)
{
    UNROLL
    for (int turn = 0; turn < FRAGMENTS_N; turn++) {
        const int j = backwards ? FRAGMENTS_N - 1 - turn : turn;
        mma_sum product[MMA_C_ELEMENTS] = {0};
        mma_in_form(PROMOTES ? product : sums[j].part[0], a->part[0], b[j].part[0], MMA_FORMS > 1 ? form : 0);
        UNROLL
        for (int i = 0; PROMOTES && i < MMA_C_ELEMENTS; i++)
            sums[j].part[0][i] += product[i];
    }
}

DEVICE number sum_of(const gms_mma_args *args, const sum_fragment *sums, int i)
{
    (void)args;
    return sums->part[0][i];
}
