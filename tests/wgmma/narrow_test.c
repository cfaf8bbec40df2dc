/* What only the wgmma kernels for fp8, integers and bits do. Each test runs all of them that apply. */
#include "support/trial.h"

#include <fnmatch.h>
#include <stdlib.h>

static const scaling per_row = {{.type = GMS_F32}, 1, GMS_ALL, false};
static const scaling per_column = {{.type = GMS_F32}, GMS_ALL, 1, false};

/* Returns how many variants matched. */
static int run_matching(trial *t, const char *pattern)
{
    int count = 0;
    const variant_list variants = all_variants(&t->problem);
    FOR_EACH_VARIANT (variant, variants) {
        if (fnmatch(pattern, variant->name, 0) == 0) {
            trial_run(t, variant->name);
            count++;
        }
    }
    free(variants.items);
    trial_destroy(t);
    return count;
}

static void check_matching(recipe r, const char *pattern)
{
    cr_expect_gt(run_matching(trial_create(r), pattern), 0, "no variant matches %s", pattern);
}

Test(narrow, scales_of_lines_reach_every_fast_epilogue)
{
    const type_mix mixes[] = {
        {GMS_S8, GMS_U8, GMS_BF16}, {GMS_U8, GMS_S8, GMS_F32}, {GMS_E5M2, GMS_E4M3, GMS_F16}};
    for (int i = 0; i < 2 * COUNT(mixes); i++) {
        recipe r = recipe_of(mixes[i / 2], "TN", 264 + i % 2, 272, 384);
        r.a_scales = per_row;
        r.b_scales = per_column;
        r.alpha = gms_real(0.25);
        r.beta = gms_real(i == 2 || i == 4 ? 2 : 0);
        r.max_sms = 2;
        check_matching(r, i % 2 ? "*wgmma*:swap" : "*wgmma*:plain");
    }
}

Test(narrow, bytes_leave_by_tma_in_either_order)
{
    const type_mix mixes[] = {
        {GMS_S4, GMS_S4, GMS_S8}, {GMS_E4M3, GMS_E4M3, GMS_E4M3}, {GMS_E4M3, GMS_E4M3, GMS_E5M2}};
    for (int i = 0; i < 2 * COUNT(mixes); i++) {
        recipe r = recipe_of(mixes[i / 2], "TN", 144, 208, 64);
        r.a_scales = per_row;
        r.alpha = gms_real(0.25);
        check_matching(r, i % 2 ? "*wgmma*:swap" : "*wgmma*:plain");
    }
}

Test(narrow, block_scales_reach_wide_tiles_and_every_split)
{
    recipe r = aligned_recipe(recipe_of((type_mix){GMS_E4M3, GMS_E5M2, GMS_F32}, "TN", 200, 136, 1100));
    r.a_scales = (scaling){{.type = GMS_F32}, 1, 128, false};
    r.b_scales = (scaling){{.type = GMS_F32}, 256, 128, false};
    r.max_sms = 6;
    check_matching(r, "*wgmma_fp8_*x128x128_*");
}

Test(narrow, invariance_survives_blocks_of_scales_that_wgmma_lacks)
{
    recipe r = recipe_of((type_mix){GMS_E4M3, GMS_E4M3, GMS_F32}, "TN", 20, 24, 128);
    r.a_scales = (scaling){{.type = GMS_F32}, 1, 32, false};
    r.invariant = GMS_INVARIANT_ROWS;
    check_recipe(r);
}

/* Without promotion, the ones would vanish beside the first product. */
Test(narrow, fp8_is_promoted_unless_math_is_fast)
{
    recipe r = recipe_of(INTO_F32(GMS_E4M3), "TN", 16, 16, 1024);
    trial *t = trial_create(r);
    operand_fill(&t->a, 0);
    operand_fill(&t->b, 1);
    for (int64_t k = 128; k < r.k; k += 128)
        operand_set(&t->a, 0, 0, k, 1);
    operand_set(&t->a, 0, 0, 0, 256);
    operand_set(&t->b, 0, 0, 0, 256);
    cr_expect_gt(run_matching(t, "*wgmma*:plain"), 0);
    cr_expect_eq(run_matching(trial_create(r), "*_fast:*"), 0);
    r.math = GMS_MATH_FAST;
    check_matching(r, "*_fast:plain");
}

Test(narrow, widening_in_the_kernel_holds_the_largest_sums)
{
    for (int beyond = 0; beyond < 2; beyond++) {
        trial *t =
            trial_create(recipe_of((type_mix){GMS_U4, GMS_U4, GMS_S32}, "TN", 2, 2, 32768 + 8192 * beyond));
        operand_fill(&t->a, 15);
        operand_fill(&t->b, 15);
        cr_expect_eq(run_matching(t, "*wgmma_int4_64x16x*:plain"), !beyond);
    }
}

Test(narrow, bit_operations_survive_splits_and_batches)
{
    recipe r = recipe_of((type_mix){GMS_B1, GMS_B1, GMS_S32}, "TN", 70, 36, 8 * 1024 + 40);
    r.batch = 2;
    r.b.batching = BATCH_SHARED;
    r.max_sms = 6;
    for (r.bit_op = GMS_BIT_XOR; r.bit_op <= GMS_BIT_SIGNS; r.bit_op++)
        check_matching(r.bit_op == GMS_BIT_XOR ? aligned_recipe(r) : r, "*wgmma_b1_128x64x*");
}

Test(narrow, operands_are_packed_in_panels)
{
    const gms_type types[] = {GMS_S8, GMS_S4, GMS_B1};
    for (int i = 0; i < COUNT(types); i++) {
        recipe r = recipe_of((type_mix){types[i], types[i], GMS_S32}, "NT", 203, 135,
                             types[i] == GMS_B1 ? 2001 : 251);
        r.a.shift = 3;
        r.a.uses_offset = true;
        r.own_workspace = true;
        r.workspace_bytes = 2 * 64 * 256;
        check_matching(r, "*wgmma*_128x64x*:plain");
    }
}
