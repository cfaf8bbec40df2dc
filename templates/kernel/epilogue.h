/* From a finished sum to an element of D, for every loop. Include one header of numbers/ first. A
 * kernel for types that can have scales defines SCALED_EPILOGUE as 1; the others pay nothing for them. */
#pragma once

#include "kernel/views.h"

#ifndef SCALED_EPILOGUE
#define SCALED_EPILOGUE 0
#endif

typedef struct factors {
    number alpha, beta;
    bool uses_sum, uses_c; /* a zero factor must also stop a NaN */
} factors;

DEVICE number load_factor(const gms_factor *factor)
{
    return factor->address ? number_load(factor->address, NUMBER_TYPE) : number_of_factor(factor);
}

DEVICE bool is_zero_factor(const gms_epilogue_args *out, number factor)
{
    /* Integer sums that leave as another type have the bits of an f32 here, whose zero has two signs. */
    if (NUMBER_TYPE == GMS_S32 && out->d.type != GMS_S32)
        return number_is_zero(number_add(factor, factor));
    return number_is_zero(factor);
}

DEVICE factors load_factors(const gms_epilogue_args *out)
{
    factors f;
    f.alpha = load_factor(&out->alpha);
    f.beta = load_factor(&out->beta);
    f.uses_sum = !is_zero_factor(out, f.alpha);
    f.uses_c = !is_zero_factor(out, f.beta);
    return f;
}

/* The plain formula, in its two steps. Every path uses them, so all round alike. */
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
    int64_t batch;
} destination;

DEVICE destination destination_of(const gms_epilogue_args *out, const factors *f, int64_t batch)
{
    destination to;
    to.c = f->uses_c ? matrix_address(&out->c, batch) : 0;
    to.d = matrix_address(&out->d, batch);
    to.batch = batch;
    return to;
}

/* 16 bytes of sums that are neighbours in a row or a column of D. */
enum { RUN = 16 / sizeof(number) };

/* Where a matrix's elements lie, from one of them along a row or a column. */
typedef struct matrix_line {
    uint64_t first;
    int64_t step;
} matrix_line;

DEVICE matrix_line line_from(const gms_view *view, uint64_t matrix, int64_t row, int64_t col, bool along_n)
{
    const matrix_line l = {element_address(view, matrix, row, col),
                           (along_n ? view->col_stride : view->row_stride) * (view->bits / 8)};
    return l;
}

#ifdef COMPLEX_NUMBERS
#include "kernel/planar_epilogue.h"
#else
#include "kernel/fused_epilogue.h"
#endif

/* Turns sums into results in place: `count` (a constant) of them, or `left` if that is fewer. */
DEVICE void finish_sums(const gms_epilogue_args *out, const factors *f, destination to, int64_t row,
                        int64_t col, bool along_n, number *sums, int count, int left)
{
    UNROLL
    for (int i = 0; i < count; i++)
        sums[i] = scale_sum(f, sums[i]);
    if (!f->uses_c)
        return;
    const matrix_line c = line_from(&out->c, to.c, row, col, along_n);
    UNROLL
    for (int i = 0; i < count; i++) {
        /* Reading the first again, past the end, keeps the loads free of branches and in flight together. */
        const number x = number_load(c.first + (i < left ? i : 0) * c.step, out->c.type);
        sums[i] = add_c(f, sums[i], out->c.conjugate ? number_conjugate(x) : x);
    }
}

DEVICE void store_as(int type, matrix_line d, const number *results, int count, int left)
{
    UNROLL
    for (int i = 0; i < count; i++)
        if (i < left)
            number_store(d.first + i * d.step, type, results[i]);
}

DEVICE void store_plain_line(const gms_epilogue_args *out, const factors *f, destination to, int64_t row,
                             int64_t col, bool along_n, number *sums, int count, int left)
{
    finish_sums(out, f, to, row, col, along_n, sums, count, left);
    const matrix_line d = line_from(&out->d, to.d, row, col, along_n);
    if (NUMBER_TYPE == GMS_F32 && count > 1 && out->d.type == GMS_BF16)
        store_as(GMS_BF16, d, sums, count, left);
    else
        store_as(out->d.type, d, sums, count, left);
}

/* Finishes and stores neighbours in a row or a column of D, of any type and stride. With a gate, they must
 * run along the gated side from an even place, as the runs of a schedule's slots do. */
DEVICE void store_line(const gms_epilogue_args *out, const factors *f, destination to, int64_t row,
                       int64_t col, bool along_n, number *sums, int count, int left)
{
    if (needs_whole_formula(out))
        store_line_by_whole_formula(out, f, to, row, col, along_n, sums, count, left);
    else
        store_plain_line(out, f, to, row, col, along_n, sums, count, left);
}

DEVICE void store_result(const gms_epilogue_args *out, const factors *f, destination to, int64_t row,
                         int64_t col, number sum)
{
    store_line(out, f, to, row, col, false, &sum, 1, 1);
}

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

/* Whether the first `count` elements of a line of D are a run that one aligned store can write. */
DEVICE bool is_whole_run(const gms_view *view, matrix_line d, int count)
{
    const int bytes = view->bits / 8;
    return count >= RUN && d.step == bytes && (d.first & (RUN * bytes - 1)) == 0 &&
           (view->type == NUMBER_TYPE || NUMBER_TYPE == GMS_F32);
}

DEVICE void store_whole_run(uint64_t address, int type, run results)
{
    if (NUMBER_TYPE != GMS_F32 || type == NUMBER_TYPE) {
        global_store_b128(address, results.bits);
        return;
    }
    uint32_t pairs[2];
    UNROLL
    for (int i = 0; i < 2; i++) {
        const float low = f32_from_bits(results.bits.word[2 * i]),
                    high = f32_from_bits(results.bits.word[2 * i + 1]);
        pairs[i] = type == GMS_BF16 ? bf16_pair(low, high) : f16_pair(low, high);
    }
    global_store_b64(address, (uint64_t)pairs[1] << 32 | pairs[0]);
}

DEVICE void store_plain_run(const gms_epilogue_args *out, const factors *f, destination to, int64_t row,
                            int64_t col, bool along_n, int left, run sums)
{
    const int count = left < RUN ? left : (int)RUN;
    finish_sums(out, f, to, row, col, along_n, sums.at, RUN, count);
    const matrix_line d = line_from(&out->d, to.d, row, col, along_n);
    if (is_whole_run(&out->d, d, count))
        store_whole_run(d.first, out->d.type, sums);
    else
        store_as(out->d.type, d, sums.at, RUN, count);
}

/* Finishes a run that starts at (row, col), or its first `left` elements if it has more. */
DEVICE void store_run(const gms_epilogue_args *out, const factors *f, destination to, int64_t row,
                      int64_t col, bool along_n, int64_t left, run sums)
{
    const int count = left < RUN ? (int)left : (int)RUN;
    if (needs_whole_formula(out))
        store_line_by_whole_formula(out, f, to, row, col, along_n, sums.at, RUN, count);
    else
        store_plain_run(out, f, to, row, col, along_n, count, sums);
}
