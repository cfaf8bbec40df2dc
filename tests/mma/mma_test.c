/* What is particular to the mma loop. Inputs lie among NaN and end their allocations, and rows past an edge
 * are never copied, so a stray or stale element spoils a result or faults. */
#include "support/trial.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const gms_type wide_types[] = {GMS_F64, GMS_CF64};

/* Runs every mma variant, or every `stride`th. Returns how many there are. */
static int run_mma_variants(trial *t, int stride)
{
    const variant_list variants = all_variants(&t->problem);
    int count = 0;
    FOR_EACH_VARIANT (variant, variants)
        if (strcmp(kernel_of_variant(variant->name).loop, "mma") == 0 && count++ % stride == 0)
            trial_run(t, variant->name);
    free(variants.items);
    trial_destroy(t);
    return count;
}

static void expect_mma_serves(recipe r)
{
    cr_expect_gt(run_mma_variants(trial_create(r), sized(1, 3)), 0);
}

Test(mma, wide_types_are_read_in_place_at_any_strides)
{
    const layout layouts[] = {{.gap = 2}, {.gap = -1}, {.repeats_line = true}, {.shift = 1, .pad = 1}};
    for (int i = 0; i < 2 * COUNT(layouts); i++) {
        recipe r = recipe_of(SAME_TYPES(wide_types[i % 2]), blas_layouts[i % 4], 35, 19, 37);
        layout *odd = i % 3 ? &r.a : &r.b;
        *odd = layouts[i / 2];
        odd->type = wide_types[i % 2];
        odd->row_major = i % 4 > 1;
        r.workspace_bytes = 0;
        expect_mma_serves(r);
    }
}

/* An aligned line of odd length ends in half a chunk: along k in one order, and along m or n in the other. */
Test(mma, aligned_lines_that_end_inside_a_chunk)
{
    for (int i = 0; i < 4; i++)
        expect_mma_serves(aligned_recipe(recipe_of(SAME_TYPES(GMS_F64), blas_layouts[i], 33, 17, 65)));
}

Test(mma, conjugates_and_planes_in_both_complex_methods)
{
    for (int i = 0; i < 8; i++) {
        recipe r = recipe_of(SAME_TYPES(GMS_CF64), blas_layouts[i % 4], 18, 21, 40);
        r.a.conjugate = i & 1;
        r.b.conjugate = i & 2;
        r.a.planar = r.d.planar = i % 3 == 0;
        r.b.planar = i % 3 == 1;
        r.batch = 1 + i / 6;
        r.a.batching = r.batch > 1 ? BATCH_BY_POINTER : BATCH_STRIDED;
        r.alpha = gms_complex(2, -1);
        r.beta = gms_complex(-1, 3);
        r.math = i < 4 ? GMS_MATH_DEFAULT : GMS_MATH_FAST;
        r.workspace_bytes = 0;
        cr_expect_gt(run_mma_variants(trial_create(r), 1), 0);
    }
}

/* They would lose a small imaginary part to a large real one. */
Test(mma, three_products_need_fast_math)
{
    trial *t = trial_create(recipe_of(SAME_TYPES(GMS_CF64), "NN", 16, 16, 16));
    const variant_list variants = all_variants(&t->problem);
    FOR_EACH_VARIANT (variant, variants)
        cr_expect_null(strstr(variant->name, "_fast"), "%s", variant->name);
    free(variants.items);
    t->problem.math = GMS_MATH_FAST;
    cr_expect_not_null(strstr(variant_matching(&t->problem, "*_mma_*_fast*").name, "cf64"));
    trial_destroy(t);
}

/* One worker takes every tile, so a stage still holds the Inf when the short tiles and blocks come. */
Test(mma, what_an_earlier_tile_left_in_a_stage_reaches_no_result)
{
    for (int i = 0; i < 4; i++) {
        recipe r = aligned_recipe(recipe_of(SAME_TYPES(GMS_F64), blas_layouts[i], 134, 10, 18));
        r.max_sms = 1;
        trial *t = trial_create(r);
        for (int64_t row = 0; row < 128; row += 3)
            operand_set(&t->a, 0, row, 5, INFINITY);
        cr_expect_gt(run_mma_variants(t, sized(1, 2)), 0);
    }
}

Test(mma, is_not_strict)
{
    for (int i = 0; i < COUNT(wide_types); i++) {
        recipe r = recipe_of(SAME_TYPES(wide_types[i]), "TN", 40, 24, 64);
        r.math = GMS_MATH_STRICT;
        cr_expect_eq(run_mma_variants(trial_create(r), 1), 0);
    }
}

/* Planning reads none of the addresses. */
Test(mma, is_picked_for_large_products_of_wide_types)
{
    char *const memory = device_memory(16);
    const int64_t apart = INT64_C(1) << 30;
    for (int i = 0; i < 8; i++) {
        const gms_type type = wide_types[i / 4];
        const int64_t size = 700 + 301 * i;
        const gms_problem problem =
            gms_blas(blas_layouts[i % 4][0], blas_layouts[i % 4][1], size, size, size, gms_real(1), memory,
                     type, size, memory + apart, type, size, gms_real(0), memory + 2 * apart, type, size);
        const gms_variant_info pick = planned_variant(&problem);
        cr_expect_str_eq(kernel_of_variant(pick.name).loop, "mma", "%s for %ld", pick.name, size);
    }
}
