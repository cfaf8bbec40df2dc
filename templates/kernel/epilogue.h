/* From a finished sum to an element of D, for every loop. Include one header of numbers/ first. */
#pragma once

#include "kernel/views.h"

typedef struct factors {
    number alpha, beta;
    bool uses_sum, uses_c; /* a zero factor must also stop a NaN */
} factors;

DEVICE number load_factor(const gms_factor *factor)
{
    return factor->address ? number_load(factor->address, NUMBER_TYPE) : number_of_factor(factor);
}

DEVICE factors load_factors(const gms_epilogue_args *out)
{
    factors f;
    f.alpha = load_factor(&out->alpha);
    f.beta = load_factor(&out->beta);
    f.uses_sum = !number_is_zero(f.alpha);
    f.uses_c = !number_is_zero(f.beta);
    return f;
}

/* The formula, in its two steps. Every path uses them, so all round alike. */
DEVICE number scale_sum(const factors *f, number sum)
{
    return f->uses_sum ? number_multiply(f->alpha, sum) : number_zero();
}

DEVICE number add_c(const factors *f, number scaled, number c)
{
    return number_add_scaled(f->beta, c, scaled);
}

/* One matrix of C and D. */
typedef struct destination {
    uint64_t c, d;
} destination;

DEVICE destination destination_of(const gms_epilogue_args *out, const factors *f, int64_t batch)
{
    destination to;
    to.c = f->uses_c ? matrix_address(&out->c, batch) : 0;
    to.d = matrix_address(&out->d, batch);
    return to;
}

/* Finishes one element, of any type and stride. */
DEVICE void store_result(const gms_epilogue_args *out, const factors *f, destination to, int64_t row,
                         int64_t col, number sum)
{
    number result = scale_sum(f, sum);
    if (f->uses_c) {
        const number c = number_load(element_address(&out->c, to.c, row, col), out->c.type);
        result = add_c(f, result, out->c.conjugate ? number_conjugate(c) : c);
    }
    number_store(element_address(&out->d, to.d, row, col), out->d.type, result);
}

/* 16 bytes of sums that are neighbours in a row or a column of D. */
enum { RUN = 16 / sizeof(number) };

typedef union run {
    number at[RUN];
    b128 bits;
} run;

DEVICE run run_from_bits(b128 bits)
{
    run r;
    r.bits = bits;
    return r;
}

DEVICE b128 run_bits(run r)
{
    return r.bits;
}

DEVICE run run_zero(void)
{
    const b128 zero = {{0, 0, 0, 0}};
    return run_from_bits(zero);
}

DEVICE run run_add(run a, run b)
{
    UNROLL
    for (int i = 0; i < RUN; i++)
        a.at[i] = number_add(a.at[i], b.at[i]);
    return a;
}

/* Finishes a run that starts at (row, col), or its first `left` elements if it has more. */
DEVICE void store_run(const gms_epilogue_args *out, const factors *f, destination to, int64_t row, int64_t col,
                      bool along_n, int64_t left, run sums)
{
    UNROLL
    for (int i = 0; i < RUN; i++)
        if (i < left)
            store_result(out, f, to, along_n ? row : row + i, along_n ? col + i : col, sums.at[i]);
}
