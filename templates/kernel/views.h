/* Addresses in a gms_view. */
#pragma once

#include "primitives.h"

/* Where matrix `batch` starts, for types of whole bytes. May read global memory. */
DEVICE uint64_t matrix_address(const gms_view *view, int64_t batch)
{
    if (view->indirect)
        return global_load_b64(view->address + 8 * batch) + view->offset * (view->bits / 8);
    return view->address + batch * view->batch_stride * (view->bits / 8);
}

DEVICE uint64_t element_address(const gms_view *view, uint64_t matrix, int64_t row, int64_t col)
{
    return matrix + (row * view->row_stride + col * view->col_stride) * (view->bits / 8);
}

/* The bytes from each real part of a complex matrix to its imaginary part. May read global memory. */
DEVICE int64_t part_distance(const gms_view *view, int64_t batch)
{
    if (!view->planar)
        return view->bits / 16;
    if (!view->indirect)
        return view->imaginary;
    const uint64_t pointer = view->address + 8 * batch;
    return (int64_t)(global_load_b64(pointer + view->imaginary) - global_load_b64(pointer));
}
