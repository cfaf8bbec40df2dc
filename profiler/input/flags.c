#include "flags.h"
#include "cutlass.h"
#include "spellings.h"

#include <limits.h>
#include <stdlib.h>

/* ---- Parsing ---- */

/* It has no name if the command has no such flag. */
static flag find_flag(const command *command, const char *name)
{
    for (const flag *flag = command->flags; flag->name; flag++)
        if (same_name(flag->name, name))
            return *flag;
    const field *field = command->takes_problems ? field_named(name) : NULL;
    return field ? (flag){field->name, "VALUE", NULL} : (flag){0};
}

static _Noreturn void die_of_unknown_flag(const command *command, const char *name)
{
    nearest search = {.typed = name};
    for (const flag *flag = command->flags; flag->name; flag++)
        consider(&search, flag->name);
    for (int i = 0; i < field_count && command->takes_problems; i++)
        consider(&search, fields[i].name);
    if (command->speaks_cutlass)
        consider_cutlass_flags(&search);
    die(EXIT_USAGE, "%s has no flag --%s; did you mean --%s? See `gemmsmith %s --help`.", command->name, name,
        search.name, command->name);
}

static void store_flag(const command *command, const flag *flag, const char *value, arguments *to)
{
    const bool is_list = flag->value && (strstr(flag->value, "LIST") || strstr(flag->value, "PATTERN") ||
                                         (command->takes_problems && field_named(flag->name)));
    if (flag->value && !*value)
        die(EXIT_USAGE, "--%s needs a value: --%s=%s", flag->name, flag->name, flag->value);
    if (flag->value && !is_list && flag_value(to, flag->name) &&
        strcmp(flag_value(to, flag->name), value) != 0)
        die(EXIT_USAGE, "--%s is given twice", flag->name);
    (is_list ? extend_flag : set_flag)(to, flag->name, value);
}

/* A command's own flags come before other tools' names. */
static const char *name_among_flags(const command *command, const char *typed)
{
    if (find_flag(command, typed).name)
        return typed;
    return command->speaks_cutlass ? short_flag_name(typed) : own_name(typed);
}

/* Takes --name, --name=value or --name value, and returns how many strings that was. */
static int parse_flag(const command *command, const char *string, const char *next, arguments *to)
{
    const char *start = string + strspn(string, "-"), *equals = strchr(start, '=');
    const text typed = format_text("%.*s", (int)strcspn(start, "="), start);
    const char *name = name_among_flags(command, typed.chars);
    const flag flag = find_flag(command, name);
    const bool is_next_a_value = !equals && next && !starts_with(next, "--");
    const char *value = equals ? equals + 1 : is_next_a_value ? next : NULL;
    if (flag.name && !flag.value && !equals) {
        store_flag(command, &flag, "", to);
        return 1;
    }
    if (flag.name && flag.value)
        store_flag(command, &flag, value ? value : "", to);
    else if (command->speaks_cutlass && translate_cutlass_flag(name, value, to))
        return 1 + is_next_a_value;
    else if (flag.name)
        die(EXIT_USAGE, "--%s takes no value", flag.name);
    else
        die_of_unknown_flag(command, typed.chars);
    return 1 + is_next_a_value;
}

static void add_operand(const command *command, const char *string, arguments *to)
{
    if (!command->operand || (to->operand && !command->takes_many))
        die(EXIT_USAGE, "%s does not expect '%s'. See `gemmsmith %s --help`.", command->name, string,
            command->name);
    to->operands.at = (char **)make_room((void *)to->operands.at, to->operands.count, sizeof(char *));
    to->operands.at[to->operands.count++] = copy_string(string);
    to->operand = to->operands.at[0];
}

arguments parse_arguments(const command *command, int count, char **strings)
{
    arguments parsed = {0};
    bool has_flags = true;
    for (int i = 0; i < count && !parsed.program;) {
        if (!has_flags || strings[i][0] != '-') {
            parsed.program = command->takes_program ? &strings[i] : NULL;
            add_operand(command, strings[i++], &parsed);
        } else if (strcmp(strings[i], "--") == 0) {
            has_flags = false;
            i++;
        } else if (strcmp(strings[i], "--help") == 0 || strcmp(strings[i], "-h") == 0) {
            print_help(command);
        } else {
            i += parse_flag(command, strings[i], i + 1 < count ? strings[i + 1] : NULL, &parsed);
        }
    }
    if (command->operand && !parsed.operand)
        die(EXIT_USAGE, "usage: gemmsmith %s [FLAGS] %s", command->name, command->operand);
    translate_cutlass_values(&parsed);
    return parsed;
}

void free_arguments(arguments *arguments)
{
    free_words(&arguments->operands);
    free_words(&arguments->names);
    free_words(&arguments->values);
}

/* ---- Values ---- */

/* Where a flag's value is kept; NULL if it was not given. */
static char **place_of_value(const arguments *arguments, const char *name)
{
    for (int i = 0; i < arguments->values.count; i++)
        if (same_name(arguments->names.at[i], name))
            return &arguments->values.at[i];
    return NULL;
}

const char *flag_value(const arguments *arguments, const char *name)
{
    char **place = place_of_value(arguments, name);
    return place ? *place : NULL;
}

void set_flag(arguments *arguments, const char *name, const char *value)
{
    char **place = place_of_value(arguments, name);
    if (place) {
        free(*place);
        *place = copy_string(value);
        return;
    }
    add_word(&arguments->names, name);
    add_word(&arguments->values, value);
}

void extend_flag(arguments *arguments, const char *name, const char *value)
{
    const char *old = flag_value(arguments, name);
    char *list = format_string("%s%s%s", old ? old : "", old ? "," : "", value);
    set_flag(arguments, name, list);
    free(list);
}

shard flag_shard(const arguments *arguments)
{
    const char *value = flag_value(arguments, "shard");
    shard shard = {0};
    words parts = split_words(value ? value : "1/1", '/');
    if (parts.count != 2 || !parse_count(parts.at[0], &shard.index) ||
        !parse_count(parts.at[1], &shard.count) || shard.index < 1 || shard.index > shard.count)
        die(EXIT_USAGE, "--shard is '%s': expected I/N with I from 1 to N", value);
    free_words(&parts);
    shard.index--;
    return shard;
}

int flag_count(const arguments *arguments, const char *name, int least, int fallback)
{
    const char *value = flag_value(arguments, name);
    int64_t count = fallback;
    if (value && (!parse_count(value, &count) || count < least || count > INT_MAX))
        die(EXIT_USAGE, "--%s is '%s': expected a whole number from %d to %d", name, value, least, INT_MAX);
    return (int)count;
}
