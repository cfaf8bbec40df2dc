/* The reference GEMM against products worked out on paper, and its bound against worst cases. */
#include "reference.h"
#include "support/random.h"

#include <criterion/criterion.h>
#include <math.h>

#define ROWS(data, type, rows, cols) gms_row_major(data, type, rows, cols, cols)

static void expect_floats(const float *got, const float *want, int count)
{
    for (int i = 0; i < count; i++)
        cr_expect(got[i] == want[i] || (isnan(got[i]) && isnan(want[i])), "element %d is %g, not %g", i,
                  got[i], want[i]);
}

Test(oracle, layouts_scalars_and_a_separate_c)
{
    const float a[] = {1, 2, 3, 4, 5, 6};
    const float b[] = {NAN, 7, 9, 11, NAN, 8, 10, 12};
    const uint16_t c[] = {0x3C00, 0x4000, 0x4200, 0x4400}; /* 1, 2, 3, 4 */
    const float beta = -10;
    float d[] = {0, 0, 99, 0, 0};
    gms_problem p = gms_product(ROWS(a, GMS_F32, 2, 3), gms_col_major(b, GMS_F32, 3, 2, 4),
                                gms_col_major(d, GMS_F32, 2, 2, 3));
    p.b.offset = 1;
    gms_reference_gemm(&p);
    expect_floats(d, (float[]){58, 139, 99, 64, 154}, 5);

    p.alpha = gms_real(2);
    p.beta = gms_on_device(&beta);
    gms_reference_gemm(&p);
    expect_floats(d, (float[]){-464, -1112, 99, -512, -1232}, 5);

    p.c = ROWS(c, GMS_F16, 2, 2);
    gms_reference_gemm(&p);
    expect_floats(d, (float[]){106, 248, 99, 108, 268}, 5);
}

Test(oracle, batches_by_stride_and_by_pointer)
{
    const float a[] = {1, 2, 3, 4};
    const float b[] = {10, 1};
    float d[2] = {0};
    void *reversed[] = {&d[1], &d[0]};
    gms_problem p =
        gms_product(gms_batched(ROWS(a, GMS_F32, 1, 2), 2), gms_batched(ROWS(b, GMS_F32, 2, 1), 0),
                    gms_pointer_array(ROWS(NULL, GMS_F32, 1, 1), reversed));
    p.batch = 2;
    gms_reference_gemm(&p);
    expect_floats(d, (float[]){34, 12}, 2);
}

Test(oracle, zero_factors_stop_nan_and_nothing_else_does)
{
    const float a[] = {INFINITY, 1, 2, 3};
    const float b[] = {1, 0, -1, 1, 1, 1};
    float d[] = {NAN, NAN, NAN, NAN, NAN, NAN};
    gms_problem p = gms_product(ROWS(a, GMS_F32, 2, 2), ROWS(b, GMS_F32, 2, 3), ROWS(d, GMS_F32, 2, 3));
    gms_reference_gemm(&p);
    expect_floats(d, (float[]){INFINITY, NAN, -INFINITY, 5, 3, 1}, 6);

    p.alpha = gms_real(0);
    p.beta = gms_real(2);
    p.c = p.b;
    gms_reference_gemm(&p);
    expect_floats(d, (float[]){2, 0, -2, 2, 2, 2}, 6);

    p.alpha = gms_real(INFINITY);
    p.beta = gms_real(1);
    p.a.cols = p.b.rows = 0;
    gms_reference_gemm(&p);
    expect_floats(d, b, 6);
}

Test(oracle, conjugates_each_operand)
{
    const float a[] = {1, 2};
    const float b[] = {3, 4};
    const float c[] = {100, 200};
    /* i a b + c, with bit 0 conjugating a, bit 1 b, and bit 2 c. */
    static const float results[8][2] = {{90, 195},  {102, 211},  {98, 211},  {110, 195},
                                        {90, -205}, {102, -189}, {98, -189}, {110, -205}};
    for (int flags = 0; flags < 8; flags++) {
        float d[2] = {0};
        gms_problem p =
            gms_product(ROWS(a, GMS_CF32, 1, 1), ROWS(b, GMS_CF32, 1, 1), ROWS(d, GMS_CF32, 1, 1));
        p.c = ROWS(c, GMS_CF32, 1, 1);
        p.alpha = gms_complex(0, 1);
        p.beta = gms_real(1);
        p.a.conjugate = flags & 1;
        p.b.conjugate = flags >> 1 & 1;
        p.c.conjugate = flags >> 2;
        gms_reference_gemm(&p);
        expect_floats(d, results[flags], 2);
    }
}

static int32_t integer_dot(gms_type a_type, uint32_t a, gms_type b_type, uint32_t b, int k, double alpha)
{
    int32_t d = 0;
    gms_problem p = gms_product(ROWS(&a, a_type, 1, k), ROWS(&b, b_type, k, 1), ROWS(&d, GMS_S32, 1, 1));
    p.alpha = gms_real(alpha);
    gms_reference_gemm(&p);
    cr_expect_eq(gms_reference_element(&p, 0, 0, 0).bound, 0);
    return d;
}

Test(oracle, integers_are_exact_and_wrap)
{
    cr_expect_eq(integer_dot(GMS_S8, 0x0280, GMS_U8, 0x03FF, 2, 1), -128 * 255 + 2 * 3);
    cr_expect_eq(integer_dot(GMS_S4, 0xF7F8, GMS_U4, 0xF23F, 3, 1), -8 * 15 - 1 * 3 + 7 * 2);
    cr_expect_eq(integer_dot(GMS_B1, 0xFFB5, GMS_B1, 0xFE9C, 10, 1), 4);
    cr_expect_eq(integer_dot(GMS_S8, 0x80, GMS_S8, 0x80, 1, 0x1p17), INT32_MIN);
    cr_expect_eq(integer_dot(GMS_U8, 0xFF, GMS_U8, 0xFF, 1, INT32_MAX), INT32_MAX - 65024);
}

Test(oracle, integer_sums_wrap_before_they_are_scaled)
{
    const int8_t least = INT8_MIN;
    const float scale = 0.5F;
    float d = 0;
    gms_matrix a = ROWS(&least, GMS_S8, 1, 1 << 17); /* the sum of its squares is 2^31 */
    a.col_stride = 0;
    const gms_problem p = gms_product(gms_scaled(a, ROWS(&scale, GMS_F32, 1, 1), GMS_ALL, GMS_ALL),
                                      gms_transposed(a), ROWS(&d, GMS_F32, 1, 1));
    gms_reference_gemm(&p);
    cr_expect_eq(d, -0x1p30F);
}

Test(oracle, rounds_once)
{
    const uint16_t a[] = {0x6800, 0x3C00, 0x0001}; /* 2048 + 1 + 2^-24 is just over a tie */
    const uint16_t ones[] = {0x3C00, 0x3C00, 0x3C00};
    uint16_t d = 0;
    const gms_problem p =
        gms_product(ROWS(a, GMS_F16, 1, 3), ROWS(ones, GMS_F16, 3, 1), ROWS(&d, GMS_F16, 1, 1));
    gms_reference_gemm(&p);
    cr_expect_eq(d, 0x6801);
}

enum { M = 37, N = 70, K = 67 };

static void count_visit(void *visits, int64_t batch, int64_t row, int64_t col, gms_expected expected)
{
    /* The sum over l of (row + l) (col - l). */
    const int64_t sum = K * row * col + (col - row) * K * (K - 1) / 2 - (K - 1) * K * (2 * K - 1) / 6;
    cr_assert(batch == 0 && expected.real == (double)sum);
    ((int *)visits)[row * N + col]++;
}

Test(oracle, visits_each_element_once_across_blocks)
{
    static double a[M][K];
    static double b[K][N];
    static int visits[M * N];
    for (int l = 0; l < K; l++) {
        for (int i = 0; i < M; i++)
            a[i][l] = i + l;
        for (int j = 0; j < N; j++)
            b[l][j] = j - l;
    }
    const gms_problem p =
        gms_product(ROWS(a, GMS_F64, M, K), ROWS(b, GMS_F64, K, N), ROWS(NULL, GMS_F64, M, N));
    gms_reference_visit(&p, count_visit, visits);
    for (int i = 0; i < M * N; i++)
        cr_assert_eq(visits[i], 1);
}

/* ---- The bound ---- */

static double truncated(double x, int exponent)
{
    return ldexp(trunc(ldexp(x, -exponent)), exponent);
}

/* As Hopper sums: 16 terms and the accumulator are cut to 25 bits under the largest, and their sum to f32. */
static double tensor_core_sum(const double *terms, int count)
{
    double sum = 0;
    for (int first = 0; first < count; first += 16) {
        double largest = fabs(sum);
        for (int i = first; i < first + 16; i++)
            largest = fmax(largest, fabs(terms[i]));
        sum = truncated(sum, ilogb(largest) - 25);
        for (int i = first; i < first + 16; i++)
            sum += truncated(terms[i], ilogb(largest) - 25);
        sum = truncated(sum, ilogb(sum) - 23);
    }
    return sum;
}

enum { LONGEST_SUM = 4096 };

/* Rounds the terms to bf16, and returns what a dot product of them with ones should give. */
static gms_expected expected_sum(double *terms, int count, gms_type output)
{
    static const uint16_t one = 0x3F80;
    uint16_t a[LONGEST_SUM];
    cr_assert_eq(gms_from_doubles(a, GMS_BF16, terms, count), GMS_OK);
    cr_assert_eq(gms_to_doubles(terms, a, GMS_BF16, count), GMS_OK);
    gms_problem p =
        gms_product(ROWS(a, GMS_BF16, 1, count), ROWS(&one, GMS_BF16, count, 1), ROWS(NULL, output, 1, 1));
    p.b.row_stride = 0;
    return gms_reference_element(&p, 0, 0, 0);
}

static bool accepts(gms_expected expected, gms_type type, double value)
{
    return gms_reference_accepts(expected, type, (double[]){value, 0});
}

Test(oracle, bound_holds_when_every_term_is_lost)
{
    for (int k = 16; k <= LONGEST_SUM; k *= 2) {
        double terms[LONGEST_SUM] = {1};
        for (int i = 1; i < k; i++)
            terms[i] = 0x1.FEp-25; /* just under half an ulp of 1 */
        const gms_expected expected = expected_sum(terms, k, GMS_F32);
        cr_expect(accepts(expected, GMS_F32, 1), "rounded additions, k = %d", k);
        cr_expect(accepts(expected, GMS_F32, tensor_core_sum(terms, k)), "truncation, k = %d", k);
        cr_expect_lt(expected.bound, 2 * (expected.real - 1), "the bound is loose at k = %d", k);
    }
}

Test(oracle, bound_exposes_one_missing_product)
{
    uint64_t state = 1;
    double terms[LONGEST_SUM];
    for (int k = 16; k <= 2048; k *= 2) {
        for (int i = 0; i < k; i++)
            terms[i] = random_normal(&state) * random_normal(&state);
        terms[k - 1] = 0.5;
        const gms_expected expected = expected_sum(terms, k, GMS_F32);
        cr_expect(accepts(expected, GMS_F32, tensor_core_sum(terms, k)));
        terms[k - 1] = 0;
        cr_expect_not(accepts(expected, GMS_F32, tensor_core_sum(terms, k)), "k = %d", k);
    }
}

Test(oracle, bound_allows_underflow_and_overflow_of_the_output)
{
    const gms_expected tiny = expected_sum((double[]){0x1.4p-24}, 1, GMS_F16);
    cr_expect(accepts(tiny, GMS_F16, 0x1p-24));
    cr_expect_not(accepts(tiny, GMS_F16, 0));
    cr_expect_not(accepts(tiny, GMS_F16, 0x1p-23));

    const gms_expected huge = expected_sum((double[]){0x1p16}, 1, GMS_F16);
    cr_expect(accepts(huge, GMS_F16, INFINITY));
    cr_expect_not(accepts(huge, GMS_F16, -INFINITY));
    cr_expect_not(accepts(huge, GMS_F16, NAN));
    cr_expect_not(accepts(expected_sum((double[]){60000}, 1, GMS_F16), GMS_F16, INFINITY));
}

Test(oracle, only_the_due_inf_or_nan_is_accepted)
{
    const gms_expected infinite = expected_sum((double[]){INFINITY}, 1, GMS_F32);
    cr_expect(accepts(infinite, GMS_F32, INFINITY));
    cr_expect_not(accepts(infinite, GMS_F32, NAN));
    cr_expect_not(accepts(infinite, GMS_F32, 1));

    const gms_expected undefined = expected_sum((double[]){INFINITY, -INFINITY}, 2, GMS_F32);
    cr_expect(accepts(undefined, GMS_F32, NAN));
    cr_expect_not(accepts(undefined, GMS_F32, INFINITY));
}
