/* int8, int4 and fp8 products with scales. */
#include "example.h"

enum { M = 2, N = 2, K = 4 };

static const double a_values[M * K] = {1, 2, 3, 4, -4, -3, -2, -1}; /* row by row */
static const double b_values[K * N] = {1, 1, 1, 1, 6, 0, 0, 7};     /* column by column */

static gms_problem product_in(gms_context *gms, gms_type input, gms_type output)
{
    return gms_product(gms_row_major(on_device(gms, input, a_values, M * K), input, M, K, K),
                       gms_col_major(on_device(gms, input, b_values, K * N), input, K, N, K),
                       gms_row_major(on_device(gms, output, NULL, 0), output, M, N, N));
}

static gms_matrix scales(gms_context *gms, int rows, int cols, const double *values)
{
    return gms_row_major(on_device(gms, GMS_F32, values, rows * cols), GMS_F32, rows, cols, cols);
}

static void release(gms_context *gms, const gms_problem *p)
{
    const void *const arrays[] = {p->a.data, p->b.data, p->d.data, p->a.scales.data, p->b.scales.data};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        check(gms_free(gms, (void *)arrays[i]));
}

int main(void)
{
    gms_context *gms;
    check(gms_open(&gms, NULL));

    /* A scale for each row of A and each column of B. Results round to even and saturate. */
    gms_problem p = product_in(gms, GMS_S8, GMS_S8);
    p.a = gms_scaled(p.a, scales(gms, M, 1, (double[]){0.25, 4}), 1, GMS_ALL);
    p.b = gms_scaled(p.b, scales(gms, 1, N, (double[]){1, 2}), GMS_ALL, 1);
    int right = run(gms, "int8 to int8", &p, (double[]){2, 17, -40, -128}, M * N);
    release(gms, &p);

    /* One scale for all of A; alpha serves as the output's. */
    p = product_in(gms, GMS_S4, GMS_S4);
    p.a = gms_scaled(p.a, scales(gms, 1, 1, (double[]){0.5}), GMS_ALL, GMS_ALL);
    p.alpha = gms_real(0.25);
    right &= run(gms, "int4 to int4", &p, (double[]){1, 4, -1, -4}, M * N);
    release(gms, &p);

    /* A scale for each block: here of 1x2 and 2x2, and in a real model of 1x128 and 128x128. */
    p = product_in(gms, GMS_E4M3, GMS_BF16);
    p.a = gms_scaled(p.a, scales(gms, M, K / 2, (double[]){1, 2, 1, 0.5}), 1, 2);
    p.b = gms_scaled(p.b, scales(gms, K / 2, 1, (double[]){2, 1}), 2, 2);
    right &= run(gms, "fp8 to bf16", &p, (double[]){20, 68, -15.5, -51.5}, M * N);
    release(gms, &p);

    gms_close(gms);
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
