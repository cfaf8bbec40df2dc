#include "tuning_key.h"
#include "loops/small_layout.h"
#include "problem/fused.h"
#include "problem/scales.h"
#include "problem/view.h"
#include "weights/records.h"

#include <stdio.h>

/* A vector that repeats one element counts as a contiguous one. */
static uint8_t layout_of(const gms_view *view, bool transposed, int64_t rows, int64_t cols)
{
    const int64_t row_stride = transposed ? view->col_stride : view->row_stride;
    const int64_t col_stride = transposed ? view->row_stride : view->col_stride;
    const bool is_column = transposed ? cols > 1 && rows == 1 : rows > 1 && cols == 1;
    if (row_stride == 0 && col_stride == 0)
        return is_column ? GMS_KEY_COLUMN : GMS_KEY_ROW;
    return col_stride == 1 ? GMS_KEY_ROW : row_stride == 1 ? GMS_KEY_COLUMN : GMS_KEY_STRIDED;
}

static bool is_far(const gms_view *view, int64_t rows, int64_t cols)
{
    return rows <= GMS_SMALL_LONGEST_SIDE && cols <= GMS_SMALL_LONGEST_SIDE && !view->packing &&
           gms_span_bytes(view, rows, cols, 1) > GMS_SMALL_LONGEST_SPAN;
}

static gms_operand_key operand_key(const gms_view *view, bool transposed, int64_t rows, int64_t cols,
                                   int64_t batch)
{
    const bool shared = batch > 1 && view->batch_stride == 0;
    return (gms_operand_key){
        .type = view->type,
        .layout = layout_of(view, transposed, rows, cols),
        .alignment = (uint8_t)__builtin_ctz((unsigned)gms_view_alignment(view)),
        .batching = view->indirect ? GMS_KEY_POINTERS
                    : shared       ? GMS_KEY_SHARED
                                   : GMS_KEY_SPACED,
        .planar = view->planar,
        .far = cols > 0 && is_far(view, rows, cols),
    };
}

static int32_t block_side(gms_divisor block)
{
    return block.value == GMS_LONGEST_BLOCK ? GMS_ALL : (int32_t)block.value;
}

/* Of an operand that has k as its columns. A task holds its scales in one of three places. */
static gms_scales_key scales_key(const gms_view *view, const gms_line_scales *lines,
                                 const gms_block_scales *blocks)
{
    if (view->packing)
        return (gms_scales_key){1, GMS_FINEST_GROUP << (view->packing & GMS_PACKING_GROUP_SHIFT),
                                (int32_t)gms_activations_of(view->packing),
                                (view->packing & GMS_PACKING_ZEROS) != 0};
    if (lines->address)
        return (gms_scales_key){lines->stride ? 1 : GMS_ALL, GMS_ALL, GMS_F32, false};
    if (blocks->address)
        return (gms_scales_key){block_side(blocks->block_rows), block_side(blocks->block_k), blocks->type,
                                blocks->zero_points != 0};
    return (gms_scales_key){0};
}

static gms_scales_key transposed_scales(gms_scales_key scales)
{
    return (gms_scales_key){scales.block_cols, scales.block_rows, scales.type, scales.has_zero_points};
}

/* Of the operand that lacks this axis. Groups of another axis divide a single one. */
static int64_t matrices_of(const gms_task *task, gms_axis lacking)
{
    return task->groups.axis && task->groups.axis != lacking ? 1 : task->gemm.batch;
}

gms_tuning_key gms_tuning_key_of(const gms_task *task, int sm_count)
{
    const gms_gemm_args *gemm = &task->gemm;
    const gms_fused_args *fused = &gemm->out.fused;
    const int64_t rows = gms_d_rows(gemm), cols = gms_d_cols(gemm);
    gms_tuning_key key = {
        .m = gemm->m,
        .n = gemm->n,
        .k = gemm->k,
        .batch = gemm->batch,
        .group_axis = (int32_t)task->groups.axis,
        .max_sms = task->sms < sm_count ? task->sms : 0,
        .a = operand_key(&gemm->a, false, gemm->m, gemm->k, matrices_of(task, GMS_AXIS_N)),
        .b = operand_key(&gemm->b, true, gemm->n, gemm->k, matrices_of(task, GMS_AXIS_M)),
        .c = task->may_read_c ? operand_key(&gemm->out.c, false, rows, cols, matrices_of(task, GMS_AXIS_K))
                              : (gms_operand_key){0},
        .d = operand_key(&gemm->out.d, false, rows, cols, matrices_of(task, GMS_AXIS_K)),
        .a_scales = scales_key(&gemm->a, &gemm->out.row_scales, &task->a_scales),
        .b_scales = transposed_scales(scales_key(&gemm->b, &gemm->out.col_scales, &task->b_scales)),
        .math = (int32_t)task->math,
        .invariant = (int32_t)task->invariant,
        .packed_weights = gemm->a.packing || gemm->b.packing,
        .bit_op = (int32_t)task->bit_op,
        .bias = fused->bias.type + (fused->bias.side == GMS_SIDE_N ? GMS_F64 : 0),
        .activation = fused->activation,
        .gate = fused->gate + (fused->gate && !fused->second_half ? GMS_SIDE_N : 0),
        .scales_d = fused->scales_d,
    };
    if (fused->custom.definition)
        snprintf(key.epilogue, sizeof key.epilogue, "%s", fused->custom.definition->name);
    return key;
}
