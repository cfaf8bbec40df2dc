#include "fused.h"
#include "custom.h"
#include "launch/tma.h"
#include "view.h"
#include "weights/records.h"

#include <inttypes.h>

enum { LONGEST_SCALED_HALF = 1 << 29 }; /* kernels find a block of scales in 31 bits */

gms_bias gms_bias_per_row(const void *data, gms_type type)
{
    return (gms_bias){.data = data, .type = (int32_t)type, .axis = GMS_PER_ROW, .stride = 1};
}

gms_bias gms_bias_per_column(const void *data, gms_type type)
{
    return (gms_bias){.data = data, .type = (int32_t)type, .axis = GMS_PER_COLUMN, .stride = 1};
}

/* ---- The gate ---- */

static bool is_twice(int64_t whole, int64_t half)
{
    return whole % 2 == 0 && whole / 2 == half;
}

static gms_status check_packed_gate(const gms_problem *problem, const gms_fused_args *fused)
{
    const bool in_a = problem->a.packing != 0;
    const bool packed_gated = (problem->a.packing | problem->b.packing) & GMS_PACKING_GATED;
    const bool pairs_outputs =
        problem->gate == GMS_GATE_HALVES && fused->gate == (in_a ? GMS_SIDE_M : GMS_SIDE_N);
    if (packed_gated && !pairs_outputs)
        return gms_fail(
            GMS_ERROR_INVALID,
            "%s was packed for a gate; gate must be GMS_GATE_HALVES, and d must have half of its %s",
            in_a ? "a" : "b", in_a ? "rows" : "columns");
    if (problem->gate == GMS_GATE_HALVES && !packed_gated)
        return gms_fail(
            GMS_ERROR_UNSUPPORTED,
            "gate is GMS_GATE_HALVES, and %s is packed weights; it can pair only their outputs, and "
            "only after gms_pack_gated or with a checkpoint's `gated`",
            in_a ? "a" : "b");
    return GMS_OK;
}

static gms_status check_shape(const gms_problem *problem, gms_task *task)
{
    const int64_t m = problem->a.rows, n = problem->b.cols, rows = problem->d.rows, cols = problem->d.cols;
    gms_fused_args *fused = &task->gemm.out.fused;
    if (problem->gate == GMS_NO_GATE) {
        GMS_TRY(gms_check_equal("d.rows", rows, "a.rows", m));
        return gms_check_equal("d.cols", cols, "b.cols", n);
    }
    if (problem->gate != GMS_GATE_HALVES && problem->gate != GMS_GATE_INTERLEAVED)
        return gms_fail(GMS_ERROR_INVALID,
                        "gate is %" PRId32
                        "; it must be GMS_NO_GATE, GMS_GATE_HALVES or GMS_GATE_INTERLEAVED",
                        problem->gate);
    if (rows == m && is_twice(n, cols))
        fused->gate = GMS_SIDE_N;
    else if (cols == n && is_twice(m, rows))
        fused->gate = GMS_SIDE_M;
    else
        return gms_fail(GMS_ERROR_INVALID,
                        "d is %" PRId64 " x %" PRId64 " and the product is %" PRId64 " x %" PRId64
                        "; with a gate, d must have half of its columns, or half of its rows",
                        rows, cols, m, n);
    /* With one line in each half, the two layouts are the same. */
    const int64_t half = fused->gate == GMS_SIDE_N ? cols : rows;
    fused->second_half = problem->gate == GMS_GATE_HALVES && half > 1 ? half : 0;
    task->features |= GMS_FEATURE_GATE;
    return GMS_OK;
}

gms_status gms_check_result_shape(const gms_problem *problem, gms_task *task)
{
    GMS_TRY(check_shape(problem, task));
    return problem->a.packing || problem->b.packing ? check_packed_gate(problem, &task->gemm.out.fused)
                                                    : GMS_OK;
}

bool gms_tma_interleaves(const gms_task *task, int64_t m, int64_t n, int64_t batch)
{
    const gms_gemm_args *gemm = &task->gemm;
    const bool in_a = gemm->out.fused.gate == GMS_SIDE_M;
    return gms_tma_reads_halves(in_a ? &gemm->a : &gemm->b, in_a ? m : n, gemm->k, batch,
                                gemm->out.fused.second_half);
}

/* ---- The bias ---- */

gms_matrix gms_matrix_of_bias(const gms_problem *problem)
{
    const gms_bias *bias = &problem->bias;
    return (gms_matrix){.data = bias->data,
                        .type = bias->type,
                        .rows = bias->axis == GMS_PER_ROW ? problem->a.rows : problem->b.cols,
                        .cols = 1,
                        .row_stride = bias->stride,
                        .batch_stride = bias->batch_stride};
}

static gms_status check_bias(const gms_bias *bias, gms_type factor_type)
{
    if (bias->axis != GMS_PER_ROW && bias->axis != GMS_PER_COLUMN)
        return gms_fail(GMS_ERROR_INVALID,
                        "bias.axis is %" PRId32 "; it must be GMS_PER_ROW or GMS_PER_COLUMN: start from "
                        "gms_bias_per_row or gms_bias_per_column",
                        bias->axis);
    GMS_TRY(gms_check_not_negative(bias->stride, "bias", ".stride"));
    const bool is_half = bias->type == GMS_F16 || bias->type == GMS_BF16;
    const char *name = gms_type_name((gms_type)bias->type);
    if (!name || bias->type == (int32_t)factor_type || (is_half && factor_type == GMS_F32))
        return GMS_OK; /* the view's checks explain what is no type at all */
    return gms_fail(GMS_ERROR_UNSUPPORTED, "bias.type is %s; for these types it must be %s", name,
                    factor_type == GMS_F64 ? "f64" : "f16, bf16 or f32");
}

static gms_status place_bias(const gms_problem *problem, gms_task *task)
{
    GMS_TRY(check_bias(&problem->bias, task->factor_type));
    const gms_matrix matrix = gms_matrix_of_bias(problem);
    gms_view view;
    GMS_TRY(gms_make_view(&matrix, "bias", task->empty ? 0 : task->gemm.batch, &view));
    gms_fused_args *fused = &task->gemm.out.fused;
    const gms_side side = problem->bias.axis == GMS_PER_ROW ? GMS_SIDE_M : GMS_SIDE_N;
    const int64_t bytes = view.bits / 8;
    fused->bias = (gms_line_bias){.address = view.address,
                                  .odd_bytes = gms_source_line(fused, side, 1) * view.row_stride * bytes,
                                  .pair_bytes = gms_source_line(fused, side, 2) * view.row_stride * bytes,
                                  .batch_bytes = view.batch_stride * bytes,
                                  .type = view.type,
                                  .side = (int32_t)side};
    return GMS_OK;
}

void gms_advance_bias(gms_fused_args *fused, int64_t row, int64_t col, int64_t batch)
{
    gms_line_bias *bias = &fused->bias;
    bias->address += (uint64_t)gms_bias_offset(bias, batch, bias->side == GMS_SIDE_M ? row : col);
}

/* ---- All of it ---- */

static gms_status check_halves(const gms_task *task)
{
    const gms_fused_args *fused = &task->gemm.out.fused;
    const bool pairs_rows = fused->gate == GMS_SIDE_M;
    if (fused->second_half > LONGEST_SCALED_HALF && (pairs_rows ? task->a_scales : task->b_scales).row_stride)
        return gms_fail(GMS_ERROR_UNSUPPORTED,
                        "gate is GMS_GATE_HALVES, with halves of %" PRId64
                        " lines; with scales by block they may have at most 2^29",
                        fused->second_half);
    return GMS_OK;
}

gms_status gms_place_fused(const gms_problem *problem, gms_task *task)
{
    if (task->factor_type != GMS_F32 && task->factor_type != GMS_F64)
        return gms_fail(GMS_ERROR_UNSUPPORTED,
                        "%s is set, and d.type is %s; a fused epilogue needs a real type other than s32",
                        gms_first_fused_field(problem), gms_type_name((gms_type)problem->d.type));
    if (problem->activation < GMS_NO_ACTIVATION || problem->activation > GMS_SILU)
        return gms_fail(GMS_ERROR_INVALID,
                        "activation is %" PRId32
                        "; it must be GMS_NO_ACTIVATION, GMS_RELU, GMS_GELU, GMS_GELU_TANH or GMS_SILU",
                        problem->activation);
    gms_fused_args *fused = &task->gemm.out.fused;
    task->features |= GMS_FEATURE_FUSED;
    fused->any = true;
    fused->scales_d = gms_has_d_scale(problem);
    fused->activation = (uint8_t)problem->activation;
    fused->rough = task->gemm.out.d.bits <= 16 && task->math != GMS_MATH_STRICT;
    fused->operand_apart =
        fused->second_half && task->gemm.k > 0 && !problem->a.packing && !problem->b.packing;
    task->features |= fused->operand_apart ? GMS_FEATURE_HALVES : 0;
    if (fused->second_half)
        GMS_TRY(check_halves(task));
    if (problem->epilogue.definition)
        GMS_TRY(gms_place_custom(problem, task));
    return gms_has_bias(problem) ? place_bias(problem, task) : GMS_OK;
}

static uint8_t other_side(uint8_t side)
{
    return side == GMS_SIDE_M ? GMS_SIDE_N : side == GMS_SIDE_N ? GMS_SIDE_M : GMS_NO_SIDE;
}

void gms_transpose_fused(gms_fused_args *fused)
{
    fused->bias.side = other_side((uint8_t)fused->bias.side);
    fused->gate = other_side(fused->gate);
    fused->custom.swapped ^= fused->custom.definition != NULL;
}
