#include "fixtures.h"
#include "tuning/files.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void *address(uint64_t value)
{
    return (void *)(uintptr_t)value;
}

gms_problem typed_problem(gms_type a, gms_type b, gms_type d)
{
    return gms_product(gms_row_major(address(A_AT), a, 6, 4, 4), gms_col_major(address(B_AT), b, 4, 8, 4),
                       gms_row_major(address(D_AT), d, 6, 8, 8));
}

gms_problem small_problem(void)
{
    return typed_problem(GMS_F32, GMS_F32, GMS_F32);
}

gms_task task_of(gms_problem problem)
{
    gms_task task;
    MUST(gms_make_task(&problem, SM_COUNT, &task));
    return task;
}

static char collected[1 << 14];

static void collect(void *user, gms_log_level level, const char *message)
{
    (void)level;
    const size_t used = strlen(user);
    snprintf((char *)user + used, sizeof collected - used, "%s\n", message);
}

const char *capture_log(gms_log_level level)
{
    *collected = '\0';
    gms_set_log(collect, collected, level);
    return collected;
}

void enter_scratch_folder(void)
{
    const char *folder = getenv("XDG_DATA_HOME"); /* the test runner gives each test its own */
    cr_assert(folder && mkdir(folder, 0700) == 0 && chdir(folder) == 0);
}

void write_text(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    cr_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

const char *text_of(const char *path)
{
    static gms_text text;
    free(text.bytes);
    MUST(gms_read_file(path, &text));
    return text.bytes;
}
