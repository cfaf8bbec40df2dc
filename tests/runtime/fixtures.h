/* Problems at made-up addresses, for checks that never touch memory; and ways to look at messages. */
#pragma once

#include "problem/task.h"
#include "support/expect.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <string.h>

enum {
    SM_COUNT = 132,
    A_AT = 0x100000,
    B_AT = 0x200000,
    C_AT = 0x300000,
    D_AT = 0x400000,
    FREE_AT = 0x500000
};

void *address(uint64_t value);

/* A is 6x4 and row-major, B is 4x8 and column-major, D is 6x8 and row-major; none has padding. */
gms_problem typed_problem(gms_type a, gms_type b, gms_type d);
gms_problem small_problem(void); /* in f32 */

gms_task task_of(gms_problem problem);

/* From now on, collects the log's messages, one a line, in the string that it returns. */
const char *capture_log(gms_log_level level);

/* Makes an empty folder of this test's own the working directory. */
void enter_scratch_folder(void);
void write_text(const char *path, const char *text);
const char *text_of(const char *path); /* valid until the next call */

/* `change` edits `p`, a copy of the problem `start`. */
#define REFUSED_WITH(start, change, status, text)                                                            \
    do {                                                                                                     \
        gms_problem p = start;                                                                               \
        change;                                                                                              \
        EXPECT_FAILURE(gms_make_task(&p, SM_COUNT, &(gms_task){0}), GMS_ERROR_##status, text);               \
    } while (0)
