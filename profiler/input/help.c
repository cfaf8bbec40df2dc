/* What --help prints. */
#include "flags.h"

#include <stdlib.h>

enum { HELP_COLUMN = 24 };

static void print_entry(const char *usage, const char *help)
{
    if ((int)strlen(usage) < HELP_COLUMN - 3)
        printf("  %-*s%s\n", HELP_COLUMN - 2, usage, help);
    else
        printf("  %s\n%*s%s\n", usage, HELP_COLUMN, "", help);
}

static void print_fields(void)
{
    puts("\nThe problem. Each flag takes a comma list, and numbers take FIRST:LAST[:STEP] too.\n"
         "The run covers every combination.");
    for (int i = 0; i < field_count;) {
        const field *first = &fields[i];
        text usage = format_text("--%s", first->name);
        for (i++; i < field_count && !fields[i].help; i++)
            append_text(&usage, ", --%s", fields[i].name);
        append_text(&usage, "=%s", first->value);
        print_entry(usage.chars, first->help);
    }
}

void print_help(const command *command)
{
    printf("usage: gemmsmith %s [FLAGS]%s%s\n\n%s.\n\n", command->name, command->operand ? " " : "",
           command->operand ? command->operand : "", command->summary);
    for (const flag *flag = command->flags; flag->name;) {
        const struct flag *first = flag;
        text usage = format_text("--%s", first->name);
        for (flag++; flag->name && !flag->help; flag++)
            append_text(&usage, ", --%s", flag->name);
        if (first->value)
            append_text(&usage, "=%s", first->value);
        print_entry(usage.chars, first->help);
    }
    if (command->takes_problems)
        print_fields();
    if (command->speaks_cutlass)
        puts("\ncutlass_profiler's flags for GEMM work too; docs/profiler.md lists them.");
    exit(EXIT_DONE);
}
