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
    MUST((t->problem.gate == GMS_GATE_HALVES ? gms_pack_gated : gms_pack)(
        test_context(), weights, batch, device_memory(bytes), weights, NULL));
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
    problem.a = a;
    int64_t count, bytes;
    expect_refusal(gms_list_variants(test_context(), &problem, NULL, 0, &count), "needs them unpacked");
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

/* Stored input i is the trial's input i * step, modulo their number. */
typedef enum input_step { NO_G_IDX = 0, SORTED = 1, SHUFFLED = 77 } input_step;

static void shuffle_inputs(operand *x, bool in_rows, input_step step)
{
    const int64_t inputs = in_rows ? x->on_host.rows : x->on_host.cols;
    unsigned char *sorted = memcpy(host_memory(x->bytes), x->host, (size_t)x->bytes);
    FOR_EACH_ELEMENT (x, batch, row, col) {
        double value[2];
        const int64_t input = (in_rows ? row : col) * step % inputs;
        operand_get(x, sorted, operand_index(x, batch, in_rows ? input : row, in_rows ? col : input), value);
        operand_set(x, batch, row, col, value[0]);
    }
    free(sorted);
    operand_upload(x);
}

static void *stored_groups(const gms_checkpoint *layer, input_step step)
{
    int32_t *groups = host_memory(4 * layer->inputs);
    for (int64_t i = 0; i < layer->inputs; i++)
        groups[i] = (int32_t)(i * step % layer->inputs / layer->group_size);
    void *device = device_copy_of(groups, 4 * layer->inputs);
    free(groups);
    return device;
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

static recipe checkpoint_recipe(const gms_checkpoint *layer, const char *transposes, int64_t tokens)
{
    recipe r = weights_recipe(layer->bits == 4 ? GMS_U4 : GMS_U8, (gms_type)layer->scale_type, transposes,
                              layer->outputs, tokens, layer->inputs, layer->group_size);
    r.a_scales.has_zero_points = true;
    r.content = NORMAL_DATA;
    return r;
}

/* A trial whose A comes from the layer's tensors. */
static trial *checkpoint_trial(recipe r, gms_checkpoint layer, bool symmetric, input_step step)
{
    trial *t = trial_create(r);
    const uint32_t less = layer.format == GMS_GPTQ;
    const int64_t values = 1 << layer.bits;
    FOR_EACH_ELEMENT (&t->zero_points[0], batch, row, group) {
        const int64_t zero = symmetric ? values / 2 : (values - 1 + 5 * row + 3 * group) % values + less;
        operand_set(&t->zero_points[0], batch, row, group, (double)zero);
    }
    trial_reset(t);
    if (step != NO_G_IDX) {
        shuffle_inputs(&t->a, false, step);
        shuffle_inputs(&t->b, true, step);
        layer.g_idx = stored_groups(&layer, step);
    }
    layer.qweight = stored_words(&t->a, &layer, layer.format != GMS_AWQ, 0);
    layer.qzeros = symmetric ? NULL : stored_words(&t->zero_points[0], &layer, false, less);
    layer.scales = t->problem.a.scales.data;
    int64_t bytes;
    MUST(gms_checkpoint_bytes(&layer, &bytes));
    MUST(gms_pack_checkpoint(test_context(), &layer, device_memory(bytes), &t->problem.a, NULL));
    return t;
}

static void check_checkpoint(gms_checkpoint layer, bool symmetric)
{
    trial *t = checkpoint_trial(checkpoint_recipe(&layer, "NN", 3), layer, symmetric, NO_G_IDX);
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
    layer = layer_of(GMS_AWQ, 4, 128, GMS_F16);
    layer.g_idx = &layer;
    expect_refusal(gms_checkpoint_bytes(&layer, &bytes), "AWQ has no such tensor");
}

Test(weights, gptq_with_activation_order)
{
    static const int64_t groups[] = {128, 32, 64, 96};
    for (int i = 0; i < 4; i++) {
        const gms_checkpoint layer =
            layer_of(i % 2 ? GMS_GPTQ : GMS_GPTQ_V2, i == 2 ? 8 : 4, groups[i], i == 1 ? GMS_BF16 : GMS_F16);
        recipe r = checkpoint_recipe(&layer, i % 2 ? "NT" : "NN", i < 3 ? 1 + 8 * i : 130);
        r.b.shift = i;
        r.batch = i == 2 ? 2 : 1;
        r.a.batching = r.a_scales.values.batching = BATCH_SHARED;
        r.b.batching = i == 2 ? BATCH_BY_POINTER : BATCH_STRIDED;
        r.own_workspace = i == 3; /* room for 64 tokens at a time */
        r.workspace_bytes = i == 3 ? 48 << 10 : r.workspace_bytes;
        trial *t = checkpoint_trial(r, layer, false, SHUFFLED);
        trial_finish(t);
    }
}

Test(weights, activation_order_with_the_weights_on_the_right)
{
    const gms_checkpoint layer = layer_of(GMS_GPTQ, 4, 64, GMS_F16);
    trial *t = checkpoint_trial(checkpoint_recipe(&layer, "NN", 5), layer, true, SHUFFLED);
    const gms_problem left = t->problem;
    t->problem = gms_product(gms_transposed(left.b), gms_transposed(left.a), gms_transposed(left.d));
    trial_run(t, NULL);
    expect_refused_a(left, gms_batched(left.a, 1 << 20), "a call of its own");
    trial_destroy(t);
}

Test(weights, a_g_idx_that_is_sorted_costs_nothing)
{
    const gms_checkpoint layer = layer_of(GMS_GPTQ, 4, 128, GMS_F16);
    trial *t = checkpoint_trial(checkpoint_recipe(&layer, "NN", 8), layer, false, SORTED);
    t->problem.workspace_bytes = 0;
    trial_run(t, NULL);
    trial_destroy(t);
}

Test(weights, a_bad_g_idx_is_explained)
{
    static const struct {
        int32_t last_group;
        const char *words;
    } cases[] = {{3, "g_idx[319] is 3"}, {-1, "g_idx[319] is -1"}, {0, "group 0 more than 128 inputs"}};
    gms_checkpoint layer = layer_of(GMS_GPTQ, 4, 128, GMS_F16);
    layer.qweight = layer.scales = device_memory(layer.inputs * layer.outputs);
    for (int i = 0; i < COUNT(cases); i++) {
        int32_t *g_idx = stored_groups(&layer, SORTED);
        MUST(gms_upload(test_context(), g_idx + layer.inputs - 1, &cases[i].last_group, sizeof *g_idx));
        layer.g_idx = g_idx;
        int64_t bytes;
        gms_matrix made;
        MUST(gms_checkpoint_bytes(&layer, &bytes));
        expect_refusal(gms_pack_checkpoint(test_context(), &layer, device_memory(bytes), &made, NULL),
                       cases[i].words);
    }
}

static recipe gated_recipe(recipe r, gms_gate gate)
{
    r.fused = (fusing){.bias = {.type = GMS_F32},
                       .bias_axis = GMS_PER_ROW,
                       .activation = GMS_SILU,
                       .gate = gate,
                       .gates_rows = true};
    return r;
}

Test(weights, a_gate_pairs_their_outputs)
{
    for (gms_gate gate = GMS_GATE_HALVES; gate <= GMS_GATE_INTERLEAVED; gate++) {
        recipe r = weights_recipe(GMS_U4, GMS_BF16, "TN", 144, 20, 256, 64);
        r.a_scales.has_zero_points = true;
        r.content = NORMAL_DATA;
        check_packed(aligned_recipe(gated_recipe(r, gate)));
    }
    for (gms_checkpoint_format format = GMS_GPTQ; format <= GMS_AWQ; format++) {
        gms_checkpoint layer = layer_of(format, 4, 64, GMS_BF16);
        layer.gated = true;
        const recipe r = gated_recipe(checkpoint_recipe(&layer, "NN", 3), GMS_GATE_HALVES);
        trial *t = checkpoint_trial(r, layer, true, format == GMS_GPTQ ? SHUFFLED : NO_G_IDX);
        trial_run(t, NULL);
        trial_destroy(t);
    }
}

Test(weights, halves_need_weights_that_were_packed_for_them)
{
    trial *plain = packed(trial_create(small_recipe()));
    trial *gated = packed(trial_create(gated_recipe(small_recipe(), GMS_GATE_HALVES)));
    expect_refused_a(gated->problem, plain->problem.a, "only after gms_pack_gated");
    expect_refused_a(plain->problem, gated->problem.a, "a was packed for a gate");
    gms_matrix made;
    expect_refusal(gms_pack_gated(test_context(), &plain->problem.b, 1, NULL, &made, NULL),
                   "must be int4 or int8");
    trial_destroy(plain);
    trial_destroy(gated);
}
