/* What is particular to the skinny loop: operands read where they lie, by vectors that straddle their edges.
 * Inputs lie among NaN and end their allocations, so a stray element spoils a result or faults. */
#include "support/trial.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

/* Runs every variant whose name matches, and returns how many did. */
static int run_variants(recipe r, const char *pattern)
{
    trial *t = trial_create(r);
    const variant_list variants = all_variants(&t->problem);
    int runs = 0;
    FOR_EACH_VARIANT (variant, variants) {
        if (fnmatch(pattern, variant->name, 0) != 0)
            continue;
        trial_run(t, variant->name);
        runs++;
    }
    free(variants.items);
    trial_destroy(t);
    return runs;
}

#define EVERY_SKINNY "*_skinny_*"
#define NARROW_SKINNY "*_skinny_*_32x16x*"

Test(skinny, every_kernel_takes_every_order_and_shift)
{
    for (int i = 0; i < 4; i++) {
        recipe r = recipe_of(SAME_TYPES(i % 2 ? GMS_F16 : GMS_BF16), blas_layouts[i], 37, 11, 275);
        r.a.shift = 2 * i + 1;
        r.b.shift = 7 - i;
        r.a.pad = 2;
        r.d.shift = i;
        cr_expect_geq(run_variants(r, EVERY_SKINNY), 10);
    }
}

/* A whole vector of the last block but one could run past the end, when the last is shorter than a vector. */
Test(skinny, k_just_past_a_block)
{
    for (int64_t k = 255; k <= 265; k++) {
        recipe r = recipe_of(INTO_F32(GMS_BF16), blas_layouts[k % 4], 9, 1 + k % 3, k);
        r.a.shift = r.b.shift = k % 2;
        cr_expect_gt(run_variants(r, NARROW_SKINNY), 0);
    }
}

Test(skinny, any_strides)
{
    const layout layouts[] = {{.gap = 2}, {.gap = -1}, {.repeats_line = true, .shift = 3}};
    for (int i = 0; i < 2 * COUNT(layouts); i++) {
        layout odd = layouts[i / 2];
        odd.type = GMS_F16;
        odd.row_major = i % 2;
        recipe r = recipe_of(SAME_TYPES(GMS_F16), "TN", 21, i % 3 == 0 ? 1 : 5, 300);
        r.b = odd;
        cr_expect_gt(run_variants(r, NARROW_SKINNY), 0);
        r.a = odd;
        cr_expect_gt(run_variants(r, NARROW_SKINNY), 0);
    }
}

Test(skinny, batches_by_pointer_with_factors_on_the_device)
{
    recipe r = recipe_of(SAME_TYPES(GMS_BF16), "NT", 45, 7, 530);
    r.batch = 3;
    r.a.batching = r.b.batching = r.d.batching = BATCH_BY_POINTER;
    r.a.shift = 5;
    r.alpha = gms_real(2);
    r.beta = gms_real(-1);
    r.alpha_on_device = r.beta_on_device = true;
    cr_expect_gt(run_variants(r, NARROW_SKINNY), 0);
}

Test(skinny, long_k_splits_across_blocks_with_or_without_a_cap)
{
    for (int64_t max_sms = 0; max_sms <= 5; max_sms += 5) {
        recipe r = recipe_of(INTO_F32(GMS_F16), "NT", 50, 3, 4099);
        r.max_sms = max_sms;
        cr_expect_gt(run_variants(r, NARROW_SKINNY ":*"), 2);
    }
}

Test(skinny, direct_kernels_need_whole_aligned_vectors_along_k)
{
    const recipe fits = recipe_of(SAME_TYPES(GMS_BF16), "TN", 43, 11, 3080);
    cr_expect_gt(run_variants(fits, "*_direct*"), 0);
    recipe shifted = fits, ragged = aligned_recipe(fits), turned = aligned_recipe(fits);
    shifted.b.shift = 4;
    ragged.k = 3079;
    turned.a.row_major = false;
    cr_expect_eq(run_variants(shifted, "*_direct*"), 0);
    cr_expect_eq(run_variants(ragged, "*_direct*"), 0);
    cr_expect_eq(run_variants(turned, "*_direct*"), 0);
}

Test(skinny, is_not_strict)
{
    recipe r = recipe_of(SAME_TYPES(GMS_BF16), "TN", 40, 2, 64);
    r.math = GMS_MATH_STRICT;
    cr_expect_eq(run_variants(r, EVERY_SKINNY), 0);
}

/* Packing such an operand would triple the traffic. Planning reads none of the addresses. */
Test(skinny, is_picked_for_few_tokens_against_unaligned_weights)
{
    char *const memory = device_memory(16);
    const int64_t apart = INT64_C(1) << 30;
    for (int i = 0; i < 8; i++) {
        const int64_t wide = 3001, tokens = 1 + 2 * i, k = 5003;
        const int64_t m = i < 4 ? wide : tokens, n = i < 4 ? tokens : wide;
        const char *trans = blas_layouts[i % 4];
        const gms_problem problem = gms_blas(
            trans[0], trans[1], m, n, k, gms_real(1), memory, GMS_BF16, trans[0] == 'N' ? m : k,
            memory + apart, GMS_BF16, trans[1] == 'N' ? k : n, gms_real(0), memory + 2 * apart, GMS_BF16, m);
        const gms_variant_info pick = planned_variant(&problem);
        cr_expect(strstr(pick.name, "_skinny_"), "%s for %ld x %ld %s", pick.name, m, n, trans);
    }
}

Test(skinny, keeps_large_unaligned_products_on_tensor_cores_without_workspace)
{
    char *const memory = device_memory(16);
    const int64_t size = 2047, apart = INT64_C(1) << 30;
    gms_problem problem =
        gms_blas('T', 'N', size, size, size, gms_real(1), memory, GMS_F16, size, memory + apart, GMS_F16,
                 size, gms_real(0), memory + 2 * apart, GMS_F16, size);
    problem.workspace_bytes = 0;
    const gms_variant_info pick = planned_variant(&problem);
    cr_expect(strstr(pick.name, "_skinny_"), "%s", pick.name);
}
