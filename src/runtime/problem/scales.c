#include "scales.h"
#include "matrix.h"
#include "mixes.h"
#include "view.h"

#include <inttypes.h>
#include <stdio.h>

gms_matrix gms_matrix_of_scales(const gms_matrix *matrix)
{
    const gms_scales *scales = &matrix->scales;
    return (gms_matrix){.data = scales->data,
                        .type = scales->type,
                        .rows = gms_blocks_along(matrix->rows, scales->block_rows),
                        .cols = gms_blocks_along(matrix->cols, scales->block_cols),
                        .row_stride = scales->row_stride,
                        .col_stride = scales->col_stride,
                        .batch_stride = scales->batch_stride,
                        .offset = scales->offset};
}

/* ---- Which scales an operand may have ---- */

static gms_status check_block(int64_t block, const char *field, const char *member)
{
    if (block == GMS_ALL || (block > 0 && block <= GMS_LONGEST_BLOCK))
        return GMS_OK;
    return gms_fail(GMS_ERROR_INVALID, "%s.scales.%s is %" PRId64 "; it must be GMS_ALL, or from 1 to 2^30",
                    field, member, block);
}

/* Whether each row, of a matrix that has k as its columns, has one scale. For fp8 the answer changes the
 * rounding, so the number of rows has no say. */
static bool scales_whole_lines(const gms_matrix *matrix)
{
    const gms_scales *scales = &matrix->scales;
    const bool one_for_all = scales->block_rows == GMS_ALL ||
                             (gms_is_quantised(matrix->type) && scales->block_rows >= matrix->rows);
    return !gms_has_scales(matrix) || ((scales->block_rows == 1 || one_for_all) &&
                                       gms_blocks_along(matrix->cols, scales->block_cols) <= 1);
}

static gms_status check_weight_scales(const gms_matrix *matrix, const char *field)
{
    if (!gms_is_quantised(matrix->type))
        return gms_fail(GMS_ERROR_UNSUPPORTED,
                        "%s has scales, and its type is %s; only fp8, int8 and int4 operands can have them",
                        field, gms_type_name((gms_type)matrix->type));
    const int32_t type = matrix->scales.type;
    if (type == GMS_F32 || type == GMS_F16 || type == GMS_BF16)
        return GMS_OK;
    return gms_fail(GMS_ERROR_UNSUPPORTED, "%s.scales.type is %s; for weights it must be f16, bf16 or f32",
                    field, gms_type_name((gms_type)type));
}

static gms_status check_scales(const gms_matrix *matrix, const char *field, const gms_task *task)
{
    if (!gms_has_scales(matrix))
        return GMS_OK;
    const gms_scales *scales = &matrix->scales;
    const bool is_fp8 = gms_is_fp8(matrix->type), is_integer = gms_is_quantised(matrix->type);
    if ((task->features & GMS_FEATURE_WEIGHTS && is_integer) || (!is_fp8 && !is_integer))
        return check_weight_scales(matrix, field);
    if (scales->type != GMS_F32)
        return gms_fail(GMS_ERROR_UNSUPPORTED,
                        "%s.scales.type is %s; it must be f32, except for weights that multiply f16 or bf16",
                        field, gms_type_name((gms_type)scales->type));
    if (scales->zero_points)
        return gms_fail(GMS_ERROR_UNSUPPORTED,
                        "%s has zero points; only weights that multiply f16 or bf16 can have them", field);
    if (task->factor_type == GMS_S32)
        return gms_fail(GMS_ERROR_UNSUPPORTED,
                        "%s has scales, and d.type is s32, which holds exact sums; with scales it must be "
                        "another type, such as f32",
                        field);
    if (is_integer && !scales_whole_lines(matrix))
        return gms_fail(GMS_ERROR_UNSUPPORTED,
                        "%s has scales by block; a product of integers takes one for all of %s, or one for "
                        "each %s",
                        field, field, field[0] == 'a' ? "row" : "column");
    return GMS_OK;
}

/* ---- The normal form ---- */

static gms_status view_scales(const gms_matrix *matrix, const char *field, const char *member,
                              const void *data, int64_t batch, gms_view *view)
{
    gms_matrix values = gms_matrix_of_scales(matrix);
    values.data = data;
    if (gms_make_view(&values, field, batch, view) == GMS_OK)
        return GMS_OK;
    char name[32]; /* only a failure pays for the name */
    snprintf(name, sizeof name, "%s.%s", field, member);
    return gms_make_view(&values, name, batch, view);
}

static gms_divisor divisor_of_block(int64_t block)
{
    return gms_divisor_of(block == GMS_ALL ? GMS_LONGEST_BLOCK : (uint32_t)block);
}

/* Of a matrix that has elements, and k as its columns. */
static gms_status make_block_scales(const gms_matrix *matrix, const char *field, int64_t batch,
                                    gms_block_scales *placed)
{
    const gms_scales *scales = &matrix->scales;
    *placed =
        (gms_block_scales){.block_rows = divisor_of_block(GMS_ALL), .block_k = divisor_of_block(GMS_ALL)};
    if (!gms_has_scales(matrix))
        return GMS_OK;
    gms_view values, zero_points = {0};
    GMS_TRY(view_scales(matrix, field, "scales", scales->data, batch, &values));
    if (scales->zero_points)
        GMS_TRY(view_scales(matrix, field, "zero_points", scales->zero_points, batch, &zero_points));
    if (values.col_stride && matrix->cols > GMS_LONGEST_BLOCK)
        return gms_fail(GMS_ERROR_UNSUPPORTED,
                        "k is %" PRId64 "; it must be at most 2^30, since the scales of %s vary along it",
                        matrix->cols, field);
    *placed = (gms_block_scales){.address = values.address,
                                 .zero_points = zero_points.address,
                                 .row_stride = values.row_stride,
                                 .k_stride = values.col_stride,
                                 .batch_stride = values.batch_stride,
                                 .block_rows = divisor_of_block(scales->block_rows),
                                 .block_k = divisor_of_block(scales->block_cols),
                                 .type = values.type,
                                 .bytes = (uint16_t)(values.bits / 8)};
    return GMS_OK;
}

static gms_line_scales line_scales_of(const gms_block_scales *scales)
{
    return (gms_line_scales){scales->address, scales->row_stride, scales->batch_stride};
}

static gms_status check_description(const gms_matrix *matrix, const char *field)
{
    if (!gms_has_scales(matrix))
        return GMS_OK;
    if (gms_type_bits((gms_type)matrix->scales.type) == 0)
        return gms_fail(GMS_ERROR_INVALID,
                        "%s.scales.type is %" PRId32 "; it must be a gms_type: start from gms_scaled", field,
                        matrix->scales.type);
    GMS_TRY(check_block(matrix->scales.block_rows, field, "block_rows"));
    return check_block(matrix->scales.block_cols, field, "block_cols");
}

gms_status gms_place_scales(const gms_problem *problem, gms_task *task)
{
    if (gms_has_scales(&problem->c) || gms_has_scales(&problem->d))
        return gms_fail(GMS_ERROR_UNSUPPORTED,
                        "%s has scales; only a and b can have them: scale the result with d_scale",
                        gms_has_scales(&problem->d) ? "d" : "c");
    const gms_matrix *a = &problem->a, b = gms_transposed(problem->b);
    GMS_TRY(check_description(a, "a"));
    GMS_TRY(check_description(&problem->b, "b"));
    GMS_TRY(check_scales(a, "a", task));
    GMS_TRY(check_scales(&b, "b", task));
    if (task->empty || task->gemm.k == 0)
        return GMS_OK;

    gms_block_scales a_scales, b_scales;
    GMS_TRY(make_block_scales(a, "a", task->gemm.batch, &a_scales));
    GMS_TRY(make_block_scales(&b, "b", task->gemm.batch, &b_scales));
    const bool weights = task->features & GMS_FEATURE_WEIGHTS;
    if (!weights && scales_whole_lines(a) && scales_whole_lines(&b)) {
        task->gemm.out.row_scales = line_scales_of(&a_scales);
        task->gemm.out.col_scales = line_scales_of(&b_scales);
        task->features |= GMS_FEATURE_LINE_SCALES;
    } else {
        task->a_scales = a_scales;
        task->b_scales = b_scales;
        task->features |= weights ? 0 : GMS_FEATURE_BLOCK_SCALES;
    }
    return GMS_OK;
}

/* ---- Panels ---- */

static void advance_lines(gms_line_scales *scales, int64_t line, int64_t batch)
{
    scales->address += (uint64_t)(line * scales->stride + batch * scales->batch_stride) * sizeof(float);
}

static void advance_blocks(gms_block_scales *scales, int64_t row, int64_t batch)
{
    if (!scales->address)
        return;
    const int64_t block = scales->block_rows.value;
    const uint64_t bytes =
        (uint64_t)(row / block * scales->row_stride + batch * scales->batch_stride) * scales->bytes;
    scales->address += bytes;
    scales->zero_points += scales->zero_points ? bytes : 0;
    scales->first_row = scales->row_stride ? (uint32_t)(row % block) : 0;
}

void gms_advance_scales(gms_task *task, int64_t row, int64_t col, int64_t batch)
{
    row = gms_source_line(&task->gemm.out.fused, GMS_SIDE_M, row);
    col = gms_source_line(&task->gemm.out.fused, GMS_SIDE_N, col);
    advance_lines(&task->gemm.out.row_scales, row, batch);
    advance_lines(&task->gemm.out.col_scales, col, batch);
    advance_blocks(&task->a_scales, row, batch);
    advance_blocks(&task->b_scales, col, batch);
}
