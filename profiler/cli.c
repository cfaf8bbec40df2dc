#include "cli.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void complain(const char *format, va_list arguments)
{
    clear_progress();
    fflush(stdout);
    fputs("gemmsmith: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
}

void die(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    complain(format, arguments);
    va_end(arguments);
    exit(status);
}

void warn(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    complain(format, arguments);
    va_end(arguments);
}

void must(gms_status status)
{
    if (status != GMS_OK)
        die(EXIT_FAILED, "%s", gms_last_error());
}

void die_writing(const char *path)
{
    die(EXIT_FAILED, "cannot write %s: %s", path, strerror(errno));
}

void *require_memory(void *memory)
{
    if (!memory)
        die(EXIT_FAILED, "out of host memory");
    return memory;
}

void *allocate(int64_t count, size_t size)
{
    return require_memory(calloc(count ? count : 1, size));
}

void *reallocate(void *memory, int64_t count, size_t size)
{
    return require_memory(reallocarray(memory, count ? count : 1, size));
}

char *copy_string(const char *string)
{
    return require_memory(strdup(string));
}

void *make_room(void *array, int count, size_t size)
{
    const bool is_full = (count & (count - 1)) == 0;
    return is_full ? reallocate(array, 2 * (int64_t)count, size) : array;
}

void show_progress(const char *format, ...)
{
    if (!isatty(STDERR_FILENO))
        return;
    char line[80];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    fprintf(stderr, "\r%s\033[K", line);
}

void clear_progress(void)
{
    show_progress("%s", "");
}
