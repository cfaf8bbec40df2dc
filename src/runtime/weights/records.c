#include "records.h"
#include "integers.h"
#include "problem/mixes.h"
#include "problem/scales.h"

#include <inttypes.h>

gms_records gms_lay_out_records(gms_type type, uint32_t packing, int64_t rows, int64_t k)
{
    const uint32_t bits = (uint32_t)gms_type_bits(type), record_k = GMS_RECORD_ROW_BITS / bits;
    gms_records records = {.bands = (uint32_t)gms_ceil_div(rows, GMS_BAND_ROWS),
                           .blocks = (uint32_t)gms_ceil_div(k, record_k),
                           .group_shift = packing & GMS_PACKING_GROUP_SHIFT,
                           .excess = type == GMS_S4 || type == GMS_S8 ? 1U << (bits - 1) : 0,
                           .has_zeros = packing & GMS_PACKING_ZEROS};
    const uint32_t groups = record_k / GMS_FINEST_GROUP >> records.group_shift;
    records.group_bytes = GMS_RECORD_SCALE_BYTES * (records.has_zeros ? 2 : 1);
    records.record_bytes = GMS_RECORD_WEIGHT_BYTES + groups * records.group_bytes;
    records.matrix_bytes = (uint64_t)records.bands * records.blocks * records.record_bytes;
    return records;
}

gms_records gms_records_of(const gms_gemm_args *gemm)
{
    const gms_view *a = &gemm->a;
    gms_records records = gms_lay_out_records((gms_type)a->type, a->packing, gemm->m, gemm->k);
    records.address = a->address + (uint64_t)a->offset * a->bits / 8;
    records.matrix_bytes = (uint64_t)a->batch_stride * a->bits / 8;
    return records;
}

const char *gms_refuse_records(const gms_kernel *kernel, const gms_view *a)
{
    if (!a->packing)
        return "the weights must be its first operand";
    return kernel->info.tile[2] * a->bits == GMS_RECORD_ROW_BITS ? NULL
                                                                 : "it is for weights of another width";
}

gms_matrix gms_packed_weights(const void *memory, gms_type type, uint32_t packing, int64_t rows, int64_t k)
{
    const gms_records records = gms_lay_out_records(type, packing, rows, k);
    const int64_t per_byte = 8 / gms_type_bits(type);
    return (gms_matrix){.data = memory,
                        .type = (int32_t)type,
                        .rows = rows,
                        .cols = k,
                        .row_stride =
                            (int64_t)records.blocks * records.record_bytes / GMS_BAND_ROWS * per_byte,
                        .col_stride = 1,
                        .batch_stride = (int64_t)records.matrix_bytes * per_byte,
                        .storage = GMS_PACKED_WEIGHTS,
                        .packing = packing};
}

static bool is_known_format(const gms_matrix *weights)
{
    const int64_t options = GMS_PACKING_GROUP_SHIFT | GMS_PACKING_ZEROS | GMS_PACKING_BF16 |
                            GMS_PACKING_ORDERED | GMS_PACKING_GATED;
    return weights->storage == GMS_PACKED_WEIGHTS && gms_is_quantised(weights->type) &&
           (weights->packing & ~options) == GMS_PACKING_MARK &&
           GMS_FINEST_GROUP << (weights->packing & GMS_PACKING_GROUP_SHIFT) <=
               GMS_RECORD_ROW_BITS / gms_type_bits((gms_type)weights->type);
}

/* `weights` has k as its columns. */
static gms_status check_operand(const gms_matrix *weights, const char *field, const gms_matrix *activations)
{
    if (!is_known_format(weights) || weights->offset || gms_has_scales(weights))
        return gms_fail(GMS_ERROR_INVALID,
                        "%s is packed weights whose storage, type, packing, offset or scales have changed; "
                        "they must stay as the packer left them",
                        field);
    const gms_type type = (gms_type)weights->type;
    const uint32_t packing = (uint32_t)weights->packing;
    if (activations->type != (int32_t)gms_activations_of(packing))
        return gms_fail(GMS_ERROR_UNSUPPORTED,
                        "%s is packed weights, and the other operand is %s; it must be %s, like their scales",
                        field, gms_type_name((gms_type)activations->type),
                        gms_type_name(gms_activations_of(packing)));
    const gms_matrix made = gms_packed_weights(NULL, type, packing, weights->rows, weights->cols);
    if (weights->rows > 0 && weights->cols > 0 &&
        (weights->col_stride != made.col_stride || weights->row_stride != made.row_stride))
        return gms_fail(GMS_ERROR_INVALID,
                        "%s is packed weights whose groups do not run along k, or whose size has changed; to "
                        "move them from one side of a product to the other, use gms_transposed",
                        field);
    if (packing & GMS_PACKING_ORDERED && weights->batch_stride != 0)
        return gms_fail(GMS_ERROR_UNSUPPORTED,
                        "%s.batch_stride is %" PRId64 "; it must be 0 for weights with an activation order: "
                        "each such layer needs a call of its own",
                        field, weights->batch_stride);
    if ((uintptr_t)weights->data % 16 != 0 || weights->batch_stride % (128 / gms_type_bits(type)) != 0)
        return gms_fail(GMS_ERROR_INVALID,
                        "%s.data is %p and its batch_stride is %" PRId64
                        "; packed weights must start on multiples of 16 bytes",
                        field, weights->data, weights->batch_stride);
    return GMS_OK;
}

gms_status gms_check_packed_weights(const gms_problem *problem)
{
    if (gms_is_packed_weights(&problem->c) || gms_is_packed_weights(&problem->d))
        return gms_fail(GMS_ERROR_INVALID, "%s is packed weights; only a or b can be",
                        gms_is_packed_weights(&problem->d) ? "d" : "c");
    if (gms_is_packed_weights(&problem->a))
        GMS_TRY(check_operand(&problem->a, "a", &problem->b));
    const gms_matrix b = gms_transposed(problem->b);
    return gms_is_packed_weights(&b) ? check_operand(&b, "b", &problem->a) : GMS_OK;
}
