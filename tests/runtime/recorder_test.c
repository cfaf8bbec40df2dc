/* $GEMMSMITH_RECORD. A program is a forked process, since the file is complete only when it has exited. */
#include "fixtures.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define HEADER "gemmsmith-workload 1\n"
#define KEY(m) "m=" #m " n=4 k=4 batch=1 A=f32:row:align16 B=f32:row:align16 D=f32:row:align16 "

static void start(void)
{
    enter_scratch_folder();
    setenv("GEMMSMITH_RECORD", "work", true);
}

TestSuite(recorder, .init = start);

/* Criterion's assertions do not work in a child. */
static void multiply(int64_t m, int calls)
{
    static _Alignas(16) float a[64], b[16], d[64];
    gms_context *gms;
    const gms_problem problem =
        gms_product(gms_row_major(a, GMS_F32, m, 4, 4), gms_row_major(b, GMS_F32, 4, 4, 4),
                    gms_row_major(d, GMS_F32, m, 4, 4));
    if (gms_open(&gms, "host") != GMS_OK)
        abort();
    for (int i = 0; i < calls; i++)
        if ((gms_gemm(gms, &problem, NULL) == GMS_OK) != (m >= 0))
            abort();
    gms_close(gms);
}

static void launch(void (*program)(void))
{
    if (fork() == 0) {
        program();
        exit(EXIT_SUCCESS);
    }
}

static int wait_for_one(void)
{
    int status;
    return wait(&status) > 0 ? status : -1;
}

static void run(void (*program)(void))
{
    launch(program);
    cr_assert_eq(wait_for_one(), 0);
}

static void two_problems(void)
{
    multiply(2, 1000);
    multiply(0, 1);
    multiply(-1, 1);
    multiply(3, 7);
}

Test(recorder, counts_each_problem_that_ran)
{
    run(two_problems);
    cr_assert_str_eq(text_of("work"), HEADER KEY(2) "calls=1000\n" KEY(3) "calls=7\n");
}

Test(recorder, adds_to_a_file_and_keeps_its_other_lines)
{
    write_text("work", HEADER "# mine\r\n" KEY(3) "calls=5 # decode\r\nnot an entry");
    run(two_problems);
    cr_assert_str_eq(text_of("work"),
                     HEADER "# mine\r\n" KEY(3) "calls=12 # decode\r\nnot an entry\n" KEY(2) "calls=1000\n");
}

Test(recorder, eight_processes_share_a_file)
{
    for (int i = 0; i < 8; i++)
        launch(two_problems);
    for (int i = 0; i < 8; i++)
        cr_assert_eq(wait_for_one(), 0);
    cr_assert_str_eq(text_of("work"), HEADER KEY(2) "calls=8000\n" KEY(3) "calls=56\n");
}

static void killed(void)
{
    multiply(2, 1000);
    (void)raise(SIGKILL);
}

static void one_more(void)
{
    multiply(2, 1);
}

Test(recorder, a_kill_loses_under_a_ninth_of_the_calls)
{
    launch(killed);
    cr_assert(WIFSIGNALED(wait_for_one()));
    run(one_more);
    const long calls = strtol(text_of("work") + strlen(HEADER KEY(2) "calls="), NULL, 10);
    cr_assert(calls > 889 && calls <= 1001, "%s", text_of("work"));
}

static void forking_and_moving(void)
{
    multiply(2, 100);
    if (mkdir("elsewhere", 0700) != 0 || chdir("elsewhere") != 0)
        abort();
    launch(one_more);
    if (wait_for_one() != 0)
        abort();
}

Test(recorder, a_child_counts_only_its_own_calls)
{
    run(forking_and_moving);
    cr_assert_str_eq(text_of("work"), HEADER KEY(2) "calls=101\n");
}

Test(recorder, leaves_another_kind_of_file_alone)
{
    write_text("work", "gemmsmith-tuning 1\n");
    const char *log = capture_log(GMS_LOG_WARN);
    two_problems();
    cr_assert(strstr(log, "not recording: ") && strchr(log, '\n') == strrchr(log, '\n'), "%s", log);
    cr_assert_str_eq(text_of("work"), "gemmsmith-tuning 1\n");
}
