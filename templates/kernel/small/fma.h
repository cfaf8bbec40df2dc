/* Multiplies a group with plain multiply-adds, in k order: each thread takes a piece at a time. A piece's
 * rows and columns are spread over the matrix, so that neighbouring threads read neighbouring elements. */
#pragma once

#include "kernel/small/pieces.h"

enum { PIECE_THREADS = 1 };

DEVICE patch patch_of(const gms_small_args *args, piece t)
{
    const uint32_t pieces_across = gms_divide(args->matrix_pieces.value, args->pieces_down);
    patch p;
    p.matrix = t.matrix;
    UNROLL
    for (int i = 0; i < THREAD_ROWS; i++)
        p.rows[i] = least_of(t.down + i * args->pieces_down.value, (uint32_t)args->gemm.m - 1);
    UNROLL
    for (int j = 0; j < THREAD_COLS; j++)
        p.cols[j] = least_of(t.across + j * pieces_across, (uint32_t)args->gemm.n - 1);
    return p;
}

DEVICE number operand_at(uint32_t address, bool conjugate)
{
    const number x = element_from_shared(address);
    return conjugate ? number_conjugate(x) : x;
}

/* A thread's rows of A and B, and how far along them every thread is. A load adds the two for free, as long
 * as the compiler cannot see how they advance and turn each sum into a pointer of its own. */
typedef struct cursor {
    uint32_t a_rows[THREAD_ROWS], b_rows[THREAD_COLS];
    uint32_t a_along, b_along;
} cursor;

DEVICE void add_products(const gms_small_args *args, cursor *at, bool may_conjugate,
                         running_sum sums[THREAD_ROWS][THREAD_COLS])
{
    number a[THREAD_ROWS];
    number b[THREAD_COLS];
    UNROLL
    for (int i = 0; i < THREAD_ROWS; i++)
        a[i] = operand_at(at->a_rows[i] + at->a_along, may_conjugate && args->gemm.a.conjugate);
    UNROLL
    for (int j = 0; j < THREAD_COLS; j++)
        b[j] = operand_at(at->b_rows[j] + at->b_along, may_conjugate && args->gemm.b.conjugate);
    FOR_EACH_IN_PATCH (i, j)
        sums[i][j] = sum_add_product(sums[i][j], a[i], b[j]);
    at->a_along = opaque(at->a_along + args->a.col_pitch);
    at->b_along = opaque(at->b_along + args->b.col_pitch);
}

DEVICE void multiply_piece(const gms_small_args *args, const factors *f, const buffers *in, piece t)
{
    const patch own = patch_of(args, t);
    running_sum sums[THREAD_ROWS][THREAD_COLS];
    FOR_EACH_IN_PATCH (i, j)
        sums[i][j] = sum_zero();
    cursor at = {.a_along = in->a, .b_along = in->b};
    UNROLL
    for (int i = 0; i < THREAD_ROWS; i++)
        at.a_rows[i] = offset_in(&args->a, own.matrix, own.rows[i], 0);
    UNROLL
    for (int j = 0; j < THREAD_COLS; j++)
        at.b_rows[j] = offset_in(&args->b, own.matrix, own.cols[j], 0);

    /* Only the short loop pays for conjugation. */
    const bool conjugates = IS_COMPLEX && (args->gemm.a.conjugate || args->gemm.b.conjugate);
    uint32_t left = (uint32_t)args->gemm.k;
    ROLLED
    for (; left >= K_UNROLL && !conjugates; left -= K_UNROLL) {
        UNROLL
        for (int step = 0; step < K_UNROLL; step++)
            add_products(args, &at, false, sums);
    }
    ROLLED
    for (; left > 0; left--)
        add_products(args, &at, true, sums);

    number totals[THREAD_ROWS][THREAD_COLS];
    FOR_EACH_IN_PATCH (i, j)
        totals[i][j] = sum_total(sums[i][j]);
    finish_patch(args, f, in, &own, totals);
}
