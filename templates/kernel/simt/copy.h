/* The source for operands that are real numbers of the accumulator's own type: asynchronous copies, which
 * need no registers and transpose as they go. decode.h gives the same names. */
#pragma once

#include "kernel/simt/operand.h"

typedef struct source {
    operand x;
} source;

DEVICE void copy_pieces(const operand *x, int order, uint32_t shared, int inside, int rows_left)
{
    const uint32_t vector_bytes = (rows_left < VECTOR ? rows_left : VECTOR) * NUMBER_BYTES;
    const uint32_t place = first_place(x, shared);
    uint64_t address = x->matrix + x->index * NUMBER_BYTES;
    UNROLL
    for (int i = 0; i < pieces_per_thread(x->block, order); i++) {
        if (i < inside && order == GMS_SIMT_DOWN_VECTORS)
            copy_async(place + i * place_stride(x, order), address, 16, vector_bytes);
        else if (i < inside)
            copy_async(place + i * place_stride(x, order), address, NUMBER_BYTES, NUMBER_BYTES);
        address += index_stride(x, order) * NUMBER_BYTES;
    }
}

DEVICE void copy_block(const operand *x, int order, uint32_t shared, int depth)
{
    /* Constants take the tests out of a whole block's copies. */
    if (x->rows == x->block.rows && depth == TILE_K)
        copy_pieces(x, order, shared, pieces_per_thread(x->block, order), VECTOR);
    else
        copy_pieces(x, order, shared, pieces_inside(x->block, order, x->walk, shape_of(x->rows, depth)),
                    x->rows - x->walk.row);
}

/* Starts the next block, of `depth` k, towards `shared`. */
DEVICE void begin_block(source *from, uint32_t shared, int depth)
{
    if (from->x.order == GMS_SIMT_DOWN_VECTORS)
        copy_block(&from->x, GMS_SIMT_DOWN_VECTORS, shared, depth);
    else if (from->x.order == GMS_SIMT_DOWN)
        copy_block(&from->x, GMS_SIMT_DOWN, shared, depth);
    else
        copy_block(&from->x, GMS_SIMT_ACROSS, shared, depth);
    next_block(&from->x);
}

DEVICE void commit_blocks(void)
{
    copy_commit();
}

/* Puts this thread's part of the oldest blocks of A and B in place. */
DEVICE void finish_blocks(source *a, source *b, uint32_t a_shared, uint32_t b_shared)
{
    (void)a, (void)b, (void)a_shared, (void)b_shared;
    copy_wait(STAGES - 2);
}
