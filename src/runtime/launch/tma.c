#include "tma.h"

enum { GRAIN = 16 }; /* bytes: of addresses, of strides, and of what a store touches */

/* Coordinates are signed 32-bit numbers, and a tile may start past the edge. */
static const int64_t LONGEST_SIDE = INT32_MAX - 4096;
static const int64_t STRIDE_LIMIT = (int64_t)1 << 40;

static bool stride_fits(int64_t stride, int64_t bytes)
{
    return stride < STRIDE_LIMIT && stride * bytes < STRIDE_LIMIT && (stride * bytes & (GRAIN - 1)) == 0;
}

/* Lines that overlap or repeat are left to the pack step. A store would spill over a ragged line's end. */
static bool lines_fit(int64_t width, int64_t step, int64_t lines, int64_t stride, int64_t bytes, bool writes)
{
    return (width == 1 || step == 1) && (lines == 1 || (stride >= width && stride_fits(stride, bytes))) &&
           (!writes || (width * bytes & (GRAIN - 1)) == 0);
}

/* TMA reads rows of elements under a byte as rows of bytes, if each starts on one. Other views stay. */
static gms_view in_bytes(const gms_view *view, int64_t *cols)
{
    if (view->bits >= 8 || view->bits == 0 || view->indirect || (view->col_stride != 1 && *cols > 1))
        return *view;
    const int64_t per_byte = 8 / view->bits;
    if ((view->offset | view->row_stride | view->batch_stride) % per_byte != 0)
        return *view;
    *cols = (*cols + per_byte - 1) / per_byte;
    return (gms_view){.address = view->address + (uint64_t)(view->offset / per_byte),
                      .row_stride = view->row_stride / per_byte,
                      .col_stride = view->col_stride,
                      .batch_stride = view->batch_stride / per_byte,
                      .bits = 8};
}

gms_tma_order gms_tma_order_of(const gms_view *matrix, int64_t rows, int64_t cols, int64_t batch, bool writes)
{
    const gms_view seen = in_bytes(matrix, &cols), *view = &seen;
    const int64_t bytes = view->bits / 8;
    if (bytes == 0 || view->indirect || view->planar || view->address % GRAIN != 0 ||
        !stride_fits(view->batch_stride, bytes) || rows > LONGEST_SIDE || cols > LONGEST_SIDE ||
        batch > LONGEST_SIDE)
        return GMS_TMA_CANNOT;
    if (lines_fit(cols, view->col_stride, rows, view->row_stride, bytes, writes))
        return GMS_TMA_ALONG_COLUMNS;
    if (lines_fit(rows, view->row_stride, cols, view->col_stride, bytes, writes))
        return GMS_TMA_ALONG_ROWS;
    return GMS_TMA_CANNOT;
}

gms_tensor gms_tensor_of(const gms_view *matrix, int64_t rows, int64_t cols, int64_t batch,
                         gms_tma_order order)
{
    const gms_view seen = in_bytes(matrix, &cols), *view = &seen;
    const bool along_rows = order == GMS_TMA_ALONG_ROWS;
    const uint64_t bytes = view->bits / 8U;
    const uint64_t width = (uint64_t)(along_rows ? rows : cols), lines = (uint64_t)(along_rows ? cols : rows);
    /* The driver wants a legal stride even for a dimension of size 1. */
    const uint64_t line_bytes = lines > 1
                                    ? (uint64_t)(along_rows ? view->col_stride : view->row_stride) * bytes
                                    : (width * bytes + GRAIN - 1) / GRAIN * GRAIN;
    const bool batched = view->batch_stride != 0;
    return (gms_tensor){
        .address = view->address,
        .element_bytes = (uint32_t)bytes,
        .extent = {width, lines, batched ? (uint64_t)batch : 1},
        .byte_stride = {line_bytes, batched ? (uint64_t)view->batch_stride * bytes : line_bytes}};
}

bool gms_tma_reads_halves(const gms_view *matrix, int64_t rows, int64_t cols, int64_t batch,
                          int64_t second_half)
{
    const int64_t apart = second_half * matrix->row_stride;
    return gms_tma_order_of(matrix, rows, cols, 2 * batch, false) == GMS_TMA_ALONG_COLUMNS &&
           apart * matrix->bits / 8 < STRIDE_LIMIT &&
           (batch == 1 || matrix->batch_stride == 0 || matrix->batch_stride == 2 * apart);
}

gms_tensor gms_halves_of(gms_tensor matrix, int64_t second_half)
{
    gms_tensor halves = matrix;
    halves.extent[1] = 2 * matrix.extent[2];
    halves.extent[2] = matrix.extent[1] / 2;
    halves.byte_stride[0] = (uint64_t)second_half * matrix.byte_stride[0];
    halves.byte_stride[1] = matrix.byte_stride[0];
    halves.box[1] = 2;
    halves.box[2] = matrix.box[1] / 2;
    return halves;
}

gms_tensor gms_window_of(gms_tensor matrix, uint32_t height)
{
    matrix.byte_stride[1] = matrix.byte_stride[0];
    matrix.extent[2] = matrix.extent[1];
    matrix.extent[1] = height;
    return matrix;
}
