/* Runs the command as a user would, in a folder of the test's own. */
#pragma once

#include <criterion/criterion.h>
#include <string.h>

#define CLI "'" GEMMSMITH_CLI "' "
#define ON_SIMULATOR " --device=sim:sm_90a"

void enter_shell_folder(void);

/* Asserts a shell command's exit status, and returns its stdout and stderr, which last until the next call.
 */
const char *shell(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));

void save_file(const char *path, const char *contents);

/* A column of a CSV file with no quotes, as its cells joined by spaces. It lasts until the next call. */
const char *csv_column(const char *path, const char *name);

#define ASSERT_SAYS(output, phrase)                                                                          \
    do {                                                                                                     \
        const char *said = (output);                                                                         \
        cr_assert(strstr(said, phrase), "expected \"%s\" in:\n%s", phrase, said);                            \
    } while (0)

#define ASSERT_COLUMN(path, name, cells)                                                                     \
    do {                                                                                                     \
        const char *column = csv_column(path, name);                                                         \
        cr_assert_str_eq(column, cells, "%s is \"%s\", not \"%s\"", name, column, cells);                    \
    } while (0)
