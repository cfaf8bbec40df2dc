#include "shell.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

void enter_shell_folder(void)
{
    char folder[] = "shell-XXXXXX";
    const char *scratch = getenv("GEMMSMITH_TEST_SCRATCH");
    cr_assert(scratch && chdir(scratch) == 0 && mkdtemp(folder) && chdir(folder) == 0);
}

const char *shell(int status, const char *format, ...)
{
    static char output[1 << 20];
    char command[4096] = "exec 2>&1; ";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(command + strlen(command), sizeof command - strlen(command), format, arguments);
    va_end(arguments);

    FILE *pipe = popen(command, "r"); /* NOLINT(cert-env33-c): the shell is the point */
    cr_assert_not_null(pipe);
    output[fread(output, 1, sizeof output - 1, pipe)] = '\0';
    const int ended = pclose(pipe);
    cr_assert(WIFEXITED(ended) && WEXITSTATUS(ended) == status, "%s\nended with %d, not %d:\n%s", command,
              WEXITSTATUS(ended), status, output);
    return output;
}

void save_file(const char *path, const char *contents)
{
    FILE *file = fopen(path, "w");
    cr_assert(file && fputs(contents, file) >= 0 && fclose(file) == 0);
}

const char *csv_column(const char *path, const char *name)
{
    return shell(0,
                 "awk -F, 'NR == 1 { for (i = 1; i <= NF; i++) if ($i == \"%s\") at = i; if (!at) exit 1 }"
                 "NR > 1 { printf \"%%s%%s\", gap, $at; gap = \" \" }' %s",
                 name, path);
}
