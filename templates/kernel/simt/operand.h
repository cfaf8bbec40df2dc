/* One operand of one tile, on its way to shared memory a k block at a time. There it lies k by k, each a
 * line of numbers. Whatever is outside the matrix is left as it was: the loop stops at the last k, and
 * sums of missing rows are never stored. */
#pragma once

#include "kernel/groups.h"
#include "kernel/simt/walk.h"
#include "kernel/views.h"

/* The padding spreads the stores of neighbouring k over the banks. */
#define LINE_BYTES(numbers) (((numbers) + VECTOR) * NUMBER_BYTES)

typedef struct operand {
    const gms_view *view;
    tile_shape block; /* a constant */
    int order;
    bool in_halves; /* its odd rows lie apart, and a thread's rows are all odd or all even */
    int rows;       /* that are inside the matrix */
    walk walk;
    uint32_t batch;
    uint64_t matrix;
    uint64_t index; /* from `matrix` to this thread's first element of the next block */
} operand;

/* The k on which threads line up across a row. The source defines it. */
DEVICE int k_across(int tile_rows);

DEVICE operand open_operand(const gms_gemm_args *gemm, gms_side side, int order, span rows, uint32_t batch,
                            int64_t first_k)
{
    const gms_view *view = side == GMS_SIDE_M ? &gemm->a : &gemm->b;
    const int tile_rows = side == GMS_SIDE_M ? TILE_M : TILE_N;
    operand x;
    x.view = view;
    x.block = shape_of(tile_rows, TILE_K);
    x.order = order;
    x.in_halves = gms_lies_in_halves(&gemm->out.fused, side);
    x.rows = clip_shape(x.block, rows.end - rows.begin, 0).rows;
    x.walk = walk_of(shape_of(tile_rows, k_across(tile_rows)), order);
    x.batch = batch;
    x.matrix = matrix_address(view, batch);
    x.index = (uint64_t)gms_source_line(&gemm->out.fused, side, rows.begin + x.walk.row) * view->row_stride +
              (uint64_t)(first_k + x.walk.col) * view->col_stride;
    if (view->bits < 8) /* matrix_address counts whole bytes only */
        x.index += view->offset + batch * view->batch_stride;
    return x;
}

DEVICE uint32_t first_place(const operand *x, uint32_t shared)
{
    return shared + x->walk.col * LINE_BYTES(x->block.rows) + x->walk.row * NUMBER_BYTES;
}

DEVICE uint32_t place_stride(const operand *x, int order)
{
    return (uint32_t)piece_stride(x->block, order, NUMBER_BYTES, LINE_BYTES(x->block.rows));
}

DEVICE uint64_t index_stride(const operand *x, int order)
{
    const int halved = order == GMS_SIMT_ACROSS && x->in_halves;
    return piece_stride(x->block, order, x->view->row_stride, x->view->col_stride) >> halved;
}

DEVICE void next_block(operand *x)
{
    x->index += (uint64_t)TILE_K * x->view->col_stride;
}
