/* Workspace: limits down to none, panels, and allocators that fail. */
#include "support/trial.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Both operands need packing, and k is long enough to split. */
static recipe hungry_recipe(int turn)
{
    recipe r = recipe_of(INTO_F32(GMS_BF16), blas_layouts[turn % 4], sized(1001, 261), sized(601, 21), 515);
    r.content = NORMAL_DATA;
    r.beta = gms_real(-1); /* a panel that ran twice would show */
    if (turn % 3 == 1) {
        const int64_t m = r.m;
        r.m = r.n;
        r.n = m;
    } else if (turn % 3 == 2) {
        r.m = r.n = sized(151, 19);
        r.batch = 7;
        r.a.batching = BATCH_BY_POINTER;
    }
    return r;
}

Test(workspace, the_callers_may_have_any_size_and_content)
{
    static const int64_t sizes[] = {0, 1, 4096, 70001, 300000, 4 << 20};
    for (int i = 0; i < COUNT(sizes); i++) {
        recipe r = hungry_recipe(i);
        r.own_workspace = true;
        r.workspace_bytes = sizes[i];
        check_recipe(r);
    }
}

Test(workspace, each_variant_fits_in_what_it_asks_for_at_any_address)
{
    recipe r = hungry_recipe(0);
    trial *unlimited = trial_create(r);
    const variant_list kinds = variant_of_each_kind(&unlimited->problem);
    FOR_EACH_VARIANT (variant, kinds)
        if (variant->workspace_bytes > r.workspace_bytes)
            r.workspace_bytes = variant->workspace_bytes;
    cr_assert_gt(r.workspace_bytes, 0);
    trial_destroy(unlimited);

    /* Each run takes the end of the trial's workspace, where the guard is. */
    r.workspace_bytes = (r.workspace_bytes / 256 + 2) * 256;
    r.own_workspace = true;
    trial *t = trial_create(r);
    FOR_EACH_VARIANT (variant, kinds) {
        gms_problem problem = pinned_to(t->problem, variant->name);
        problem.workspace_bytes =
            (variant->workspace_bytes + 255) / 256 * 256 + (variant - kinds.items) % 2 * 3;
        problem.workspace = (char *)problem.workspace + r.workspace_bytes - problem.workspace_bytes;
        cr_expect_eq(planned_variant(&problem).launches, variant->launches, "%s", variant->name);
        trial_reset(t);
        MUST(gms_gemm(test_context(), &problem, NULL));
        trial_check(t, variant->name);
    }
    free(kinds.items);
    trial_destroy(t);
}

/* Returns how many of the limits made the variant work in panels. */
static int check_panels(trial *t, const gms_variant_info *variant)
{
    int panelled = 0;
    trial_run(t, variant->name);
    gms_problem problem = pinned_to(t->problem, variant->name);
    for (problem.workspace_bytes = variant->workspace_bytes - 1;; problem.workspace_bytes /= 3) {
        trial_reset(t);
        const gms_status status = gms_gemm(test_context(), &problem, NULL);
        if (status != GMS_OK) {
            cr_assert(status == GMS_ERROR_UNSUPPORTED || status == GMS_ERROR_INVALID, "%s", gms_last_error());
            cr_expect(device_holds(t->d.device, t->d.host, t->d.bytes), "a refused call changed D");
            return panelled;
        }
        const gms_variant_info plan = planned_variant(&problem);
        cr_assert_leq(plan.workspace_bytes, problem.workspace_bytes, "%s", variant->name);
        cr_assert(device_holds(t->d.device, t->result, t->d.bytes), "%s: other bits in %" PRId64 " bytes",
                  variant->name, problem.workspace_bytes);
        panelled += plan.launches > variant->launches;
        if (problem.workspace_bytes == 0)
            return panelled;
    }
}

Test(workspace, panels_change_no_bits)
{
    for (int turn = 0; turn < 3; turn++) {
        int panelled = 0;
        trial *t = trial_create(hungry_recipe(turn));
        const variant_list kinds = variant_of_each_kind(&t->problem);
        FOR_EACH_VARIANT (variant, kinds)
            if (variant->workspace_bytes > 0)
                panelled += check_panels(t, variant);
        cr_expect_gt(panelled, 0, "nothing ran in panels in turn %d", turn);
        free(kinds.items);
        trial_destroy(t);
    }
}

/* Panels are multiples of 64 lines, so the last has one row or one column. */
Test(workspace, a_last_panel_of_one_line)
{
    for (int i = 0; i < 8; i++) {
        recipe r = recipe_of(type_mixes[i % 4], blas_layouts[i / 2], 65, 129, i % 3 ? 23 : 1);
        r.batch = 1 + i % 2;
        r.a.shift = r.b.shift = 1;
        r.d.row_major = r.d.aligned = i % 3 == 1;
        r.beta = gms_real(1);
        r.workspace_bytes = r.k == 1 ? 512 : 2 * 64 * 24 * 2;
        trial *t = trial_create(r);
        cr_assert_gt(variant_matching(&t->problem, "*mma_*").launches, 2);
        trial_finish(t);
    }
}

/* Lends one buffer. That is safe because every call here is on the default stream. */
typedef struct lender {
    void *memory;
    int64_t capacity, largest_request;
    int loans, outstanding;
} lender;

static void *lend(void *user, size_t bytes, void *stream)
{
    lender *l = user;
    cr_assert(stream == NULL && l->outstanding == 0);
    if ((int64_t)bytes > l->largest_request)
        l->largest_request = (int64_t)bytes;
    if ((int64_t)bytes > l->capacity)
        return NULL;
    l->loans++;
    l->outstanding++;
    return l->memory;
}

static void take_back(void *user, void *pointer, void *stream)
{
    lender *l = user;
    cr_assert(stream == NULL && pointer == l->memory);
    l->outstanding--;
}

/* Returns whether the call succeeded on less memory than it first asked for. */
static bool run_on_loan(trial *t, const gms_variant_info *variant, int64_t capacity)
{
    lender l = {.memory = device_memory(capacity), .capacity = capacity};
    const gms_problem problem = pinned_to(t->problem, variant->name);
    MUST(gms_set_allocator(test_context(), &(gms_allocator){lend, take_back, &l}));
    trial_reset(t);
    const gms_status status = gms_gemm(test_context(), &problem, NULL);
    MUST(gms_set_allocator(test_context(), NULL));

    cr_expect_eq(status, l.loans > 0 || variant->workspace_bytes == 0 ? GMS_OK : GMS_ERROR_MEMORY, "%s: %s",
                 variant->name, gms_last_error());
    cr_expect(device_holds(t->d.device, status == GMS_OK ? t->result : t->d.host, t->d.bytes),
              "%s on %" PRId64 " bytes", variant->name, capacity);
    cr_expect_eq(l.largest_request, variant->workspace_bytes, "%s", variant->name);
    cr_expect_eq(l.outstanding, 0);
    MUST(gms_free(test_context(), l.memory));
    return status == GMS_OK && l.largest_request > capacity;
}

Test(workspace, a_failing_allocator_shrinks_the_panels_or_changes_nothing)
{
    int shrunk = 0;
    trial *t = trial_create(hungry_recipe(0));
    const variant_list kinds = variant_of_each_kind(&t->problem);
    FOR_EACH_VARIANT (variant, kinds) {
        trial_run(t, variant->name);
        run_on_loan(t, variant, 0);
        shrunk += run_on_loan(t, variant, variant->workspace_bytes * 3 / 4);
    }
    cr_expect_gt(shrunk, 0);
    free(kinds.items);
    trial_destroy(t);
}

Test(workspace, the_callers_or_none_at_all_needs_no_allocator)
{
    lender l = {0};
    MUST(gms_set_allocator(test_context(), &(gms_allocator){lend, take_back, &l}));
    recipe r = hungry_recipe(2);
    r.workspace_bytes = 0;
    check_recipe(r);
    r.workspace_bytes = 1 << 20;
    r.own_workspace = true;
    check_recipe(r);
    cr_expect_eq(l.largest_request, 0);
    MUST(gms_set_allocator(test_context(), NULL));
}

/* For planning only: the addresses are far apart, and nothing is behind them. */
static gms_problem paper_problem(gms_type type, int turn, int64_t m, int64_t n, int64_t k, int64_t batch)
{
    static char origin[1] __attribute__((aligned(256)));
    const char *transposes = blas_layouts[turn % 4];
    const int64_t apart = INT64_C(1) << 44;
    gms_problem p = gms_blas(transposes[0], transposes[1], m, n, k, gms_real(1), origin, type,
                             transposes[0] == 'T' ? k : m, origin, type, transposes[1] == 'T' ? n : k,
                             gms_real(0), origin, type, m);
    p.a.offset = turn / 4 % 2;
    p.b.offset = apart;
    p.d.offset = 2 * apart;
    p.a.batch_stride = m * k;
    p.b.batch_stride = k * n;
    p.d.batch_stride = m * n;
    p.batch = batch;
    return p;
}

static int64_t random_size_up_to(uint64_t *random, int64_t largest)
{
    return random_one_in(random, 3)
               ? largest - random_below(random, 2) % largest
               : 1 + random_below(random, 1 + ((largest - 1) >> random_below(random, 6)));
}

Test(workspace, the_bound_holds_back_no_smaller_problem)
{
    static const int64_t ranges[][4] = {
        {4096, 4096, 4096, 1}, {130, 70, 200000, 1}, {50000, 17, 777, 2}, {3, 3, 3, 900}};
    uint64_t random = 1;
    for (int i = 0; i < COUNT(ranges); i++) {
        const int64_t *most = ranges[i];
        const gms_problem largest = paper_problem(GMS_F16, 0, most[0], most[1], most[2], most[3]);
        int64_t bound = -1;
        MUST(gms_workspace_bound(test_context(), &largest, &bound));
        for (int turn = 0; turn < 200; turn++) {
            int64_t size[4];
            for (int axis = 0; axis < 4; axis++)
                size[axis] = random_size_up_to(&random, most[axis]);
            gms_problem p = paper_problem(GMS_F16, turn, size[0], size[1], size[2], size[3]);
            const gms_variant_info unlimited = planned_variant(&p);
            cr_assert_leq(unlimited.workspace_bytes, bound, "%s on %" PRId64 "x%" PRId64 "x%" PRId64,
                          unlimited.name, size[0], size[1], size[2]);
            p.workspace_bytes = bound;
            cr_assert_leq(planned_variant(&p).predicted_us, unlimited.predicted_us, "%s", unlimited.name);
        }
    }
}

Test(workspace, the_bound_covers_pieces_of_a_short_k)
{
    for (gms_math math = GMS_MATH_DEFAULT; math <= GMS_MATH_TF32; math++) {
        gms_problem p = paper_problem(GMS_F32, 0, 8, 1500000, 1, 1);
        p.math = math;
        int64_t bound = -1;
        MUST(gms_workspace_bound(test_context(), &p, &bound));
        const variant_list all = all_variants(&p);
        FOR_EACH_VARIANT (variant, all)
            cr_expect_leq(variant->workspace_bytes, bound, "%s", variant->name);
        free(all.items);
    }
}

/* Each size, stride or product here overflows 32 bits. */
Test(workspace, huge_problems_are_planned_within_the_default_limit)
{
    static const int64_t sizes[][4] = {{32768, 65536, 1, 1},
                                       {100001, 100003, 100005, 1},
                                       {(INT64_C(1) << 32) + 1, 8, 8, 1},
                                       {8, 9, (INT64_C(1) << 33) + 8, 1},
                                       {4, 4, 4, INT64_C(1) << 33},
                                       {3000001, 3000000, 64, 1}};
    for (int i = 0; i < COUNT(sizes); i++)
        for (int turn = 0; turn < 8; turn++) {
            const int64_t *size = sizes[i];
            const gms_problem p = paper_problem(GMS_BF16, turn, size[0], size[1], size[2], size[3]);
            /* No GPU writes 100 TB/s or does 100 PFLOP/s. */
            const double outputs = (double)size[0] * (double)size[1] * (double)size[3];
            const double least_us = outputs * (2e-8 + 2e-11 * (double)size[2]);
            const variant_list all = all_variants(&p);
            cr_assert_gt(all.count, 0, "size %d", i);
            FOR_EACH_VARIANT (variant, all)
                cr_assert(variant->predicted_us > least_us && variant->predicted_us < 1e15 &&
                              variant->workspace_bytes >= 0 && variant->workspace_bytes <= 1 << 30,
                          "size %d, %s: %g us, %" PRId64 " bytes", i, variant->name, variant->predicted_us,
                          variant->workspace_bytes);
            free(all.items);
        }
}
