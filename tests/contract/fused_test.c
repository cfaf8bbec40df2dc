/* Fused epilogues, on every loop and every way out. */
#include "support/trial.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const gms_type bias_types[] = {GMS_BF16, GMS_F32, GMS_F16};

/* Normal data, with x of about the size at which the activations bend. */
static recipe layer_recipe(type_mix types, const char *transposes, int64_t m, int64_t n, int64_t k)
{
    recipe r = recipe_of(types, transposes, m, n, k);
    r.content = NORMAL_DATA;
    r.alpha = gms_real(types.a == GMS_S8 ? 0x1p-15 : types.a == GMS_S4 ? 0x1p-7 : 0.125);
    r.fused.bias.type = types.d == GMS_F64 ? GMS_F64 : bias_types[(m + n) % COUNT(bias_types)];
    r.fused.bias_axis = GMS_PER_COLUMN;
    r.d.row_major = r.c.row_major = true;
    return r;
}

static recipe with_gate(recipe r, gms_gate gate, bool gates_rows)
{
    r.fused.activation = GMS_SILU;
    r.fused.gate = gate;
    r.fused.gates_rows = gates_rows;
    return r;
}

Test(fused, a_bias_alone_is_exact)
{
    for (int i = 0; i < 6; i++) {
        const type_mix types = i % 3 == 2 ? INTO_F32(GMS_BF16) : SAME_TYPES(GMS_BF16);
        recipe r = recipe_of(types, blas_layouts[i % 4], 72, i < 3 ? 136 : 131, 40);
        r.fused = (fusing){.bias = {.type = bias_types[i % 3], .gap = i / 4, .shift = i % 2},
                           .bias_axis = i % 2 ? GMS_PER_ROW : GMS_PER_COLUMN,
                           .d_scale = i % 3 ? 0.5 : 0};
        r.alpha = gms_real(2);
        r.beta = gms_real(i < 2 ? -1 : 0);
        r.d.row_major = i != 1;
        r.a.aligned = r.b.aligned = true;
        check_recipe(r);
    }
}

Test(fused, each_activation_with_a_residual_apart_from_d)
{
    for (gms_activation activation = GMS_RELU; activation <= GMS_SILU; activation++) {
        const gms_type output = activation == GMS_GELU_TANH ? GMS_F32 : GMS_BF16;
        recipe r = layer_recipe((type_mix){GMS_BF16, GMS_BF16, output}, "TN", 72, 104, 136);
        r.fused.activation = activation;
        r.fused.d_scale = -1.5;
        r.fused.d_scale_on_device = r.alpha_on_device = activation % 2;
        r.c.type = output;
        r.beta = gms_real(activation == GMS_GELU_TANH ? 0 : 0.75);
        r.d.row_major = r.c.row_major = activation != GMS_SILU;
        check_recipe(aligned_recipe(r));
    }
}

Test(fused, every_type_takes_an_activation_and_a_gate)
{
    static const type_mix mixes[] = {
        {GMS_F16, GMS_F16, GMS_F16},   {GMS_F32, GMS_F32, GMS_F32},    {GMS_F64, GMS_F64, GMS_F64},
        {GMS_E4M3, GMS_E4M3, GMS_F16}, {GMS_E4M3, GMS_E5M2, GMS_E4M3}, {GMS_S8, GMS_S8, GMS_S8},
        {GMS_S8, GMS_U8, GMS_F32},     {GMS_S4, GMS_S4, GMS_S4},       {GMS_S4, GMS_F16, GMS_F16}};
    for (int i = 0; i < 2 * COUNT(mixes); i++) {
        const type_mix types = mixes[i / 2];
        recipe r = layer_recipe(types, "TN", 48, 96, 64);
        r.fused.activation = GMS_GELU;
        r.fused.d_scale = gms_type_bits(types.d) <= 8 ? 4 : 0;
        if (gms_type_bits(types.b) <= 8) {
            r.a_scales = (scaling){{.type = GMS_F32}, 1, GMS_ALL, false};
            r.b_scales = (scaling){{.type = GMS_F32}, GMS_ALL, 1, false};
            r.alpha.real *= 64;
        }
        check_recipe(aligned_recipe(i % 2 ? with_gate(r, GMS_GATE_HALVES, false) : r));
    }
}

Test(fused, a_gate_pairs_either_side_in_either_layout)
{
    for (int i = 0; i < 8; i++) {
        const bool rows = i / 2 % 2;
        recipe r = layer_recipe(i % 3 ? SAME_TYPES(GMS_BF16) : INTO_F32(GMS_BF16), i < 6 ? "TN" : "NT",
                                rows ? 176 : 40, rows ? 40 : 176, 136);
        r = with_gate(r, i % 2 ? GMS_GATE_HALVES : GMS_GATE_INTERLEAVED, rows);
        r.fused.bias_axis = i % 3 ? GMS_PER_COLUMN : GMS_PER_ROW;
        r.fused.bias.type = i == 4 ? GMS_NO_TYPE : r.fused.bias.type;
        r.d.row_major = i < 4;
        check_recipe(aligned_recipe(r));
    }
}

Test(fused, a_gate_takes_odd_sizes_a_residual_and_no_workspace)
{
    for (int i = 0; i < 4; i++) {
        recipe r = layer_recipe(SAME_TYPES(GMS_BF16), blas_layouts[i], 38, i ? 70 : 2, 75);
        r = with_gate(r, i == 2 ? GMS_GATE_INTERLEAVED : GMS_GATE_HALVES, i == 3);
        r.fused.activation = i ? GMS_GELU_TANH : GMS_NO_ACTIVATION;
        r.beta = gms_real(i % 2);
        r.workspace_bytes = i / 2 ? 0 : GMS_DEFAULT_WORKSPACE;
        check_recipe(r);
    }
}

Test(fused, a_kernel_that_packs_nothing_else_has_its_halves_interleaved)
{
    for (int rows = 0; rows < 2; rows++) {
        const recipe r = layer_recipe(SAME_TYPES(GMS_F64), "TN", 20, 12, 8);
        trial *t = trial_create(with_gate(r, GMS_GATE_HALVES, rows));
        const variant_list variants = all_variants(&t->problem);
        FOR_EACH_VARIANT (variant, variants)
            trial_run(t, variant->name);
        free(variants.items);
        trial_destroy(t);
    }
}

Test(fused, scales_by_block_follow_their_halves)
{
    for (int rows = 0; rows < 2; rows++) {
        recipe r = layer_recipe((type_mix){GMS_E4M3, GMS_E4M3, GMS_BF16}, "TN", rows ? 256 : 24,
                                rows ? 24 : 256, 256);
        r.alpha = gms_real(8);
        r.a_scales = (scaling){{.type = GMS_F32}, rows ? 128 : 1, 128, false};
        r.b_scales = (scaling){{.type = GMS_F32}, 128, rows ? 1 : 128, false};
        trial *t = trial_create(with_gate(r, GMS_GATE_HALVES, rows));
        trial_run(t, variant_matching(&t->problem, rows ? "*x128x128_*:swap" : "*x128x128_*:plain").name);
        trial_finish(t);
    }
}

Test(fused, each_matrix_of_a_batch_has_its_bias)
{
    for (batching kind = BATCH_STRIDED; kind <= BATCH_SHARED; kind++) {
        recipe r = layer_recipe(SAME_TYPES(GMS_BF16), "TN", 24, 32, 24);
        r.batch = 5;
        r.max_sms = 2;
        r.b.batching = kind;
        r.fused.bias.batching = kind == BATCH_SHARED ? kind : BATCH_STRIDED;
        r.fused.activation = GMS_RELU;
        r.beta = gms_real(kind % 2);
        check_recipe(aligned_recipe(r));
        r.beta = gms_real(0);
        check_recipe(aligned_recipe(with_gate(r, GMS_GATE_HALVES, false)));
    }
}

Test(fused, panels_keep_the_bias_the_scales_and_the_pairs)
{
    for (int i = 0; i < 3; i++) {
        recipe r = layer_recipe((type_mix){GMS_E4M3, GMS_E4M3, GMS_BF16}, "NT", 132, 196, 100);
        r.b_scales = (scaling){{.type = GMS_F32}, GMS_ALL, 1, false};
        r.fused.bias_axis = i ? GMS_PER_COLUMN : GMS_PER_ROW;
        r.own_workspace = true;
        r.workspace_bytes = 2 * 64 * 128 + 256;
        trial *t = trial_create(with_gate(r, (gms_gate)i, false));
        const gms_variant_info variant = variant_matching(&t->problem, "*wgmma*");
        cr_expect_gt(variant.launches, 4);
        trial_run(t, variant.name);
        trial_destroy(t);
    }
}

Test(fused, an_empty_sum_still_meets_the_epilogue)
{
    for (int i = 0; i < 4; i++) {
        recipe r = layer_recipe(SAME_TYPES(GMS_BF16), "TN", 16, 48, i < 2 ? 0 : 64);
        r.alpha = gms_real(i < 2 ? 1 : 0);
        r.alpha_on_device = true;
        r.fused.activation = GMS_GELU;
        r.d.row_major = false;
        check_recipe(aligned_recipe(i % 2 ? with_gate(r, GMS_GATE_HALVES, false) : r));
    }
}

/* With k = 0, x is the bias. */
Test(fused, activations_are_accurate_over_the_whole_range)
{
    static const double extremes[] = {0, 1e-40, 1e-20, 30, 200, 1e10, 1e20, FLT_MAX, INFINITY, NAN};
    enum { STEPS = 500 };
    for (int i = 0; i < 12; i++) {
        const gms_type type = i < 4 ? GMS_F32 : i < 8 ? GMS_F64 : GMS_BF16;
        recipe r = layer_recipe(SAME_TYPES(type), "TN", 1, 2 * (STEPS + COUNT(extremes)), 0);
        r.fused.bias.type = type == GMS_F64 ? type : GMS_F32;
        r.fused.activation = GMS_RELU + i % 4;
        trial *t = trial_create(r);
        FOR_EACH_ELEMENT (&t->bias, batch, row, col) {
            const double size = row / 2 < STEPS ? 0.0123 * (double)row : extremes[row / 2 - STEPS];
            operand_set(&t->bias, batch, row, col, row % 2 ? -size : size);
        }
        trial_run(t, NULL);
        trial_destroy(t);
    }
}

/* Small integers make every sum the same, so only the epilogues could differ. */
Test(fused, every_variant_rounds_alike)
{
    for (int i = 0; i < 4; i++) {
        const type_mix types = i < 2 ? INTO_F32(GMS_BF16) : SAME_TYPES(GMS_BF16);
        recipe r =
            with_gate(layer_recipe(types, "TN", 40, 48, 264), i % 2 ? GMS_GATE_HALVES : GMS_NO_GATE, false);
        r.content = SMALL_INTEGERS;
        r.alpha = gms_real(0.03);
        r.fused.activation = GMS_GELU;
        r.fused.d_scale = 0.7;
        trial *t = trial_create(aligned_recipe(r));
        trial_run(t, NULL);
        unsigned char *first = memcpy(host_memory(t->d.bytes), t->result, (size_t)t->d.bytes);
        const variant_list kinds = variant_of_each_kind(&t->problem);
        FOR_EACH_VARIANT (variant, kinds) {
            trial_run(t, variant->name);
            cr_expect_arr_eq(t->result, first, (size_t)t->d.bytes, "%s gives other bits", variant->name);
        }
        free(kinds.items);
        free(first);
        trial_destroy(t);
    }
}

Test(fused, a_plan_takes_a_new_bias)
{
    trial *t = trial_create(layer_recipe(SAME_TYPES(GMS_BF16), "TN", 16, 24, 32));
    gms_problem planned = t->problem;
    void *other = device_memory(t->bias.bytes);
    planned.bias.data = other;
    gms_plan *plan;
    MUST(gms_plan_create(test_context(), &planned, &plan));
    trial_reset(t);
    MUST(gms_plan_run(plan, &(gms_pointers){.bias = t->problem.bias.data}, NULL));
    trial_check(t, "the plan");
    gms_plan_destroy(plan);
    MUST(gms_free(test_context(), other));
    trial_destroy(t);
}
