/* The rules for a fused epilogue, and its normal form. */
#include "fixtures.h"
#include "problem/fused.h"

static gms_problem biased(gms_type input, gms_type output)
{
    gms_problem p = typed_problem(input, input, output);
    p.bias = gms_bias_per_column(address(FREE_AT), GMS_F32);
    return p;
}

static gms_problem layer(void)
{
    return biased(GMS_BF16, GMS_BF16);
}

/* The product is 6x8. */
static gms_problem gated(gms_gate gate, int64_t rows, int64_t cols)
{
    gms_problem p = layer();
    p.gate = gate;
    p.d = gms_block(p.d, 0, 0, rows, cols);
    return p;
}

Test(fused_rules, a_bad_bias_is_named)
{
    REFUSED_WITH(layer(), p.bias.data = NULL, INVALID, "bias.data is NULL");
    REFUSED_WITH(layer(), p.bias.data = address(FREE_AT + 2), INVALID, "must be aligned to 4 bytes");
    REFUSED_WITH(layer(), p.bias.axis = 0, INVALID, "bias.axis is 0");
    REFUSED_WITH(layer(), p.bias.type = 0, INVALID, "bias.type is 0");
    REFUSED_WITH(layer(), p.bias.type = GMS_E4M3, UNSUPPORTED,
                 "bias.type is e4m3; for these types it must be f16");
    REFUSED_WITH(layer(), p.bias.stride = -1, INVALID, "bias.stride is -1");
    REFUSED_WITH(layer(), p.bias.stride = INT64_MAX / 2, INVALID, "bias: the extent overflows");
    REFUSED_WITH(layer(), p.bias.data = address(D_AT + 4), INVALID, "overlaps bias");
    REFUSED_WITH(biased(GMS_F64, GMS_F64), (void)p, UNSUPPORTED,
                 "bias.type is f32; for these types it must be f64");
}

Test(fused_rules, other_bad_fields_are_named)
{
    REFUSED_WITH(layer(), p.activation = 5, INVALID, "activation is 5; it must be GMS_NO_ACTIVATION");
    REFUSED_WITH(layer(), p.d_scale = gms_complex(1, 2), INVALID, "d_scale.imag is 2");
    REFUSED_WITH(layer(), p.d_scale = gms_on_device(NULL), INVALID, "d_scale.device is NULL");
    REFUSED_WITH(layer(), p.d_scale = gms_on_device(address(D_AT)), INVALID, "overlaps d_scale");
    REFUSED_WITH(gated(3, 6, 4), (void)p, INVALID, "gate is 3; it must be GMS_NO_GATE");
    REFUSED_WITH(gated(GMS_GATE_HALVES, 6, 8), (void)p, INVALID, "d is 6 x 8 and the product is 6 x 8");
    REFUSED_WITH(gated(GMS_GATE_HALVES, 3, 4), (void)p, INVALID, "half of its columns, or half of its rows");
    REFUSED_WITH(gated(GMS_NO_GATE, 6, 4), (void)p, INVALID, "d.cols is 4 but b.cols is 8");
    REFUSED_WITH(gated(GMS_GATE_HALVES, 6, 4), p.c = gms_row_major(address(C_AT), GMS_BF16, 6, 8, 8), INVALID,
                 "c.cols is 8 but d.cols is 4");
}

Test(fused_rules, exact_and_complex_results_take_none)
{
    REFUSED_WITH(biased(GMS_S8, GMS_S32), (void)p, UNSUPPORTED, "bias is set, and d.type is s32");
    REFUSED_WITH(typed_problem(GMS_CF32, GMS_CF32, GMS_CF32), p.activation = GMS_RELU, UNSUPPORTED,
                 "activation is set, and d.type is cf32");
    REFUSED_WITH(typed_problem(GMS_B1, GMS_B1, GMS_S32), p.d_scale = gms_real(2), UNSUPPORTED,
                 "d_scale is set");
}

Test(fused_rules, the_shape_of_d_says_which_side_is_gated)
{
    const gms_task columns = task_of(gated(GMS_GATE_HALVES, 6, 4));
    cr_expect_eq(columns.gemm.out.fused.gate, GMS_SIDE_N);
    cr_expect_eq(columns.gemm.n, 8);
    cr_expect_eq(gms_source_line(&columns.gemm.out.fused, GMS_SIDE_N, 3), 5);
    cr_expect_eq(gms_source_line(&columns.gemm.out.fused, GMS_SIDE_M, 3), 3);

    const gms_task rows = task_of(gated(GMS_GATE_INTERLEAVED, 3, 8)), swapped = gms_swapped_task(&rows);
    cr_expect_eq(rows.features, GMS_FEATURE_FUSED | GMS_FEATURE_GATE);
    cr_expect_eq(gms_d_rows(&rows.gemm), 3);
    cr_expect_eq(gms_d_cols(&swapped.gemm), 3);
    cr_expect_eq(swapped.gemm.out.fused.bias.side, GMS_SIDE_M);
}
