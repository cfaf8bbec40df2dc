/* Constructors, views, and the normal form of a task. */
#include "fixtures.h"
#include "problem/view.h"

#include <math.h>

static gms_view view_of(gms_matrix matrix, int64_t batch)
{
    gms_view view;
    MUST(gms_make_view(&matrix, "matrix", batch, &view));
    return view;
}

static int alignment_of(gms_matrix matrix, int64_t batch)
{
    const gms_view view = view_of(matrix, batch);
    return gms_view_alignment(&view);
}

static bool has_strides(gms_view view, int64_t row, int64_t col, int64_t batch)
{
    return view.row_stride == row && view.col_stride == col && view.batch_stride == batch;
}

Test(task, views_compose)
{
    const gms_matrix whole = gms_batched(gms_row_major(address(A_AT), GMS_F16, 10, 20, 24), 1000);
    const gms_matrix part = gms_block(gms_transposed(gms_block(whole, 2, 3, 8, 17)), 5, 1, 4, 6);
    cr_expect(part.rows == 4 && part.cols == 6);
    const gms_view view = view_of(part, 3);
    cr_expect_eq(view.address, A_AT + 2 * (3 * 24 + 8));
    cr_expect(view.offset == 0 && has_strides(view, 1, 24, 1000));
    cr_expect_eq(gms_block(whole, 10, 20, 0, 0).fault, 0);
}

Test(task, sub_byte_and_indirect_views_keep_their_offset)
{
    const gms_matrix nibbles = gms_block(gms_row_major(address(A_AT), GMS_S4, 9, 9, 11), 1, 2, 3, 3);
    gms_view view = view_of(nibbles, 1);
    cr_expect(view.address == A_AT && view.offset == 13 && view.bits == 4);

    const gms_matrix layout = gms_batched(gms_col_major(NULL, GMS_F64, 9, 9, 9), 81);
    view = view_of(gms_block(gms_pointer_array(layout, address(B_AT)), 1, 2, 3, 3), 5);
    cr_expect(view.indirect && view.address == B_AT && view.offset == 19 && has_strides(view, 1, 9, 0));
}

Test(task, blas_arguments)
{
    const gms_task task =
        task_of(gms_blas('C', 'n', 6, 8, 4, gms_complex(2, -3), address(A_AT), GMS_CF32, 5, address(B_AT),
                         GMS_CF32, 7, gms_real(1), address(D_AT), GMS_CF32, 9));
    const gms_gemm_args *gemm = &task.gemm;
    cr_expect(gemm->m == 6 && gemm->n == 8 && gemm->k == 4 && gemm->batch == 1);
    cr_expect(has_strides(gemm->a, 5, 1, 0) && gemm->a.conjugate);
    cr_expect(has_strides(gemm->b, 7, 1, 0) && !gemm->b.conjugate); /* n x k */
    cr_expect(has_strides(gemm->out.d, 1, 9, 0) && task.may_read_c);
    cr_expect_arr_eq(&gemm->out.c, &gemm->out.d, sizeof(gms_view));
    cr_expect(gemm->out.alpha.value.f32[0] == 2 && gemm->out.alpha.value.f32[1] == -3);
}

Test(task, what_has_no_effect_leaves_no_trace)
{
    gms_problem plain = small_problem();
    plain.a.rows = plain.d.rows = 1;
    gms_problem noisy = plain;
    noisy.a.row_stride = noisy.d.row_stride = noisy.b.batch_stride = 77;
    noisy.a.conjugate = 1;
    noisy.c = gms_row_major(address(C_AT), GMS_F32, 1, 8, 8);
    noisy.beta = gms_real(-0.0);
    noisy.max_sms = INT64_MAX;
    gms_task first, second;
    memset(&first, 0x55, sizeof first);
    memset(&second, 0xAA, sizeof second);
    MUST(gms_make_task(&plain, SM_COUNT, &first));
    MUST(gms_make_task(&noisy, SM_COUNT, &second));
    cr_expect_arr_eq(&first, &second, sizeof first);
    cr_expect(first.sms == SM_COUNT && !first.may_read_c && !first.empty);
}

Test(task, a_zero_alpha_and_an_empty_sum_are_alike)
{
    gms_problem zero = small_problem(), empty = small_problem();
    zero.alpha = gms_real(0);
    empty.alpha = gms_real(INFINITY);
    empty.a.cols = empty.b.rows = 0;
    const gms_task first = task_of(zero), second = task_of(empty);
    cr_expect_arr_eq(&first.gemm, &second.gemm, sizeof first.gemm);
    cr_expect(first.gemm.k == 0 && first.gemm.a.address == 0 && first.gemm.a.type == GMS_F32);
}

Test(task, scalars_take_the_type_of_the_accumulator)
{
    gms_problem p = typed_problem(GMS_S8, GMS_U8, GMS_S32);
    p.alpha = gms_real(INT32_MIN);
    p.beta = gms_on_device(address(FREE_AT));
    const gms_task task = task_of(p);
    cr_expect(task.gemm.out.alpha.value.s32 == INT32_MIN && task.gemm.out.beta.address == FREE_AT);
    cr_expect(task.may_read_c);
    p = typed_problem(GMS_F64, GMS_F64, GMS_F64);
    p.alpha = gms_real(0.1);
    cr_expect(task_of(p).gemm.out.alpha.value.f64[0] == 0.1);
}

Test(task, swapping_equals_transposing_the_problem)
{
    gms_problem p = small_problem();
    p.c = gms_col_major(address(C_AT), GMS_F32, 6, 8, 7);
    p.beta = gms_real(2);
    p.invariant = GMS_INVARIANT_ROWS;
    gms_problem transposed = gms_product(gms_transposed(p.b), gms_transposed(p.a), gms_transposed(p.d));
    transposed.c = gms_transposed(p.c);
    transposed.beta = p.beta;
    const gms_task task = task_of(p), swapped = gms_swapped_task(&task), expected = task_of(transposed);
    cr_expect_arr_eq(&swapped.gemm, &expected.gemm, sizeof expected.gemm);
    cr_expect_eq(swapped.invariant, GMS_INVARIANT_COLUMNS);
}

Test(task, alignment)
{
    const gms_matrix halves = gms_row_major(address(A_AT), GMS_F16, 8, 8, 64);
    cr_expect_eq(alignment_of(halves, 1), 16);
    cr_expect_eq(alignment_of(gms_block(halves, 0, 2, 4, 4), 1), 4);
    cr_expect_eq(alignment_of(gms_batched(halves, 516), 2), 8);
    cr_expect_eq(alignment_of(gms_batched(halves, 516), 1), 16);
    cr_expect_eq(alignment_of(gms_col_major(address(A_AT), GMS_F16, 8, 8, 9), 1), 2);
    cr_expect_eq(alignment_of(gms_col_major(address(A_AT), GMS_F16, 8, 1, 9), 1), 16);
    cr_expect_eq(alignment_of(gms_pointer_array(halves, address(B_AT)), 2), 2);
    const gms_matrix bits = gms_row_major(address(A_AT), GMS_B1, 8, 256, 256);
    cr_expect_eq(alignment_of(bits, 1), 16);
    cr_expect_eq(alignment_of(gms_block(bits, 0, 32, 8, 8), 1), 4);
    cr_expect_eq(alignment_of(gms_block(bits, 0, 3, 8, 8), 1), 1);
}
