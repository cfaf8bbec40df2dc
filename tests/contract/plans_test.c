/* Plans, pinned variants and operands packed ahead of time. */
#include "support/trial.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static gms_pointers pointers_of(const trial *t)
{
    const gms_problem *p = &t->problem;
    return (gms_pointers){
        .a = p->a.data, .b = p->b.data, .c = p->c.data, .d = (void *)p->d.data, .workspace = p->workspace};
}

static void check_new_pointers(recipe r)
{
    trial *first = trial_create(r);
    r.seed++;
    trial *second = trial_create(r);
    const gms_pointers moved = pointers_of(second);
    const variant_list kinds = variant_of_each_kind(&first->problem);
    FOR_EACH_VARIANT (variant, kinds) {
        gms_plan *plan = NULL;
        gms_problem problem = pinned_to(first->problem, variant->name);
        MUST(gms_plan_create(test_context(), &problem, &plan));
        memset(&problem, 0, sizeof problem); /* the plan keeps no reference to it */
        trial_reset(first);
        trial_reset(second);
        MUST(gms_plan_run(plan, &moved, NULL));
        MUST(gms_plan_run(plan, NULL, NULL));
        gms_plan_destroy(plan); /* queued work does not need it */
        trial_check(first, variant->name);
        trial_check(second, variant->name);
    }
    free(kinds.items);
    trial_destroy(first);
    trial_destroy(second);
}

Test(plans, run_with_new_pointers)
{
    for (int i = 0; i < 6; i++) {
        recipe r = recipe_of(i < 5 ? type_mixes[i] : (type_mix){GMS_S4, GMS_S4, GMS_S32}, blas_layouts[i % 4],
                             40, 24, i % 2 ? 520 : 56);
        r.beta = gms_real(2);
        r.c.type = i % 2 ? r.d.type : GMS_NO_TYPE;
        r.batch = 2;
        r.a.batching = r.d.batching = i == 2 ? BATCH_BY_POINTER : BATCH_STRIDED;
        r.b.shift = i >= 3 ? 3 : 0;
        r.b.uses_offset = true;
        r.own_workspace = i % 3 == 0;
        r.workspace_bytes = 1 << 20;
        check_new_pointers(r);
    }
}

Test(plans, refuse_a_pointer_that_is_less_aligned)
{
    trial *t = trial_create(recipe_of(SAME_TYPES(GMS_BF16), "TN", 64, 64, 64));
    gms_plan *plan = NULL;
    MUST(gms_plan_create(test_context(), &t->problem, &plan));
    trial_reset(t);
    const gms_pointers shifted = {.a = (const char *)t->problem.a.data + 2};
    cr_expect_eq(gms_plan_run(plan, &shifted, NULL), GMS_ERROR_INVALID);
    cr_expect(device_holds(t->d.device, t->d.host, t->d.bytes));
    gms_plan_destroy(plan);
    trial_destroy(t);
}

/* The offset of a type under a byte is not folded into its address, but counts all the same. */
Test(plans, judge_alignment_with_the_offset)
{
    char *memory = device_memory(4096);
    gms_problem problem = gms_product(gms_row_major(memory + 8, GMS_B1, 8, 128, 128),
                                      gms_col_major(memory + 1024, GMS_B1, 128, 8, 128),
                                      gms_row_major(memory + 2048, GMS_S32, 8, 8, 8));
    problem.a.offset = 64;
    gms_plan *plan = NULL;
    MUST(gms_plan_create(test_context(), &problem, &plan));
    EXPECT_FAILURE(gms_plan_run(plan, &(gms_pointers){.a = memory + 16}, NULL), GMS_ERROR_INVALID,
                   "a multiple of 16 bytes");
    MUST(gms_plan_run(plan, &(gms_pointers){.a = memory + 24}, NULL));
    gms_plan_destroy(plan);
    MUST(gms_free(test_context(), memory));
}

Test(plans, read_device_scalars_when_they_run)
{
    recipe r = recipe_of(INTO_F32(GMS_F16), "TN", 40, 24, 520);
    r.alpha = gms_real(3);
    r.beta = gms_real(-2);
    r.alpha_on_device = r.beta_on_device = true;
    trial *t = trial_create(r);
    gms_plan *plan = NULL;
    device_fill(t->scalars, 0, 32);
    MUST(gms_plan_create(test_context(), &t->problem, &plan));
    MUST(gms_upload(test_context(), (void *)t->problem.alpha.device, &(float){3}, sizeof(float)));
    MUST(gms_upload(test_context(), (void *)t->problem.beta.device, &(float){-2}, sizeof(float)));
    trial_reset(t);
    MUST(gms_plan_run(plan, NULL, NULL));
    trial_check(t, "the plan");
    gms_plan_destroy(plan);
    trial_destroy(t);
}

Test(plans, every_listed_name_pins_its_variant)
{
    for (int i = 0; i < 4; i++) {
        recipe r = recipe_of(type_mixes[i], blas_layouts[i], i ? 300 : 16, 16, i ? 1000 + i : 16);
        r.batch = i % 2 ? 1 : 10;
        trial *t = trial_create(r);
        const variant_list all = all_variants(&t->problem);
        cr_assert_gt(all.count, 0);
        cr_expect_eq(planned_variant(&t->problem).chosen_by, GMS_CHOICE_MODEL);
        FOR_EACH_VARIANT (variant, all) {
            const gms_problem problem = pinned_to(t->problem, variant->name);
            const gms_variant_info plan = planned_variant(&problem);
            cr_assert_str_eq(plan.name, variant->name);
            cr_assert(plan.chosen_by == GMS_CHOICE_PINNED && plan.launches == variant->launches &&
                          plan.workspace_bytes == variant->workspace_bytes,
                      "%s", variant->name);
            cr_assert(variant == all.items || variant[-1].predicted_us <= variant->predicted_us);
        }
        free(all.items);
        trial_destroy(t);
    }
}

Test(plans, an_extreme_option_is_refused_or_right)
{
    static const char *const options[] = {"cluster_k=9", "cluster_k=2147483647", "split_k=2147483647",
                                          "band=2147483647", "group=2147483647"};
    for (int i = 0; i < 5; i++) {
        recipe r = recipe_of(type_mixes[i], blas_layouts[i % 4], 40, 24, i % 2 ? 700 : 48);
        r.batch = 2;
        trial *t = trial_create(r);
        const variant_list kinds = variant_of_each_kind(&t->problem);
        FOR_EACH_VARIANT (variant, kinds) {
            for (int j = 0; j < COUNT(options); j++) {
                char name[GMS_NAME_BYTES];
                snprintf(name, sizeof name, "%.*s:%s", (int)strcspn(variant->name, ":"), variant->name,
                         options[j]);
                const gms_problem pinned = pinned_to(t->problem, name);
                int64_t count;
                const gms_status status = gms_list_variants(test_context(), &pinned, NULL, 0, &count);
                if (status == GMS_OK)
                    trial_run(t, name);
                else
                    cr_expect_eq(status, GMS_ERROR_UNSUPPORTED, "%s", gms_last_error());
            }
        }
        free(kinds.items);
        trial_destroy(t);
    }
}

/* The selector remembers its choices; problems that differ in one field must not be taken for each other. */
Test(plans, similar_problems_in_turn)
{
    recipe recipes[8];
    trial *trials[COUNT(recipes)];
    for (int i = 0; i < COUNT(recipes); i++)
        recipes[i] = recipe_of(SAME_TYPES(GMS_F16), "TN", 136, 136, 136);
    recipes[1].a.shift = 1;
    recipes[2].d.shift = 1;
    recipes[3].b.row_major = true;
    recipes[4].d.type = GMS_F32;
    recipes[5].beta = gms_real(1);
    recipes[6].a.batching = BATCH_BY_POINTER;
    recipes[7].a.shift = 1;
    recipes[7].own_workspace = true;
    recipes[7].workspace_bytes = 256;
    for (int i = 0; i < COUNT(recipes); i++)
        trials[i] = trial_create(recipes[i]);
    for (int i = 0; i < 2 * COUNT(recipes); i++)
        trial_run(trials[i % COUNT(recipes)], NULL);
    for (int i = 0; i < COUNT(recipes); i++)
        trial_destroy(trials[i]);
}

/* Replaces `matrix` by its packed copy, and returns the memory. */
static void *pack_in_place_of(gms_matrix *matrix, int64_t batch)
{
    int64_t bytes = 0;
    unsigned char guard[GUARD_BYTES];
    const gms_matrix source = *matrix;
    MUST(gms_packed_bytes(&source, batch, &bytes));
    char *memory = device_memory(bytes + GUARD_BYTES);
    device_fill(memory, INPUT_FILLER, bytes + GUARD_BYTES);
    MUST(gms_pack(test_context(), &source, batch, memory, matrix, NULL));
    cr_expect(device_holds(memory + bytes, memset(guard, INPUT_FILLER, sizeof guard), sizeof guard));
    return memory;
}

Test(plans, packed_operands_of_every_whole_byte_type)
{
    int turn = 0;
    FOR_EACH_MIX (mix) {
        if (mix->a != mix->b || gms_type_bits(mix->a) < 8)
            continue;
        recipe r = recipe_of(*mix, blas_layouts[turn % 4], 37, 19, 75);
        r.batch = 1 + turn % 2;
        r.a.shift = 3;
        r.a.conjugate = true;
        r.a.batching = (batching)(turn / 2 % 4);
        r.b.gap = turn++ % 3;
        trial *t = trial_create(r);
        trial_reset(t);
        void *a = pack_in_place_of(&t->problem.a, r.batch);
        void *b = pack_in_place_of(&t->problem.b, r.batch);
        trial_finish(t);
        MUST(gms_free(test_context(), a));
        MUST(gms_free(test_context(), b));
    }
}

Test(plans, packed_operands_reach_the_fast_loop_with_no_workspace)
{
    recipe r = recipe_of(SAME_TYPES(GMS_BF16), "NT", 131, 67, 75);
    r.workspace_bytes = 0;
    trial *t = trial_create(r);
    trial_reset(t);
    void *a = pack_in_place_of(&t->problem.a, 1);
    void *b = pack_in_place_of(&t->problem.b, 1);
    const gms_variant_info fast = variant_matching(&t->problem, "*mma_*");
    cr_expect_eq(fast.launches, 1);
    trial_run(t, fast.name);
    trial_destroy(t);
    MUST(gms_free(test_context(), a));
    MUST(gms_free(test_context(), b));
}
