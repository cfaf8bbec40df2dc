/* On request, a token's bits depend on nothing but its own values. Every call here must give each of its
 * tokens the bits that it got in one earlier call. */
#include "support/trial.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Weights (m x k) times tokens (k x count). For GMS_INVARIANT_ROWS the whole product is transposed. */
static gms_problem token_problem(const trial *base, const operand *tokens, const operand *d)
{
    gms_problem p = base->problem;
    p.batch = tokens->batch;
    p.b = tokens->on_device;
    p.d = d->on_device;
    p.a.batch_stride = 0;
    if (p.invariant == GMS_INVARIANT_ROWS) {
        const gms_matrix weights = p.a;
        p.a = gms_transposed(p.b);
        p.b = gms_transposed(weights);
        p.d = gms_transposed(p.d);
    }
    return p;
}

/* Each column of `to` becomes one of `from`, a different one for each position and count. */
static void deal_columns(operand *to, const operand *from, const unsigned char *memory)
{
    const int64_t size = gms_type_bits(to->on_host.type) / 8;
    const int64_t count = to->on_host.cols;
    FOR_EACH_ELEMENT (to, batch, row, col) {
        const int64_t token = (count + 5 * (col + batch * count)) % from->on_host.cols;
        memcpy(to->host + operand_index(to, batch, row, col) * size,
               memory + operand_index(from, 0, row, token) * size, (size_t)size);
    }
}

static void expect_same_bits(const trial *base, const gms_problem *problem, const operand *d,
                             const char *variant)
{
    const gms_problem pinned = pinned_to(*problem, variant);
    device_fill(d->device, OUTPUT_FILLER, d->bytes);
    MUST(gms_gemm(test_context(), &pinned, NULL));
    cr_assert(device_holds(d->device, d->host, d->bytes),
              "%s changes bits: %s, weights %" PRId64 "x%" PRId64 ", %" PRId64 " tokens, batch %" PRId64
              ", invariant %d, workspace_bytes %" PRId64,
              variant ? variant : "the library's pick", gms_type_name(base->recipe.a.type), base->recipe.m,
              base->recipe.k, d->on_host.cols, d->batch, problem->invariant, problem->workspace_bytes);
}

static void check_call(const trial *base, int64_t count, int64_t batch, batching kind)
{
    layout token_layout = base->recipe.b;
    layout d_layout = base->recipe.d;
    token_layout.batching = d_layout.batching = kind;
    operand tokens = operand_create(token_layout, base->recipe.k, count, batch, INPUT_FILLER);
    operand d = operand_create(d_layout, base->recipe.m, count, batch, OUTPUT_FILLER);
    deal_columns(&tokens, &base->b, base->b.host);
    deal_columns(&d, &base->d, base->result);
    operand_upload(&tokens);

    /* A tuning entry may name any variant on offer, so all must agree. */
    const gms_problem problem = token_problem(base, &tokens, &d);
    expect_same_bits(base, &problem, &d, NULL);
    const variant_list kinds = variant_of_each_kind(&problem);
    FOR_EACH_VARIANT (variant, kinds)
        expect_same_bits(base, &problem, &d, variant->name);
    free(kinds.items);
    operand_destroy(&tokens);
    operand_destroy(&d);
}

static void check_sweep(recipe r, gms_invariant axis, int64_t most_tokens, int64_t batch)
{
    static const int64_t counts[] = {1, 2, 17, 64, 129, 257, 1024, 4096};
    r.content = NORMAL_DATA;
    r.invariant = axis;
    r.alpha = gms_real(0.7);
    trial *base = trial_create(r);
    operand_set(&base->b, 0, 0, 3,
                1e4); /* a token that would disturb any scaling shared with its neighbours */
    trial_reset(base);
    const gms_problem first = token_problem(base, &base->b, &base->d);
    MUST(gms_gemm(test_context(), &first, NULL));
    trial_check(base, "the first call");

    for (int i = 0; i < COUNT(counts) && counts[i] <= most_tokens; i++)
        check_call(base, counts[i], 1, BATCH_STRIDED);
    check_call(base, 8, batch, BATCH_STRIDED);
    check_call(base, 3, 2, BATCH_BY_POINTER);
    trial_destroy(base);
}

enum { TOKENS = 23 };

static gms_invariant axis_of_turn(int turn)
{
    return turn % 2 ? GMS_INVARIANT_ROWS : GMS_INVARIANT_COLUMNS;
}

Test(invariance, a_layer_from_one_token_to_thousands)
{
    const int64_t side = sized(2048, 136);
    check_sweep(recipe_of(SAME_TYPES(GMS_BF16), "TN", side, TOKENS, side), GMS_INVARIANT_COLUMNS,
                sized(4096, 257), 3);
    check_sweep(recipe_of(INTO_F32(GMS_BF16), "TN", side, TOKENS, side), GMS_INVARIANT_ROWS, sized(4096, 257),
                3);
}

/* f32 output shows any change in the order of a sum. */
Test(invariance, every_layout_with_odd_sizes)
{
    for (int i = 0; i < 8; i++) {
        recipe r = recipe_of(INTO_F32(i % 3 ? GMS_F16 : GMS_BF16), blas_layouts[i / 2], sized(333, 41),
                             TOKENS, sized(1001, 201));
        r.d.row_major = i % 3 == 1;
        check_sweep(i % 4 == 1 ? aligned_recipe(r) : r, axis_of_turn(i), sized(4096, 129), 3);
    }
}

Test(invariance, f64_and_cf64)
{
    for (int i = 0; i < 4; i++) {
        recipe r = recipe_of(SAME_TYPES(i < 2 ? GMS_F64 : GMS_CF64), blas_layouts[i], sized(333, 35), TOKENS,
                             sized(1001, 70) + i / 3);
        r.a.conjugate = i == 3;
        check_sweep(r, axis_of_turn(i), sized(1024, 64), 2);
    }
}

/* The first two have a k that is split, and every second one the workspace for panels only. */
Test(invariance, f32_in_each_mode_and_the_narrow_complex_types)
{
    static const gms_type types[] = {GMS_F32, GMS_F32, GMS_F32, GMS_CF16, GMS_CF32};
    static const gms_math modes[] = {GMS_MATH_DEFAULT, GMS_MATH_TF32, GMS_MATH_FAST, 0, 0};
    for (int i = 0; i < COUNT(types); i++) {
        recipe r =
            recipe_of(SAME_TYPES(types[i]), blas_layouts[i % 4], sized(201, 25), TOKENS, i < 2 ? 1025 : 70);
        r.math = modes[i];
        r.workspace_bytes =
            i % 2 ? GMS_DEFAULT_WORKSPACE : 64 * (r.k + 32) * gms_type_bits(types[i]) / 8 * 5 / 2;
        check_sweep(r, axis_of_turn(i / 2), sized(1024, 129), 2);
    }
}

Test(invariance, long_k)
{
    for (int i = 0; i < 2; i++)
        check_sweep(
            recipe_of(INTO_F32(GMS_BF16), blas_layouts[i], sized(200, 24), TOKENS, sized(32768, 4096) + i),
            axis_of_turn(i), sized(1024, 64), 2);
}

Test(invariance, small_workspace_limits_and_an_sm_cap)
{
    static const int64_t limits[] = {0, 4096, 100000, 1 << 20};
    for (int i = 0; i < 2 * COUNT(limits); i++) {
        recipe r = recipe_of(INTO_F32(GMS_F16), blas_layouts[i % 3 + 1], sized(264, 40), TOKENS,
                             sized(4096, 520) + i % 2);
        r.workspace_bytes = limits[i / 2];
        r.max_sms = i % 3 == 2 ? 3 : 0;
        check_sweep(r, axis_of_turn(i / 2), sized(1024, 129), 3);
    }
}

Test(invariance, tiny_matrices_alone_or_in_a_large_batch)
{
    static const gms_type types[][2] = {{GMS_BF16, GMS_F32}, {GMS_F16, GMS_F32},   {GMS_F32, GMS_F32},
                                        {GMS_F64, GMS_F64},  {GMS_CF32, GMS_CF32}, {GMS_E4M3, GMS_F32}};
    for (int i = 0; i < COUNT(types); i++)
        check_sweep(
            recipe_of((type_mix){types[i][0], types[i][0], types[i][1]}, blas_layouts[i % 4], 16, TOKENS, 40),
            axis_of_turn(i), sized(4096, 129), sized(5000, 30));
}

Test(invariance, groups_of_k_that_tensor_cores_cannot_read_still_run)
{
    static const int32_t ends[] = {5, 5, 75};
    for (int gated = 0; gated < 2; gated++) {
        recipe r = recipe_of(INTO_F32(gated ? GMS_BF16 : GMS_E4M3), "NT", 16, TOKENS, 80);
        r.content = NORMAL_DATA;
        r.invariant = GMS_INVARIANT_COLUMNS;
        r.fused = (fusing){.gate = gated ? GMS_GATE_HALVES : GMS_NO_GATE, .gates_rows = true};
        r.group_axis = GMS_AXIS_K;
        r.group_ends = ends;
        r.batch = COUNT(ends);
        check_recipe(r);
    }
}

Test(invariance, halves_run_on_either_side_in_every_layout)
{
    for (int i = 0; i < 16; i++) {
        recipe r = recipe_of(INTO_F32(i < 8 ? GMS_BF16 : GMS_F32), blas_layouts[i / 2 % 4], 16, 24, 81);
        r.content = NORMAL_DATA;
        r.invariant = axis_of_turn(i);
        r.fused = (fusing){.gate = GMS_GATE_HALVES, .gates_rows = true};
        check_recipe(r);
    }
}
