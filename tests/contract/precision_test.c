/* The caller chooses the precision; the shape and the kernel never lower it. */
#include "support/trial.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

static void check_constant_product(recipe r, double element, double result)
{
    trial *t = trial_create(r);
    operand_fill(&t->a, element);
    operand_fill(&t->b, element);
    trial_reset(t);
    cr_assert_eq(t->expected[0].real, result);
    trial_finish(t);
}

Test(precision, f16_sums_are_kept_in_f32)
{
    check_constant_product(recipe_of(INTO_F32(GMS_F16), "TN", 64, 64, 4096), 8, 262144);

    /* With f16 output too: the sum is out of its range until alpha scales it. */
    recipe r = recipe_of(SAME_TYPES(GMS_F16), "NN", 24, 8, 4096);
    r.alpha = gms_real(0x1p-10);
    check_constant_product(r, 32, 4096);
}

/* The halves of k nearly cancel, so a partial sum that was rounded to 16 bits leaves a large error. */
Test(precision, partial_sums_are_kept_in_f32)
{
    for (gms_type type = GMS_F16; type <= GMS_BF16; type++) {
        trial *t = trial_create(recipe_of(SAME_TYPES(type), "TN", 24, 8, 2048));
        operand_fill(&t->b, 1);
        FOR_EACH_ELEMENT (&t->a, batch, row, l)
            operand_set(&t->a, batch, row, l, (l < 1024 ? 200 : -200) + (l % 128 == row));
        trial_finish(t);
    }
}

Test(precision, fp8_sums_are_promoted)
{
    const int64_t side = sized(128, 4);
    check_constant_product(recipe_of(INTO_F32(GMS_E4M3), "TN", side, side, 32768), 1, 32768);
}

static void check_identity(gms_type type, gms_math math, int64_t size, const double *values, int64_t count)
{
    recipe r = recipe_of(SAME_TYPES(type), "NN", size, size, size);
    r.math = math;
    trial *t = trial_create(r);
    FOR_EACH_ELEMENT (&t->a, batch, row, col) {
        operand_set(&t->a, batch, row, col, values[(row + col * size) % count]);
        operand_set(&t->b, batch, row, col, row == col);
    }
    trial_finish(t);
}

Test(precision, the_identity_keeps_every_bit)
{
    const double floats[] = {FLT_TRUE_MIN, -0x1.7FFFF4p-127, FLT_MIN, 0x1.000002p0, -0x1.FFFFFEp-100,
                             0.1F,         FLT_MAX};
    const double doubles[] = {DBL_TRUE_MIN, -DBL_MIN, 1 + DBL_EPSILON, 0.1, DBL_MAX};
    const double halves[] = {0x1p-24, -0x1.FF8p-15, 0x1.004p0, 65504, -0x1p-14};
    const double bfloats[] = {0x1p-133, -0x1.FCp-127, 0x1.02p0, 0x1.FEp127, -0x1p-126};
    for (gms_math math = GMS_MATH_DEFAULT; math <= GMS_MATH_STRICT; math++)
        for (int64_t size = 8; size <= 72; size += 64) {
            check_identity(GMS_F32, math, size, floats, COUNT(floats));
            check_identity(GMS_F64, math, size, doubles, COUNT(doubles));
            check_identity(GMS_F16, math, size, halves, COUNT(halves));
            check_identity(GMS_BF16, math, size, bfloats, COUNT(bfloats));
        }
}

Test(precision, results_round_to_nearest_at_both_ends_of_the_range)
{
    static const struct {
        gms_type type;
        double alpha;
    } cases[] = {{GMS_F16, 0x1p-26}, {GMS_F16, 1023}, {GMS_BF16, 0x1p-135}, {GMS_BF16, 0x1.8p121}};
    for (int i = 0; i < COUNT(cases); i++) {
        recipe r = recipe_of(SAME_TYPES(cases[i].type), "TN", 40, 16, 264);
        r.alpha = gms_real(cases[i].alpha);
        check_recipe(r);
    }
}

/* Tensor cores cut what lies 25 bits under the largest term; IEEE additions, in any order, round it. */
Test(precision, strict_math_rounds_to_nearest)
{
    for (gms_type type = GMS_F16; type <= GMS_F32; type++) {
        recipe r = recipe_of(INTO_F32(type), "TN", 32, 8, 64);
        r.math = GMS_MATH_STRICT;
        trial *t = trial_create(r);
        operand_fill(&t->a, 0);
        operand_fill(&t->b, 1);
        for (int64_t row = 0; row < r.m; row++) {
            operand_set(&t->a, 0, row, row, 4096);
            operand_set(&t->a, 0, row, row + 1, 0x1.Cp-12); /* seven eighths of an ulp */
        }
        trial_finish(t);
    }
}

typedef enum spread { NORMAL, ALL_POSITIVE, WIDE_RANGE } spread;

static void fill_with_spread(operand *x, spread kind, uint64_t *random)
{
    FOR_EACH_ELEMENT (x, batch, row, col) {
        const double value = random_normal(random);
        const int exponent = kind == WIDE_RANGE ? (int)random_below(random, 121) - 60 : 0;
        operand_set(x, batch, row, col, ldexp(kind == ALL_POSITIVE ? fabs(value) : value, exponent));
    }
}

static float f32_at(const operand *x, const unsigned char *memory, int64_t row, int64_t col)
{
    return ((const float *)memory)[operand_index(x, 0, row, col)];
}

static float fma_chain(const trial *t, int64_t row, int64_t col)
{
    float sum = 0;
    for (int64_t l = 0; l < t->recipe.k; l++)
        sum = fmaf(f32_at(&t->a, t->a.host, row, l), f32_at(&t->b, t->b.host, l, col), sum);
    return sum;
}

static void expect_fma_accuracy(const trial *t, const char *variant)
{
    double norm = 0;
    double error = 0;
    double fma_error = 0;
    FOR_EACH_ELEMENT (&t->d, batch, row, col) {
        const double exact = t->expected[col * t->recipe.m + row].real;
        norm = hypot(norm, exact);
        error = hypot(error, f32_at(&t->d, t->result, row, col) - exact);
        fma_error = hypot(fma_error, fma_chain(t, row, col) - exact);
    }
    cr_expect(error <= fmax(2 * fma_error, 4 * FLT_EPSILON * norm), "%s: error %g, but %g with plain FMA",
              variant, error / norm, fma_error / norm);
}

Test(precision, f32_is_as_accurate_as_plain_fma)
{
    uint64_t random = 1;
    for (spread kind = NORMAL; kind <= WIDE_RANGE; kind++) {
        recipe r = recipe_of(SAME_TYPES(GMS_F32), "TN", 48, 40, sized(4096, 1024));
        r.content = NORMAL_DATA;
        trial *t = trial_create(r);
        fill_with_spread(&t->a, kind, &random);
        fill_with_spread(&t->b, kind, &random);
        const variant_list kinds = variant_of_each_kind(&t->problem);
        FOR_EACH_VARIANT (variant, kinds) {
            trial_run(t, variant->name);
            expect_fma_accuracy(t, variant->name);
        }
        free(kinds.items);
        trial_destroy(t);
    }
}

/* Sums of one sign are the worst case for hardware that truncates. */
Test(precision, positive_data_stays_within_the_bound_of_each_math_mode)
{
    static const gms_type types[] = {GMS_F16, GMS_BF16, GMS_F32, GMS_E4M3};
    uint64_t random = 1;
    for (int i = 0; i < COUNT(types); i++)
        for (gms_math math = GMS_MATH_DEFAULT; math <= GMS_MATH_TF32; math++) {
            recipe r = recipe_of(INTO_F32(types[i]), "TN", 24, 16, sized(8192, 264));
            r.content = NORMAL_DATA;
            r.math = math;
            trial *t = trial_create(r);
            fill_with_spread(&t->a, ALL_POSITIVE, &random);
            fill_with_spread(&t->b, ALL_POSITIVE, &random);
            trial_finish(t);
        }
}
