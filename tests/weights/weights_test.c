/* Packed weights, against the reference's product of the same weights unpacked. */
#include "support/trial.h"

#include <stdlib.h>
#include <string.h>

static const gms_type weight_types[] = {GMS_U4, GMS_S4, GMS_U8, GMS_S8};

static recipe weights_recipe(gms_type weights, gms_type half, const char *transposes, int64_t m, int64_t n,
                             int64_t k, int64_t group)
{
    recipe r = recipe_of((type_mix){weights, half, half}, transposes, m, n, k);
    r.a_scales = (scaling){{.type = half}, 1, group, false};
    return r;
}

static recipe small_recipe(void)
{
    return weights_recipe(GMS_U4, GMS_F16, "TN", 40, 8, 256, 128);
}

/* A trial whose problem has its weights packed, in memory that ends with them. */
static trial *packed(trial *t)
{
    gms_matrix *weights = t->recipe.a_scales.values.type ? &t->problem.a : &t->problem.b;
    const int64_t batch = t->recipe.a.batching == BATCH_SHARED ? 1 : t->recipe.batch;
    int64_t bytes;
    trial_reset(t);
    MUST(gms_packed_bytes(weights, batch, &bytes));
    MUST(gms_pack(test_context(), weights, batch, device_memory(bytes), weights, NULL));
    cr_assert_eq(weights->storage, GMS_PACKED_WEIGHTS);
    return t;
}

static void check_packed(recipe r)
{
    trial_finish(packed(trial_create(r)));
}

Test(weights, every_kernel_takes_every_group_and_both_orders)
{
    static const int64_t groups[] = {32, 64, 128, GMS_ALL, 96, 256};
    for (int i = 0; i < 12; i++) {
        recipe r = weights_recipe(weight_types[i % 4], i / 4 % 2 ? GMS_BF16 : GMS_F16, blas_layouts[i % 3],
                                  133, i % 2 ? 9 : 24, 296, groups[i % 6]);
        r.a_scales.has_zero_points = i % 3 != 1;
        r.content = i < 8 ? NORMAL_DATA : SMALL_INTEGERS;
        r.d.row_major = i % 5 < 2;
        trial *t = packed(trial_create(r));
        const variant_list variants = all_variants(&t->problem);
        int runs = 0;
        FOR_EACH_VARIANT (variant, variants) {
            if (!on_gpu() && !strstr(variant->name, ":plain"))
                continue;
            trial_run(t, variant->name);
            runs++;
        }
        cr_expect_geq(runs, 2, "case %d", i);
        free(variants.items);
        trial_destroy(t);
    }
}

Test(weights, every_value_is_exact)
{
    for (int i = 0; i < 8; i++) {
        const gms_type type = weight_types[i % 4];
        const int64_t values = 1 << gms_type_bits(type), lowest = i % 2 ? -values / 2 : 0;
        recipe r = weights_recipe(type, i / 4 ? GMS_BF16 : GMS_F16, "TN", values, 16, 16, GMS_ALL);
        r.a_scales.has_zero_points = true;
        trial *t = trial_create(r);
        FOR_EACH_ELEMENT (&t->a, batch, row, col)
            operand_set(&t->a, batch, row, col, (double)(lowest + (row + col) % values));
        FOR_EACH_ELEMENT (&t->b, batch, row, col)
            operand_set(&t->b, batch, row, col, row == col);
        FOR_EACH_ELEMENT (&t->zero_points[0], batch, row, col)
            operand_set(&t->zero_points[0], batch, row, col, (double)(lowest + 7 * row % values));
        cr_assert(t->exact);
        trial_run(packed(t), NULL);
        trial_destroy(t);
    }
}

Test(weights, on_the_right_with_c_and_splits_of_k)
{
    for (int i = 0; i < 2; i++) {
        recipe r = recipe_of((type_mix){GMS_BF16, i ? GMS_S8 : GMS_U4, i ? GMS_F32 : GMS_BF16},
                             blas_layouts[3 * i], 20, 136, 1030);
        r.b_scales = (scaling){{.type = GMS_BF16, .row_major = i}, 64, 1, true};
        r.beta = gms_real(0.5);
        r.alpha_on_device = true;
        check_packed(aligned_recipe(r));
    }
}

Test(weights, batches_and_several_tiles_for_each_block)
{
    for (batching kind = BATCH_STRIDED; kind <= BATCH_SHARED; kind++) {
        recipe r = weights_recipe(GMS_S4, GMS_F16, "TN", 130, 5, 131, 128);
        r.batch = 3;
        r.a.batching = r.a_scales.values.batching = kind;
        if (kind == BATCH_BY_POINTER)
            r.a_scales.values.batching = BATCH_STRIDED;
        r.a.shift = r.b.shift = 1;
        r.max_sms = 2;
        check_packed(r);
    }
}

Test(weights, tiny_sizes_and_a_zero_alpha)
{
    check_packed(weights_recipe(GMS_U4, GMS_F16, "NN", 1, 1, 1, GMS_ALL));
    check_packed(weights_recipe(GMS_S8, GMS_BF16, "TT", 1, 3, 77, 32));
    recipe r = small_recipe();
    r.alpha = gms_real(0);
    r.beta = gms_real(2);
    check_packed(r);
}

Test(weights, an_invariant_column_keeps_its_bits)
{
    recipe r = weights_recipe(GMS_U4, GMS_F16, "TN", 64, 70, 1100, 128);
    r.d.type = GMS_F32;
    r.content = NORMAL_DATA;
    r.invariant = GMS_INVARIANT_COLUMNS;
    trial *t = packed(trial_create(r));
    trial_run(t, NULL);
    gms_problem first = t->problem;
    first.b = gms_block(first.b, 0, 0, r.k, 1);
    first.d = gms_col_major(device_memory(4 * r.m), GMS_F32, r.m, 1, r.m);
    MUST(gms_gemm(test_context(), &first, NULL));
    cr_expect(device_holds(first.d.data, t->result + 4 * operand_index(&t->d, 0, 0, 0), 4 * r.m));
    trial_destroy(t);
}

static void expect_refusal(gms_status status, const char *words)
{
    cr_expect_neq(status, GMS_OK, "%s", words);
    cr_expect(strstr(gms_last_error(), words), "\"%s\" lacks \"%s\"", gms_last_error(), words);
}

static void expect_refused_a(gms_problem problem, gms_matrix a, const char *words)
{
    problem.a = a;
    expect_refusal(gms_gemm(test_context(), &problem, NULL), words);
}

Test(weights, misuse_of_packed_weights_is_explained)
{
    trial *t = packed(trial_create(weights_recipe(GMS_U4, GMS_F16, "TN", 128, 8, 128, 64)));
    gms_problem problem = t->problem;
    const gms_matrix a = problem.a;
    gms_matrix moved = a;
    moved.data = (const char *)a.data + 8;
    expect_refused_a(problem, moved, "multiples of 16 bytes");
    expect_refused_a(problem, gms_block(a, 0, 0, 128, 128), "take the block first");
    expect_refused_a(problem, gms_transposed(a), "do not run along k");
    expect_refused_a(problem, gms_pointer_array(a, a.data), "as the packer left them");
    expect_refused_a(problem, gms_with_zero_points(a, a.data), "as the packer left them");
    problem.b.type = problem.d.type = GMS_BF16;
    expect_refused_a(problem, a, "it must be f16");
    problem = t->problem;
    problem.math = GMS_MATH_STRICT;
    expect_refused_a(problem, a, "STRICT math needs them unpacked");
    int64_t bytes;
    expect_refusal(gms_packed_bytes(&a, 1, &bytes), "cannot be packed again");
    trial_destroy(t);
}

Test(weights, what_cannot_be_packed_is_explained)
{
    trial *t = trial_create(small_recipe());
    gms_matrix weights = t->problem.a, made;
    expect_refusal(gms_pack(test_context(), &weights, 1, NULL, &made, NULL), "aligned to 16 bytes");
    expect_refusal(gms_pack(test_context(), &weights, 1, t->a.device, &made, NULL), "overlap the weights");
    weights.scales.block_cols = 48;
    expect_refusal(gms_pack(test_context(), &weights, 1, NULL, &made, NULL), "multiple of 32");

    gms_context *host;
    MUST(gms_open(&host, "host"));
    void *memory = host_memory(1 << 16);
    expect_refusal(gms_pack(host, &t->on_host.a, 1, memory, &made, NULL), "takes them unpacked");
    expect_refusal(gms_gemm(host, &packed(t)->problem, NULL), "the host device needs them unpacked");
    free(memory);
    gms_close(host);
    trial_destroy(t);
}

/* ---- Checkpoints. Their words are built here, from a trial's weights, by the formats' own rules. ---- */

static uint32_t element_of(const operand *x, int64_t row, int64_t col)
{
    double value[2];
    gms_read_element(x->host, (gms_type)x->on_host.type, operand_index(x, 0, row, col), value);
    return (uint32_t)value[0];
}

/* An int32 tensor [columns of x, outputs / per word], or with `along_k`, [columns / per word, outputs]. */
static void *stored_words(const operand *x, const gms_checkpoint *layer, bool along_k, uint32_t less)
{
    static const int awq_order[] = {0, 2, 4, 6, 1, 3, 5, 7};
    const int64_t per_word = 32 / layer->bits, count = layer->outputs * x->on_host.cols / per_word;
    const int64_t width = along_k ? layer->outputs : layer->outputs / per_word;
    uint32_t *words = host_memory(4 * count);
    for (int64_t i = 0; i < count; i++) {
        for (int p = 0; p < per_word; p++) {
            const int64_t place = layer->format == GMS_AWQ ? awq_order[p] : p;
            const uint32_t value = along_k ? element_of(x, i % width, i / width * per_word + p)
                                           : element_of(x, i % width * per_word + place, i / width);
            words[i] |= (value - less) << p * layer->bits;
        }
    }
    void *device = device_copy_of(words, 4 * count);
    free(words);
    return device;
}

static void check_checkpoint(gms_checkpoint layer, bool symmetric)
{
    recipe r = weights_recipe(layer.bits == 4 ? GMS_U4 : GMS_U8, (gms_type)layer.scale_type, "NN",
                              layer.outputs, 3, layer.inputs, layer.group_size);
    r.a_scales.has_zero_points = true;
    r.content = NORMAL_DATA;
    trial *t = trial_create(r);
    const uint32_t less = layer.format == GMS_GPTQ;
    const int64_t values = 1 << layer.bits;
    FOR_EACH_ELEMENT (&t->zero_points[0], batch, row, group) {
        const int64_t zero = symmetric ? values / 2 : (values - 1 + 5 * row + 3 * group) % values + less;
        operand_set(&t->zero_points[0], batch, row, group, (double)zero);
    }
    trial_reset(t);
    layer.qweight = stored_words(&t->a, &layer, layer.format != GMS_AWQ, 0);
    layer.qzeros = symmetric ? NULL : stored_words(&t->zero_points[0], &layer, false, less);
    layer.scales = t->problem.a.scales.data;
    int64_t bytes;
    MUST(gms_checkpoint_bytes(&layer, &bytes));
    MUST(gms_pack_checkpoint(test_context(), &layer, device_memory(bytes), &t->problem.a, NULL));
    trial_run(t, NULL);
    trial_destroy(t);
}

static gms_checkpoint layer_of(gms_checkpoint_format format, int32_t bits, int64_t group, gms_type scale_type)
{
    return (gms_checkpoint){.format = format,
                            .bits = bits,
                            .inputs = 320,
                            .outputs = 152,
                            .group_size = group,
                            .scale_type = scale_type};
}

Test(weights, gptq_with_either_zero_point_convention)
{
    check_checkpoint(layer_of(GMS_GPTQ, 4, 128, GMS_F16), false);
    check_checkpoint(layer_of(GMS_GPTQ, 8, 64, GMS_BF16), false);
    check_checkpoint(layer_of(GMS_GPTQ_V2, 4, 32, GMS_BF16), false);
    check_checkpoint(layer_of(GMS_GPTQ_V2, 8, GMS_ALL, GMS_F16), false);
    check_checkpoint(layer_of(GMS_GPTQ, 4, GMS_ALL, GMS_F16), true);
}

Test(weights, awq)
{
    check_checkpoint(layer_of(GMS_AWQ, 4, 128, GMS_F16), false);
    check_checkpoint(layer_of(GMS_AWQ, 4, 64, GMS_BF16), false);
}

Test(weights, a_bad_checkpoint_is_explained)
{
    int64_t bytes;
    gms_checkpoint layer = layer_of(GMS_AWQ, 8, 128, GMS_F16);
    expect_refusal(gms_checkpoint_bytes(&layer, &bytes), "layer.bits is 8");
    layer.format = 0;
    expect_refusal(gms_checkpoint_bytes(&layer, &bytes), "layer.format is 0");
    layer = layer_of(GMS_GPTQ, 4, 0, GMS_F16);
    expect_refusal(gms_checkpoint_bytes(&layer, &bytes), "group size is 0");
    layer.inputs = 321;
    expect_refusal(gms_checkpoint_bytes(&layer, &bytes), "whole words of 8");
    layer.activation_order = 1;
    expect_refusal(gms_checkpoint_bytes(&layer, &bytes), "g_idx");
}
