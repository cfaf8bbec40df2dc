/* gemmsmith run, whatever the program. */
#include "preloading.h"
#include "profiler/shell.h"

static void start(void)
{
    enter_shell_folder();
    allow_preloading();
}

TestSuite(run, .init = start);

Test(run, hands_over_arguments_input_and_exit_status)
{
    cr_assert_str_eq(shell(0, CLI "run -- printf '[%%s]' --help 'a b' '' --stats"),
                     "[--help][a b][][--stats]");
    cr_assert_str_eq(shell(0, "echo in | " CLI "run --stats cat -"), "in\n");
    shell(42, CLI "run sh -c 'exit 42'");
}

Test(run, keeps_what_was_preloaded)
{
    ASSERT_SAYS(shell(0, "LD_PRELOAD=libdl.so.2 " CLI "run printenv LD_PRELOAD"), "libdl.so.2:/");
}

Test(run, names_what_is_wrong)
{
    ASSERT_SAYS(shell(2, CLI "run --stats"), "PROGRAM");
    ASSERT_SAYS(shell(2, CLI "run --recrod=x true"), "did you mean --record?");
    ASSERT_SAYS(shell(2, CLI "run --serve=f32,float true"),
                "--serve is \"f32,float\"; it must be a list of types");
    ASSERT_SAYS(shell(2, CLI "run --pool=-1 true"), "--pool is \"-1\"");
    ASSERT_SAYS(shell(127, CLI "run ./absent"), "cannot run './absent': No such file");
    ASSERT_SAYS(shell(126, "touch plain; " CLI "run ./plain"), "Permission denied");
}

Test(run, records_only_into_a_workload_file)
{
    save_file("train.py", "print('precious')\n");
    ASSERT_SAYS(shell(1, CLI "run --record train.py touch ran"), "train.py");
    cr_assert_str_eq(shell(0, "cat train.py; ls"), "print('precious')\ntrain.py\n");
    shell(0, CLI "run --record=work sh -c 'cd / && test -f \"$GEMMSMITH_RECORD\"'");
}

Test(run, works_from_any_folder_that_the_loader_takes)
{
    shell(0, "mkdir -p 'my tools/bin' 'my tools/lib' && cp " CLI "'my tools/bin'");
    ASSERT_SAYS(shell(1, "'my tools/bin/gemmsmith' run true"), "must stay beside its libraries");
    shell(0, "cp '" DROPIN_LIBRARY "' 'my tools/lib' && ln -s 'my tools/bin/gemmsmith' link");
    ASSERT_SAYS(shell(0, "./link run cat /proc/self/maps"), "my tools/lib/libgemmsmith_cublas.so");
    ASSERT_SAYS(shell(1, "mv 'my tools' a:b && a:b/bin/gemmsmith run true"), "takes no path with ':'");
}
