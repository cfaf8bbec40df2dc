/* gemmsmith run: a program, with the drop-in in front of cuBLAS. */
#include "../src/dropin/settings.h"
#include "commands.h"
#include "environment.h"
#include "tuning/recorder.h"
#include "tuning/workload_file.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

/* As a shell's. */
enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

/* The libraries are in lib/ of a build, and in LIBRARY_FOLDER of an installation. */
static void find_dropin(char path[PATH_MAX])
{
    static const char *const places[] = {LIBRARY_FOLDER "/" DROPIN_FILE, "../lib/" DROPIN_FILE};
    char folder[PATH_MAX], candidate[2 * PATH_MAX];
    if (!realpath("/proc/self/exe", folder))
        die(EXIT_FAILED, "cannot find this program's folder: %s", strerror(errno));
    *strrchr(folder, '/') = '\0';
    for (int i = 0; i < COUNT_OF(places); i++) {
        snprintf(candidate, sizeof candidate, "%s/%s", folder, places[i]);
        if (realpath(candidate, path))
            return;
    }
    die(EXIT_FAILED, "cannot find %s/%s; the command must stay beside its libraries", folder, places[0]);
}

/* The loader splits LD_PRELOAD at spaces too, so a path with one is given as a folder and a name. */
static void preload_dropin(void)
{
    char path[PATH_MAX];
    find_dropin(path);
    if (strpbrk(path, ":;"))
        die(EXIT_FAILED, "cannot preload %s: the loader takes no path with ':' or ';'", path);
    const bool has_space = strchr(path, ' ');
    append_to_variable("LD_PRELOAD", has_space ? DROPIN_FILE : path);
    if (has_space) {
        *strrchr(path, '/') = '\0';
        append_to_variable("LD_LIBRARY_PATH", path);
    }
}

/* A bad file is refused now, and the path survives a change of directory. */
static void record_into(const char *file)
{
    char path[PATH_MAX];
    must(gms_tidy_workload_file(file));
    if (!realpath(file, path))
        die(EXIT_FAILED, "cannot find %s: %s", file, strerror(errno));
    set_variable(GMS_RECORD_VARIABLE, path);
}

static int run_program(const arguments *arguments)
{
    const char *types = flag_value(arguments, "serve"), *pool = flag_value(arguments, "pool");
    const char *record = flag_value(arguments, "record");
    dropin_settings checked;
    if ((types && parse_served_types(types, "--serve", &checked.types) != GMS_OK) ||
        (pool && parse_pool_limit(pool, "--pool", &checked.pool_bytes) != GMS_OK))
        die(EXIT_USAGE, "%s", gms_last_error());
    preload_dropin();
    if (types)
        set_variable(SERVE_VARIABLE, types);
    if (pool)
        set_variable(POOL_VARIABLE, pool);
    if (flag_value(arguments, "stats"))
        set_variable(STATS_VARIABLE, "1");
    if (record)
        record_into(record);
    execvp(arguments->program[0], arguments->program);
    const int error = errno;
    die(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, "cannot run '%s': %s", arguments->program[0],
        strerror(error));
}

const command run_command = {
    .name = "run",
    .summary = "Run a program, and serve its cuBLAS GEMM calls",
    .flags =
        (const flag[]){
            {"record", "FILE", "add each problem and its count to this workload file"},
            {"stats", NULL, "at exit, print how many calls were served and passed on, and why"},
            {"serve", "TYPES", "serve only these input types, such as f32,bf16 (all)"},
            {"pool", "MIB", "the most workspace for a call that the program's does not hold (1024)"},
            {0}},
    .operand = "-- PROGRAM [ARGUMENT...]",
    .takes_program = true,
    .run = run_program,
};
