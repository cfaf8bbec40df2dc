/* The calls that load and use the pack of examples/pack, whose path is the argument. Prints what is amiss. */
#include "../../../examples/example.h"

#include <string.h>

static int failures;

static void expect(int holds, const char *what)
{
    if (!holds)
        printf("failed: %s; the last error is: %s\n", what, gms_last_error());
    failures += !holds;
}

#define REFUSED(call, words) expect((call) != GMS_OK && strstr(gms_last_error(), words), #call)

/* The points (1, 2) and (3, 4), against (1, 0), (0, 1) and (1, 2). */
static gms_problem distances_on(gms_context *gms)
{
    gms_problem problem = gms_product(
        gms_row_major(on_device(gms, GMS_BF16, (double[]){1, 2, 3, 4}, 4), GMS_BF16, 2, 2, 2),
        gms_col_major(on_device(gms, GMS_BF16, (double[]){1, 0, 0, 1, 1, 2}, 6), GMS_BF16, 2, 3, 2),
        gms_row_major(on_device(gms, GMS_F32, (double[]){0}, 1), GMS_F32, 2, 3, 3));
    REFUSED(gms_set_scalar(&problem, "least", 1), "must be set by gms_use_epilogue");
    check(gms_use_epilogue(&problem, "distances"));
    check(gms_set_vector(&problem, "x_norms", on_device(gms, GMS_F32, (double[]){5, 25}, 2), 0));
    REFUSED(gms_gemm(gms, &problem, NULL), "the vector y_norms is NULL");
    check(gms_set_vector(&problem, "y_norms", on_device(gms, GMS_F32, (double[]){1, 1, 5}, 3), 0));
    return problem;
}

static void check_results(gms_context *gms)
{
    gms_problem problem = distances_on(gms);
    expect(run(gms, "plain", &problem, (double[]){4, 2, 0, 20, 18, 8}, 6), "distances");
    check(gms_set_scalar(&problem, "least", 3));
    problem.d_scale = gms_real(2);
    problem.bias = gms_bias_per_row(on_device(gms, GMS_F32, (double[]){0, 1}, 2), GMS_F32);
    expect(run(gms, "fused", &problem, (double[]){8, 6, 6, 36, 32, 12}, 6), "a scalar, a bias and d_scale");
    problem = distances_on(gms);
    problem.alpha = gms_real(0);
    expect(run(gms, "no product", &problem, (double[]){6, 6, 10, 26, 26, 30}, 6), "a zero alpha");
    problem.alpha = gms_real(1);
    check(gms_use_epilogue(&problem, NULL));
    expect(run(gms, "no epilogue", &problem, (double[]){1, 2, 5, 3, 4, 11}, 6), "the plain product");
}

static void check_plan(gms_context *gms)
{
    const gms_problem problem = distances_on(gms);
    gms_plan *plan;
    float first;
    check(gms_plan_create(gms, &problem, &plan));
    check(gms_plan_run(plan, &(gms_pointers){.vectors[1] = on_device(gms, GMS_F32, (double[]){9}, 1)}, NULL));
    check(gms_download(gms, &first, problem.d.data, sizeof first));
    expect(first == 12, "a plan's new vector");
    REFUSED(gms_plan_run(plan, &(gms_pointers){.vectors[2] = &first}, NULL), "pointers.vectors");
    gms_plan_destroy(plan);
}

static void check_refusals(gms_context *gms)
{
    const gms_problem good = distances_on(gms);
    gms_problem problem = good;
    REFUSED(gms_use_epilogue(&problem, "distance"), "have an epilogue: distances");
    REFUSED(gms_set_vector(&problem, "x", NULL, 0), "vectors: x_norms, y_norms");
    check(gms_set_scalar(&problem, "least", 1e300));
    REFUSED(gms_gemm(gms, &problem, NULL), "least holds 1e+300");
    problem = good;
    problem.activation = GMS_RELU;
    REFUSED(gms_gemm(gms, &problem, NULL), "takes its place");
    problem = good;
    check(gms_set_vector(&problem, "x_norms", problem.d.data, 0));
    REFUSED(gms_gemm(gms, &problem, NULL), "overlaps x_norms");
    problem = good;
    problem.epilogue.definition = &problem;
    REFUSED(gms_gemm(gms, &problem, NULL), "must be set by gms_use_epilogue");
    problem = good;
    problem.a.type = problem.b.type = GMS_S8;
    REFUSED(gms_gemm(gms, &problem, NULL), "the pack distances");
}

int main(int argc, char **argv)
{
    gms_context *gms, *other, *host;
    check(gms_open(&gms, NULL));
    check(gms_open(&other, NULL));
    check(gms_open(&host, "host"));
    const int64_t built_in = gms_kernel_count();
    check(gms_load_pack(gms, argv[argc - 1]));
    const int64_t with_pack = gms_kernel_count();
    check(gms_load_pack(gms, argv[argc - 1]));
    check(gms_load_pack(host, argv[argc - 1]));
    expect(with_pack > built_in && gms_kernel_count() == with_pack, "a pack's kernels count once");

    check_results(gms);
    check_results(host);
    check_plan(gms);
    check_refusals(gms);
    const gms_problem elsewhere = distances_on(other);
    REFUSED(gms_gemm(other, &elsewhere, NULL), "the pack distances");
    check(gms_load_pack(other, argv[argc - 1]));
    check_results(other);
    return failures;
}
