/* Every rule of a problem: the message names the field, its value and the rule. */
#include "fixtures.h"
#include "problem/mixes.h"
#include "support/random.h"

#include <math.h>

static gms_task scratch;

/* The small problem, in these types and after these statements on `p`, is refused with `text`. */
#define REFUSED_IN(input, output, change, text)                                                              \
    do {                                                                                                     \
        gms_problem p = typed_problem(input, input, output);                                                 \
        change;                                                                                              \
        EXPECT_FAILURE(gms_make_task(&p, SM_COUNT, &scratch), GMS_ERROR_INVALID, text);                      \
    } while (0)
#define REFUSED(change, text) REFUSED_IN(GMS_F32, GMS_F32, change, text)

#define ACCEPTED(change)                                                                                     \
    do {                                                                                                     \
        gms_problem p = small_problem();                                                                     \
        change;                                                                                              \
        cr_expect_eq(gms_make_task(&p, SM_COUNT, &scratch), GMS_OK, "%s", gms_last_error());                 \
    } while (0)

static gms_problem with_c(uint64_t at)
{
    gms_problem problem = small_problem();
    problem.c = gms_row_major(address(at), GMS_F32, 6, 8, 8);
    problem.beta = gms_real(1);
    return problem;
}

static gms_problem with_workspace(uint64_t at, int64_t bytes)
{
    gms_problem problem = with_c(C_AT);
    problem.workspace = address(at);
    problem.workspace_bytes = bytes;
    return problem;
}

static gms_problem blas(char transa, char transb, int64_t lda)
{
    return gms_blas(transa, transb, 6, 8, 4, gms_real(1), address(A_AT), GMS_F32, lda, address(B_AT), GMS_F32,
                    8, gms_real(0), address(D_AT), GMS_F32, 6);
}

Test(checks, settings)
{
    EXPECT_FAILURE(gms_make_task(NULL, SM_COUNT, &scratch), GMS_ERROR_INVALID, "problem is NULL");
    REFUSED(p.signature = 0, "signature is 0; a problem must be made by gms_product");
    REFUSED(p.math = 4, "math is 4; it must be GMS_MATH_DEFAULT");
    REFUSED(p.math = -1, "math is -1;");
    REFUSED(p.invariant = 3, "invariant is 3; it must be GMS_INVARIANT_NONE");
    REFUSED(p.batch = -2, "batch is -2; it must not be negative");
    REFUSED(p.max_sms = -1, "max_sms is -1; it must not be negative");
    REFUSED(p.reserved[3] = 7, "problem.reserved[3] is 7; it must be 0");
    REFUSED(p.b.reserved[11] = 1, "b.reserved[11] is 1; it must be 0");
    REFUSED(p.c.reserved[0] = 1, "c.reserved[0] is 1; it must be 0");
}

Test(checks, matrices)
{
    REFUSED(p.a.type = 0, "a.type is 0; it must be a gms_type");
    REFUSED(p.d.type = 259, "d.type is 259;");
    REFUSED(p.c.data = address(C_AT), "c.type is 0;");
    REFUSED(p.b.storage = 2, "b.storage is 2; it must be GMS_STRIDED or GMS_POINTER_ARRAY");
    REFUSED(p.a.fault = 99, "a.fault is 99; it must be 0");
    REFUSED(p.a.rows = -6, "a.rows is -6; it must not be negative");
    REFUSED(p.b.cols = -1, "b.cols is -1; it must not be negative");
    REFUSED(p.a.row_stride = -4, "a.row_stride is -4; it must not be negative");
    REFUSED(p.d.col_stride = -1, "d.col_stride is -1; it must not be negative");
    REFUSED(p.batch = 2; p.a.batch_stride = -24, "a.batch_stride is -24; it must not be negative");
    REFUSED(p.b.offset = -1, "b.offset is -1; it must not be negative");
    REFUSED_IN(GMS_CF32, GMS_CF32, p.d.conjugate = 1, "d.conjugate is 1; only a, b and c");
    ACCEPTED(p.a.batch_stride = -5);
    ACCEPTED(p.a.rows = p.d.rows = 1; p.a.row_stride = INT64_MIN; p.d.row_stride = INT64_MAX);
}

Test(checks, shapes_that_disagree)
{
    REFUSED(p.a.cols = 3, "a.cols is 3 but b.rows is 4; they must be equal");
    REFUSED(p.d.rows = 5, "d.rows is 5 but a.rows is 6");
    REFUSED(p.d.cols = 7, "d.cols is 7 but b.cols is 8");
    REFUSED(p = with_c(C_AT); p.c.rows = 1, "c.rows is 1 but d.rows is 6");
    REFUSED(p = with_c(C_AT); p.c.cols = 9, "c.cols is 9 but d.cols is 8");
}

Test(checks, faults_of_constructors_reach_the_call)
{
    REFUSED(p.a = gms_row_major(p.a.data, GMS_F32, 6, 4, 3),
            "a: the leading dimension ld is 3; it must be at least 4, the length of a row");
    REFUSED(p.b = gms_transposed(gms_block(gms_col_major(p.b.data, GMS_F32, 9, 4, -9), 1, 0, 8, 4)),
            "b: the leading dimension ld is -9; it must be at least 9, the length of a column");
    REFUSED(p.c = gms_row_major(address(C_AT), GMS_F32, 6, 8, 0), "then set row_stride to 0");
    REFUSED(p.a = gms_block(p.a, 1, 0, 6, 4),
            "a: gms_block got row 1 and rows 6; a block must lie inside its matrix, which has 6 rows");
    REFUSED(p.d = gms_block(p.d, 0, -1, 6, 8), "d: gms_block got col -1 and cols 8;");
    REFUSED(p.d = gms_block(p.d, INT64_MAX, 0, INT64_MAX, 8), "a block must lie inside its matrix");
    REFUSED(p.a.row_stride = INT64_MAX;
            p.a = gms_block(p.a, 2, 0, 1, 4), "a: gms_block got row 2 and col 0, whose offset overflows");
    REFUSED(p = blas('X', 'N', 6), "transa is 'X' (code 88); it must be 'N', 'T' or 'C'");
    REFUSED(p = blas('N', 0, 6), "transb is '?' (code 0)");
    REFUSED(p = blas('N', 'N', 5), "a: the leading dimension ld is 5; it must be at least 6");
    ACCEPTED(p = blas('t', 'c', 4));
    ACCEPTED(p.a = gms_row_major(p.a.data, GMS_F32, 1, 4, 0); p.d.rows = 1);
}

Test(checks, pointers)
{
    REFUSED(p.a.data = NULL, "a.data is NULL;");
    REFUSED(p.d.data = NULL, "d.data is NULL;");
    REFUSED(p = with_c(0), "c.data is NULL;");
    REFUSED(p.b.data = address(B_AT + 2),
            "b.data is 0x200002; it must be aligned to 4 bytes, the size of one f32");
    REFUSED(p.a = gms_pointer_array(p.a, address(A_AT + 4)), "aligned to 8 bytes, the size of one pointer");
    REFUSED(p.alpha = gms_on_device(address(FREE_AT)); p.a.data = NULL, "a.data is NULL;");
}

Test(checks, what_is_not_touched_needs_no_address)
{
    ACCEPTED(p.alpha = gms_real(0); p.a.data = p.b.data = NULL);
    ACCEPTED(p.a.cols = p.b.rows = 0; p.a.data = p.b.data = NULL);
    ACCEPTED(p = with_c(0); p.beta = gms_real(0));
    ACCEPTED(p.batch = 0; p.a.data = p.b.data = p.d.data = NULL);
    ACCEPTED(p.a.rows = p.d.rows = 0; p.a.data = p.b.data = p.d.data = NULL);
    ACCEPTED(p.alpha = gms_real(0); p.a.data = p.d.data);
}

Test(checks, extents_that_overflow)
{
    REFUSED(p.a.row_stride = INT64_MAX / 5, "a: the extent overflows");
    REFUSED(p.b.offset = INT64_MAX, "offset 9223372036854775807");
    REFUSED(p.batch = INT64_C(1) << 62, "a: the extent overflows");
    REFUSED(p.d.data = address(UINT64_MAX - 63), "d: the extent overflows");
    REFUSED(p.a.cols = p.b.rows = INT64_MAX; p.a.col_stride = p.b.row_stride = 0, "a: the extent overflows");
    ACCEPTED(p.d.data = address(UINT64_C(1) << 50); p.d.row_stride = INT64_C(1) << 40);
}

Test(checks, scalars)
{
    REFUSED(p.alpha = gms_complex(1, 2), "alpha.imag is 2; for real types it must be 0");
    REFUSED(p.beta = gms_real(1e300), "beta holds 1e+300; for these types it must be in the range of f32");
    REFUSED(p.beta = gms_on_device(NULL), "beta.device is NULL;");
    REFUSED_IN(GMS_S8, GMS_S32, p.alpha = gms_real(0.5),
               "alpha is 0.5; for integer types it must be an integer");
    REFUSED_IN(GMS_S8, GMS_S32, p.beta = gms_real(2147483648.0), "beta is 2147483648;");
    REFUSED_IN(GMS_S8, GMS_S32, p.beta = gms_real(NAN), "beta is nan;");
    REFUSED_IN(GMS_F16, GMS_F16, p.alpha = gms_on_device(address(FREE_AT + 2)),
               "alpha.device is 0x500002; it must be aligned to 4 bytes, the size of one f32");
    ACCEPTED(p.alpha = gms_real(INFINITY); p.beta = gms_real(NAN));
}

Test(checks, overlaps)
{
    REFUSED(p.d.row_stride = 7, "d overlaps itself, with rows 6, cols 8, batch 1, row_stride 7");
    REFUSED(p.batch = 2, "batch_stride 0; each element of the output needs its own address");
    REFUSED(p.d.data = address(A_AT + 92), "d (at 0x10005c) overlaps a (at 0x100000)");
    REFUSED(p.b.data = p.d.data, "overlaps b");
    REFUSED(p = with_c(D_AT + 4), "c must be apart from d, or be d itself");
    REFUSED(p = with_c(D_AT); p.c.row_stride = 0, "overlaps c");
    REFUSED_IN(GMS_F16, GMS_F32, p.c = p.d; p.c.type = GMS_F16; p.beta = gms_real(1), "overlaps c");
    REFUSED(p.beta = gms_on_device(address(D_AT + 8)), "overlaps beta");
    REFUSED(p.a = gms_pointer_array(p.a, address(D_AT + 8)), "overlaps a");
    REFUSED(p.a = gms_pointer_array(p.a, address(FREE_AT));
            p.d = gms_pointer_array(p.d, p.a.data), "overlaps a");
    ACCEPTED(p.d.data = address(A_AT + 96));
    ACCEPTED(p = with_c(D_AT));
    ACCEPTED(p = with_c(A_AT));
    ACCEPTED(p = with_c(C_AT); p.c.row_stride = 0);
    ACCEPTED(p = with_c(D_AT + 4); p.beta = gms_real(0));
    ACCEPTED(p.b.data = p.a.data);
    ACCEPTED(p.batch = 9; p.d = gms_pointer_array(p.d, address(FREE_AT)));
}

Test(checks, workspace)
{
    REFUSED(p.workspace = address(FREE_AT),
            "workspace is 0x500000 but workspace_bytes is GMS_DEFAULT_WORKSPACE");
    REFUSED(p.workspace_bytes = -2, "workspace_bytes is -2; it must not be negative");
    REFUSED(p = with_workspace(FREE_AT, INT64_MAX), "which overflows from workspace 0x500000");
    REFUSED(p = with_workspace(A_AT - 256, 257), "workspace (257 bytes at 0xfff00) overlaps a");
    REFUSED(p = with_workspace(B_AT, 1), "overlaps b");
    REFUSED(p = with_workspace(C_AT + 191, 4096), "overlaps c");
    REFUSED(p = with_workspace(D_AT, 4096), "overlaps d");
    REFUSED(p = with_workspace(FREE_AT, 4096); p.alpha = gms_on_device(p.workspace), "overlaps alpha");
    ACCEPTED(p = with_workspace(A_AT - 256, 256));
    ACCEPTED(p = with_workspace(A_AT, 0));

    cr_expect_eq(task_of(small_problem()).workspace_limit, 1 << 30);
    cr_expect_eq(task_of(with_workspace(0, 5000)).workspace_limit, 5000);
    cr_expect_eq(task_of(with_workspace(FREE_AT, 5000)).workspace_limit, 5000);
    cr_expect_eq(task_of(with_workspace(FREE_AT + 6, 5000)).workspace_limit, 4750);
    cr_expect_eq(task_of(with_workspace(FREE_AT + 6, 100)).workspace_limit, 0);
}

Test(checks, mixes_of_types)
{
    int supported = 0;
    for (gms_type a = GMS_NO_TYPE; a <= GMS_E5M2FNUZ; a++)
        for (gms_type b = GMS_NO_TYPE; b <= GMS_E5M2FNUZ; b++)
            for (gms_type d = GMS_NO_TYPE; d <= GMS_E5M2FNUZ; d++)
                supported += gms_accumulator_of(a, b, d) != GMS_NO_TYPE;
    cr_expect_eq(supported, 127);

    static const gms_type rows[][4] = {
        {GMS_BF16, GMS_BF16, GMS_BF16, GMS_F32},  {GMS_E4M3, GMS_E5M2, GMS_F16, GMS_F32},
        {GMS_F64, GMS_F64, GMS_F64, GMS_F64},     {GMS_U8, GMS_S8, GMS_S32, GMS_S32},
        {GMS_S4, GMS_U4, GMS_S32, GMS_S32},       {GMS_B1, GMS_B1, GMS_S32, GMS_S32},
        {GMS_CF16, GMS_CF16, GMS_CF16, GMS_CF32}, {GMS_CF64, GMS_CF64, GMS_CF64, GMS_CF64}};
    for (int i = 0; i < COUNT(rows); i++)
        cr_expect_eq(task_of(typed_problem(rows[i][0], rows[i][1], rows[i][2])).accumulator, rows[i][3]);

    gms_problem p = typed_problem(GMS_F16, GMS_BF16, GMS_F32);
    EXPECT_FAILURE(gms_make_task(&p, SM_COUNT, &scratch), GMS_ERROR_UNSUPPORTED,
                   "a.type is f16, b.type is bf16 and d.type is f32; the supported mixes");
    cr_expect(strstr(gms_last_error(), "e4m3|e5m2 -> f16|bf16|f32") &&
              strstr(gms_last_error(), "cf64 -> cf64"));
    p = with_c(C_AT);
    p.c.type = GMS_F16;
    EXPECT_FAILURE(gms_make_task(&p, SM_COUNT, &scratch), GMS_ERROR_UNSUPPORTED, "c.type is f16;");
}
