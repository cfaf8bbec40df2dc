#include "trial.h"

#include "formats.h"
#include "problem/matrix.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *const blas_layouts[4] = {"NN", "TN", "NT", "TT"};

enum { SCALAR_BYTES = 16, TEXT_BYTES = 512 };

recipe recipe_of(type_mix types, const char *transposes, int64_t m, int64_t n, int64_t k)
{
    /* The simulator sees a read past an allocation; a GPU needs NaN there to show it. */
    return (recipe){.m = m,
                    .n = n,
                    .k = k,
                    .batch = 1,
                    .a = {.type = types.a, .row_major = transposes[0] == 'T', .guarded = on_gpu()},
                    .b = {.type = types.b, .row_major = transposes[1] == 'T', .guarded = on_gpu()},
                    .c = {.guarded = on_gpu()},
                    .d = {.type = types.d, .guarded = true},
                    .alpha = gms_real(1),
                    .seed = (uint64_t)((m * 1009 + n) * 1009 + k),
                    .workspace_bytes = GMS_DEFAULT_WORKSPACE,
                    .footnote = ""};
}

recipe aligned_recipe(recipe r)
{
    r.a.aligned = r.b.aligned = r.c.aligned = r.d.aligned = true;
    return r;
}

/* ---- Setting up ---- */

static bool is_zero(gms_scalar scalar)
{
    return scalar.real == 0 && scalar.imag == 0;
}

/* `lacks` is the one axis that the matrix does not have. */
static operand make_operand(const recipe *r, layout shape, gms_axis lacks, int64_t rows, int64_t cols,
                            int filler, bool is_read, uint64_t *random)
{
    const bool divided = r->group_axis && lacks && r->group_axis != lacks;
    shape.batching = divided ? BATCH_SHARED : shape.batching;
    operand x = operand_create(shape, rows, cols, divided ? 1 : r->batch, filler);
    if (is_read || gms_is_integer(gms_format_of(shape.type)))
        operand_randomize(&x, r->content, random);
    else
        operand_fill(&x, NAN);
    return x;
}

static void add_scales(trial *t, int side, scaling how, operand *x, uint64_t *random)
{
    const int64_t rows = gms_blocks_along(x->on_host.rows, how.block_rows);
    const int64_t cols = gms_blocks_along(x->on_host.cols, how.block_cols);
    operand *scales = &t->scales[side], *zero_points = &t->zero_points[side];
    how.values.batching = x->batch < t->recipe.batch ? BATCH_SHARED : how.values.batching;
    *scales = operand_create(how.values, rows, cols, x->batch, INPUT_FILLER);
    FOR_EACH_ELEMENT (scales, batch, row, col)
        operand_set(scales, batch, row, col,
                    t->exact ? ldexp(1, -(int)random_below(random, 3)) : random_normal(random) / 8);
    x->on_host = gms_scaled(x->on_host, scales->on_host, how.block_rows, how.block_cols);
    x->on_device = gms_scaled(x->on_device, scales->on_device, how.block_rows, how.block_cols);
    if (!how.has_zero_points)
        return;
    *zero_points = operand_create(how.values, rows, cols, x->batch, INPUT_FILLER);
    operand_randomize(zero_points, t->recipe.content, random);
    x->on_host = gms_with_zero_points(x->on_host, zero_points->on_host.data);
    x->on_device = gms_with_zero_points(x->on_device, zero_points->on_device.data);
}

#define INPUTS_OF(t)                                                                                         \
    {                                                                                                        \
        &(t)->a, &(t)->b, &(t)->c, &(t)->bias, (t)->scales, (t)->scales + 1, (t)->zero_points,               \
            (t)->zero_points + 1                                                                             \
    }

static gms_problem problem_of(const recipe *r, gms_matrix a, gms_matrix b, gms_matrix c, gms_matrix d)
{
    gms_problem p = gms_product(a, b, d);
    p.c = c;
    p.alpha = r->alpha;
    p.beta = r->beta;
    p.batch = r->batch;
    p.math = r->math;
    p.bit_op = r->bit_op;
    p.activation = r->fused.activation;
    p.gate = r->fused.gate;
    p.d_scale = r->fused.d_scale != 0 ? gms_real(r->fused.d_scale) : p.d_scale;
    p.invariant = r->invariant;
    p.workspace_bytes = r->workspace_bytes;
    p.max_sms = r->max_sms;
    return p;
}

static gms_bias bias_of(gms_matrix column, gms_bias_axis axis)
{
    return (gms_bias){column.data, column.type, axis, column.row_stride, column.batch_stride};
}

static void add_bias(trial *t, uint64_t *random)
{
    const recipe *r = &t->recipe;
    const gms_bias_axis axis = r->fused.bias_axis;
    t->bias = make_operand(r, r->fused.bias, GMS_NO_AXIS, axis == GMS_PER_ROW ? r->m : r->n, 1, INPUT_FILLER,
                           true, random);
    t->on_host.bias = bias_of(t->bias.on_host, axis);
    t->problem.bias = bias_of(t->bias.on_device, axis);
}

static void place_scalars(trial *t)
{
    const recipe *r = &t->recipe;
    const gms_type type = gms_factor_type(gms_format_of(r->d.type));
    unsigned char all[3 * SCALAR_BYTES] = {0};
    gms_write_element(all, type, 0, (double[]){r->alpha.real, r->alpha.imag});
    gms_write_element(all + SCALAR_BYTES, type, 0, (double[]){r->beta.real, r->beta.imag});
    gms_write_element(all + 2 * SCALAR_BYTES, type, 0, (double[]){r->fused.d_scale, 0});
    t->scalars = device_copy_of(all, sizeof all);
    if (r->alpha_on_device)
        t->problem.alpha = gms_on_device(t->scalars);
    if (r->beta_on_device)
        t->problem.beta = gms_on_device(t->scalars + SCALAR_BYTES);
    if (r->fused.d_scale_on_device)
        t->problem.d_scale = gms_on_device(t->scalars + 2 * SCALAR_BYTES);
}

trial *trial_create(recipe r)
{
    trial *t = host_memory(sizeof *t);
    uint64_t random = r.seed;
    t->recipe = r;
    t->exact = r.content == SMALL_INTEGERS && r.fused.activation <= GMS_RELU;
    const int64_t rows = r.fused.gate && r.fused.gates_rows ? r.m / 2 : r.m;
    const int64_t cols = r.fused.gate && !r.fused.gates_rows ? r.n / 2 : r.n;
    t->a = make_operand(&r, r.a, GMS_AXIS_N, r.m, r.k, INPUT_FILLER, !is_zero(r.alpha), &random);
    t->b = make_operand(&r, r.b, GMS_AXIS_M, r.k, r.n, INPUT_FILLER, !is_zero(r.alpha), &random);
    if (r.c.type)
        t->c = make_operand(&r, r.c, GMS_AXIS_K, rows, cols, INPUT_FILLER, !is_zero(r.beta), &random);
    t->d =
        make_operand(&r, r.d, GMS_AXIS_K, rows, cols, OUTPUT_FILLER, !is_zero(r.beta) && !r.c.type, &random);
    t->result = host_memory(t->d.bytes);
    if (r.a_scales.values.type)
        add_scales(t, 0, r.a_scales, &t->a, &random);
    if (r.b_scales.values.type)
        add_scales(t, 1, r.b_scales, &t->b, &random);

    t->on_host = problem_of(&r, t->a.on_host, t->b.on_host, t->c.on_host, t->d.on_host);
    t->problem = problem_of(&r, t->a.on_device, t->b.on_device, t->c.on_device, t->d.on_device);
    if (r.fused.bias.type)
        add_bias(t, &random);
    if (r.alpha_on_device || r.beta_on_device || r.fused.d_scale_on_device)
        place_scalars(t);
    if (r.group_axis) {
        t->on_host = gms_grouped(t->on_host, r.group_axis, r.group_ends, r.batch);
        t->problem = gms_grouped(t->problem, r.group_axis,
                                 device_copy_of(r.group_ends, r.batch * (int64_t)sizeof(int32_t)), r.batch);
    }
    if (r.own_workspace)
        t->problem.workspace = device_memory(r.workspace_bytes + GUARD_BYTES);
    return t;
}

static gms_expected *expected_at(const trial *t, int64_t batch, int64_t row, int64_t col)
{
    return &t->expected[(batch % t->d.batch * t->recipe.n + col) * t->recipe.m + row];
}

static void record_expected(void *user, int64_t batch, int64_t row, int64_t col, gms_expected expected)
{
    const trial *t = user;
    if (t->exact) {
        double value[2] = {expected.real, expected.imag};
        double stored[2];
        gms_write_element(stored, t->recipe.d.type, 0, value);
        gms_read_element(stored, t->recipe.d.type, 0, value);
        expected = (gms_expected){value[0], value[1], 0};
    }
    *expected_at(t, batch, row, col) = expected;
}

/* What lies in no group stays as it was. */
static void expect_no_change(const trial *t)
{
    FOR_EACH_ELEMENT (&t->d, batch, row, col) {
        double value[2];
        operand_get(&t->d, t->d.host, operand_index(&t->d, batch, row, col), value);
        *expected_at(t, batch, row, col) = (gms_expected){value[0], value[1], 0};
    }
}

void trial_reset(trial *t)
{
    const recipe *r = &t->recipe;
    if (!t->expected) {
        t->expected = host_memory(r->m * r->n * t->d.batch * (int64_t)sizeof *t->expected);
        if (r->group_axis)
            expect_no_change(t);
        gms_reference_visit(&t->on_host, record_expected, t);
        const operand *inputs[] = INPUTS_OF(t);
        for (int i = 0; i < COUNT(inputs); i++)
            if (inputs[i]->device)
                operand_upload(inputs[i]);
    }
    operand_upload(&t->d);
    if (r->own_workspace)
        device_fill(t->problem.workspace, INPUT_FILLER, r->workspace_bytes + GUARD_BYTES);
}

/* ---- Checking ---- */

static void describe_matrix(FILE *text, const char *name, const gms_matrix *x)
{
    if (x->type)
        (void)fprintf(text,
                      "\n  %s: %s%s %s %p + %" PRId64 ", strides: row %" PRId64 ", column %" PRId64
                      ", batch %" PRId64,
                      name, x->conjugate ? "conjugated " : "", gms_type_name(x->type),
                      x->storage == GMS_POINTER_ARRAY ? "pointers at" : "at", x->data, x->offset,
                      x->row_stride, x->col_stride, x->batch_stride);
    if (x->imaginary)
        (void)fprintf(text, ", imaginary parts at %p", x->imaginary);
    if (x->scales.type)
        (void)fprintf(text, ", %s scales by %" PRId64 "x%" PRId64 "%s", gms_type_name(x->scales.type),
                      x->scales.block_rows, x->scales.block_cols,
                      x->scales.zero_points ? " with zero points" : "");
}

static void fail_trial(const trial *t, const char *label, const char *fault)
{
    const recipe *r = &t->recipe;
    char message[4 * TEXT_BYTES] = "";
    FILE *text = fmemopen(message, sizeof message - 1, "w");
    cr_assert_not_null(text);
    (void)fprintf(text, "%s: %s\n  %" PRId64 "x%" PRId64 "x%" PRId64 ", batch %" PRId64, label, fault, r->m,
                  r->n, r->k, r->batch);
    (void)fprintf(text, ", alpha %g%+gi%s, beta %g%+gi%s", r->alpha.real, r->alpha.imag,
                  r->alpha_on_device ? " on the device" : "", r->beta.real, r->beta.imag,
                  r->beta_on_device ? " on the device" : "");
    (void)fprintf(text, ", math %d, invariant %d, workspace_bytes %" PRId64 ", max_sms %" PRId64, r->math,
                  r->invariant, t->problem.workspace_bytes, t->problem.max_sms);
    (void)fprintf(text, ", bias %d by %d, activation %d, gate %d, d_scale %g", r->fused.bias.type,
                  r->fused.bias_axis, r->fused.activation, r->fused.gate, r->fused.d_scale);
    if (r->group_axis)
        (void)fprintf(text, ", groups of %c", " mnk"[r->group_axis]);
    describe_matrix(text, "a", &t->problem.a);
    describe_matrix(text, "b", &t->problem.b);
    describe_matrix(text, "c", &t->problem.c);
    describe_matrix(text, "d", &t->problem.d);
    (void)fclose(text);
    cr_assert_fail("%s\n%s", message, r->footnote);
}

static void check_elements(const trial *t, const char *label)
{
    char fault[TEXT_BYTES];
    FOR_EACH_ELEMENT (&t->d, batch, row, col) {
        const gms_expected expected = *expected_at(t, batch, row, col);
        double value[2];
        operand_get(&t->d, t->result, operand_index(&t->d, batch, row, col), value);
        if (gms_reference_accepts(expected, t->recipe.d.type, value))
            continue;
        (void)snprintf(fault, sizeof fault,
                       "D(%" PRId64 ", %" PRId64 ") of matrix %" PRId64
                       " is %.10g%+.10gi, not within %.3g of %.10g%+.10gi",
                       row, col, batch, value[0], value[1], expected.bound, expected.real, expected.imag);
        fail_trial(t, label, fault);
    }
}

static void check_surroundings(const trial *t, const char *label)
{
    const int bits = gms_type_bits(t->recipe.d.type) / (t->d.plane_bytes ? 2 : 1);
    unsigned char *rest = memcpy(host_memory(t->d.bytes), t->result, (size_t)t->d.bytes);
    FOR_EACH_ELEMENT (&t->d, batch, row, col) {
        const int64_t bit = operand_index(&t->d, batch, row, col) * bits;
        const int nibble = 0xF << bit % 8;
        if (bits < 8)
            rest[bit / 8] = (unsigned char)((rest[bit / 8] & ~nibble) | (OUTPUT_FILLER & nibble));
        else
            memset(rest + bit / 8, OUTPUT_FILLER, (size_t)bits / 8);
        if (t->d.plane_bytes)
            memset(rest + t->d.plane_bytes + bit / 8, OUTPUT_FILLER, (size_t)bits / 8);
    }
    int64_t at = 0;
    while (at < t->d.bytes && rest[at] == OUTPUT_FILLER)
        at++;
    free(rest);
    if (at < t->d.bytes) {
        char fault[TEXT_BYTES];
        (void)snprintf(fault, sizeof fault, "wrote to %p, which is not in D", (void *)(t->d.device + at));
        fail_trial(t, label, fault);
    }
}

static void check_workspace_guard(const trial *t, const char *label)
{
    unsigned char guard[GUARD_BYTES];
    memset(guard, INPUT_FILLER, sizeof guard);
    if (!device_holds((char *)t->problem.workspace + t->recipe.workspace_bytes, guard, sizeof guard))
        fail_trial(t, label, "wrote past the workspace");
}

void trial_check(trial *t, const char *label)
{
    unsigned char *previous = t->result;
    t->result = host_memory(t->d.bytes);
    if (gms_download(test_context(), t->result, t->d.device, (size_t)t->d.bytes) != GMS_OK)
        fail_trial(t, label, gms_last_error());
    if (!t->result_is_right || memcmp(previous, t->result, (size_t)t->d.bytes) != 0) {
        check_elements(t, label);
        check_surroundings(t, label);
        t->result_is_right = true;
    }
    free(previous);
    if (t->recipe.own_workspace)
        check_workspace_guard(t, label);
}

/* ---- Running ---- */

void trial_run(trial *t, const char *variant)
{
    const char *label = variant ? variant : "the library's pick";
    const gms_problem problem = pinned_to(t->problem, variant);
    trial_reset(t);
    if (gms_gemm(test_context(), &problem, NULL) != GMS_OK)
        fail_trial(t, label, gms_last_error());
    trial_check(t, label);
}

void trial_finish(trial *t)
{
    trial_run(t, NULL);
    const variant_list kinds = variant_of_each_kind(&t->problem);
    FOR_EACH_VARIANT (variant, kinds)
        trial_run(t, variant->name);
    free(kinds.items);
    trial_destroy(t);
}

void trial_destroy(trial *t)
{
    operand *inputs[] = INPUTS_OF(t);
    for (int i = 0; i < COUNT(inputs); i++) {
        if (t->expected && inputs[i]->device &&
            !device_holds(inputs[i]->device, inputs[i]->host, inputs[i]->bytes))
            fail_trial(t, "some call", "changed an input");
        operand_destroy(inputs[i]);
    }
    operand_destroy(&t->d);
    device_free(t->scalars);
    device_free(t->problem.group_ends);
    if (t->recipe.own_workspace)
        device_free(t->problem.workspace);
    free(t->expected);
    free(t->result);
    free(t);
}
