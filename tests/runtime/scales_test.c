/* The rules for scales, zero points and bit operations, and their normal form. */
#include "fixtures.h"
#include "problem/scales.h"
#include "tuning/tuning_entry.h"

static gms_matrix scales_of(gms_type type, int64_t rows, int64_t cols)
{
    return gms_row_major(address(FREE_AT), type, rows, cols, cols);
}

/* A, which is 6x4, has a scale for each block of 4x3. */
static gms_problem blocked(gms_type a, gms_type b, gms_type d)
{
    gms_problem p = typed_problem(a, b, d);
    p.a = gms_scaled(p.a, scales_of(GMS_F32, 2, 2), 4, 3);
    return p;
}

static gms_problem fp8(void)
{
    return blocked(GMS_E4M3, GMS_E4M3, GMS_BF16);
}

Test(scales, the_structs_keep_their_sizes)
{
    cr_expect_eq(sizeof(gms_matrix), 256);
    cr_expect_eq(sizeof(gms_problem), 1640);
    cr_expect_eq(sizeof(gms_pointers), 256);
}

Test(scales, bad_descriptions_are_named)
{
    REFUSED_WITH(fp8(), p.a = gms_scaled(p.a, scales_of(GMS_F32, 1, 2), 4, 3), INVALID,
                 "a: gms_scaled got scales with 1 rows; with block_rows 4 they must have 2");
    REFUSED_WITH(fp8(), p.b = gms_scaled(p.b, scales_of(GMS_F32, 1, 1), GMS_ALL, 1), INVALID,
                 "b: gms_scaled got scales with 1 cols; with block_cols 1 they must have 8");
    REFUSED_WITH(fp8(), p.b = gms_scaled(p.b, scales_of(GMS_F32, 1, 1), 0, GMS_ALL), INVALID,
                 "b.scales.block_rows is 0; it must be GMS_ALL, or from 1");
    REFUSED_WITH(fp8(), p.a = gms_scaled(p.a, gms_pointer_array(scales_of(GMS_F32, 2, 2), address(8)), 4, 3),
                 INVALID, "scales that are a pointer array");
    REFUSED_WITH(fp8(), p.a.scales.data = NULL, INVALID, "a.scales.data is NULL");
    REFUSED_WITH(fp8(), p.a.scales.data = address(FREE_AT + 2), INVALID, "must be aligned to 4 bytes");
    REFUSED_WITH(fp8(), p.a.scales.row_stride = -2, INVALID, "a.scales.row_stride is -2");
    REFUSED_WITH(fp8(), p.a.scales.data = address(D_AT + 8), INVALID, "overlaps a.scales");
    REFUSED_WITH(fp8(), p.b = gms_with_zero_points(p.b, address(C_AT)), INVALID, "start from gms_scaled");
    REFUSED_WITH(fp8(), p.a = gms_block(p.a, 1, 0, 5, 4), INVALID, "got row 1; it must be a multiple of 4");
}

Test(scales, none_is_ever_ignored)
{
    REFUSED_WITH(blocked(GMS_F16, GMS_F16, GMS_F16), (void)p, UNSUPPORTED,
                 "a has scales, and its type is f16");
    REFUSED_WITH(blocked(GMS_F16, GMS_U4, GMS_F16), (void)p, UNSUPPORTED,
                 "a has scales, and its type is f16");
    REFUSED_WITH(blocked(GMS_B1, GMS_B1, GMS_S32), (void)p, UNSUPPORTED, "its type is b1");
    REFUSED_WITH(blocked(GMS_S8, GMS_S8, GMS_S32), (void)p, UNSUPPORTED,
                 "d.type is s32, which holds exact sums");
    REFUSED_WITH(blocked(GMS_S8, GMS_S8, GMS_F32), (void)p, UNSUPPORTED, "a has scales by block");
    REFUSED_WITH(blocked(GMS_U4, GMS_F16, GMS_F16), p.a.scales.type = GMS_F64, UNSUPPORTED,
                 "f16, bf16 or f32");
    REFUSED_WITH(fp8(), p.a.scales.type = GMS_F16, UNSUPPORTED, "a.scales.type is f16; it must be f32");
    REFUSED_WITH(fp8(), p.a = gms_with_zero_points(p.a, address(C_AT)), UNSUPPORTED, "a has zero points");
    REFUSED_WITH(fp8(), p.d = gms_scaled(p.d, scales_of(GMS_F32, 1, 1), GMS_ALL, GMS_ALL), UNSUPPORTED,
                 "d has scales; only a and b");
    REFUSED_WITH(fp8(), p.bit_op = GMS_BIT_XOR, INVALID, "bit_op is 1; it must be 0 unless a and b are b1");
    REFUSED_WITH(typed_problem(GMS_B1, GMS_B1, GMS_S32), p.bit_op = 3, INVALID, "bit_op is 3");
    REFUSED_WITH(typed_problem(GMS_S8, GMS_S8, GMS_F32), p.c = gms_row_major(address(C_AT), GMS_S32, 6, 8, 8),
                 UNSUPPORTED, "both must be s32, or neither");
}

Test(scales, views_carry_them)
{
    const gms_matrix corner = gms_transposed(gms_block(fp8().a, 4, 3, 2, 1));
    cr_expect_eq(corner.fault, 0);
    cr_expect_eq(corner.scales.offset, 3);
    cr_expect(corner.scales.block_rows == 3 && corner.scales.block_cols == 4);
    cr_expect(corner.scales.row_stride == 1 && corner.scales.col_stride == 2);
    cr_expect_eq(gms_block(fp8().a, 5, 1, 1, 2).fault, 0, "a view may lie inside one block");
}

Test(scales, those_of_whole_lines_go_to_the_epilogue)
{
    gms_problem p = typed_problem(GMS_S8, GMS_U8, GMS_S8);
    p.b = gms_scaled(p.b, scales_of(GMS_F32, 1, 8), GMS_ALL, 1);
    p.alpha = gms_real(0.5);
    const gms_task task = task_of(p), swapped = gms_swapped_task(&task);
    cr_expect_eq(task.features, GMS_FEATURE_LINE_SCALES | GMS_FEATURE_CONVERSION);
    cr_expect_eq(task.gemm.out.alpha.value.f32[0], 0.5F);
    cr_expect(!task.gemm.out.row_scales.address && task.gemm.out.col_scales.stride == 1);
    cr_expect(!swapped.gemm.out.col_scales.address && swapped.gemm.out.row_scales.address == FREE_AT);

    p.a = gms_scaled(p.a, scales_of(GMS_F32, 1, 1), p.a.rows, p.a.cols);
    cr_expect_eq(task_of(p).gemm.out.row_scales.address, FREE_AT, "one block covers all of A");
}

Test(scales, a_panel_may_start_inside_a_block)
{
    const gms_task whole = task_of(fp8());
    gms_task panel = whole;
    gms_advance_scales(&panel, 3, 0, 0);
    cr_expect_eq(whole.features, GMS_FEATURE_BLOCK_SCALES);
    for (uint32_t row = 0; row < 3; row++)
        cr_expect_eq(panel.a_scales.address + gms_scale_offset(&panel.a_scales, 0, row, 3),
                     whole.a_scales.address + gms_scale_offset(&whole.a_scales, 0, 3 + row, 3));
}

Test(scales, the_tuning_key_tells_them_apart)
{
    gms_problem bits = typed_problem(GMS_B1, GMS_B1, GMS_S32);
    bits.bit_op = GMS_BIT_SIGNS;
    const gms_task tasks[] = {task_of(fp8()), task_of(bits)};
    const char *const fields[] = {" scales-a=f32:4x3 ", " bit-op=signs "};
    for (int i = 0; i < 2; i++) {
        const gms_tuning_entry entry = {"gpu", gms_tuning_key_of(&tasks[i], SM_COUNT), "variant", {0}};
        char line[512] = "", reason[GMS_REASON_BYTES];
        FILE *text = fmemopen(line, sizeof line - 1, "w");
        gms_print_entry(text, &entry, 1);
        fclose(text);
        gms_tuning_entry read;
        cr_expect(strstr(line, fields[i]), "%s", line);
        cr_assert(gms_parse_entry(line, &read, reason), "%s", reason);
        cr_expect_arr_eq(&read.key, &entry.key, sizeof read.key);
    }
}
