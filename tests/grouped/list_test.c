/* Lists of unrelated problems. */
#include "support/trial.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_LIST = 70 };

typedef struct list {
    int count;
    trial *trials[LONGEST_LIST];
    gms_problem problems[LONGEST_LIST];
} list;

static list *new_list(void)
{
    return host_memory(sizeof(list));
}

static gms_problem *add(list *l, recipe r)
{
    trial *t = l->trials[l->count] = trial_create(r);
    trial_reset(t);
    l->problems[l->count] = t->problem;
    return &l->problems[l->count++];
}

static void destroy_list(list *l)
{
    for (int i = 0; i < l->count; i++)
        trial_destroy(l->trials[i]);
    free(l);
}

static void check_results(list *l, const char *label)
{
    for (int i = 0; i < l->count; i++) {
        trial_check(l->trials[i], label);
        trial_reset(l->trials[i]);
    }
}

/* Runs it at once and through a plan, then destroys it. Returns the plan's launches. */
static int check_list(list *l)
{
    MUST(gms_gemm_list(test_context(), l->problems, l->count, NULL));
    check_results(l, "a list");
    gms_plan *plan;
    gms_variant_info info;
    MUST(gms_plan_create_list(test_context(), l->problems, l->count, &plan));
    memset(l->problems, 0, sizeof l->problems);
    MUST(gms_plan_describe(plan, &info));
    MUST(gms_plan_run(plan, NULL, NULL));
    check_results(l, "a plan of a list");
    gms_plan_destroy(plan);
    destroy_list(l);
    return info.launches;
}

/* With aligned lines, and sizes from 1 to `longest`. Results leave in every way. */
static recipe draw_member(type_mix types, int64_t longest, uint64_t *random)
{
    const char *layout = gms_type_bits(types.a) == 16 ? blas_layouts[random_below(random, 4)] : "TN";
    const int64_t m = 1 + random_below(random, longest), n = 1 + random_below(random, longest);
    const int64_t grain = random_one_in(random, 3) ? 1 : 16;
    recipe r = recipe_of(types, layout, (m + grain - 1) / grain * grain, (n + grain - 1) / grain * grain,
                         1 + random_below(random, longest));
    r.d.row_major = random_one_in(random, 2);
    r.batch = random_one_in(random, 5) ? 2 : 1;
    r.alpha = gms_real((double)random_below(random, 4));
    r.alpha_on_device = r.alpha.real == 0;
    r.beta = gms_real((double)random_below(random, 2));
    return aligned_recipe(r);
}

Test(lists, unrelated_sizes_take_one_launch)
{
    static const type_mix mixes[] = {{GMS_BF16, GMS_BF16, GMS_BF16},
                                     {GMS_F16, GMS_F16, GMS_F32},
                                     {GMS_E4M3, GMS_E4M3, GMS_BF16},
                                     {GMS_S8, GMS_S8, GMS_S32}};
    uint64_t random = 1;
    for (int i = 0; i < COUNT(mixes); i++) {
        list *l = new_list();
        while (l->count < 10) {
            recipe r = draw_member(mixes[i], 200, &random);
            if (mixes[i].a == GMS_E4M3 && l->count % 2) {
                r.a_scales = (scaling){{.type = GMS_F32}, 1, 128, false};
                r.b_scales = (scaling){{.type = GMS_F32}, 128, 128, false};
            }
            if (mixes[i].d != GMS_S32 && l->count % 3 == 0)
                r.fused =
                    (fusing){.bias = {.type = GMS_F32}, .bias_axis = GMS_PER_ROW, .activation = GMS_RELU};
            r.max_sms = 6; /* with SMs to spare, a slow member is better off alone */
            add(l, r);
        }
        cr_expect_eq(check_list(l), 1, "for %s", gms_type_name(mixes[i].a));
    }
}

/* More than a kernel's arguments can describe, and on few SMs, so that each block meets many. */
Test(lists, a_plan_of_any_length_takes_one_launch)
{
    uint64_t random = 2;
    list *l = new_list();
    while (l->count < LONGEST_LIST)
        add(l, draw_member(SAME_TYPES(GMS_BF16), sized(300, 40), &random))->max_sms = sized(0, 3);
    cr_expect_eq(check_list(l), 1);
}

Test(lists, packed_weights)
{
    for (int i = 0; i < 2; i++) {
        list *l = new_list();
        const gms_type half = i ? GMS_BF16 : GMS_F16;
        for (int64_t j = 1; j <= 4; j++) {
            recipe r = aligned_recipe(recipe_of((type_mix){i ? GMS_S8 : GMS_U4, half, half}, "TN", 72 * j,
                                                5 * j * j, 320 - 32 * j));
            r.a_scales = (scaling){{.type = half}, 1, j % 2 ? 32 : 128, j > 2};
            gms_matrix *weights = &add(l, r)->a;
            int64_t bytes;
            MUST(gms_packed_bytes(weights, 1, &bytes));
            MUST(gms_pack(test_context(), weights, 1, device_memory(bytes), weights, NULL));
        }
        cr_expect_eq(check_list(l), 1);
    }
}

Test(lists, any_problem_may_be_a_member)
{
    static const int64_t depths[] = {0, 8, 8, 0, 16};
    static const int32_t ends[] = {4, 4, 9};
    list *l = new_list();
    for (int i = 0; i < COUNT(depths); i++) {
        recipe r = recipe_of(SAME_TYPES(GMS_BF16), "TN", 24, 8, depths[i]);
        r.beta = gms_real(i % 2);
        add(l, r);
    }
    add(l, recipe_of(SAME_TYPES(GMS_BF16), "TN", 0, 8, 8));
    add(l, recipe_of(SAME_TYPES(GMS_BF16), "TN", 17, 9, 77));
    add(l, recipe_of(SAME_TYPES(GMS_F64), "NT", 17, 9, 5));
    for (int i = 0; i < 2; i++)
        add(l, recipe_of(SAME_TYPES(GMS_F16), "NN", 16, 40, 32));
    recipe grouped = recipe_of(SAME_TYPES(GMS_F16), "TN", 16, 9, 32);
    grouped.batch = COUNT(ends);
    grouped.group_axis = GMS_AXIS_N;
    grouped.group_ends = ends;
    add(l, grouped);
    cr_expect_lt(check_list(l), 10);
    MUST(gms_gemm_list(test_context(), NULL, 0, NULL));
}

/* In a list its one tile would keep the others waiting, since a list cannot split k. */
Test(lists, a_very_long_k_runs_alone_unless_it_is_pinned)
{
    for (int pinned = 0; pinned < 2; pinned++) {
        list *l = new_list();
        for (int i = 0; i < 3; i++)
            add(l, recipe_of(INTO_F32(GMS_BF16), "TN", 8, 8, i == 1 ? 16384 : 64));
        const gms_variant_info variant = variant_matching(&l->problems[1], "*_listed:plain");
        l->problems[1].kernel = pinned ? variant.name : NULL;
        cr_expect_eq(check_list(l) == 1, pinned);
    }
}

static void expect_refusal(const list *l, int64_t count, const char *words)
{
    EXPECT_FAILURE(gms_gemm_list(test_context(), l->problems, count, NULL), GMS_ERROR_INVALID, words);
    const operand *d = &l->trials[0]->d;
    cr_expect(device_holds(d->device, d->host, d->bytes), "a refused list ran its first problem");
}

Test(lists, a_mistake_names_its_problem_and_nothing_runs)
{
    list *l = new_list();
    for (int i = 0; i < 3; i++)
        add(l, recipe_of(SAME_TYPES(i ? GMS_BF16 : GMS_F32), "TN", 16, 16, 16));
    expect_refusal(l, -1, "count is -1");
    gms_problem *last = &l->problems[2];
    const gms_problem good = *last;
    last->a.cols = 15;
    expect_refusal(l, 3, "problems[2]: a.cols is 15");
    *last = pinned_to(good, "nonsense");
    expect_refusal(l, 3, "problems[2]: kernel is");
    *last = good;
    last->b = l->problems[1].d;
    expect_refusal(l, 3, "problems[1].d overlaps problems[2].b");
    *last = good;
    last->bias = gms_bias_per_row(l->problems[1].d.data, GMS_BF16);
    expect_refusal(l, 3, "problems[1].d overlaps problems[2].bias");
    *last = good;
    last->alpha = gms_on_device(l->problems[0].d.data);
    expect_refusal(l, 3, "problems[0].d overlaps problems[2].alpha");
    *last = good;
    last->workspace = (void *)l->problems[1].a.data;
    last->workspace_bytes = 256;
    expect_refusal(l, 3, "problems[2].workspace overlaps problems[1].a");
    *last = good;
    last->a = last->b = gms_col_major(good.a.data, GMS_CF16, 4, 4, 4);
    last->d = gms_planar(gms_col_major(good.d.data, GMS_CF16, 4, 4, 4), l->problems[1].b.data);
    expect_refusal(l, 3, "problems[2].d overlaps problems[1].b");

    *last = good;
    gms_plan *plan;
    MUST(gms_plan_create_list(test_context(), l->problems, 3, &plan));
    cr_expect_eq(gms_plan_run(plan, &(gms_pointers){0}, NULL), GMS_ERROR_INVALID);
    gms_plan_destroy(plan);
    destroy_list(l);
}

Test(lists, members_may_share_a_workspace)
{
    enum { BYTES = 1 << 20 };
    void *workspace = device_memory(BYTES);
    list *l = new_list();
    for (int i = 0; i < 3; i++) {
        gms_problem *problem = add(l, recipe_of(SAME_TYPES(GMS_BF16), "TN", 150, 130, 77 + i));
        problem->workspace = workspace;
        problem->workspace_bytes = BYTES;
    }
    check_list(l);
    MUST(gms_free(test_context(), workspace));
}

Test(lists, members_may_share_inputs_and_write_blocks_of_one_matrix)
{
    trial *t = trial_create(recipe_of(SAME_TYPES(GMS_BF16), "TN", 64, 24, 40));
    gms_problem halves[2] = {t->problem, t->problem};
    for (int64_t i = 0; i < 2; i++) {
        halves[i].a = gms_block(halves[i].a, 32 * i, 0, 32, 40);
        halves[i].d = gms_block(halves[i].d, 32 * i, 0, 32, 24);
    }
    trial_reset(t);
    MUST(gms_gemm_list(test_context(), halves, 2, NULL));
    trial_check(t, "two halves");
    trial_destroy(t);
}
