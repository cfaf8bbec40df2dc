/* The test runner. Each test gets a fresh process, which runs the constructor but not main. */
#include <criterion/criterion.h>
#include <criterion/hooks.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define SCRATCH_VARIABLE "GEMMSMITH_TEST_SCRATCH"

static bool ran_nothing;

/* Each test gets a tuning file and a data folder of its own, so none sees the user's or another test's. */
__attribute__((constructor)) static void isolate_test(void)
{
    const char *scratch = getenv(SCRATCH_VARIABLE);
    char path[PATH_MAX];
    if (!scratch)
        return;
    (void)snprintf(path, sizeof path, "%s/%d.tuning", scratch, getpid());
    setenv("GEMMSMITH_TUNING", path, true);
    (void)snprintf(path, sizeof path, "%s/%d.data", scratch, getpid());
    setenv("XDG_DATA_HOME", path, true);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *position)
{
    (void)status, (void)kind, (void)position;
    return remove(path);
}

ReportHook(POST_ALL)(struct criterion_global_stats *stats)
{
    ran_nothing = stats->tests_passed + stats->tests_failed == 0;
}

/* A test process finds main by its exported name, to go round it. */
__attribute__((visibility("default"))) int main(int argc, char **argv)
{
    struct criterion_test_set *tests = criterion_initialize();
    bool passed = true;
    if (criterion_handle_args(argc, argv, true)) {
        char scratch[] = P_tmpdir "/gemmsmith-tests-XXXXXX";
        if (!mkdtemp(scratch)) {
            perror(scratch);
            return EXIT_FAILURE;
        }
        setenv(SCRATCH_VARIABLE, scratch, true);
        setenv("GEMMSMITH_DEVICE", "sim:sm_90a", false);
        passed = criterion_run_all_tests(tests);
        nftw(scratch, remove_entry, FOPEN_MAX, FTW_DEPTH | FTW_PHYS);
    }
    criterion_finalize(tests);
    if (ran_nothing)
        (void)fputs("No test ran: the filter matches none, or all were skipped.\n", stderr);
    return passed && !ran_nothing ? EXIT_SUCCESS : EXIT_FAILURE;
}
