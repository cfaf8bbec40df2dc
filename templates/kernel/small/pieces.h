/* What the small loop's two ways to multiply share: which piece is whose, and its way into D's buffer.
 * The includer defines the sums that a thread holds, THREAD_ROWS by THREAD_COLS, and element_from_shared
 * and element_to_shared for the type of A and B. */
#pragma once

#include "kernel/epilogue.h"
#include "kernel/small/copies.h"

/* The shared addresses of a group's first matrices. */
typedef struct buffers {
    uint32_t a, b, c, d;
    int64_t batch; /* their place in the batch */
} buffers;

/* The same, `matrices` further on. */
DEVICE buffers buffers_after(const gms_small_args *args, const buffers *in, uint32_t matrices)
{
    const buffers later = {
        opaque(in->a + matrices * args->a.matrix_pitch),
        opaque(in->b + matrices * args->b.matrix_pitch),
        opaque(in->c + matrices * args->c.matrix_pitch),
        opaque(in->d + matrices * args->d.matrix_pitch),
        in->batch + matrices,
    };
    return later;
}

typedef struct piece {
    uint32_t matrix, down, across;
} piece;

DEVICE piece piece_at(const gms_small_args *args, uint32_t index)
{
    piece t;
    t.matrix = gms_divide(index, args->matrix_pieces);
    const uint32_t in_matrix = index - t.matrix * args->matrix_pieces.value;
    t.across = gms_divide(in_matrix, args->pieces_down);
    t.down = in_matrix - t.across * args->pieces_down.value;
    return t;
}

/* One thread's elements of D. A row or column past the edge repeats the last one. It then gets the same
 * sums and stores them in the same place, so no access needs a test and no padding is ever read. */
typedef struct patch {
    uint32_t matrix, rows[THREAD_ROWS], cols[THREAD_COLS];
} patch;

DEVICE uint32_t offset_in(const gms_small_operand *operand, uint32_t matrix, uint32_t row, uint32_t col)
{
    return matrix * operand->matrix_pitch + row * operand->row_pitch + col * operand->col_pitch;
}

DEVICE uint32_t patch_address(uint32_t buffer, const gms_small_operand *operand, const patch *p, int i, int j)
{
    return buffer + (offset_in(operand, p->matrix, p->rows[i], 0) + p->cols[j] * operand->col_pitch);
}

#define FOR_EACH_PAIR(i, i_count, j, j_count)                                                                \
    UNROLL                                                                                                   \
    for (int i = 0; i < (i_count); i++)                                                                      \
        UNROLL                                                                                               \
    for (int j = 0; j < (j_count); j++)
#define FOR_EACH_IN_PATCH(i, j) FOR_EACH_PAIR (j, THREAD_COLS, i, THREAD_ROWS)

/* C and D have the type of A and B, or else the accumulator's. */
DEVICE bool has_element_type(const gms_view *view)
{
    return ELEMENT_BYTES == NUMBER_BYTES || view->type != NUMBER_TYPE;
}

DEVICE void add_c_to_patch(const gms_small_args *args, const factors *f, const buffers *in, const patch *p,
                           number sums[THREAD_ROWS][THREAD_COLS])
{
    const gms_view *view = &args->gemm.out.c;
    FOR_EACH_IN_PATCH (i, j) {
        const uint32_t at = patch_address(in->c, &args->c, p, i, j);
        const number c = has_element_type(view) ? element_from_shared(at) : number_from_shared(at);
        sums[i][j] = add_c(f, sums[i][j], view->conjugate ? number_conjugate(c) : c);
    }
}

#if FUSED_EPILOGUE
DEVICE real bias_of_line(const gms_epilogue_args *out, int64_t batch, uint32_t line)
{
    const gms_line_bias *bias = &out->fused.bias;
    return bias_from_bits(out, bias->address ? fetch_bias(bias, bias_address(bias, batch, opaque(line)))
                                             : NO_BIAS);
}

DEVICE void add_bias_to_patch(const gms_epilogue_args *out, const factors *f, int64_t batch, const patch *p,
                              number sums[THREAD_ROWS][THREAD_COLS])
{
    if (out->fused.bias.side == GMS_SIDE_M) {
        UNROLL
        for (int i = 0; i < THREAD_ROWS; i++) {
            const real bias = bias_of_line(out, batch, p->rows[i]);
            UNROLL
            for (int j = 0; j < THREAD_COLS; j++)
                sums[i][j] = biased(f, sums[i][j], bias);
        }
    } else {
        UNROLL
        for (int j = 0; j < THREAD_COLS; j++) {
            const real bias = bias_of_line(out, batch, p->cols[j]);
            UNROLL
            for (int i = 0; i < THREAD_ROWS; i++)
                sums[i][j] = biased(f, sums[i][j], bias);
        }
    }
}

/* The code is long, so the columns take turns at the first place. */
DEVICE void activate_patch(const gms_epilogue_args *out, number sums[THREAD_ROWS][THREAD_COLS])
{
    const real d_scale = load_d_scale(out);
    ROLLED
    for (int turn = 0; turn < THREAD_COLS; turn++) {
        real x[THREAD_ROWS];
        UNROLL
        for (int i = 0; i < THREAD_ROWS; i++)
            x[i] = sums[i][0];
        activate(out->fused.activation, out->fused.rough, x, THREAD_ROWS);
        FOR_EACH_IN_PATCH (i, j)
            sums[i][j] = j + 1 < THREAD_COLS ? sums[i][(j + 1) % THREAD_COLS] : real_multiply(d_scale, x[i]);
    }
}
#endif

DEVICE void finish_patch(const gms_small_args *args, const factors *f, const buffers *in, const patch *p,
                         number sums[THREAD_ROWS][THREAD_COLS])
{
    const gms_epilogue_args *out = &args->gemm.out;
#if FUSED_EPILOGUE
    if (is_fused(out))
        add_bias_to_patch(out, f, in->batch + p->matrix, p, sums);
    else
#endif
        FOR_EACH_IN_PATCH (i, j)
            sums[i][j] = scale_sum(f, sums[i][j]);
    if (f->uses_c)
        add_c_to_patch(args, f, in, p, sums);
#if FUSED_EPILOGUE
    if (out->fused.activation || out->fused.scales_d)
        activate_patch(out, sums);
#endif
    if (!BUFFERS_D) {
        const uint64_t matrix = matrix_address(&out->d, in->batch + p->matrix);
        FOR_EACH_IN_PATCH (i, j)
            number_store(element_address(&out->d, matrix, p->rows[i], p->cols[j]), NUMBER_TYPE, sums[i][j]);
    } else if (has_element_type(&out->d)) {
        FOR_EACH_IN_PATCH (i, j)
            element_to_shared(patch_address(in->d, &args->d, p, i, j), sums[i][j]);
    } else {
        FOR_EACH_IN_PATCH (i, j)
            number_to_shared(patch_address(in->d, &args->d, p, i, j), sums[i][j]);
    }
}
