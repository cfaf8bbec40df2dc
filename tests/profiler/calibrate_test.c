/* gemmsmith calibrate, and the cost files that it writes. */
#include "shell.h"

#include <stdlib.h>

#define KERNEL "sm_90a_simt_f32_64x64x32_w32x32_s3_u16"
#define PROFILE CLI "profile" ON_SIMULATOR " --type=f32 --kernels=" KERNEL ":plain "

TestSuite(calibrate, .init = enter_shell_folder);

/* The predicted time of one product, under a cost file. */
static double predicted_us(const char *costs)
{
    shell(0, "GEMMSMITH_COSTS=%s " PROFILE "--m=192 --n=128 --k=96 --output=one.csv", costs);
    return strtod(csv_column("one.csv", "predicted_us"), NULL);
}

Test(calibrate, a_seed_names_its_problems)
{
    shell(0, CLI "calibrate --draw=a.csv --count=60 && " CLI
                 "calibrate --draw=b.csv --count=60 && cmp a.csv b.csv");
    shell(1, CLI "calibrate --draw=c.csv --count=60 --seed=2 && cmp a.csv c.csv");
    ASSERT_SAYS(shell(0, "sort -u a.csv | wc -l"), "61");
}

Test(calibrate, recovers_the_constants_behind_some_timings)
{
    save_file("true.costs", "gemmsmith-costs 1\n" KERNEL " fixed_us=9 fma_ns=2500\n");
    shell(0, "GEMMSMITH_COSTS=true.costs " PROFILE
             "--m=64,256 --n=64,320 --k=32,160,512 --output=predicted.csv");
    shell(0,
          "sed '1s/,us,predicted_us,/,unused,us,/; s/,predicted,/,screened,/' predicted.csv > timings.csv");
    ASSERT_SAYS(shell(0, CLI "calibrate" ON_SIMULATOR " --timings=timings.csv --output=fitted.costs"),
                "after: ");
    const double wanted = predicted_us("true.costs");
    cr_assert_lt(predicted_us(""), 0.7 * wanted);
    cr_assert_float_eq(predicted_us("fitted.costs"), wanted, 0.08 * wanted);
}

Test(calibrate, needs_a_clock_or_timings_and_an_output)
{
    ASSERT_SAYS(shell(2, CLI "calibrate" ON_SIMULATOR " --output=x.costs"), "has no clock");
    ASSERT_SAYS(shell(2, CLI "calibrate" ON_SIMULATOR), "--output");
    save_file("sizes.csv", "m,n,k\n8,8,8\n");
    ASSERT_SAYS(shell(2, CLI "calibrate" ON_SIMULATOR " --timings=sizes.csv --output=x.costs"),
                "no measured time");
    shell(1, "test -e x.costs");
}

Test(calibrate, a_cost_file_reads_the_same_as_editors_save_it)
{
    save_file("clean.costs", "gemmsmith-costs 1\n" KERNEL " fixed_us=50\n");
    save_file("edited.costs",
              "\xEF\xBB\xBF# mine\r\ngemmsmith-costs  1\r\n\r\nsm_90a_gone start=1\r\n " KERNEL
              "\tfixed_us=5e1 ");
    const double clean = predicted_us("clean.costs");
    cr_assert_geq(clean, 50);
    cr_assert_eq(predicted_us("edited.costs"), clean);
}

Test(calibrate, a_bad_cost_file_gets_its_line_and_cause)
{
    static const char *const cases[][2] = {
        {"gemmsmith-costs 2\n", "must start with \"gemmsmith-costs 1\""},
        {"gemmsmith-costs 1\n" KERNEL " fixed_us=1,5\n", "bad.costs:2: \"fixed_us=1,5\""},
        {"gemmsmith-costs 1\n\n" KERNEL " fixd_us=1\n", "bad.costs:3: \"fixd_us=1\""},
        {"gemmsmith-costs 1\n" KERNEL " fixed_us=-1\n", "a positive number"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        save_file("bad.costs", cases[i][0]);
        ASSERT_SAYS(shell(1, "GEMMSMITH_COSTS=bad.costs " PROFILE "--m=8 --n=8 --k=8"), cases[i][1]);
    }
}
