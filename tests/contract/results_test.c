/* Any size, layout, stride and address gives the right D, and touches nothing else. */
#include "context.h"
#include "support/trial.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* One mix for each way that kernels store or sum; the 16-bit ones reach every loop. */
static const type_mix main_mixes[] = {{GMS_BF16, GMS_BF16, GMS_BF16},
                                      {GMS_F16, GMS_F16, GMS_F32},
                                      {GMS_F32, GMS_F32, GMS_F32},
                                      {GMS_S4, GMS_U4, GMS_S32},
                                      {GMS_CF64, GMS_CF64, GMS_CF64}};

#define FOR_EACH_MAIN_MIX(mix)                                                                               \
    for (const type_mix *(mix) = main_mixes; (mix) < main_mixes + COUNT(main_mixes); (mix)++)

static bool offers_loop(const trial *t, const char *loop)
{
    bool offered = false;
    const variant_list kinds = variant_of_each_kind(&t->problem);
    FOR_EACH_VARIANT (variant, kinds)
        offered |= strcmp(kernel_of_variant(variant->name).loop, loop) == 0;
    free(kinds.items);
    return offered;
}

/* The other tests take one variant of each kind, so they would pass in silence if a kind went missing. */
Test(results, every_loop_and_option_is_on_offer)
{
    static const char *const patterns[] = {"*mma_*:plain", "*mma_*:swap*", "*mma_*:split_k=*",
                                           "*mma_*:stream_k*", "*mma_*:cluster_k=*"};
    trial *few_tokens = trial_create(recipe_of(SAME_TYPES(GMS_BF16), "TN", 130, 16, 2049));
    few_tokens->problem.max_sms = 8; /* stream-K is listed only where tiles are not far fewer than SMs */
    const bool has_clusters = test_context()->arch->limits.blocks_per_cluster > 1;
    for (int i = 0; i < COUNT(patterns) - !has_clusters; i++)
        trial_run(few_tokens, variant_matching(&few_tokens->problem, patterns[i]).name);

    recipe r = recipe_of(SAME_TYPES(GMS_BF16), "NN", 8, 8, 8);
    r.batch = 100;
    trial *tiny = trial_create(r);
    for (int64_t i = 0; i < gms_kernel_count(); i++) {
        gms_kernel_info kernel;
        MUST(gms_describe_kernel(i, &kernel));
        /* Operands of packed weights are left to tests/weights. */
        const bool packed = strcmp(kernel.loop, "weights") == 0 || strcmp(kernel.loop, "records") == 0;
        const bool takes_bf16 = kernel.type == GMS_BF16 || kernel.type == GMS_NO_TYPE;
        if (strcmp(kernel.arch, test_context()->arch->name) == 0 && takes_bf16 && !packed)
            cr_expect(offers_loop(few_tokens, kernel.loop) || offers_loop(tiny, kernel.loop), "%s",
                      kernel.loop);
    }
    trial_destroy(few_tokens);
    trial_destroy(tiny);
}

Test(results, awkward_sizes_in_every_layout)
{
    static const int64_t sizes[] = {1, 3, 17, 105};
    for (int i = 0; i < 4 * 4 * 4; i++)
        for (int turn = 0; turn < sized(4, 1); turn++) {
            const char *transposes = blas_layouts[(i + i / 4 + i / 16 + turn) % 4];
            recipe r = recipe_of(type_mixes[(i + i / 16) % 4], transposes, sizes[i % 4], sizes[i / 4 % 4],
                                 sizes[i / 16]);
            r.d.row_major = i % 3 == 0;
            check_recipe(r);
        }
}

Test(results, every_type_mix_in_every_layout)
{
    FOR_EACH_MIX (mix)
        for (int i = 0; i < 4; i++) {
            recipe r = recipe_of(*mix, blas_layouts[i], 35, 17, 77);
            r.content = i % 2 ? NORMAL_DATA : SMALL_INTEGERS;
            r.d.row_major = i >= 2;
            r.alpha = gms_real(-2);
            r.beta = gms_real(3);
            check_recipe(r);
        }
}

Test(results, many_tiles_of_normal_data)
{
    for (int i = 0; i < 4; i++) {
        recipe r = recipe_of(type_mixes[i], blas_layouts[i], sized(1801, 264), sized(1300, 200), 136 + i / 2);
        r.content = NORMAL_DATA;
        r.d.row_major = i % 2;
        r.beta = gms_real(i == 1 ? 0.3 : 0);
        check_recipe(i < 3 ? aligned_recipe(r) : r);
    }
}

Test(results, each_operand_shifted_by_three_elements)
{
    FOR_EACH_MAIN_MIX (mix)
        for (int i = 0; i < 4; i++) {
            recipe r = recipe_of(*mix, blas_layouts[i], 72, 40, 64);
            layout *operands[] = {&r.a, &r.b, &r.c, &r.d};
            r.c.type = r.d.type;
            r.beta = gms_real(1);
            operands[i]->shift = 3;
            operands[i]->uses_offset = mix->d == GMS_F32;
            check_recipe(r);
        }
}

Test(results, strided_and_broadcast_operands)
{
    FOR_EACH_MAIN_MIX (mix) {
        recipe vector = recipe_of(*mix, "TN", 105, 1, 72);
        vector.b.gap = 4;
        vector.d.gap = 2;
        check_recipe(vector);

        recipe general = recipe_of(*mix, "NT", 40, 24, 72);
        general.a.gap = general.b.gap = general.d.gap = 1;
        check_recipe(general);

        recipe broadcast = recipe_of(*mix, "NN", 40, 24, 72);
        broadcast.a.repeats_line = true;
        broadcast.b.gap = -1;
        broadcast.c = (layout){.type = mix->d, .repeats_line = true};
        broadcast.beta = gms_real(1);
        check_recipe(broadcast);
    }
}

Test(results, any_stride_on_a_dimension_of_size_one)
{
    FOR_EACH_MAIN_MIX (mix)
        for (int i = 0; i < 3; i++) {
            recipe r = recipe_of(*mix, blas_layouts[i], i == 0 ? 1 : 40, i == 1 ? 1 : 24, i == 2 ? 1 : 72);
            r.a.wild_strides = r.b.wild_strides = r.d.wild_strides = true;
            check_recipe(r);
        }
}

/* Padded to 16 bytes, so that kernels read these in place, right beside the NaN. */
Test(results, padding_never_reaches_a_result)
{
    FOR_EACH_MAIN_MIX (mix)
        for (int i = 0; i < 4; i++) {
            recipe r = aligned_recipe(recipe_of(*mix, blas_layouts[i], 67, 21, 75));
            r.d.row_major = i % 2;
            r.beta = gms_real(i < 2 ? 0 : 1);
            check_recipe(r);
        }
}

Test(results, batches_of_every_kind)
{
    FOR_EACH_MAIN_MIX (mix)
        for (batching kind = BATCH_STRIDED; kind <= BATCH_SHARED; kind++) {
            recipe r = recipe_of(*mix, blas_layouts[kind], 24, 16, 40);
            r.batch = sized(301, 3);
            r.beta = gms_real(-1);
            r.b.batching = kind;
            r.a.batching = r.d.batching = kind == BATCH_SHARED ? BATCH_STRIDED : kind;
            check_recipe(r);
        }
}

Test(results, c_has_its_own_type_and_layout)
{
    FOR_EACH_MIX (mix)
        FOR_EACH_MIX (other) {
            if (other->a != mix->a || other->b != mix->b || mix->a != mix->b || other == mix)
                continue;
            recipe r = recipe_of(*mix, "TN", 40, 24, 136);
            r.c.type = other->d;
            r.c.row_major = other > mix;
            r.beta = gms_real(0.5);
            check_recipe(r);
        }
}

Test(results, complex_factors_and_conjugates)
{
    for (gms_type type = GMS_CF16; type <= GMS_CF64; type++)
        for (int flags = 0; flags < 8; flags++) {
            recipe r = recipe_of(SAME_TYPES(type), blas_layouts[flags % 4], 17, 9, 21);
            r.c.type = type;
            r.a.conjugate = flags & 1;
            r.b.conjugate = flags & 2;
            r.c.conjugate = flags & 4;
            r.alpha = gms_complex(flags % 2, -2);
            r.beta = gms_complex(flags >> 2, 1);
            r.alpha_on_device = r.beta_on_device = flags % 3 == 0;
            check_recipe(r);
        }
}

/* The second shape has enough k for split-K and few enough columns for every loop. */
Test(results, a_zero_factor_hides_nan)
{
    FOR_EACH_MAIN_MIX (mix)
        for (int i = 0; i < 8; i++) {
            recipe r = i < 4 ? recipe_of(*mix, "TN", 129, 65, 64) : recipe_of(*mix, "TN", 40, 8, 1032);
            r.alpha = gms_real(i % 2 ? 0 : 2);
            r.beta = gms_real(i % 2 ? 2 : 0);
            r.alpha_on_device = r.beta_on_device = i & 2;
            r.c.type = i % 3 ? GMS_NO_TYPE : mix->d;
            check_recipe(r);
        }
}

Test(results, two_zero_factors_clear_d)
{
    FOR_EACH_MAIN_MIX (mix)
        for (int on_device = 0; on_device < 2; on_device++) {
            recipe r = recipe_of(*mix, "NN", 40, 8, 520);
            r.alpha = gms_real(0);
            r.alpha_on_device = r.beta_on_device = on_device;
            check_recipe(r);
        }
}

Test(results, no_k_gives_beta_c)
{
    FOR_EACH_MIX (mix)
        for (int beta = 0; beta < 3; beta++) {
            recipe r = recipe_of(*mix, "NN", 3, 3, 0);
            r.beta = gms_real(beta);
            r.c.type = beta == 2 ? mix->d : GMS_NO_TYPE;
            r.alpha = gms_real(mix->d == GMS_S32 ? 5 : INFINITY);
            trial *t = trial_create(r);
            t->problem.a.data = t->problem.b.data = NULL;
            trial_finish(t);
        }
}

Test(results, an_empty_d_does_nothing)
{
    FOR_EACH_MAIN_MIX (mix)
        for (int i = 0; i < 3; i++) {
            recipe r = recipe_of(*mix, "NN", i == 0 ? 0 : 5, i == 1 ? 0 : 5, 5);
            r.batch = i == 2 ? 0 : 2;
            trial *t = trial_create(r);
            trial_run(t, NULL);
            t->problem.a.data = t->problem.b.data = t->problem.d.data = NULL;
            trial_run(t, NULL);
            trial_destroy(t);
        }
}

static bool has_infinity(gms_type type)
{
    return type == GMS_F16 || type == GMS_BF16 || type == GMS_F32 || type == GMS_F64 || type == GMS_E5M2;
}

/* The special values sit on edges, where a kernel might multiply them by the zeros that fill a tile. */
Test(results, inf_and_nan_reach_only_what_depends_on_them)
{
    int turn = 0;
    FOR_EACH_MIX (mix) {
        if (!has_infinity(mix->a))
            continue;
        recipe r = recipe_of(*mix, blas_layouts[turn % 4], 37, 13, 203);
        r.batch = 2;
        r.beta = gms_real(1);
        trial *t = trial_create(turn++ % 3 ? r : aligned_recipe(r));
        operand_fill(&t->b, 1);
        operand_set(&t->a, 0, r.m - 1, r.k - 1, INFINITY);
        operand_set(&t->a, 1, 0, 0, -INFINITY);
        operand_set(&t->a, 0, 5, 1, INFINITY);
        operand_set(&t->a, 0, 5, r.k - 2, -INFINITY);
        operand_set(&t->b, 1, r.k - 1, r.n - 1, NAN);
        operand_set(&t->b, 1, 0, 2, 0);
        operand_set(&t->d, 0, 20, 7, INFINITY);
        trial_finish(t);
    }
}

Test(results, one_inf_in_a_batch_of_tiny_matrices)
{
    for (int i = 0; i < 6; i++) {
        recipe r = recipe_of(type_mixes[i], blas_layouts[i % 4], 5, 3, 7);
        r.batch = 20;
        trial *t = trial_create(r);
        operand_fill(&t->b, 1);
        operand_set(&t->a, 9, 0, 0, INFINITY);
        operand_set(&t->a, 11, 4, 6, INFINITY);
        operand_set(&t->b, 14, 0, 0, NAN);
        trial_finish(t);
    }
}

Test(results, integers_are_exact_and_wrap)
{
    FOR_EACH_MIX (mix) {
        if (mix->d != GMS_S32)
            continue;
        for (int i = 0; i < 8; i++) {
            recipe r = recipe_of(*mix, blas_layouts[i % 4], 19, 11, i < 4 ? 1 : 77);
            r.content = NORMAL_DATA;
            r.alpha = gms_real(i % 2 ? INT32_MAX : 1);
            r.beta = gms_real(i % 3 ? INT32_MIN + 5 : 0);
            check_recipe(i % 3 == 1 ? aligned_recipe(r) : r);
        }
    }
    /* Both sums pass 2^31. The simulator takes the shorter one. */
    const gms_type type = on_gpu() ? GMS_S8 : GMS_U8;
    for (int i = 0; i < 2; i++) {
        trial *t = trial_create(
            recipe_of((type_mix){type, type, i ? GMS_F32 : GMS_S32}, "TN", 2, 3, sized(131073, 33026)));
        operand_fill(&t->a, on_gpu() ? -128 : 255);
        operand_fill(&t->b, on_gpu() ? -128 : 255);
        trial_reset(t);
        cr_assert_lt(t->expected[0].real, 0);
        trial_finish(t);
    }
}

/* A trailing update, as in LU: all three operands are blocks of one matrix. */
Test(results, disjoint_blocks_of_one_matrix)
{
    enum { SIZE = 104, PANEL = 24, REST = SIZE - PANEL };
    uint64_t random = 1;
    operand whole = operand_create((layout){.type = GMS_BF16, .guarded = true}, SIZE, SIZE, 1, OUTPUT_FILLER);
    operand_randomize(&whole, SMALL_INTEGERS, &random);
    void *before = memcpy(host_memory(whole.bytes), whole.host, (size_t)whole.bytes);

    gms_problem problems[2];
    for (int i = 0; i < 2; i++) {
        const gms_matrix x = i ? whole.on_device : whole.on_host;
        problems[i] = gms_product(gms_block(x, PANEL, 0, REST, PANEL), gms_block(x, 0, PANEL, PANEL, REST),
                                  gms_block(x, PANEL, PANEL, REST, REST));
        problems[i].alpha = gms_real(-1);
        problems[i].beta = gms_real(1);
    }
    gms_reference_gemm(&problems[0]);
    const variant_list kinds = variant_of_each_kind(&problems[1]);
    FOR_EACH_VARIANT (variant, kinds) {
        const gms_problem problem = pinned_to(problems[1], variant->name);
        MUST(gms_upload(test_context(), whole.device, before, (size_t)whole.bytes));
        MUST(gms_gemm(test_context(), &problem, NULL));
        cr_expect(operand_matches_device(&whole), "%s", variant->name);
    }
    free(kinds.items);
    free(before);
    operand_destroy(&whole);
}
