/* The selector's quick search, against weighing everything. */
#include <criterion/criterion.h>
#include <gemmsmith/gemmsmith.h>
#include <stdlib.h>

static void expect_near_the_best(gms_context *gms, gms_type type, gms_type result, int64_t m, int64_t n,
                                 int64_t k)
{
    static const uintptr_t APART = (uintptr_t)1 << 40; /* only planned, so any addresses will do */
    const gms_problem problem = gms_product(gms_row_major((void *)APART, type, m, k, k),
                                            gms_col_major((void *)(2 * APART), type, k, n, k),
                                            gms_col_major((void *)(3 * APART), result, m, n, m));
    gms_variant_info best, picked;
    int64_t count;
    gms_plan *plan;
    cr_assert_eq(gms_list_variants(gms, &problem, &best, 1, &count), GMS_OK, "%s", gms_last_error());
    cr_assert_eq(gms_plan_create(gms, &problem, &plan), GMS_OK, "%s", gms_last_error());
    cr_assert_eq(gms_plan_describe(plan, &picked), GMS_OK);
    gms_plan_destroy(plan);
    cr_expect_lt(picked.predicted_us, 1.35 * best.predicted_us, "%ldx%ldx%ld: %s, not %s", (long)m, (long)n,
                 (long)k, picked.name, best.name);
}

Test(select, the_quick_search_misses_no_far_better_variant)
{
    static const gms_type types[][2] = {{GMS_BF16, GMS_BF16}, {GMS_F16, GMS_F32}, {GMS_E4M3, GMS_BF16},
                                        {GMS_S8, GMS_S32},    {GMS_S4, GMS_S32},  {GMS_B1, GMS_S32},
                                        {GMS_F32, GMS_F32}};
    static const int64_t sides[] = {1, 5, 48, 200, 1000, 9000};
    setenv("GEMMSMITH_SIM_SMS", "132", 1);
    gms_context *gms;
    cr_assert_eq(gms_open(&gms, "sim:sm_90a"), GMS_OK, "%s", gms_last_error());
    for (size_t t = 0; t < sizeof types / sizeof *types; t++) {
        for (size_t i = 0; i < sizeof sides / sizeof *sides; i++) {
            expect_near_the_best(gms, types[t][0], types[t][1], 3072, sides[i], 8192);
            expect_near_the_best(gms, types[t][0], types[t][1], sides[i], 640, 2048);
        }
    }
    gms_close(gms);
}
