/* Scales, narrow outputs, bit operations and quantised weights. */
#include "support/trial.h"

#include <math.h>
#include <stdlib.h>

static const scaling per_tensor = {{.type = GMS_F32}, GMS_ALL, GMS_ALL, false};
static const scaling per_row = {{.type = GMS_F32}, 1, GMS_ALL, false};
static const scaling per_column = {{.type = GMS_F32}, GMS_ALL, 1, false};

static double result_at(const trial *t, int64_t row, int64_t col)
{
    double value[2];
    gms_read_element(t->result, t->recipe.d.type, operand_index(&t->d, 0, row, col), value);
    return value[0];
}

/* A column of ones with these scales, times one. */
static void expect_rounding(type_mix types, const double *scales, const double *results, int count)
{
    recipe r = recipe_of(types, "TN", count, 1, 1);
    r.a_scales = per_row;
    trial *t = trial_create(r);
    operand_fill(&t->a, 1);
    operand_fill(&t->b, 1);
    for (int i = 0; i < count; i++)
        operand_set(&t->scales[0], 0, i, 0, scales[i]);
    trial_run(t, NULL);
    for (int i = 0; i < count; i++)
        cr_expect(result_at(t, i, 0) == results[i] || (isnan(results[i]) && isnan(result_at(t, i, 0))),
                  "%g became %g in %s", scales[i], result_at(t, i, 0), gms_type_name(types.d));
    trial_finish(t);
}

Test(scaled, narrow_outputs_round_to_even_and_saturate)
{
    const double scales[] = {0.5, 1.5, 2.5, -2.5, 17, 127.5, -1e6, INFINITY, NAN};
    expect_rounding((type_mix){GMS_S8, GMS_U8, GMS_S8}, scales,
                    (double[]){0, 2, 2, -2, 17, 127, -128, 127, 0}, COUNT(scales));
    expect_rounding((type_mix){GMS_S4, GMS_U4, GMS_S4}, scales, (double[]){0, 2, 2, -2, 7, 7, -8, 7, 0},
                    COUNT(scales));
    expect_rounding((type_mix){GMS_E4M3, GMS_E4M3, GMS_E4M3}, scales,
                    (double[]){0.5, 1.5, 2.5, -2.5, 16, 128, -448, 448, NAN}, COUNT(scales));
    expect_rounding((type_mix){GMS_E4M3, GMS_E5M2, GMS_E5M2}, scales,
                    (double[]){0.5, 1.5, 2.5, -2.5, 16, 128, -57344, 57344, NAN}, COUNT(scales));
    expect_rounding(SAME_TYPES(GMS_E4M3FNUZ), scales,
                    (double[]){0.5, 1.5, 2.5, -2.5, 16, 128, -240, 240, NAN}, COUNT(scales));
    expect_rounding(SAME_TYPES(GMS_E5M2FNUZ), scales,
                    (double[]){0.5, 1.5, 2.5, -2.5, 16, 128, -57344, 57344, NAN}, COUNT(scales));
    /* The code of -0 would be a NaN. */
    expect_rounding(SAME_TYPES(GMS_E4M3FNUZ), (double[]){-0x1p-11, -0x1.8p-10}, (double[]){0, -0x1p-9}, 2);
}

Test(scaled, every_fnuz_code_times_one_is_itself)
{
    enum { CODES = 256 };
    for (int i = 0; i < 4; i++) {
        const gms_type a = i % 2 ? GMS_E5M2FNUZ : GMS_E4M3FNUZ, b = i / 2 ? GMS_E5M2FNUZ : GMS_E4M3FNUZ;
        trial *t = trial_create(recipe_of((type_mix){a, b, i % 3 ? a : GMS_F32}, "TN", CODES, 1, 1));
        for (uint32_t code = 0; code < CODES; code++) {
            double value[2];
            gms_read_element(&code, a, 0, value);
            operand_set(&t->a, 0, code, 0, value[0]);
        }
        operand_fill(&t->b, 1);
        trial_finish(t);
    }
}

Test(scaled, every_output_type_with_scales_of_lines)
{
    for (int i = 0; i < SCALED_MIX_COUNT; i++) {
        if (is_weights_mix(scaled_mixes[i]))
            continue;
        recipe r = recipe_of(scaled_mixes[i], blas_layouts[i % 4], 75, 43, 200);
        r.a_scales = i % 3 ? per_row : per_tensor;
        r.b_scales = per_column;
        r.alpha = gms_real(0.125);
        r.beta = gms_real(i % 2 ? -0.0 : 0.5);
        r.beta_on_device = true;
        r.d.row_major = i / 2 % 2;
        check_recipe(r);
    }
}

Test(scaled, nibbles_keep_their_neighbours)
{
    for (int shift = 0; shift < 2; shift++) {
        recipe r = recipe_of((type_mix){GMS_S4, GMS_S4, GMS_S4}, "TN", 131, 67, 77);
        r.batch = 2;
        r.d.shift = shift;
        r.d.pad = shift;
        r.alpha = gms_real(0.125);
        r.beta = gms_real(shift);
        check_recipe(r);
    }
}

Test(scaled, fp8_by_block_with_partial_blocks)
{
    for (int i = 0; i < 4; i++) {
        recipe r = recipe_of((type_mix){GMS_E4M3, GMS_E4M3, i % 2 ? GMS_BF16 : GMS_F32}, blas_layouts[i], 70,
                             150, 300);
        r.a_scales = (scaling){{.type = GMS_F32, .row_major = i / 2}, 1, 128, false};
        r.b_scales = (scaling){{.type = GMS_F32}, 128, 128, false};
        r.content = i % 2 ? NORMAL_DATA : SMALL_INTEGERS;
        check_recipe(r);
    }
}

Test(scaled, a_panel_may_start_inside_a_block_of_scales)
{
    for (int gated = 0; gated < 2; gated++) {
        recipe r = recipe_of((type_mix){GMS_E4M3, GMS_E4M3, GMS_F32}, "TT", 4, 384, 128);
        r.a.aligned = true;
        r.b_scales = (scaling){{.type = GMS_F32}, 128, 128, false};
        r.n *= 1 + gated;
        r.fused.gate = gated ? GMS_GATE_HALVES : GMS_NO_GATE;
        r.content = NORMAL_DATA;
        r.workspace_bytes = (gated ? 128 : 64) * r.k;
        trial *t = trial_create(r);
        const variant_list variants = all_variants(&t->problem);
        FOR_EACH_VARIANT (variant, variants)
            trial_run(t, variant->name);
        free(variants.items);
        trial_destroy(t);
    }
}

Test(scaled, bit_operations_at_any_k)
{
    static const int64_t depths[] = {0, 1, 77, 256, 1500};
    for (int i = 0; i < 3 * COUNT(depths); i++) {
        recipe r = recipe_of((type_mix){GMS_B1, GMS_B1, GMS_S32}, blas_layouts[i % 4], 37, 21, depths[i / 3]);
        r.bit_op = (gms_bit_op)(i % 3);
        check_recipe(r);
    }
}

Test(scaled, bit_operations_by_hand)
{
    const double expected[] = {[GMS_BIT_AND] = 4, [GMS_BIT_XOR] = 1, [GMS_BIT_SIGNS] = 3};
    for (int op = 0; op < COUNT(expected); op++) {
        recipe r = recipe_of((type_mix){GMS_B1, GMS_B1, GMS_S32}, "TN", 1, 1, 5);
        r.bit_op = (gms_bit_op)op;
        trial *t = trial_create(r);
        operand_fill(&t->a, 1);
        operand_fill(&t->b, 1);
        operand_set(&t->b, 0, 2, 0, 0);
        trial_run(t, NULL);
        cr_expect_eq(result_at(t, 0, 0), expected[op]);
        trial_destroy(t);
    }
}

Test(scaled, weights_by_hand)
{
    recipe r = recipe_of((type_mix){GMS_U4, GMS_F16, GMS_F16}, "TN", 1, 1, 40);
    r.a_scales = (scaling){{.type = GMS_F16}, 1, 32, true};
    trial *t = trial_create(r);
    operand_fill(&t->a, 11);
    operand_fill(&t->b, 2);
    operand_fill(&t->zero_points[0], 8);
    operand_set(&t->scales[0], 0, 0, 0, 0.5);
    operand_set(&t->scales[0], 0, 0, 1, -4);
    trial_run(t, NULL);
    cr_expect_eq(result_at(t, 0, 0), (11 - 8) * 2 * (32 * 0.5 - 8 * 4));
    trial_destroy(t);
}

Test(scaled, a_plan_takes_new_scales)
{
    recipe r = recipe_of((type_mix){GMS_S8, GMS_S8, GMS_F32}, "TN", 20, 9, 64);
    r.a_scales = per_row;
    trial *t = trial_create(r);
    gms_problem planned = t->problem;
    planned.a.scales.data = device_memory(80);
    gms_plan *plan = NULL;
    MUST(gms_plan_create(test_context(), &planned, &plan));
    trial_reset(t);
    MUST(gms_plan_run(plan, &(gms_pointers){.a_scales = t->problem.a.scales.data}, NULL));
    trial_check(t, "a plan");
    cr_expect_eq(gms_plan_run(plan, &(gms_pointers){.b_scales = planned.a.scales.data}, NULL),
                 GMS_ERROR_INVALID);
    gms_plan_destroy(plan);
    MUST(gms_free(test_context(), (void *)planned.a.scales.data));
    trial_destroy(t);
}

/* The last columns alone, through views that carry the scales, keep the bits that they had among all. */
Test(scaled, invariance_holds_with_scales)
{
    enum { FIRST = 128, COLUMNS = 5 };
    for (int i = 0; i < 3; i++) {
        recipe r =
            recipe_of(i ? (type_mix){GMS_E4M3, GMS_E4M3, GMS_F32} : (type_mix){GMS_S8, GMS_S8, GMS_F32}, "TN",
                      72, FIRST + COLUMNS, 1280);
        r.a_scales = i < 2 ? per_row : (scaling){{.type = GMS_F32}, 128, 128, false};
        r.b_scales = i < 2 ? per_column : (scaling){{.type = GMS_F32}, 128, 1, false};
        r.alpha = gms_real(0.3);
        r.content = NORMAL_DATA;
        r.invariant = GMS_INVARIANT_COLUMNS;
        trial *t = trial_create(r);
        trial_run(t, NULL);
        gms_problem part = t->problem;
        part.b = gms_block(part.b, 0, FIRST, r.k, COLUMNS);
        part.d = gms_block(part.d, 0, FIRST, r.m, COLUMNS);
        const variant_list kinds = variant_of_each_kind(&part);
        FOR_EACH_VARIANT (variant, kinds) {
            part.kernel = variant->name;
            device_fill((float *)part.d.data + part.d.offset, OUTPUT_FILLER,
                        r.m * COLUMNS * (int64_t)sizeof(float));
            MUST(gms_gemm(test_context(), &part, NULL));
            cr_expect(device_holds(t->d.device, t->result, t->d.bytes), "%s changes bits", variant->name);
        }
        free(kinds.items);
        trial_destroy(t);
    }
}
