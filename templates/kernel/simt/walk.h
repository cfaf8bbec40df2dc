/* How the THREADS threads of a block share a tile. They cover some whole lines of it side by side, then
 * step to the next lines, so each thread's pieces are evenly spaced in every kind of memory. */
#pragma once

#include "args/simt.h"
#include "primitives.h"

#define VECTOR (16 / NUMBER_BYTES) /* numbers in the widest access */

typedef struct tile_shape {
    int rows, cols;
} tile_shape;

typedef struct walk {
    int row, col; /* of this thread's first piece */
} walk;

DEVICE tile_shape shape_of(int rows, int cols)
{
    const tile_shape shape = {rows, cols};
    return shape;
}

/* The part of `shape` that lies inside a matrix with this many rows and columns left. */
DEVICE tile_shape clip_shape(tile_shape shape, int64_t rows, int64_t cols)
{
    return shape_of(rows < shape.rows ? (int)rows : shape.rows, cols < shape.cols ? (int)cols : shape.cols);
}

DEVICE int piece_elements(int order)
{
    return order == GMS_SIMT_DOWN_VECTORS ? VECTOR : 1;
}

DEVICE int pieces_per_thread(tile_shape shape, int order)
{
    return shape.rows * shape.cols / THREADS / piece_elements(order);
}

/* From one piece of a thread to its next, in a tile with these strides. */
DEVICE uint64_t piece_stride(tile_shape shape, int order, uint64_t row_stride, uint64_t col_stride)
{
    if (order == GMS_SIMT_ACROSS)
        return THREADS / shape.cols * row_stride;
    return THREADS / shape.rows * piece_elements(order) * col_stride;
}

DEVICE walk walk_of(tile_shape shape, int order)
{
    const uint32_t element = thread_index() * piece_elements(order);
    const walk down = {(int)(element % shape.rows), (int)(element / shape.rows)};
    const walk across = {(int)(element / shape.cols), (int)(element % shape.cols)};
    return order == GMS_SIMT_ACROSS ? across : down;
}

/* How many of this thread's pieces start in `inside`. They are its first ones. */
DEVICE int pieces_inside(tile_shape shape, int order, walk w, tile_shape inside)
{
    if (w.row >= inside.rows || w.col >= inside.cols)
        return 0;
    if (order == GMS_SIMT_ACROSS)
        return (int)((uint32_t)(inside.rows - w.row - 1) / (THREADS / shape.cols)) + 1;
    return (int)((uint32_t)(inside.cols - w.col - 1) / (THREADS / shape.rows) / piece_elements(order)) + 1;
}
