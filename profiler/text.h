/* Strings, lists of words, and names as people type them. */
#pragma once

#include "cli.h"

/* A short string that is passed by value. Longer ones are cut. */
typedef struct text {
    char chars[1024];
} text;

text format_text(const char *format, ...) PRINTF_LIKE(1);
void append_text(text *to, const char *format, ...) PRINTF_LIKE(2);

/* Of any length. The caller frees it. */
char *format_string(const char *format, ...) PRINTF_LIKE(1);

/* `path` with `ending` before its extension, or in place of it. The caller frees it. */
char *with_ending(const char *path, const char *ending, bool keeps_extension);

/* The pieces of a string, without the spaces around them. */
typedef struct words {
    char **at;
    int count;
} words;

words split_words(const char *string, char separator);
void add_word(words *list, const char *word);
void add_piece(words *list, const char *start, size_t length);
void free_words(words *list);

/* Compares names without regard to case, and takes '-', '_' and ' ' as the same. */
bool same_name(const char *a, const char *b);
bool same_names(const words *a, const words *b);
bool starts_with(const char *string, const char *start);
/* The index of the first such name, or -1. */
int find_name(const words *names, const char *name);

/* Finds the candidate that is the fewest edits from what the user typed. */
typedef struct nearest {
    const char *typed, *name;
    int distance;
} nearest;

void consider(nearest *search, const char *candidate);
/* Whether what was typed looks like a slip for that candidate. */
bool is_close(const nearest *search);
