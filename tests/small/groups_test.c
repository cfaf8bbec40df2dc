/* The small loop: every kernel on batches of every kind, and the cases in which the library must pick it. */
#include "support/trial.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const gms_type types[] = {GMS_BF16, GMS_F16, GMS_F32, GMS_F64, GMS_CF32, GMS_CF64};

/* Runs every variant whose name holds `part`, destroys the trial, and returns their count. */
static int run_variants(recipe r, const char *part)
{
    trial *t = trial_create(r);
    const variant_list variants = all_variants(&t->problem);
    int runs = 0;
    FOR_EACH_VARIANT (variant, variants) {
        if (strstr(variant->name, "_small_") && strstr(variant->name, part)) {
            trial_run(t, variant->name);
            runs++;
        }
    }
    free(variants.items);
    trial_destroy(t);
    return runs;
}

/* Powers of two get padded in shared memory, and other sizes are copied as they lie. */
static int64_t random_side(uint64_t *random)
{
    return random_one_in(random, 3) ? 1 << random_below(random, 6) : 1 + random_below(random, 20);
}

static layout random_layout(uint64_t *random, gms_type type, bool is_output)
{
    const batching inputs[] = {BATCH_STRIDED, BATCH_STRIDED, BATCH_INTERLEAVED, BATCH_BY_POINTER,
                               BATCH_SHARED};
    const int64_t pads[] = {0, 0, 0, 1, 8, 40};
    return (layout){
        .type = type,
        .row_major = random_one_in(random, 2),
        .conjugate = !is_output && type >= GMS_CF32 && random_one_in(random, 3),
        .pad = RANDOM_ITEM(random, pads),
        .batching = inputs[random_below(random, COUNT(inputs) - is_output)],
        .batch_pad = RANDOM_ITEM(random, pads),
        .shift = random_one_in(random, 2) ? 0 : random_below(random, 70),
        .guarded = is_output || random_one_in(random, 2),
    };
}

static gms_type random_output(uint64_t *random, gms_type input)
{
    return gms_type_bits(input) == 16 && random_one_in(random, 2) ? GMS_F32 : input;
}

static recipe random_recipe(uint64_t *random, gms_type type)
{
    recipe r = recipe_of(SAME_TYPES(type), "NN", 1, 1, 1);
    r.m = random_side(random);
    r.n = random_side(random);
    r.k = random_side(random);
    r.batch = 2 + random_below(random, 1 + sized(400000, 4000) / (r.m * r.n + (r.m + r.n) * r.k));
    r.a = random_layout(random, type, false);
    r.b = random_layout(random, type, false);
    r.d = random_layout(random, random_output(random, type), true);
    if (random_one_in(random, 2))
        r.c = random_layout(random, random_output(random, type), false);
    r.alpha = gms_real(2);
    r.beta = gms_real(random_one_in(random, 2) ? 0 : -1);
    r.beta_on_device = random_one_in(random, 4);
    r.max_sms = random_one_in(random, 2) ? 0 : 2; /* under a cap, a block takes several groups in turn */
    return r;
}

Test(small, takes_any_batch_with_contiguous_lines)
{
    uint64_t random = 1;
    for (int64_t i = 0; i < 20 * COUNT(types); i++)
        cr_assert_gt(run_variants(random_recipe(&random, types[i % COUNT(types)]), ""), 0, "case %d", (int)i);
}

/* Its groups then start and end at every place in a 16-byte chunk. */
Test(small, keeps_inside_a_dense_batch_at_any_address)
{
    for (int64_t shift = 0; shift < 8; shift++) {
        recipe r = recipe_of(SAME_TYPES(GMS_BF16), "NT", 3, 5, 3);
        r.batch = 170 + shift;
        r.a.shift = r.d.shift = shift;
        r.b.shift = 64 - shift;
        r.d.guarded = true;
        cr_assert_gt(run_variants(r, ""), 0);
    }
}

/* A tuning entry does not know the leading dimension. */
Test(small, a_group_that_fits_only_tight_lines_shrinks)
{
    recipe r = recipe_of(SAME_TYPES(GMS_BF16), "NN", 9, 9, 9);
    r.batch = 420;
    r.a.pad = r.b.pad = 7;
    trial *t = trial_create(r);
    char name[GMS_NAME_BYTES + 16];
    const gms_variant_info variant = variant_matching(&t->problem, "*_small_*fma2x2*");
    snprintf(name, sizeof name, "%s:group=400", kernel_of_variant(variant.name).name);
    trial_run(t, name);
    trial_destroy(t);
}

Test(small, strict_math_keeps_off_the_tensor_cores)
{
    recipe r = recipe_of(SAME_TYPES(GMS_F64), "NN", 16, 16, 16);
    r.batch = 3;
    cr_assert_gt(run_variants(r, "_mma"), 0);
    r.math = GMS_MATH_STRICT;
    cr_assert_eq(run_variants(r, "_mma"), 0);
    cr_assert_gt(run_variants(r, "_fma"), 0);
}

Test(small, is_the_pick_for_many_tiny_matrices)
{
    for (int64_t i = 0; i < COUNT(types); i++) {
        recipe r = recipe_of(SAME_TYPES(types[i]), i % 2 ? "NN" : "TT", 6, 7, 5);
        r.batch = 2000;
        r.d.row_major = i % 3 == 0;
        trial *t = trial_create(r);
        const gms_variant_info pick = planned_variant(&t->problem);
        cr_assert_str_eq(kernel_of_variant(pick.name).loop, "small", "picked %s", pick.name);
        trial_destroy(t);
    }
}
