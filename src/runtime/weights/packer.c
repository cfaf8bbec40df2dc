/* Packs quantised weights into records, from a scaled matrix or from a checkpoint's tensors. */
#include "packer.h"
#include "integers.h"
#include "problem/matrix.h"
#include "problem/mixes.h"
#include "problem/overlap.h"
#include "problem/scales.h"
#include "problem/view.h"
#include "records.h"
#include "reorder.h"

#include <inttypes.h>

enum { LONGEST_SIDE = 1 << 30 };

/* Weights with k as their columns, and the quirks of their storage. */
typedef struct source {
    gms_matrix weights;
    gms_matrix zeros; /* one for each scale; no data if there are none */
    int64_t batch;
    uint32_t sign, zero_shortfall;
    gms_stored_order order;
    bool gated;
    bool transposed;                 /* the caller's matrix has k as its rows */
    const gms_checkpoint *sorted_by; /* if the inputs are to be sorted by its g_idx */
} source;

bool gms_is_for_packer(const gms_matrix *matrix)
{
    return gms_is_packed_weights(matrix) ||
           (gms_is_quantised(matrix->type) &&
            (matrix->scales.type == GMS_F16 || matrix->scales.type == GMS_BF16));
}

static int64_t block_length(int64_t block)
{
    return block == GMS_ALL ? LONGEST_SIDE : block;
}

static gms_status check_group(int64_t group, int64_t k)
{
    if (group == GMS_ALL || (group > 0 && (group >= k || group % GMS_FINEST_GROUP == 0)))
        return GMS_OK;
    return gms_fail(GMS_ERROR_UNSUPPORTED,
                    "the group size is %" PRId64 "; to be packed it must be a multiple of 32, or all of k",
                    group);
}

/* A record's groups are the longest that divide both it and the caller's. */
static uint32_t packing_of(const source *from)
{
    const gms_matrix *weights = &from->weights;
    const int64_t group = block_length(weights->scales.block_cols);
    const int64_t record_k = GMS_RECORD_ROW_BITS / gms_type_bits((gms_type)weights->type);
    const int64_t lengths = record_k | (group < weights->cols ? group : 0);
    return GMS_PACKING_MARK | (uint32_t)__builtin_ctzll((uint64_t)lengths / GMS_FINEST_GROUP) |
           (from->zeros.data ? GMS_PACKING_ZEROS : 0) |
           (weights->scales.type == GMS_BF16 ? GMS_PACKING_BF16 : 0) |
           (from->sorted_by ? GMS_PACKING_ORDERED : 0) | (from->gated ? GMS_PACKING_GATED : 0);
}

/* Checks all but the addresses. */
static gms_status lay_out(const source *from, gms_records *records, int64_t *bytes)
{
    const gms_matrix *weights = &from->weights;
    GMS_TRY(check_group(weights->scales.block_cols, weights->cols));
    if (from->gated && weights->rows % 2 != 0)
        return gms_fail(GMS_ERROR_INVALID,
                        "the weights have %" PRId64 " outputs; a gate needs an even number", weights->rows);
    *records =
        gms_lay_out_records((gms_type)weights->type, packing_of(from), gms_min(weights->rows, LONGEST_SIDE),
                            gms_min(weights->cols, LONGEST_SIDE));
    if (gms_max(weights->rows, weights->cols) > LONGEST_SIDE ||
        __builtin_mul_overflow(records->matrix_bytes, from->batch, bytes) || *bytes >= GMS_MAX_EXTENT_BYTES)
        return gms_fail(GMS_ERROR_UNSUPPORTED,
                        "the weights are %" PRId64 " x %" PRId64 " with batch %" PRId64
                        "; to be packed each side must be at most 2^30, and all under 2^57 bytes",
                        weights->rows, weights->cols, from->batch);
    if (from->sorted_by && *bytes > 0)
        *bytes += gms_order_bytes(weights->cols);
    return GMS_OK;
}

static gms_status place_input(const gms_matrix *matrix, const char *field, int64_t batch, const void *memory,
                              int64_t bytes, gms_view *view)
{
    GMS_TRY(gms_make_view(matrix, field, batch, view));
    if (!gms_overlaps_bytes(&(gms_region){view, matrix->rows, matrix->cols, batch}, (uintptr_t)memory, bytes))
        return GMS_OK;
    return gms_fail(GMS_ERROR_INVALID,
                    "memory is %p; its %" PRId64 " bytes overlap the %s, and must lie apart from them",
                    memory, bytes, field);
}

/* Inputs that are sorted already need no order. */
static gms_status sort_inputs(gms_context *gms, source *from, char *order, gms_packer_args *args,
                              void *stream)
{
    bool moved = false;
    GMS_TRY(gms_sort_inputs(gms, from->sorted_by, order, stream, &moved));
    if (moved)
        args->inputs = (uintptr_t)order;
    else
        from->sorted_by = NULL;
    return GMS_OK;
}

static gms_status launch(gms_context *gms, source *from, gms_records records, void *memory, int64_t bytes,
                         void *stream)
{
    const gms_matrix *weights = &from->weights, scales = gms_matrix_of_scales(weights);
    if (!memory || (uintptr_t)memory % 16 != 0)
        return gms_fail(GMS_ERROR_INVALID, "memory is %p; it must be an address aligned to 16 bytes", memory);
    records.address = (uintptr_t)memory;
    gms_packer_args args = {.to = records,
                            .sign = from->sign,
                            .rows = weights->rows,
                            .second_half = from->gated ? weights->rows / 2 : 0,
                            .k = weights->cols,
                            .batch = from->batch,
                            .group_rows = block_length(weights->scales.block_rows),
                            .group_k = block_length(weights->scales.block_cols),
                            .zero_shortfall = from->zero_shortfall,
                            .order = from->order};
    GMS_TRY(place_input(weights, "weights", from->batch, memory, bytes, &args.weights));
    GMS_TRY(place_input(&scales, "scales", from->batch, memory, bytes, &args.scales));
    if (from->zeros.data)
        GMS_TRY(place_input(&from->zeros, "zero points", from->batch, memory, bytes, &args.zeros));
    const gms_kernel *kernel = gms_find_support_kernel(gms, "packer", GMS_U8);
    if (!kernel)
        return gms_fail(GMS_ERROR_UNSUPPORTED,
                        "device \"%s\" has no kernel that packs quantised weights; gms_gemm takes them "
                        "unpacked, as a scaled matrix",
                        gms->device->info.name);
    if (from->sorted_by)
        GMS_TRY(sort_inputs(gms, from, (char *)memory + records.matrix_bytes, &args, stream));
    const int64_t resident = (int64_t)gms->device->info.sm_count * kernel->info.blocks_per_sm;
    const gms_grid grid = {.blocks = (uint32_t)gms_min(bytes / records.record_bytes, resident), .cluster = 1};
    gms_status status;
    GMS_ENTERED(gms, status, gms_launch_kernel(gms, kernel, grid, &args, sizeof args, stream));
    return status;
}

static gms_matrix packed_from(const source *from, const void *memory)
{
    const gms_matrix *weights = &from->weights;
    gms_matrix made =
        gms_packed_weights(memory, (gms_type)weights->type, packing_of(from), weights->rows, weights->cols);
    made.batch_stride = from->batch > 1 ? made.batch_stride : 0;
    return from->transposed ? gms_transposed(made) : made;
}

static gms_status pack(gms_context *gms, source *from, void *memory, gms_matrix *packed, void *stream)
{
    gms_records records;
    int64_t bytes = 0;
    GMS_TRY(lay_out(from, &records, &bytes));
    if (bytes > 0)
        GMS_TRY(launch(gms, from, records, memory, bytes, stream));
    *packed = packed_from(from, memory);
    return GMS_OK;
}

/* ---- From a scaled matrix ---- */

/* k is the axis along which a block of scales is longer, and the columns if it is square. */
static gms_status source_of_matrix(const gms_matrix *matrix, int64_t batch, source *from)
{
    if (gms_is_packed_weights(matrix))
        return gms_fail(GMS_ERROR_INVALID, "matrix is packed weights; they cannot be packed again");
    gms_view view;
    GMS_TRY(gms_check_not_negative(batch, "batch", ""));
    GMS_TRY(gms_check_matrix(matrix, "matrix", batch, &view));
    const gms_scales *scales = &matrix->scales;
    const int64_t rows = block_length(scales->block_rows), cols = block_length(scales->block_cols);
    if (gms_min(rows, cols) < 1)
        return gms_fail(GMS_ERROR_INVALID,
                        "matrix.scales has blocks of %" PRId64 " x %" PRId64
                        "; each side must be GMS_ALL or positive",
                        scales->block_rows, scales->block_cols);
    *from = (source){.weights = rows > cols ? gms_transposed(*matrix) : *matrix,
                     .batch = batch,
                     .sign = matrix->type == GMS_S4 || matrix->type == GMS_S8 ? 1U << (view.bits - 1) : 0,
                     .transposed = rows > cols};
    from->zeros = gms_matrix_of_scales(&from->weights);
    from->zeros.data = scales->zero_points;
    return GMS_OK;
}

gms_status gms_weights_bytes(const gms_matrix *matrix, int64_t batch, int64_t *bytes)
{
    source from = {0};
    gms_records records;
    GMS_TRY(source_of_matrix(matrix, batch, &from));
    return lay_out(&from, &records, bytes);
}

gms_status gms_describe_packed_weights(const gms_matrix *matrix, int64_t batch, bool gated,
                                       const void *memory, gms_matrix *packed)
{
    source from = {0};
    gms_records records;
    int64_t bytes;
    GMS_TRY(source_of_matrix(matrix, batch, &from));
    from.gated = gated;
    GMS_TRY(lay_out(&from, &records, &bytes));
    *packed = packed_from(&from, memory);
    return GMS_OK;
}

gms_status gms_pack_weights(gms_context *gms, const gms_matrix *matrix, int64_t batch, void *memory,
                            gms_matrix *packed, void *stream)
{
    source from = {0};
    GMS_TRY(source_of_matrix(matrix, batch, &from));
    return pack(gms, &from, memory, packed, stream);
}

gms_status gms_pack_gated(gms_context *gms, const gms_matrix *weights, int64_t batch, void *memory,
                          gms_matrix *packed, void *stream)
{
    GMS_TRY(gms_check_given(gms, "gms"));
    GMS_TRY(gms_check_given(weights, "weights"));
    GMS_TRY(gms_check_given(packed, "packed"));
    if (!gms_is_for_packer(weights))
        return gms_fail(GMS_ERROR_UNSUPPORTED, "weights must be int4 or int8 with f16 or bf16 scales; others "
                                               "take a gate as they are, or after gms_pack");
    source from = {0};
    GMS_TRY(source_of_matrix(weights, batch, &from));
    from.gated = true;
    return pack(gms, &from, memory, packed, stream);
}

/* ---- From a checkpoint ---- */

static gms_status check_checkpoint(const gms_checkpoint *layer)
{
    GMS_TRY(gms_check_given(layer, "layer"));
    const bool awq = layer->format == GMS_AWQ;
    if (layer->format < GMS_GPTQ || layer->format > GMS_AWQ)
        return gms_fail(GMS_ERROR_INVALID,
                        "layer.format is %" PRId32 "; it must be GMS_GPTQ, GMS_GPTQ_V2 or GMS_AWQ",
                        layer->format);
    if (layer->bits != 4 && (layer->bits != 8 || awq))
        return gms_fail(GMS_ERROR_UNSUPPORTED, "layer.bits is %" PRId32 "; it must be 4, or 8 for GPTQ",
                        layer->bits);
    if (layer->scale_type != GMS_F16 && layer->scale_type != GMS_BF16)
        return gms_fail(GMS_ERROR_UNSUPPORTED,
                        "layer.scale_type is %" PRId64 "; it must be GMS_F16 or GMS_BF16", layer->scale_type);
    if (awq && layer->g_idx)
        return gms_fail(GMS_ERROR_INVALID,
                        "layer.g_idx is %p; it must be NULL, because AWQ has no such tensor", layer->g_idx);
    const int64_t per_word = 32 / layer->bits;
    if (layer->inputs < 0 || (!awq && layer->inputs % per_word != 0) || layer->outputs < 0 ||
        layer->outputs % per_word != 0)
        return gms_fail(GMS_ERROR_INVALID,
                        "layer.inputs is %" PRId64 " and layer.outputs is %" PRId64
                        "; the format needs whole words of %" PRId64 " weights",
                        layer->inputs, layer->outputs, per_word);
    if (layer->inputs > LONGEST_SIDE || layer->outputs > LONGEST_SIDE)
        return gms_fail(GMS_ERROR_UNSUPPORTED,
                        "layer.inputs or layer.outputs is %" PRId64 "; it must be at most 2^30",
                        gms_max(layer->inputs, layer->outputs));
    GMS_TRY(check_group(layer->group_size, layer->inputs));
    return GMS_CHECK_RESERVED(layer, "layer");
}

/* Without zero points the weights are symmetric: stored as signed ones are packed, with the sign flipped. */
static gms_status source_of_checkpoint(const gms_checkpoint *layer, source *from)
{
    GMS_TRY(check_checkpoint(layer));
    const int64_t n = layer->outputs, k = layer->inputs, groups = gms_blocks_along(k, layer->group_size);
    const gms_type stored = layer->bits == 4 ? GMS_U4 : GMS_U8,
                   symmetric = layer->bits == 4 ? GMS_S4 : GMS_S8;
    const gms_matrix weights = gms_col_major(layer->qweight, layer->qzeros ? stored : symmetric, n, k, n);
    const gms_matrix scales = gms_col_major(layer->scales, (gms_type)layer->scale_type, n, groups, n);
    *from = (source){.weights = gms_scaled(weights, scales, 1, layer->group_size),
                     .zeros = gms_col_major(layer->qzeros, stored, n, groups, n),
                     .batch = 1,
                     .gated = layer->gated != 0,
                     .zero_shortfall = layer->format == GMS_GPTQ,
                     .order = layer->format == GMS_AWQ ? GMS_AWQ_ORDER : GMS_GPTQ_ORDER,
                     .sorted_by = layer->g_idx ? layer : NULL};
    return GMS_OK;
}

gms_status gms_checkpoint_bytes(const gms_checkpoint *layer, int64_t *bytes)
{
    source from = {0};
    gms_records records;
    GMS_TRY(gms_check_given(bytes, "bytes"));
    GMS_TRY(source_of_checkpoint(layer, &from));
    return lay_out(&from, &records, bytes);
}

gms_status gms_pack_checkpoint(gms_context *gms, const gms_checkpoint *layer, void *memory,
                               gms_matrix *packed, void *stream)
{
    source from = {0};
    GMS_TRY(gms_check_given(gms, "gms"));
    GMS_TRY(gms_check_given(packed, "packed"));
    GMS_TRY(source_of_checkpoint(layer, &from));
    return pack(gms, &from, memory, packed, stream);
}
