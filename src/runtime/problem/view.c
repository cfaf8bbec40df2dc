#include "view.h"
#include "matrix.h"
#include "mixes.h"
#include "overlap.h"

#include <inttypes.h>

gms_status gms_check_equal(const char *field, int64_t value, const char *other, int64_t other_value)
{
    if (value == other_value)
        return GMS_OK;
    return gms_fail(GMS_ERROR_INVALID,
                    "%s is %" PRId64 " but %s is %" PRId64
                    "; they must be equal: a is m x k, b is k x n, and c and d are m x n",
                    field, value, other, other_value);
}

/* A stride that is never taken may hold anything. */
static int64_t stride_taken(int64_t stride, int64_t size)
{
    return size > 1 ? stride : 0;
}

static int64_t batch_stride_taken(const gms_matrix *matrix, int64_t batch)
{
    return matrix->storage != GMS_POINTER_ARRAY ? stride_taken(matrix->batch_stride, batch) : 0;
}

static gms_status check_signs(const gms_matrix *matrix, const char *field, int64_t batch)
{
    GMS_TRY(gms_check_not_negative(matrix->rows, field, ".rows"));
    GMS_TRY(gms_check_not_negative(matrix->cols, field, ".cols"));
    GMS_TRY(gms_check_not_negative(stride_taken(matrix->row_stride, matrix->rows), field, ".row_stride"));
    GMS_TRY(gms_check_not_negative(stride_taken(matrix->col_stride, matrix->cols), field, ".col_stride"));
    GMS_TRY(gms_check_not_negative(batch_stride_taken(matrix, batch), field, ".batch_stride"));
    return gms_check_not_negative(matrix->offset, field, ".offset");
}

gms_status gms_check_matrix(const gms_matrix *matrix, const char *field, int64_t batch, gms_view *view)
{
    if (matrix->fault)
        return gms_explain_fault(matrix, field);
    const int bits = gms_type_bits((gms_type)matrix->type);
    if (bits == 0)
        return gms_fail(GMS_ERROR_INVALID, "%s.type is %" PRId32 "; it must be a gms_type, such as GMS_F32",
                        field, matrix->type);
    if (matrix->storage != GMS_STRIDED && matrix->storage != GMS_POINTER_ARRAY && !matrix->packing)
        return gms_fail(GMS_ERROR_INVALID,
                        "%s.storage is %" PRId32 "; it must be GMS_STRIDED or GMS_POINTER_ARRAY", field,
                        matrix->storage);
    if (matrix->imaginary && !gms_is_complex((gms_type)matrix->type))
        return gms_fail(GMS_ERROR_INVALID,
                        "%s.imaginary is %p and its type is %s; a planar matrix must be cf16, cf32 or cf64",
                        field, matrix->imaginary, gms_type_name((gms_type)matrix->type));
    *view = (gms_view){.type = (uint8_t)matrix->type, .bits = (uint8_t)bits};
    GMS_TRY(check_signs(matrix, field, batch));
    return GMS_CHECK_RESERVED(matrix, field);
}

/* Doubles cannot overflow here, and round far less than the limit's margin below 2^63. */
static gms_status check_extent(const gms_matrix *matrix, const char *field, int64_t batch,
                               const gms_view *view)
{
    const double rows = (double)matrix->rows, cols = (double)matrix->cols, matrices = (double)batch;
    const double element_bytes = view->bits * 0.125, limit = (double)GMS_MAX_EXTENT_BYTES;
    const double extent = element_bytes * ((double)matrix->offset + (rows - 1) * (double)view->row_stride +
                                           (cols - 1) * (double)view->col_stride +
                                           (matrices - 1) * (double)view->batch_stride + 1);
    const double at_address = view->indirect ? matrices * 8 : extent;
    const uint64_t last_plane = view->address + (uint64_t)(view->imaginary > 0 ? view->imaginary : 0);
    uint64_t end;
    if (extent < limit && at_address < limit && rows * cols * matrices * element_bytes < limit &&
        !__builtin_add_overflow(last_plane, (int64_t)at_address + 1, &end))
        return GMS_OK;
    return gms_fail(GMS_ERROR_INVALID,
                    "%s: the extent overflows, with data %p, offset %" PRId64 ", rows %" PRId64
                    ", cols %" PRId64 ", batch %" PRId64 ", row_stride %" PRId64 ", col_stride %" PRId64
                    " and batch_stride %" PRId64 "; it must be under 2^57 bytes, and end at a valid address",
                    field, matrix->data, matrix->offset, matrix->rows, matrix->cols, batch,
                    matrix->row_stride, matrix->col_stride, matrix->batch_stride);
}

static int whole_bytes(const gms_view *view)
{
    return (view->bits + 7) / 8;
}

static gms_status check_address(const void *address, const char *field, const char *member,
                                const gms_view *view)
{
    if (!address)
        return gms_fail(GMS_ERROR_INVALID, "%s.%s is NULL; a matrix that the call touches needs an address",
                        field, member);
    const int alignment = view->indirect ? 8 : whole_bytes(view);
    if (((uintptr_t)address & (uintptr_t)(alignment - 1)) == 0)
        return GMS_OK;
    const char *item = view->planar ? "part" : gms_type_name((gms_type)view->type);
    return gms_fail(GMS_ERROR_INVALID, "%s.%s is %p; it must be aligned to %d bytes, the size of one %s",
                    field, member, address, alignment, view->indirect ? "pointer" : item);
}

static gms_status place_imaginary(const gms_matrix *matrix, const char *field, gms_view *view)
{
    view->planar = true;
    view->bits /= 2;
    view->imaginary = (int64_t)((uintptr_t)matrix->imaginary - view->address);
    return check_address(matrix->imaginary, field, "imaginary", view);
}

gms_status gms_place_view(const gms_matrix *matrix, const char *field, int64_t batch, gms_view *view)
{
    view->address = (uintptr_t)matrix->data;
    view->row_stride = stride_taken(matrix->row_stride, matrix->rows);
    view->col_stride = stride_taken(matrix->col_stride, matrix->cols);
    view->batch_stride = batch_stride_taken(matrix, batch);
    view->indirect = matrix->storage == GMS_POINTER_ARRAY;
    view->packing = (uint16_t)matrix->packing;
    view->conjugate = matrix->conjugate && gms_is_complex((gms_type)view->type);
    if (matrix->imaginary)
        GMS_TRY(place_imaginary(matrix, field, view));
    GMS_TRY(check_address(matrix->data, field, "data", view));
    GMS_TRY(check_extent(matrix, field, batch, view));
    if (view->indirect || view->bits < 8)
        view->offset = matrix->offset;
    else
        view->address += (uint64_t)(matrix->offset * whole_bytes(view));
    return GMS_OK;
}

gms_status gms_make_view(const gms_matrix *matrix, const char *field, int64_t batch, gms_view *view)
{
    GMS_TRY(gms_check_given(matrix, field));
    GMS_TRY(gms_check_not_negative(batch, "batch", ""));
    GMS_TRY(gms_check_matrix(matrix, field, batch, view));
    if (matrix->rows == 0 || matrix->cols == 0 || batch == 0)
        return GMS_OK;
    return gms_place_view(matrix, field, batch, view);
}

int gms_start_alignment_bits(const gms_view *view)
{
    const uint64_t planes = view->address | (uint64_t)view->imaginary;
    return view->indirect ? view->bits
                          : 1 << __builtin_ctzll((planes * 8 + (uint64_t)view->offset * view->bits) | 128);
}

int gms_view_alignment(const gms_view *view)
{
    if (view->indirect)
        return whole_bytes(view);
    const int64_t strides[] = {view->row_stride, view->col_stride, view->batch_stride};
    uint64_t bits = (uint64_t)gms_start_alignment_bits(view);
    for (int i = 0; i < 3; i++)
        if (strides[i] != 1)
            bits |= (uint64_t)strides[i] * view->bits;
    const int aligned_bits = 1 << __builtin_ctzll(bits);
    return (aligned_bits + 7) / 8;
}
