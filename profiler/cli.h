/* What every part of the command shares: exit statuses, failure, memory and progress. */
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
/* With the cause that errno holds. */
_Noreturn void die_writing(const char *path);

/* All die when memory runs out. `allocate` zeroes. */
void *require_memory(void *memory);
void *allocate(int64_t count, size_t size);
void *reallocate(void *memory, int64_t count, size_t size);
char *copy_string(const char *string);
/* For an array that only ever grew through this call: gives it room for item number `count`. */
void *make_room(void *array, int count, size_t size);

/* Rewrites a line of progress on a terminal; clear it before printing anything else. */
void show_progress(const char *format, ...) PRINTF_LIKE(1);
void clear_progress(void);
