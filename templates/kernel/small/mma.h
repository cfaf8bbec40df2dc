/* Multiplies a group on the tensor cores: each warp takes a piece at a time, of MMAS_DOWN by MMAS_ACROSS
 * instructions. Lanes gather their operands element by element, so any size, layout and alignment will do.
 * Include the instruction's header first. A lane's sums of one instruction are rows of MMA_C_COLS each. */
#pragma once

#include "kernel/small/pieces.h"

enum {
    PIECE_THREADS = WARP_LANES,
    PARTS = NUMBER_BYTES / sizeof(mma_sum),
    MMA_C_ROWS = MMA_C_ELEMENTS / MMA_C_COLS
};

/* Where each element of a lane's operands lies, less the part that is the same in every lane. */
typedef struct cursor {
    uint32_t a[MMAS_DOWN][MMA_A_ELEMENTS], b[MMAS_ACROSS][MMA_B_ELEMENTS];
    uint32_t a_along, b_along;
} cursor;

DEVICE uint32_t piece_row(const gms_small_args *args, piece at, int mma, uint32_t row)
{
    return least_of((at.down * MMAS_DOWN + mma) * MMA_M + row, (uint32_t)args->gemm.m - 1);
}

DEVICE uint32_t piece_col(const gms_small_args *args, piece at, int mma, uint32_t col)
{
    return least_of((at.across * MMAS_ACROSS + mma) * MMA_N + col, (uint32_t)args->gemm.n - 1);
}

DEVICE cursor cursor_of(const gms_small_args *args, const buffers *in, piece at, uint32_t lane)
{
    cursor c = {.a_along = in->a, .b_along = in->b};
    FOR_EACH_PAIR (i, MMAS_DOWN, e, MMA_A_ELEMENTS)
        c.a[i][e] =
            offset_in(&args->a, at.matrix, piece_row(args, at, i, mma_a_row(lane, e)), mma_a_k(lane, 0));
    FOR_EACH_PAIR (j, MMAS_ACROSS, e, MMA_B_ELEMENTS)
        c.b[j][e] =
            offset_in(&args->b, at.matrix, piece_col(args, at, j, mma_b_col(lane, e)), mma_b_k(lane, 0));
    return c;
}

DEVICE patch patch_of(const gms_small_args *args, piece at, uint32_t lane)
{
    patch p = {.matrix = at.matrix};
    FOR_EACH_PAIR (i, MMAS_DOWN, r, MMA_C_ROWS)
        p.rows[i * MMA_C_ROWS + r] = piece_row(args, at, i, mma_c_row(lane, r * MMA_C_COLS));
    FOR_EACH_PAIR (j, MMAS_ACROSS, c, MMA_C_COLS)
        p.cols[j * MMA_C_COLS + c] = piece_col(args, at, j, mma_c_col(lane, c));
    return p;
}

/* A lane's registers of one instruction. Complex numbers have their real and imaginary parts apart. */
enum {
    MOST_REGISTERS = (int)MMA_A_REGISTERS > (int)MMA_B_REGISTERS ? (int)MMA_A_REGISTERS : (int)MMA_B_REGISTERS
};
typedef struct operand_registers {
    mma_operand part[PARTS][MOST_REGISTERS];
} operand_registers;

typedef struct sum_registers {
    mma_sum part[PARTS][MMA_C_ELEMENTS];
} sum_registers;

/* Sets element `e` of an operand, after those before it. One past the end of k is zero. */
DEVICE void gather(operand_registers *x, int e, uint32_t address, bool exists, bool conjugate)
{
#if ELEMENT_BYTES == 2
    const uint32_t bits = exists ? shared_load_b16(address) : 0;
    x->part[0][e / 2] = e % 2 ? permute_bytes(x->part[0][e / 2], bits, 0x5410) : bits;
    (void)conjugate;
#else
    const number element = exists ? element_from_shared(address) : number_zero();
    const number value = conjugate ? number_conjugate(element) : element;
#if IS_COMPLEX
    x->part[0][e] = value.real;
    x->part[1][e] = value.imag;
#else
    x->part[0][e] = value;
#endif
#endif
}

DEVICE void add_product(sum_registers *sum, const operand_registers *a, const operand_registers *b)
{
    mma(sum->part[0], a->part[0], b->part[0]);
#if IS_COMPLEX
    mma_operand negated[MMA_B_REGISTERS];
    UNROLL
    for (int e = 0; e < MMA_B_REGISTERS; e++)
        negated[e] = -b->part[1][e];
    mma(sum->part[1], a->part[0], b->part[1]);
    mma(sum->part[0], a->part[1], negated);
    mma(sum->part[1], a->part[1], b->part[0]);
#endif
}

DEVICE number sum_at(const sum_registers *sum, int e)
{
#if IS_COMPLEX
    return number_of_parts(sum->part[0][e], sum->part[1][e]);
#else
    return sum->part[0][e];
#endif
}

/* One instruction's worth of k, of which only `depth` exists. */
DEVICE void add_products(const gms_small_args *args, cursor *at, uint32_t lane, uint32_t depth,
                         sum_registers sums[MMAS_DOWN][MMAS_ACROSS])
{
    operand_registers a[MMAS_DOWN];
    operand_registers b[MMAS_ACROSS];
    FOR_EACH_PAIR (i, MMAS_DOWN, e, MMA_A_ELEMENTS) {
        const uint32_t along = opaque(at->a_along + mma_a_k(0, e) * args->a.col_pitch);
        gather(&a[i], e, at->a[i][e] + along, mma_a_k(lane, e) < depth, args->gemm.a.conjugate);
    }
    FOR_EACH_PAIR (j, MMAS_ACROSS, e, MMA_B_ELEMENTS) {
        const uint32_t along = opaque(at->b_along + mma_b_k(0, e) * args->b.col_pitch);
        gather(&b[j], e, at->b[j][e] + along, mma_b_k(lane, e) < depth, args->gemm.b.conjugate);
    }
    FOR_EACH_PAIR (i, MMAS_DOWN, j, MMAS_ACROSS)
        add_product(&sums[i][j], &a[i], &b[j]);
    at->a_along += MMA_K * args->a.col_pitch;
    at->b_along += MMA_K * args->b.col_pitch;
}

DEVICE void multiply_piece(const gms_small_args *args, const factors *f, const buffers *in, piece at)
{
    const uint32_t lane = thread_index() % WARP_LANES;
    sum_registers sums[MMAS_DOWN][MMAS_ACROSS] = {0};
    cursor c = cursor_of(args, in, at, lane);
    uint32_t left = (uint32_t)args->gemm.k;
    ROLLED
    for (; left >= MMA_K; left -= MMA_K)
        add_products(args, &c, lane, MMA_K, sums);
    if (left > 0)
        add_products(args, &c, lane, left, sums);

    number totals[THREAD_ROWS][THREAD_COLS];
    FOR_EACH_IN_PATCH (i, j)
        totals[i][j] =
            sum_at(&sums[i / MMA_C_ROWS][j / MMA_C_COLS], i % MMA_C_ROWS * MMA_C_COLS + j % MMA_C_COLS);
    const patch p = patch_of(args, at, lane);
    finish_patch(args, f, in, &p, totals);
}
