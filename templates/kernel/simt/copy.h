/* The source for operands that are real numbers of the accumulator's own type: asynchronous copies, which
 * need no registers and transpose as they go. decode.h gives the same names. */
#pragma once

#include "kernel/last_bytes.h"
#include "kernel/simt/operand.h"

typedef struct source {
    operand x;
} source;

/* Across a row, threads line up on one sector of k, or as little more as keeps them all busy. Their stores
 * then fall in different banks. */
DEVICE int k_across(int tile_rows)
{
    const int sector = TILE_K < 32 / NUMBER_BYTES ? TILE_K : 32 / NUMBER_BYTES;
    return THREADS / tile_rows > sector ? THREADS / tile_rows : sector;
}

DEVICE void copy_down(const operand *x, int order, uint32_t shared, int inside)
{
    const uint32_t place = first_place(x, shared);
    uint64_t address = x->matrix + x->index * NUMBER_BYTES;
    UNROLL
    for (int i = 0; i < pieces_per_thread(x->block, order); i++) {
        if (i < inside && order == GMS_SIMT_DOWN_VECTORS)
            copy_async(place + i * place_stride(x, order), address, 16, 16);
        else if (i < inside)
            copy_async(place + i * place_stride(x, order), address, NUMBER_BYTES, NUMBER_BYTES);
        address += index_stride(x, order) * NUMBER_BYTES;
    }
}

/* For the threads whose vectors the matrix's last row cuts short. */
DEVICE void copy_short_vectors(const operand *x, uint32_t shared, int inside)
{
    const int order = GMS_SIMT_DOWN_VECTORS;
    const uint32_t bytes = (uint32_t)(x->rows - x->walk.row) * NUMBER_BYTES;
    ROLLED
    for (int i = 0; i < inside; i++)
        copy_last_bytes(first_place(x, shared) + i * place_stride(x, order),
                        x->matrix + (x->index + i * index_stride(x, order)) * NUMBER_BYTES, bytes, bytes,
                        NUMBER_BYTES);
}

DEVICE void copy_across(const operand *x, uint32_t shared, tile_shape left, uint64_t col_stride)
{
    const int width = k_across(x->block.rows), height = THREADS / width;
    const uint32_t place = first_place(x, shared);
    uint64_t address = x->matrix + x->index * NUMBER_BYTES;
    UNROLL
    for (int row = 0; row < x->block.rows; row += height) {
        UNROLL
        for (int k = 0; k < TILE_K; k += width)
            if (row < left.rows && k < left.cols)
                copy_async(place + k * LINE_BYTES(x->block.rows) + row * NUMBER_BYTES,
                           address + k * col_stride * NUMBER_BYTES, NUMBER_BYTES, NUMBER_BYTES);
        address += (uint64_t)(height >> x->in_halves) * x->view->row_stride * NUMBER_BYTES;
    }
}

/* Constants take the tests out of a whole block's copies. */
DEVICE void copy_block(const operand *x, int order, uint32_t shared, int depth)
{
    const bool whole = x->rows == x->block.rows && depth == TILE_K;
    if (order == GMS_SIMT_ACROSS) {
        if (whole && x->view->col_stride == 1)
            copy_across(x, shared, x->block, 1);
        else
            copy_across(x, shared, shape_of(x->rows - x->walk.row, depth - x->walk.col), x->view->col_stride);
    } else if (whole) {
        copy_down(x, order, shared, pieces_per_thread(x->block, order));
    } else {
        const int inside = pieces_inside(x->block, order, x->walk, shape_of(x->rows, depth));
        if (order == GMS_SIMT_DOWN_VECTORS && x->rows - x->walk.row < VECTOR)
            copy_short_vectors(x, shared, inside);
        else
            copy_down(x, order, shared, inside);
    }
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
