/* Complex matrices whose real and imaginary parts lie in two planes. */
#include "runtime/fixtures.h"
#include "support/trial.h"

static const type_mix complex_mixes[] = {{GMS_CF16, GMS_CF16, GMS_CF16},
                                         {GMS_CF16, GMS_CF16, GMS_CF32},
                                         {GMS_CF32, GMS_CF32, GMS_CF32},
                                         {GMS_CF64, GMS_CF64, GMS_CF64}};

/* `planes` has a bit for each of A, B, C and D. */
static recipe planar_recipe(type_mix types, int planes, int64_t m, int64_t n, int64_t k)
{
    recipe r = recipe_of(types, blas_layouts[planes % 4], m, n, k);
    r.c.type = types.d;
    r.alpha = gms_complex(2, -1);
    r.beta = gms_complex(-1, 1);
    layout *const layouts[] = {&r.a, &r.b, &r.c, &r.d};
    for (int i = 0; i < COUNT(layouts); i++)
        layouts[i]->planar = planes >> i & 1;
    return r;
}

Test(planar, any_mix_with_interleaved)
{
    for (int planes = 1; planes < 16; planes++) {
        recipe r = planar_recipe(complex_mixes[(planes + planes / 4) % 4], planes, 37, 19, 75);
        r.a.conjugate = r.c.conjugate = planes % 3 == 0;
        r.b.conjugate = planes % 5 == 0;
        r.a.shift = r.d.shift = planes / 2 % 2;
        check_recipe(planes % 2 ? aligned_recipe(r) : r);
    }
}

Test(planar, batches_in_place)
{
    for (int i = 0; i < COUNT(complex_mixes); i++) {
        recipe r = planar_recipe(complex_mixes[i], 15, 9, 17, 33);
        r.c.type = GMS_NO_TYPE;
        r.batch = 3;
        r.a.batching = (batching)i;
        r.b.batching = (batching)((i + 1) % 4);
        r.d.batching = (batching)(i % BATCH_SHARED);
        r.b.shift = r.d.shift = 3;
        r.b.uses_offset = r.d.uses_offset = true;
        check_recipe(r);
    }
}

Test(planar, the_pack_step_interleaves)
{
    for (int turn = 0; turn < 3 * COUNT(complex_mixes); turn++) {
        recipe r = planar_recipe(complex_mixes[turn % 4], 1 + 2 * (turn % 2), 37, 3, 43);
        r.batch = 2;
        r.a.batching = (batching)(turn % 3);
        r.a.gap = turn >= 8;
        r.a.row_major = turn / 2 % 2;
        trial *t = trial_create(turn < 4 ? aligned_recipe(r) : r);
        int64_t bytes = 0;
        trial_reset(t);
        MUST(gms_packed_bytes(&t->a.on_device, r.batch, &bytes));
        void *memory = device_memory(bytes);
        MUST(gms_pack(test_context(), &t->a.on_device, r.batch, memory, &t->problem.a, NULL));
        cr_expect_null(t->problem.a.imaginary);
        trial_run(t, NULL);
        trial_destroy(t);
        MUST(gms_free(test_context(), memory));
    }
}

Test(planar, a_plan_moves_both_planes)
{
    recipe r = planar_recipe(SAME_TYPES(GMS_CF32), 15, 20, 12, 9);
    trial *planned = trial_create(r);
    r.seed++;
    trial *t = trial_create(r);
    const gms_problem *p = &t->problem;
    const gms_pointers moved = {.a = p->a.data,
                                .b = p->b.data,
                                .c = p->c.data,
                                .d = (void *)p->d.data,
                                .a_imaginary = p->a.imaginary,
                                .b_imaginary = p->b.imaginary,
                                .c_imaginary = p->c.imaginary,
                                .d_imaginary = (void *)p->d.imaginary};
    gms_plan *plan;
    MUST(gms_plan_create(test_context(), &planned->problem, &plan));
    trial_reset(t);
    MUST(gms_plan_run(plan, &moved, NULL));
    trial_check(t, "the plan");
    gms_plan_destroy(plan);
    trial_destroy(t);
    trial_destroy(planned);
}

/* (1 + 2i)(3 + 4i) + (5 + 6i)(7 + 8i), from the second row of a transposed matrix. */
Test(planar, views_carry_the_imaginary_plane)
{
    const float a_real[] = {9, 1, 9, 5}, a_imaginary[] = {9, 2, 9, 6}, b[] = {3, 4, 7, 8};
    float d_real = 0, d_imaginary = 0;
    const gms_matrix a = gms_transposed(gms_planar(gms_row_major(a_real, GMS_CF32, 2, 2, 2), a_imaginary));
    const gms_problem p = gms_product(gms_block(a, 1, 0, 1, 2), gms_col_major(b, GMS_CF32, 2, 1, 2),
                                      gms_planar(gms_row_major(&d_real, GMS_CF32, 1, 1, 1), &d_imaginary));
    gms_context *host;
    MUST(gms_open(&host, "host"));
    MUST(gms_gemm(host, &p, NULL));
    gms_close(host);
    cr_expect(d_real == -18 && d_imaginary == 92, "%g%+gi", d_real, d_imaginary);
}

static void expect_refusal(gms_problem p, const char *text)
{
    gms_task task;
    EXPECT_FAILURE(gms_make_task(&p, SM_COUNT, &task), GMS_ERROR_INVALID, text);
}

static gms_problem with_planes(uint64_t a_imaginary, uint64_t d_imaginary)
{
    gms_problem p = typed_problem(GMS_CF32, GMS_CF32, GMS_CF32);
    p.a = gms_planar(p.a, address(a_imaginary));
    p.d = gms_planar(p.d, address(d_imaginary));
    return p;
}

Test(planar, refusals)
{
    enum { D_PLANE_BYTES = 6 * 8 * sizeof(float) };
    task_of(with_planes(A_AT, D_AT + D_PLANE_BYTES));
    expect_refusal(with_planes(0, FREE_AT), "a: gms_planar got NULL");
    expect_refusal(with_planes(C_AT + 2, FREE_AT), "a.imaginary is 0x300002; it must be aligned to 4 bytes");
    expect_refusal(with_planes(C_AT, D_AT + D_PLANE_BYTES - 4), "d overlaps itself");
    expect_refusal(with_planes(D_AT, FREE_AT), "overlaps a");
    expect_refusal(with_planes(FREE_AT, FREE_AT + 4), "overlaps a");
    expect_refusal(with_planes(C_AT, B_AT), "overlaps b");

    gms_problem p = with_planes(C_AT, FREE_AT);
    p.beta = gms_real(1);
    p.c = gms_planar(p.d, address(C_AT));
    expect_refusal(p, "overlaps c");

    p = with_planes(C_AT, FREE_AT);
    p.workspace = address(FREE_AT);
    p.workspace_bytes = 4;
    expect_refusal(p, "overlaps d");

    p = small_problem();
    p.b = gms_planar(p.b, address(FREE_AT));
    expect_refusal(p, "a planar matrix must be cf16, cf32 or cf64");
}
