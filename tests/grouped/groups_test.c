/* Grouped products: one launch, with the groups' ends in device memory. */
#include "support/trial.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* With an empty group at each end and in the middle, one of a single element, and one wider than any tile. */
static const int32_t UNEVEN[] = {0, 1, 34, 34, 331, 395, 395};
static const int32_t SHORT[] = {5, 5, 75, 91};

#define GROUPED(r, axis, ends) grouped(r, axis, ends, COUNT(ends))

static recipe grouped(recipe r, gms_axis axis, const int32_t *ends, int64_t count)
{
    r.group_axis = axis;
    r.group_ends = ends;
    r.batch = count;
    return r;
}

/* Tokens in rows, and weights as PyTorch keeps them. */
static recipe experts(type_mix types, int64_t tokens, int64_t n, int64_t k)
{
    recipe r = aligned_recipe(recipe_of(types, "TN", tokens, n, k));
    r.d.row_major = r.c.row_major = true;
    return r;
}

/* Runs every variant on tensor cores. There must be one, of a single launch. */
static void check_tensor_cores(trial *t)
{
    const variant_list variants = all_variants(&t->problem);
    int single_launches = 0;
    FOR_EACH_VARIANT (variant, variants) {
        if (strstr(variant->name, "simt"))
            continue;
        trial_run(t, variant->name);
        single_launches += variant->launches == 1 && variant->workspace_bytes == 0;
    }
    cr_expect_gt(single_launches, 0, "for %s", gms_type_name(t->recipe.b.type));
    free(variants.items);
    trial_destroy(t);
}

Test(groups, experts_take_one_launch_on_tensor_cores)
{
    static const type_mix mixes[] = {{GMS_BF16, GMS_BF16, GMS_BF16}, {GMS_F16, GMS_F16, GMS_F32},
                                     {GMS_E4M3, GMS_E4M3, GMS_BF16}, {GMS_E5M2, GMS_E4M3, GMS_E4M3},
                                     {GMS_S8, GMS_S8, GMS_S32},      {GMS_U8, GMS_S8, GMS_F16}};
    for (int i = 0; i < COUNT(mixes); i++) {
        recipe r = GROUPED(experts(mixes[i], 400, sized(528, 48), sized(656, 144)), GMS_AXIS_M, UNEVEN);
        r.beta = gms_real(i % 3 == 1);
        check_tensor_cores(trial_create(r));
    }
}

/* The ends of the kernels' steps in width, from both sides, with enough k for results to wait in registers.
 */
Test(groups, every_width_of_a_tile)
{
    static const type_mix mixes[] = {
        {GMS_BF16, GMS_BF16, GMS_BF16}, {GMS_S8, GMS_S8, GMS_BF16}, {GMS_E4M3, GMS_E4M3, GMS_F16}};
    int32_t ends[8];
    for (int i = 0; i <= COUNT(mixes); i++) {
        for (int g = 0; g < COUNT(ends); g++)
            ends[g] = (g ? ends[g - 1] : 0) + 32 * g + ((g + i) % 2 ? 1 : 32);
        const type_mix mix = mixes[i % COUNT(mixes)];
        recipe r = GROUPED(experts(mix, ends[7], 8, 3200 / gms_type_bits(mix.a)), GMS_AXIS_M, ends);
        r.b.row_major = i == COUNT(mixes);
        r.max_sms = 2;
        trial *t = trial_create(r);
        trial_run(t, variant_matching(&t->problem, "*wgmma_*_128x*:swap").name);
        trial_destroy(t);
    }
}

Test(groups, any_axis_and_layout)
{
    for (int i = 0; i < 12; i++) {
        const gms_axis axis = (gms_axis)(GMS_AXIS_M + i / 4);
        recipe r = recipe_of(i % 3 ? SAME_TYPES(GMS_F16) : INTO_F32(GMS_BF16), blas_layouts[i % 4],
                             axis == GMS_AXIS_M ? 96 : 40, axis == GMS_AXIS_N ? 96 : 24,
                             axis == GMS_AXIS_K ? 96 : 70);
        r = GROUPED(i % 5 ? aligned_recipe(r) : r, axis, SHORT);
        r.d.row_major = i % 3 == 1;
        r.c.type = i % 4 == 2 ? r.d.type : GMS_NO_TYPE;
        r.beta = gms_real(i % 2 ? 0 : 2);
        r.content = i % 2 ? NORMAL_DATA : SMALL_INTEGERS;
        check_recipe(r);
    }
}

Test(groups, every_type)
{
    static const int32_t ends[] = {3, 3, 20};
    FOR_EACH_MIX (mix) {
        const int i = (int)(mix - type_mixes);
        trial *t = trial_create(
            GROUPED(recipe_of(*mix, blas_layouts[i % 4], 21, 22, 23), (gms_axis)(GMS_AXIS_M + i % 3), ends));
        trial_run(t, NULL);
        trial_run(t, variant_matching(&t->problem, "*simt*").name);
        trial_destroy(t);
    }
    recipe r = GROUPED(recipe_of((type_mix){GMS_B1, GMS_B1, GMS_S32}, "TN", 5, 6, 96), GMS_AXIS_K, SHORT);
    r.bit_op = GMS_BIT_XOR;
    check_recipe(r);
}

/* The gradient of each expert's weights. What lies in another group's k must not reach a result. */
Test(groups, groups_of_k)
{
    static const int32_t ends[] = {0, 8, 16, 16, 32, 291, 294};
    for (int i = 0; i < 3; i++) {
        recipe r =
            GROUPED(aligned_recipe(recipe_of(SAME_TYPES(GMS_BF16), "NT", 72, 40, 300)), GMS_AXIS_K, ends);
        r.beta = gms_real(i == 1);
        r.alpha = gms_real(i == 2 ? INFINITY : 1);
        r.max_sms = 2;
        trial *t = trial_create(r);
        operand_set(&t->a, 0, 3, 17, NAN);
        operand_set(&t->b, 0, 295, 1, INFINITY);
        check_tensor_cores(t);
    }
    check_recipe(GROUPED(recipe_of(SAME_TYPES(GMS_F16), "NN", 1, 3, 96), GMS_AXIS_K, SHORT));
}

Test(groups, ends_are_clamped)
{
    static const int32_t ends[] = {-7, 30, 12, INT32_MIN, 45, INT32_MAX, 50};
    for (gms_axis axis = GMS_AXIS_M; axis <= GMS_AXIS_K; axis++)
        check_recipe(GROUPED(experts(SAME_TYPES(GMS_BF16), 72, 56, 64), axis, ends));
}

Test(groups, nothing_to_multiply)
{
    static const int32_t none[] = {0, 0, 0}, one[] = {1};
    check_recipe(GROUPED(experts(SAME_TYPES(GMS_BF16), 40, 16, 32), GMS_AXIS_M, none));
    check_recipe(GROUPED(experts(SAME_TYPES(GMS_BF16), 1, 16, 32), GMS_AXIS_M, one));
    for (int i = 0; i < 4; i++) {
        recipe r = GROUPED(experts(SAME_TYPES(GMS_F16), 96, 16, i ? 96 : 0), i == 3 ? GMS_AXIS_K : GMS_AXIS_M,
                           SHORT);
        r.alpha = gms_real(0);
        r.alpha_on_device = i == 2;
        r.beta = gms_real(2);
        check_recipe(r);
    }
}

/* More than a warp reads at once, and long runs of empty ones. */
Test(groups, thousands_of_groups)
{
    enum { GROUPS = 2500 };
    int32_t *ends = host_memory(GROUPS * sizeof *ends);
    uint64_t random = 1;
    for (int g = 1; g < GROUPS; g++)
        ends[g] =
            ends[g - 1] +
            ((g < 40 || g > 2300) && random_one_in(&random, 9) ? (int32_t)random_below(&random, 40) : 0);
    recipe r = grouped(experts(SAME_TYPES(GMS_BF16), ends[GROUPS - 1], 8, 8), GMS_AXIS_M, ends, GROUPS);
    r.max_sms = 4;
    check_recipe(r);
    free(ends);
}

Test(groups, scales_by_line_and_by_block)
{
    for (int i = 0; i < 3; i++) {
        const gms_type type = i ? GMS_E4M3 : GMS_S8;
        recipe r =
            GROUPED(experts((type_mix){type, type, GMS_BF16}, 400, sized(400, 136), 272), GMS_AXIS_M, UNEVEN);
        r.a_scales = (scaling){{.type = GMS_F32}, 1, i == 2 ? 128 : GMS_ALL, false};
        r.b_scales = (scaling){{.type = GMS_F32}, i == 2 ? 128 : GMS_ALL, i == 2 ? 128 : 1, false};
        check_tensor_cores(trial_create(r));
    }
    recipe r = GROUPED(experts((type_mix){GMS_E4M3, GMS_E4M3, GMS_F32}, 96, 24, 96), GMS_AXIS_K, SHORT);
    r.a_scales = r.b_scales = (scaling){{.type = GMS_F32}, 16, 16, false};
    check_recipe(r);
}

Test(groups, quantised_weights)
{
    for (int i = 0; i < 4; i++) {
        const gms_type half = i % 2 ? GMS_BF16 : GMS_F16;
        recipe r = GROUPED(experts((type_mix){half, i / 2 ? GMS_S8 : GMS_U4, half}, 96, 136, 264), GMS_AXIS_M,
                           SHORT);
        r.b_scales = (scaling){{.type = half}, 128, 1, i % 3 == 0};
        trial *t = trial_create(r);
        if (i == 0)
            trial_run(t, NULL);
        int64_t bytes;
        trial_reset(t);
        MUST(gms_packed_bytes(&t->problem.b, r.batch, &bytes));
        MUST(gms_pack(test_context(), &t->problem.b, r.batch, device_memory(bytes), &t->problem.b, NULL));
        check_tensor_cores(t);
    }
}

Test(groups, fused_epilogues_with_a_bias_for_each_expert)
{
    static const type_mix mixes[] = {
        {GMS_BF16, GMS_BF16, GMS_BF16}, {GMS_E4M3, GMS_E4M3, GMS_BF16}, {GMS_S8, GMS_S8, GMS_F16}};
    for (int i = 0; i < 6; i++) {
        recipe r = GROUPED(experts(mixes[i / 2 * (i % 2)], 400, sized(544, 32), 80), GMS_AXIS_M, UNEVEN);
        r.fused = (fusing){.bias = {.type = GMS_F32},
                           .bias_axis = i == 2 ? GMS_PER_ROW : GMS_PER_COLUMN,
                           .activation = i % 2 ? GMS_SILU : GMS_RELU,
                           .gate = (gms_gate)(i % 3),
                           .d_scale = 0.5};
        r.beta = gms_real(i == 4);
        trial *t = trial_create(r);
        trial_run(t, variant_matching(&t->problem, "*simt*").name);
        check_tensor_cores(t);
    }
}

/* Operands that must be packed, and too little room: panels cut the groups, and the tokens. */
Test(groups, panels)
{
    recipe r = GROUPED(recipe_of(SAME_TYPES(GMS_BF16), "TN", 400, 24, 67), GMS_AXIS_M, UNEVEN);
    r.own_workspace = true;
    r.workspace_bytes = 24 << 10;
    trial *t = trial_create(r);
    for (int i = 0; i < 2; i++) {
        const gms_variant_info variant = variant_matching(&t->problem, i ? "*wgmma*:swap" : "*wgmma*:plain");
        cr_expect_gt(variant.launches, 2 * COUNT(UNEVEN));
        trial_run(t, variant.name);
    }
    trial_destroy(t);
}

/* Two trials that differ only in their ends. */
static trial *trial_with_ends(int which)
{
    static const int32_t other[] = {60, 61, 61, 96};
    return trial_create(
        grouped(experts(SAME_TYPES(GMS_BF16), 96, 72, 64), GMS_AXIS_M, which ? other : SHORT, 4));
}

Test(groups, a_plan_takes_new_ends)
{
    trial *first = trial_with_ends(0), *second = trial_with_ends(1);
    gms_plan *plan;
    trial_reset(first);
    trial_reset(second);
    MUST(gms_plan_create(test_context(), &first->problem, &plan));
    const gms_pointers moved = {.d = (void *)second->problem.d.data,
                                .group_ends = second->problem.group_ends};
    MUST(gms_plan_run(plan, &moved, NULL));
    trial_check(second, "a plan");
    gms_plan_destroy(plan);
    trial_destroy(first);
    trial_destroy(second);
}

static void expect_refusal(gms_problem problem, gms_status status, const char *words)
{
    EXPECT_FAILURE(gms_gemm(test_context(), &problem, NULL), status, words);
}

Test(groups, mistakes_are_named)
{
    trial *t = trial_with_ends(0);
    const gms_problem good = t->problem;
    const int32_t *ends = good.group_ends;
    expect_refusal(gms_grouped(good, GMS_NO_AXIS, ends, 4), GMS_ERROR_INVALID, "group_axis is 0");
    expect_refusal(gms_grouped(good, (gms_axis)4, ends, 4), GMS_ERROR_INVALID, "group_axis is 4");
    expect_refusal(gms_grouped(good, GMS_AXIS_M, NULL, 4), GMS_ERROR_INVALID, "group_ends is");
    expect_refusal(gms_grouped(good, GMS_AXIS_M, (const void *)((const char *)ends + 2), 4),
                   GMS_ERROR_INVALID, "aligned to 4 bytes");
    expect_refusal(gms_grouped(good, GMS_AXIS_M, good.d.data, 4), GMS_ERROR_INVALID, "overlaps group_ends");
    expect_refusal(gms_grouped(good, GMS_AXIS_M, ends, INT32_MAX), GMS_ERROR_UNSUPPORTED, "2^30 groups");
    expect_refusal(gms_grouped(good, GMS_AXIS_N, ends, 4), GMS_ERROR_INVALID, "b.batch_stride is 4608");
    gms_problem p = good;
    p.a = gms_pointer_array(p.a, ends);
    expect_refusal(p, GMS_ERROR_INVALID, "a is a pointer array");
    p = gms_grouped(good, GMS_AXIS_K, ends, 4);
    p.b.batch_stride = 0;
    expect_refusal(p, GMS_ERROR_INVALID, "d overlaps itself");
    p = good;
    p.gate = GMS_GATE_HALVES;
    p.d.rows /= 2;
    expect_refusal(p, GMS_ERROR_UNSUPPORTED, "the gate halves m");
    const gms_variant_info variant = variant_matching(&good, "*_grouped:*");
    expect_refusal(pinned_to(gms_grouped(good, GMS_NO_AXIS, NULL, 1), variant.name), GMS_ERROR_UNSUPPORTED,
                   "only grouped products");
    p = gms_grouped(good, GMS_AXIS_M, NULL, 0);
    MUST(gms_gemm(test_context(), &p, NULL));
    trial_destroy(t);
}
