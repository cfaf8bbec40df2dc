#include "flags.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>

enum { LONGEST_NAME = 64, HELP_COLUMN = 24 };

static int smaller(int a, int b)
{
    return a < b ? a : b;
}

static int edit_distance(const char *typed, const char *name)
{
    const int length = (int)strnlen(name, LONGEST_NAME);
    int row[LONGEST_NAME + 1];
    for (int j = 0; j <= length; j++)
        row[j] = j;
    for (int i = 0; typed[i]; i++) {
        int diagonal = row[0]++;
        for (int j = 1; j <= length; j++) {
            const int replaced = diagonal + (tolower((unsigned char)typed[i]) != tolower(name[j - 1]));
            diagonal = row[j];
            row[j] = smaller(replaced, smaller(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

void consider(nearest *search, const char *candidate)
{
    const int distance = edit_distance(search->typed, candidate);
    if (!search->name || distance < search->distance) {
        search->name = candidate;
        search->distance = distance;
    }
}

/* ---- Help ---- */

static void print_entry(const char *usage, const char *help)
{
    if ((int)strlen(usage) < HELP_COLUMN - 3)
        printf("  %-*s%s\n", HELP_COLUMN - 2, usage, help);
    else
        printf("  %s\n%*s%s\n", usage, HELP_COLUMN, "", help);
}

static void print_fields(void)
{
    puts("\nThe problem. Each flag takes a comma list, and numbers take FIRST:LAST[:STEP] too. The run "
         "covers\n"
         "every combination.");
    for (int i = 0; i < field_count;) {
        const field *first = &fields[i];
        text usage = format_text("--%s", first->name);
        for (i++; i < field_count && !fields[i].help; i++)
            append_text(&usage, ", --%s", fields[i].name);
        append_text(&usage, "=%s", first->value);
        print_entry(usage.chars, first->help);
    }
}

static _Noreturn void print_help(const command *command)
{
    printf("usage: gemmsmith %s%s%s [FLAGS]\n\n%s.\n\n", command->name, command->operand ? " " : "",
           command->operand ? command->operand : "", command->summary);
    for (const flag *flag = command->flags; flag->name; flag++)
        print_entry(format_text(flag->value ? "--%s=%s" : "--%s", flag->name, flag->value).chars, flag->help);
    if (command->takes_problems)
        print_fields();
    exit(EXIT_DONE);
}

/* ---- Parsing ---- */

static flag find_flag(const command *command, const char *name)
{
    nearest search = {.typed = name};
    for (const flag *flag = command->flags; flag->name; flag++) {
        if (same_name(flag->name, name))
            return *flag;
        consider(&search, flag->name);
    }
    for (int i = 0; i < field_count && command->takes_problems; i++) {
        if (same_name(fields[i].name, name))
            return (flag){fields[i].name, "VALUE", NULL};
        consider(&search, fields[i].name);
    }
    die(EXIT_USAGE, "%s has no flag --%s; did you mean --%s? See `gemmsmith %s --help`.", command->name, name,
        search.name, command->name);
}

/* Takes --name, --name=value or --name value, and returns how many strings that was. */
static int parse_flag(const command *command, const char *string, const char *next, arguments *to)
{
    const char *name = string + strspn(string, "-"), *equals = strchrnul(name, '=');
    const flag flag = find_flag(command, format_text("%.*s", (int)(equals - name), name).chars);
    const bool takes_next = flag.value && !*equals && next && strncmp(next, "--", 2) != 0;
    const char *value = takes_next ? next : *equals ? equals + 1 : "";
    if (flag.value && !*value)
        die(EXIT_USAGE, "--%s needs a value: --%s=%s", flag.name, flag.name, flag.value);
    if (!flag.value && *equals)
        die(EXIT_USAGE, "--%s takes no value", flag.name);
    if (flag_value(to, flag.name))
        die(EXIT_USAGE, "--%s is given twice", flag.name);
    add_word(&to->names, flag.name, strlen(flag.name));
    add_word(&to->values, value, strlen(value));
    return 1 + takes_next;
}

arguments parse_arguments(const command *command, int count, char **strings)
{
    for (int i = 0; i < count; i++)
        if (strcmp(strings[i], "--help") == 0 || strcmp(strings[i], "-h") == 0)
            print_help(command);
    arguments parsed = {0};
    for (int i = 0; i < count;) {
        if (strings[i][0] == '-')
            i += parse_flag(command, strings[i], i + 1 < count ? strings[i + 1] : NULL, &parsed);
        else if (command->operand && !parsed.operand)
            parsed.operand = strings[i++];
        else
            die(EXIT_USAGE, "%s does not expect '%s'. See `gemmsmith %s --help`.", command->name, strings[i],
                command->name);
    }
    if (command->operand && !parsed.operand)
        die(EXIT_USAGE, "usage: gemmsmith %s %s [FLAGS]", command->name, command->operand);
    return parsed;
}

void free_arguments(arguments *arguments)
{
    free_words(&arguments->names);
    free_words(&arguments->values);
}

const char *flag_value(const arguments *arguments, const char *name)
{
    for (int i = 0; i < arguments->names.count; i++)
        if (strcmp(arguments->names.at[i], name) == 0)
            return arguments->values.at[i];
    return NULL;
}

int flag_count(const arguments *arguments, const char *name, int least, int fallback)
{
    const char *value = flag_value(arguments, name);
    int64_t count = fallback;
    if (value && (!parse_count(value, &count) || count < least || count > INT_MAX))
        die(EXIT_USAGE, "--%s is '%s': expected a whole number from %d to %d", name, value, least, INT_MAX);
    return (int)count;
}
