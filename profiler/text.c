#include "text.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_NAME = 64 };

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

char *format_string(const char *format, ...)
{
    char *string;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&string, format, arguments);
    va_end(arguments);
    return require_memory(length < 0 ? NULL : string);
}

char *with_ending(const char *path, const char *ending, bool keeps_extension)
{
    const char *dot = strrchr(path, '.'), *extension = dot && !strchr(dot, '/') ? dot : strchr(path, '\0');
    return format_string("%.*s%s%s", (int)(extension - path), path, ending, keeps_extension ? extension : "");
}

void add_piece(words *list, const char *start, size_t length)
{
    for (; length > 0 && isspace((unsigned char)*start); length--)
        start++;
    while (length > 0 && isspace((unsigned char)start[length - 1]))
        length--;
    list->at = (char **)make_room((void *)list->at, list->count, sizeof *list->at);
    list->at[list->count++] = require_memory(strndup(start, length));
}

void add_word(words *list, const char *word)
{
    add_piece(list, word, strlen(word));
}

words split_words(const char *string, char separator)
{
    words list = {0};
    for (;;) {
        const char *end = strchrnul(string, separator);
        add_piece(&list, string, end - string);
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

bool is_close(const nearest *search)
{
    return search->distance <= 2 && 2 * search->distance < (int)strlen(search->name);
}
