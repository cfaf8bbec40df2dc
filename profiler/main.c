/* The gemmsmith command. See docs/profiler.md. */
#include "commands/commands.h"
#include "environment.h"
#include "kernel_packs.h"

static const command *const commands[] = {
    &profile_command, &explain_command,  &tune_command,      &bench_command, &report_command,
    &verify_command,  &accuracy_command, &calibrate_command, &list_command,  &run_command};

static void print_usage(FILE *to)
{
    fputs("usage: gemmsmith COMMAND [FLAGS]\n\n", to);
    for (int i = 0; i < COUNT_OF(commands); i++)
        fprintf(to, "  %-11s%s\n", commands[i]->name, commands[i]->summary);
    fputs("\n`gemmsmith COMMAND --help` lists a command's flags; `gemmsmith --version` gives the version.\n"
          "Exit status: 0 done, 1 a wrong result or a failure, 2 bad usage or nothing matched.\n",
          to);
}

static const command *command_named(const char *name)
{
    nearest search = {.typed = name};
    for (int i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(commands[i]->name, name) == 0)
            return commands[i];
        consider(&search, commands[i]->name);
    }
    die(EXIT_USAGE, "there is no command '%s'; did you mean '%s'? See `gemmsmith --help`.", name,
        search.name);
}

/* Every context that the command opens then loads them, and so does a program that it runs. */
static void add_packs(const char *list)
{
    words paths = split_words(list ? list : "", ',');
    for (int i = 0; list && i < paths.count; i++) {
        if (strchr(paths.at[i], ':'))
            die(EXIT_USAGE, "--packs has '%s'; it is a comma list, of paths without colons", paths.at[i]);
        append_to_variable(GMS_PACKS_VARIABLE, paths.at[i]);
    }
    free_words(&paths);
    if (gms_load_listed_packs(NULL) != GMS_OK)
        die(EXIT_USAGE, "%s", gms_last_error());
}

int main(int count, char **strings)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (count < 2) {
        print_usage(stderr);
        return EXIT_USAGE;
    }
    if (strcmp(strings[1], "--version") == 0) {
        printf("gemmsmith %s\n", gms_version());
        return EXIT_DONE;
    }
    if (strcmp(strings[1], "--help") == 0 || strcmp(strings[1], "-h") == 0 ||
        strcmp(strings[1], "help") == 0) {
        print_usage(stdout);
        return EXIT_DONE;
    }
    const command *command = command_named(strings[1]);
    arguments arguments = parse_arguments(command, count - 2, strings + 2);
    add_packs(flag_value(&arguments, "packs"));
    const int status = command->run(&arguments);
    free_arguments(&arguments);
    if (fflush(stdout) != 0 || ferror(stdout))
        die(EXIT_FAILED, "some of the output could not be written");
    return status;
}
