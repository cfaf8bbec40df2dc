/* f32 numbers that pieces cannot hold. Each problem also runs on every other kind of variant. */
#include "support/trial.h"

#include <float.h>
#include <math.h>

typedef struct method {
    gms_type type;
    gms_math math;
    const char *kernels;
} method;

static const method methods[] = {{GMS_F32, GMS_MATH_DEFAULT, "*_wide_f32_*"},
                                 {GMS_F32, GMS_MATH_FAST, "*_wide_f32fast_*"},
                                 {GMS_CF32, GMS_MATH_DEFAULT, "*_wide_cf32_*"}};

#define FOR_EACH_METHOD(how) for (const method *(how) = methods; (how) < methods + COUNT(methods); (how)++)

static recipe recipe_for(const method *how, int layout, int64_t k)
{
    recipe r = recipe_of(SAME_TYPES(how->type), blas_layouts[layout % 4], sized(260, 28), sized(140, 20), k);
    r.math = how->math;
    r.content = NORMAL_DATA;
    r.a.conjugate = how->type == GMS_CF32 && layout % 2;
    r.b.conjugate = how->type == GMS_CF32 && layout % 3 == 0;
    return r;
}

static void finish(trial *t, const method *how)
{
    trial_run(t, variant_matching(&t->problem, how->kernels).name);
    trial_finish(t);
}

/* `part` is 1 for an imaginary part; real types have only the other. */
static float *part_at(operand *x, int64_t row, int64_t col, int64_t part)
{
    const int64_t parts = x->on_host.type == GMS_CF32 ? 2 : 1;
    return (float *)x->host + parts * operand_index(x, 0, row, col) + part % parts;
}

Test(pieces, special_numbers_touch_only_their_own_sums)
{
    static const float specials[] = {INFINITY, -INFINITY, NAN, 0x1.FFFFFEp120F, -0x1p113F, FLT_TRUE_MIN};
    int layout = 0;
    FOR_EACH_METHOD(how)
    for (int turn = 0; turn < 2; turn++) {
        trial *t = trial_create(recipe_for(how, layout++, 136));
        for (int64_t i = 0; i < COUNT(specials); i++) {
            *part_at(&t->a, 5 * i + 1, 23 * i + 3, i) = specials[i];
            *part_at(&t->b, 135 - 19 * i, 3 * i + 2, i / 2) = specials[i];
        }
        *part_at(&t->b, 3, 0, 0) = 0; /* meets an Inf */
        finish(t, how);
    }
}

/* Scaled by 2^32, these products would be beyond f32. */
Test(pieces, large_products_may_cancel)
{
    FOR_EACH_METHOD(how)
    {
        recipe r = recipe_for(how, 1, 40);
        r.content = SMALL_INTEGERS;
        trial *t = trial_create(r);
        operand_fill(&t->a, 0);
        operand_fill(&t->b, 0x1p60);
        for (int64_t row = 0; row < r.m; row++) {
            operand_set(&t->a, 0, row, row % 7, 0x1.8p60);
            operand_set(&t->a, 0, row, 7 + row % 33, row % 2 ? -0x1.8p60 : -0x1p60);
        }
        finish(t, how);
    }
}

static void scale_parts(operand *x, int64_t row, int64_t col, int exponent)
{
    for (int part = 0; part < (x->on_host.type == GMS_CF32 ? 2 : 1); part++)
        *part_at(x, row, col, part) = ldexpf(*part_at(x, row, col, part), exponent);
}

Test(pieces, every_row_keeps_its_own_range)
{
    int layout = 0;
    FOR_EACH_METHOD(how)
    for (int b_exponent = -140; b_exponent <= 110; b_exponent += 125) {
        const int a_exponent = b_exponent < -100 ? 90 : b_exponent > 100 ? -130 : -100;
        trial *t = trial_create(recipe_for(how, layout++, 72));
        FOR_EACH_ELEMENT (&t->a, batch, row, l)
            scale_parts(&t->a, row, l, a_exponent + (int)row % 28 - 14);
        FOR_EACH_ELEMENT (&t->b, batch, l, col)
            scale_parts(&t->b, l, col, b_exponent + (int)col % 10);
        finish(t, how);
    }
}

/* Each result is one number of the other operand, however small beside its neighbours. */
Test(pieces, the_identity_keeps_small_numbers_beside_large_ones)
{
    static const float values[] = {FLT_TRUE_MIN, -0x1.7FFFF4p-127F, FLT_MIN, 0x1.000002p0F, 0x1.FFFFFEp-100F,
                                   0.1F,         FLT_MAX,           -1e-7F,  0x1.FFFFFEp90F};
    FOR_EACH_METHOD(how)
    for (int side = 0; side < 2; side++) {
        recipe r = recipe_for(how, side, 44);
        r.m = r.n = r.k;
        trial *t = trial_create(r);
        t->exact = how->math == GMS_MATH_DEFAULT;
        FOR_EACH_ELEMENT (&t->a, batch, row, col) {
            operand_set(side ? &t->a : &t->b, batch, row, col, row == col);
            for (int64_t part = 0; part < 2; part++) /* some lines have only small numbers */
                *part_at(side ? &t->b : &t->a, row, col, part) =
                    values[(row + col + part) % (row < 8 || col < 8 ? 4 : COUNT(values))];
        }
        finish(t, how);
    }
}

/* Cutting the last bits off would bias every sum towards zero. */
Test(pieces, tf32_rounds_its_inputs_to_nearest)
{
    recipe r = recipe_of(SAME_TYPES(GMS_F32), "NN", 16, 16, 32);
    r.math = GMS_MATH_TF32;
    trial *t = trial_create(r);
    operand_fill(&t->a, 2 - 0x1p-12);
    operand_fill(&t->b, 1 - 0x1p-13);
    trial_reset(t);
    for (int64_t i = 0; i < r.m * r.n; i++)
        t->expected[i].real = 2 * (double)r.k;
    trial_run(t, variant_matching(&t->problem, "*_wide_tf32_*").name);
    trial_destroy(t);
}
