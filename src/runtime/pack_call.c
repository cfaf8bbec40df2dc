/* The public calls that pack a constant operand into the caller's memory. */
#include "launch/pack.h"
#include "problem/overlap.h"
#include "problem/view.h"
#include "weights/packer.h"

#include <inttypes.h>
#include <string.h>

/* An empty matrix gets a packing of no bytes. */
static gms_status check_packing(const gms_matrix *matrix, int64_t batch, gms_packing *packing)
{
    gms_view from;
    GMS_TRY(gms_make_view(matrix, "matrix", batch, &from));
    if (from.bits < 8)
        return gms_fail(GMS_ERROR_UNSUPPORTED,
                        "matrix.type is %s; only types of whole bytes can be packed, and its elements "
                        "have %d bits",
                        gms_type_name((gms_type)from.type), from.bits);
    if (matrix->rows == 0 || matrix->cols == 0 || batch == 0)
        *packing = (gms_packing){.to = {.row_stride = matrix->cols, .col_stride = 1}};
    else
        *packing = gms_lay_out_packing(&from, matrix->rows, matrix->cols, batch);
    return GMS_OK;
}

gms_status gms_packed_bytes(const gms_matrix *matrix, int64_t batch, int64_t *bytes)
{
    GMS_TRY(gms_check_given(matrix, "matrix"));
    GMS_TRY(gms_check_given(bytes, "bytes"));
    if (gms_is_for_packer(matrix))
        return gms_weights_bytes(matrix, batch, bytes);
    /* The size does not depend on the address, so callers may ask before they have one. */
    static _Alignas(16) const char anywhere;
    gms_matrix placed = *matrix;
    placed.data = &anywhere;
    placed.imaginary = NULL;
    gms_packing packing = {0};
    GMS_TRY(check_packing(&placed, batch, &packing));
    *bytes = packing.bytes;
    return GMS_OK;
}

static gms_status check_memory(const gms_packing *packing, const void *memory)
{
    GMS_TRY(gms_check_given(memory, "memory"));
    if ((uintptr_t)memory % 16 != 0)
        return gms_fail(GMS_ERROR_INVALID, "memory is %p; it must be aligned to 16 bytes", memory);
    const gms_region source = {&packing->from, packing->rows, packing->cols, packing->batch};
    if (gms_overlaps_bytes(&source, (uintptr_t)memory, packing->bytes))
        return gms_fail(GMS_ERROR_INVALID,
                        "memory is %p; its %" PRId64 " bytes overlap the matrix, and must lie apart from it",
                        memory, packing->bytes);
    return GMS_OK;
}

/* Copies the elements at `plane`, or their parts, to every element of the copy from `memory` on. */
static void copy_plane(const gms_matrix *matrix, const void *plane, const gms_packing *packing, char *memory)
{
    const gms_view *from = &packing->from;
    const gms_view *to = &packing->to;
    const int64_t size = from->bits / 8, packed_size = to->bits / 8;
    for (int64_t batch = 0; batch < packing->batch; batch++) {
        const char *data = from->indirect ? ((const char *const *)plane)[batch] : plane;
        const char *source = data + (matrix->offset + batch * from->batch_stride) * size;
        char *copy = memory + batch * to->batch_stride * packed_size;
        for (int64_t row = 0; row < packing->rows; row++)
            for (int64_t col = 0; col < packing->cols; col++)
                memcpy(copy + (row * to->row_stride + col * to->col_stride) * packed_size,
                       source + (row * from->row_stride + col * from->col_stride) * size, (size_t)size);
    }
}

static void pack_on_host(const gms_matrix *matrix, const gms_packing *packing, char *memory)
{
    memset(memory, 0, (size_t)packing->bytes);
    copy_plane(matrix, matrix->data, packing, memory);
    if (matrix->imaginary)
        copy_plane(matrix, matrix->imaginary, packing, memory + packing->from.bits / 8);
}

static gms_status pack_on_device(gms_context *gms, const gms_packing *packing, void *stream)
{
    gms_status status;
    GMS_ENTERED(gms, status, gms_launch_pack(gms, packing, 1, gms->device->info.sm_count, stream));
    return status;
}

gms_status gms_pack(gms_context *gms, const gms_matrix *matrix, int64_t batch, void *memory,
                    gms_matrix *packed, void *stream)
{
    GMS_TRY(gms_check_given(gms, "gms"));
    GMS_TRY(gms_check_given(packed, "packed"));
    GMS_TRY(gms_check_given(matrix, "matrix"));
    if (gms_is_for_packer(matrix))
        return gms_pack_weights(gms, matrix, batch, memory, packed, stream);
    gms_packing packing = {0};
    GMS_TRY(check_packing(matrix, batch, &packing));
    if (packing.bytes > 0) {
        GMS_TRY(check_memory(&packing, memory));
        packing.to.address = (uintptr_t)memory;
        if (gms->is_host)
            pack_on_host(matrix, &packing, memory);
        else
            GMS_TRY(pack_on_device(gms, &packing, stream));
    }
    *packed = (gms_matrix){.data = memory,
                           .type = matrix->type,
                           .conjugate = matrix->conjugate,
                           .rows = matrix->rows,
                           .cols = matrix->cols,
                           .row_stride = packing.to.row_stride,
                           .col_stride = packing.to.col_stride,
                           .batch_stride = packing.to.batch_stride,
                           .scales = matrix->scales};
    return GMS_OK;
}
