/* A view is a batch of matrices after checking, as kernels get it. */
#pragma once

#include "args/common.h"
#include "error.h"

/* Checks a batch of matrices on its own, and makes its view. `field` names it in messages. */
gms_status gms_make_view(const gms_matrix *matrix, const char *field, int64_t batch, gms_view *view);

/* Its first half, for a matrix that may never be touched: checks all that does not depend on where it lies.
 * The view gets its type, and zeros. */
gms_status gms_check_matrix(const gms_matrix *matrix, const char *field, int64_t batch, gms_view *view);

/* Its second half, for one that has elements: checks the address and the extent, and fills the rest. */
gms_status gms_place_view(const gms_matrix *matrix, const char *field, int64_t batch, gms_view *view);

/* The largest power of two, up to 16, that divides the view's address and, in bytes, each stride other
 * than 1. For a pointer array, whose addresses are unknown, the element's size. */
int gms_view_alignment(const gms_view *view);

/* The same of its start alone, in bits. */
int gms_start_alignment_bits(const gms_view *view);

/* For two sizes of a problem. */
gms_status gms_check_equal(const char *field, int64_t value, const char *other, int64_t other_value);

static inline void gms_transpose_view(gms_view *view)
{
    const int64_t row_stride = view->row_stride;
    view->row_stride = view->col_stride;
    view->col_stride = row_stride;
}

/* The real parts (0) or the imaginary parts (1) of a planar view, as a view of a real type. */
static inline gms_view gms_plane_of(const gms_view *view, int part)
{
    gms_view plane = *view;
    plane.address += (uint64_t)(part * view->imaginary);
    plane.type = view->type == GMS_CF16 ? GMS_F16 : view->type == GMS_CF32 ? GMS_F32 : GMS_F64;
    plane.planar = plane.conjugate = false;
    plane.imaginary = 0;
    return plane;
}

/* From the first element to the end of the last: of the whole batch, or of each matrix of a pointer array. */
static inline uint64_t gms_span_bytes(const gms_view *view, int64_t rows, int64_t cols, int64_t batch)
{
    const int64_t last =
        (rows - 1) * view->row_stride + (cols - 1) * view->col_stride + (batch - 1) * view->batch_stride;
    return (uint64_t)(last + 1) * view->bits / 8;
}
