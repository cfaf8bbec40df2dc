/* $GEMMSMITH_RECORD, in a program that links the library. */
#include "profiler/shell.h"

#include <stdlib.h>

#define USER "GEMMSMITH_RECORD=work '" GEMMSMITH_USER "' "
#define TWO_PROBLEMS USER "2x1000 0x1 -1x1 3x7"
#define HEADER "gemmsmith-workload 1\n"
#define KEY(m) "m=" #m " n=4 k=4 batch=1 A=f32:row:align16 B=f32:row:align16 D=f32:row:align16 "

TestSuite(recorder, .init = enter_shell_folder);

Test(recorder, counts_each_problem_that_ran)
{
    cr_assert_str_eq(shell(0, TWO_PROBLEMS " && cat work"), HEADER KEY(2) "calls=1000\n" KEY(3) "calls=7\n");
}

Test(recorder, adds_to_a_file_and_keeps_its_other_lines)
{
    save_file("work", HEADER "# mine\r\n" KEY(3) "calls=5 # decode\r\nnot an entry");
    cr_assert_str_eq(shell(0, TWO_PROBLEMS " && cat work"),
                     HEADER "# mine\r\n" KEY(3) "calls=12 # decode\r\nnot an entry\n" KEY(2) "calls=1000\n");
}

Test(recorder, eight_processes_share_a_file)
{
    cr_assert_str_eq(shell(0, "for i in $(seq 8); do " TWO_PROBLEMS " & done; wait; cat work"),
                     HEADER KEY(2) "calls=8000\n" KEY(3) "calls=56\n");
}

Test(recorder, a_kill_loses_under_a_ninth_of_the_calls)
{
    shell(0, "! " USER "2x1000 kill");
    const long calls = strtol(shell(0, USER "2x1 && sed -n 's/.*calls=//p' work"), NULL, 10);
    cr_assert(calls > 889 && calls <= 1001, "%ld calls", calls);
}

Test(recorder, a_child_counts_only_its_own_calls)
{
    cr_assert_str_eq(shell(0, USER "2x100 fork 2x1 && cat work"), HEADER KEY(2) "calls=101\n");
}

Test(recorder, leaves_another_kind_of_file_alone)
{
    save_file("work", "gemmsmith-tuning 1\n");
    cr_assert_str_eq(shell(0, TWO_PROBLEMS " 2> said && grep -c 'not recording: ' said && cat work"),
                     "1\ngemmsmith-tuning 1\n");
}

Test(recorder, records_a_plan_as_it_was_looked_up)
{
    const char *recorded = shell(0, USER "plan && cat work");
    ASSERT_SAYS(recorded, " A=f32:row:align4 ");
    ASSERT_SAYS(recorded, " workspace=4096 calls=1\n");
}
