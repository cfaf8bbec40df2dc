/* The profiler's judgement: it must catch every planted fault, on whichever device the tests run. */
#include "../../profiler/checks/numbers.h"
#include "reference.h"
#include "shell.h"

#define PLANT(fault) "'" PLANTED_FAULT "' " fault " --type=f32 --m=9 --n=7 --k=33 --batch=2 --lda=35 --ldd=11"

Test(profiler_checks, pass_a_right_result)
{
    ASSERT_SAYS(shell(0, PLANT("none")), "right");
    ASSERT_SAYS(shell(0, PLANT("none") " --data=integers --alpha=2 --beta=-1"), "right");
}

Test(profiler_checks, catch_one_slightly_wrong_element)
{
    ASSERT_SAYS(shell(1, PLANT("one-element")), "1 wrong in D, 0 written outside it; the first is D(1, 2)");
}

Test(profiler_checks, hold_integer_data_to_the_last_bit)
{
    ASSERT_SAYS(shell(0, PLANT("last-bit")), "right");
    ASSERT_SAYS(shell(1, PLANT("last-bit") " --data=integers"), "1 wrong in D");
}

Test(profiler_checks, catch_a_sum_that_stops_early)
{
    ASSERT_SAYS(shell(1, PLANT("short-k")), "D(0, 0) of matrix 0");
}

Test(profiler_checks, catch_elements_that_were_not_written)
{
    ASSERT_SAYS(shell(1, PLANT("short-batch")), "63 wrong in D");
    ASSERT_SAYS(shell(1, PLANT("short-batch")), "of matrix 1: nan (never written)");
}

Test(profiler_checks, catch_padding_that_reaches_a_result)
{
    ASSERT_SAYS(shell(1, PLANT("reads-padding") " --device=host"), "nan");
}

Test(profiler_checks, catch_stores_around_d)
{
    ASSERT_SAYS(shell(1, PLANT("before")), "0 wrong in D, 1 written outside it; the first is outside, -1 ");
    ASSERT_SAYS(shell(1, PLANT("between")), "0 wrong in D, 1 written outside it; the first is outside, 9 ");
    ASSERT_SAYS(shell(1, PLANT("after")), "0 wrong in D, 1 written outside it; the first is outside, 152 ");
}

static void assert_same_numbers(gms_type type, number_format format)
{
    for (uint64_t code = 0; code + 1 < 1U << format.bits; code++) {
        const uint64_t next = code + 1;
        double value[2], above[2];
        gms_read_element(&code, type, 0, value);
        gms_read_element(&next, type, 0, above);
        const double decoded = decode(format, code);
        if (isfinite(*value) ? decoded != *value : !isnan(decoded))
            cr_assert_fail("%s code %d decodes to %g", gms_type_name(type), (int)code, decoded);
        for (int quarter = 1; quarter <= 4 && isfinite(*value + *above); quarter++) {
            const double between[2] = {*value + (*above - *value) * quarter / 4, 0};
            uint64_t rounded = 0;
            gms_write_element(&rounded, type, 0, between);
            if (encode(format, *between) != rounded)
                cr_assert_fail("%g rounds to another %s", *between, gms_type_name(type));
        }
    }
}

Test(profiler_checks, round_every_narrow_number_as_the_reference_does)
{
    assert_same_numbers(GMS_F16, (number_format){16, 5, true, false, 65504});
    assert_same_numbers(GMS_BF16, (number_format){16, 8, true, false, 0x1.FEp127});
    assert_same_numbers(GMS_E4M3, (number_format){8, 4, true, false, 448});
    assert_same_numbers(GMS_E5M2, (number_format){8, 5, true, false, 57344});
    assert_same_numbers(GMS_E4M3FNUZ, (number_format){8, 4, true, true, 240});
    assert_same_numbers(GMS_E5M2FNUZ, (number_format){8, 5, true, true, 57344});
    assert_same_numbers(GMS_S8, (number_format){8, 0, true, false, 127});
    assert_same_numbers(GMS_U4, (number_format){4, 0, false, false, 15});
}

Test(profiler_checks, draw_standard_normal_numbers)
{
    enum { COUNT = 200000 };
    double sum = 0, squares = 0, fourth_powers = 0;
    for (uint64_t i = 0; i < COUNT; i++) {
        const double x = normal_of(scramble(i));
        sum += x;
        squares += x * x;
        fourth_powers += x * x * x * x;
    }
    cr_assert_float_eq(sum / COUNT, 0, 0.01);
    cr_assert_float_eq(squares / COUNT, 1, 0.02);
    cr_assert_float_eq(fourth_powers / COUNT, 3, 0.1);
}
