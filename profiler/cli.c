#include "cli.h"

#include <ctype.h>
#include <fnmatch.h>
#include <math.h>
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

static void *require_memory(void *memory)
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

text format_text(const char *format, ...)
{
    text result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.chars, sizeof result.chars, format, arguments);
    va_end(arguments);
    return result;
}

void append_text(text *to, const char *format, ...)
{
    const size_t used = strlen(to->chars);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(to->chars + used, sizeof to->chars - used, format, arguments);
    va_end(arguments);
}

char *with_ending(const char *path, const char *ending, bool keeps_extension)
{
    const char *dot = strrchr(path, '.'), *extension = dot && !strchr(dot, '/') ? dot : strchr(path, '\0');
    char *changed = allocate((int64_t)(strlen(path) + strlen(ending) + 1), 1);
    stpcpy(stpcpy(mempcpy(changed, path, extension - path), ending), keeps_extension ? extension : "");
    return changed;
}

void add_word(words *list, const char *start, size_t length)
{
    for (; length > 0 && isspace((unsigned char)*start); length--)
        start++;
    while (length > 0 && isspace((unsigned char)start[length - 1]))
        length--;
    list->at = (char **)make_room((void *)list->at, list->count, sizeof *list->at);
    list->at[list->count++] = require_memory(strndup(start, length));
}

words split_words(const char *string, char separator)
{
    words list = {0};
    for (;;) {
        const char *end = strchrnul(string, separator);
        add_word(&list, string, end - string);
        if (!*end)
            return list;
        string = end + 1;
    }
}

void free_words(words *list)
{
    for (int i = 0; i < list->count; i++)
        free(list->at[i]);
    free((void *)list->at);
    *list = (words){0};
}

static int folded(char c)
{
    return c == '_' || c == ' ' ? '-' : tolower((unsigned char)c);
}

bool same_name(const char *a, const char *b)
{
    for (; *a && folded(*a) == folded(*b); a++)
        b++;
    return *a == *b;
}

bool same_names(const words *a, const words *b)
{
    for (int i = 0; i < a->count && i < b->count; i++)
        if (!same_name(a->at[i], b->at[i]))
            return false;
    return a->count == b->count;
}

bool starts_with(const char *string, const char *start)
{
    return strncmp(string, start, strlen(start)) == 0;
}

int find_name(const words *names, const char *name)
{
    for (int i = 0; i < names->count; i++)
        if (same_name(names->at[i], name))
            return i;
    return -1;
}

bool passes_filter(const char *filter, const char *name)
{
    if (!filter)
        return true;
    words patterns = split_words(filter, ',');
    bool passes = false;
    for (int i = 0; i < patterns.count; i++)
        passes |= fnmatch(patterns.at[i], name, 0) == 0;
    free_words(&patterns);
    return passes;
}

bool variant_passes(const char *filter, const char *name)
{
    return passes_filter(filter, name) ||
           passes_filter(filter, format_text("%.*s", (int)strcspn(name, ":"), name).chars);
}

void require_matches(const char *flag, const char *filter, const words *names, const char *what)
{
    if (!filter)
        return;
    words patterns = split_words(filter, ',');
    for (int i = 0; i < patterns.count; i++) {
        bool matched = false;
        for (int j = 0; j < names->count && !matched; j++)
            matched = passes_filter(patterns.at[i], names->at[j]);
        if (!matched)
            die(EXIT_USAGE, "--%s: '%s' matches no %s (* stands for any text)", flag, patterns.at[i], what);
    }
    free_words(&patterns);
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

void add_ratio(summary *to, double ratio, const char *name)
{
    if (to->count++ == 0 || ratio < to->lowest) {
        to->lowest = ratio;
        to->lowest_name = format_text("%s", name);
    }
    to->log_sum += log(ratio);
}

double mean_ratio(const summary *of)
{
    return exp(of->log_sum / of->count);
}
