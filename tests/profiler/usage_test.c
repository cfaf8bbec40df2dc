/* Command lines, good and bad. */
#include "shell.h"

#define PROFILE CLI "profile --device=host "

TestSuite(profiler_usage, .init = enter_shell_folder);

Test(profiler_usage, every_command_has_help)
{
    const char *commands[] = {"list", "profile", "tune", "report", "explain", "verify", "bench"};
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
        ASSERT_SAYS(shell(0, CLI "--help"), commands[i]);
        ASSERT_SAYS(shell(0, CLI "%s --help", commands[i]), "--");
    }
    ASSERT_SAYS(shell(0, CLI "profile --help"), "--lda, --ldb, --ldc, --ldd=N");
    ASSERT_SAYS(shell(2, CLI), "usage: gemmsmith COMMAND");
}

/* Flags are read in order, so a final --help is reached only if all before it are taken. */
Test(profiler_usage, every_flag_in_a_commands_help_is_taken)
{
    const char *taken = shell(0, "for command in $(" CLI "--help | sed -n 's/^  \\([a-z]*\\) .*/\\1/p'); do "
                                 "flags=$(" CLI "$command --help | sed -En 's/^  (--[^ =,]+(, --[^ "
                                 "=,]+)*=?).*/\\1/p' | sed 's/,/=/g; s/=/=1/g'); " CLI
                                 "$command $flags --help > /dev/null || exit; echo $command $flags; done");
    ASSERT_SAYS(taken, " --count=1 ");
    ASSERT_SAYS(taken, " --cta_m=1 --cta_n=1 ");
    ASSERT_SAYS(taken, " --retune ");
}

Test(profiler_usage, output_that_is_lost_is_a_failure)
{
    ASSERT_SAYS(shell(1, CLI "list > /dev/full"), "could not be written");
}

Test(profiler_usage, a_misspelling_gets_the_nearest_name)
{
    ASSERT_SAYS(shell(2, CLI "proflie"), "did you mean 'profile'?");
    ASSERT_SAYS(shell(2, PROFILE "--bacth=2"), "did you mean --batch?");
    ASSERT_SAYS(shell(2, CLI "verify --kernel=x"), "did you mean --kernels?");
}

Test(profiler_usage, a_bad_value_is_named_with_its_rule)
{
    const char *cases[][2] = {
        {"--m=0", "--m is '0': expected a whole number from 1"},
        {"--k=1.5", "--k is '1.5'"},
        {"--n=8,", "--n is ''"},
        {"--m=64:8", "a range is FIRST:LAST[:STEP]"},
        {"--m=8:64:0", "a range is FIRST:LAST[:STEP]"},
        {"--m=1:2000 --n=1:2000", "more than 1000000 problems"},
        {"--A=f61", "the type must be f16, bf16"},
        {"--B=f16:diagonal", "expected TYPE:row or TYPE:column"},
        {"--alpha=1+2", "such as 0.5 or 1-2i"},
        {"--beta=nan", "--beta is 'nan'"},
        {"--math=quick", "expected default|strict|fast|tf32"},
        {"--top=-1", "--top is '-1'"},
        {"--m", "--m needs a value"},
        {"--save=yes", "--save takes no value"},
        {"--top=8 --top=9", "--top is given twice"},
        {"stray", "does not expect 'stray'"},
        {"--k=8 --lda=4", "lda is 4, but a row has 8 elements"},
        {"--m=1e12 --k=1e12", "operand a would take over"},
        {"--A=f16 --B=f32", "f16"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        ASSERT_SAYS(shell(2, PROFILE "%s", cases[i][0]), cases[i][1]);
}

Test(profiler_usage, a_filter_that_matches_nothing_says_which)
{
    ASSERT_SAYS(shell(2, CLI "list --kernels='*,nonesuch*'"), "--kernels: 'nonesuch*' matches no kernel");
    ASSERT_SAYS(shell(2, CLI "verify --kernels=nonesuch" ON_SIMULATOR), "'nonesuch' matches no kernel");
    ASSERT_SAYS(shell(2, CLI "profile --m=8 --kernels='*:nonesuch'" ON_SIMULATOR), "no variant of --kernels");
    ASSERT_SAYS(shell(2, CLI "verify --device=host"), "no kernels for 'host'");
}

Test(profiler_usage, failures_that_are_not_usage_exit_with_1)
{
    ASSERT_SAYS(shell(1, PROFILE "--m=1 --n=1 --k=1 --output=absent/out.csv"), "cannot write absent/out.csv");
    ASSERT_SAYS(shell(1, PROFILE "--m=1 --n=1 --k=1 --output=/dev/full"), "cannot write /dev/full");
    ASSERT_SAYS(shell(1, CLI "profile --device=abacus"), "abacus");
}

Test(profiler_usage, lists_and_ranges_give_every_combination)
{
    shell(0, PROFILE "--m=2:7:2 --n 3 --k=4,5 --output=out.csv");
    ASSERT_COLUMN("out.csv", "m", "2 4 6 2 4 6");
    ASSERT_COLUMN("out.csv", "n", "3 3 3 3 3 3");
    ASSERT_COLUMN("out.csv", "k", "4 4 4 5 5 5");
}

Test(profiler_usage, a_field_overrides_the_shorthand_that_sets_it)
{
    shell(0, PROFILE
          "--m=2 --n=2 --k=2 --D=f32:row --type=e4m3 --transb=T --offset-b=1 --offset=3 --output=out.csv");
    ASSERT_COLUMN("out.csv", "B", "e4m3:row");
    ASSERT_COLUMN("out.csv", "D", "f32:row");
    ASSERT_COLUMN("out.csv", "offset-a", "3");
    ASSERT_COLUMN("out.csv", "offset-b", "1");
}
