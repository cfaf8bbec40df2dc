/* What every part of the command shares: exit statuses, failure, memory and text. */
#pragma once

#include <gemmsmith/gemmsmith.h>
#include <stdbool.h>
#include <stdio.h>

enum { EXIT_DONE = 0, EXIT_FAILED = 1, EXIT_USAGE = 2 };

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof(array)[0]))
#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

_Noreturn void die(int status, const char *format, ...) PRINTF_LIKE(2);
void warn(const char *format, ...) PRINTF_LIKE(1);
/* Dies with the library's message unless `status` is GMS_OK. */
void must(gms_status status);

/* All die when memory runs out. `allocate` zeroes. */
void *allocate(int64_t count, size_t size);
void *reallocate(void *memory, int64_t count, size_t size);
char *copy_string(const char *string);
/* For an array that only ever grew through this call: gives it room for item number `count`. */
void *make_room(void *array, int count, size_t size);

/* A short string that is passed by value. Longer ones are cut. */
typedef struct text {
    char chars[512];
} text;

text format_text(const char *format, ...) PRINTF_LIKE(1);
void append_text(text *to, const char *format, ...) PRINTF_LIKE(2);

/* `path` with `ending` before its extension, or in place of it. The caller frees it. */
char *with_ending(const char *path, const char *ending, bool keeps_extension);

/* The pieces of a string, without the spaces around them. */
typedef struct words {
    char **at;
    int count;
} words;

words split_words(const char *string, char separator);
void add_word(words *list, const char *start, size_t length);
void free_words(words *list);

/* Compares names without regard to case, and takes '-', '_' and ' ' as the same. */
bool same_name(const char *a, const char *b);
bool same_names(const words *a, const words *b);
bool starts_with(const char *string, const char *start);
/* The index of the first such name, or -1. */
int find_name(const words *names, const char *name);

/* A filter is a comma list of shell patterns; NULL passes every name. */
bool passes_filter(const char *filter, const char *name);
/* The same for a variant's name. A kernel's name stands for all its variants. */
bool variant_passes(const char *filter, const char *name);
/* Dies unless each pattern of the filter matches one of the names. */
void require_matches(const char *flag, const char *filter, const words *names, const char *what);

/* Rewrites a line of progress on a terminal; clear it before printing anything else. */
void show_progress(const char *format, ...) PRINTF_LIKE(1);
void clear_progress(void);

/* A geometric mean, and the case with the lowest ratio. */
typedef struct summary {
    double log_sum, lowest;
    int count;
    text lowest_name;
} summary;

void add_ratio(summary *to, double ratio, const char *name);
double mean_ratio(const summary *of);
