/* The variables that the pages' C snippets take for granted. A snippet becomes the body of run_snippet. */
#pragma once

#include "../../examples/example.h"
#include "context.h"
#include "control.h"

enum { ARRAY_BYTES = 1 << 17 };

gms_context *gms;
void *stream;
gms_problem p;

int64_t m = 24, n = 16, k = 32, lda = 32, ldb = 32, ldd = 16;
int64_t tokens = 8, inputs = 128, outputs = 16, experts = 2;

void *a, *b, *c, *d, *a2, *d2, *x, *y, *w, *q, *memory;
void *bias, *scales, *token_scales, *zeros, *ends, *real_parts, *imaginary_parts, *x_norms, *y_norms;
gms_matrix a0, b0, d0, a1, b1, d1;

static void *array_of_zeros(void)
{
    static const char nothing[ARRAY_BYTES];
    void *array;
    check(gms_alloc(gms, &array, sizeof nothing));
    check(gms_upload(gms, array, nothing, sizeof nothing));
    return array;
}

static gms_matrix matrix_of_zeros(int64_t rows, int64_t cols)
{
    return gms_row_major(array_of_zeros(), GMS_BF16, rows, cols, cols);
}

static void set_scene(void)
{
    check(gms_open(&gms, NULL));
    void **const arrays[] = {
        &a,       &b,      &c,    &d,      &a2,           &d2,    &x,    &y,          &w,
        &q,       &memory, &bias, &scales, &token_scales, &zeros, &ends, &real_parts, &imaginary_parts,
        &x_norms, &y_norms};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        *arrays[i] = array_of_zeros();
    check(gms_upload(gms, ends, (int32_t[]){3, (int32_t)tokens}, sizeof(int32_t[2])));
    p = gms_product(matrix_of_zeros(m, k), matrix_of_zeros(k, n), matrix_of_zeros(m, n));
    a0 = a1 = p.a;
    b0 = b1 = p.b;
    d0 = matrix_of_zeros(m, n);
    d1 = matrix_of_zeros(m, n);
}

#define die(message) check(GMS_ERROR_INVALID)

static void run_snippet(void);

int main(void)
{
    set_scene();
    run_snippet();
    /* Snippets leave out the checks of statuses. */
    fputs(gms_last_error(), stderr);
    return *gms_last_error() ? EXIT_FAILURE : EXIT_SUCCESS;
}
