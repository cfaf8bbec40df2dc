/* libFuzzer's way into the parser that $GEMMSMITH_FUZZ names. A refusal is fine; a sanitizer's report, a hang
 * or an abort is a find. What a parser accepts is planned too, since it is now the library's input. */
#include "commands/commands.h"
#include "input/filters.h"
#include "input/sweep.h"
#include "measure/layout.h"
#include "report/page.h"
#include "workload/workload.h"

#include "tuning/workload_file.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#define INPUT "input"

enum { LARGEST_ARRAY_BYTES = 1 << 18 };

static gms_context *gms;
static jmp_buf refusal;
static line_reader open_reader;

/* ---- The linker puts these in place of their namesakes ---- */

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
line_reader __real_open_lines(const char *path);
void __real_close_lines(line_reader *reader);

/* The message is still formatted, for the sanitizers to see its arguments. */
void __wrap_die(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    longjmp(refusal, status);
}

void __wrap_print_help(void)
{
    longjmp(refusal, 1);
}

/* Whatever file a flag names, it gets the input. */
line_reader __wrap_open_lines(const char *path)
{
    (void)path;
    return open_reader = __real_open_lines(INPUT);
}

void __wrap_close_lines(line_reader *reader)
{
    open_reader.file = NULL;
    __real_close_lines(reader);
}

/* A few bytes can ask for a sweep of a million problems. */
void *__wrap_reallocarray(void *array, size_t count, size_t size)
{
    if (count > LARGEST_ARRAY_BYTES / size)
        longjmp(refusal, 1);
    return realloc(array, count * size);
}

int __wrap_fsync(int file)
{
    (void)file;
    return 0;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* ---- The parsers ---- */

static void plan(const spec *spec)
{
    gms_variant_info pick;
    library_pick(gms, spec, &pick);
}

/* The problem that the seeds of the tuning file and the cost file bear on. */
static spec seeds_problem(void)
{
    spec spec = default_spec();
    spec.m = spec.n = spec.k = 256;
    return spec;
}

static void read_as_tuning(void)
{
    const spec spec = seeds_problem();
    gms_problem problem;
    must(placeholder_problem(&spec, &problem));
    gms_load_tuning(gms, INPUT);
    gms_variant_info pick;
    must(library_pick(gms, &spec, &pick));
    gms_save_tuning(gms, INPUT, &problem, pick.name, 1);
}

static void read_as_costs(void)
{
    const spec spec = seeds_problem();
    if (gms_load_costs(gms, INPUT) == GMS_OK)
        plan(&spec);
}

static words input_alone(void)
{
    static char *paths[] = {INPUT};
    return (words){paths, 1};
}

static void read_as_workload(void)
{
    const words paths = input_alone();
    workload workload = {0};
    read_workload(&paths, &workload);
    plan(&workload.jobs[0]->spec);
    free_workload(&workload);
}

static void read_as_recording(void)
{
    read_as_workload();
    gms_tidy_workload_file(INPUT);
}

static void read_as_results(void)
{
    const words paths = input_alone();
    findings all = read_findings(&paths);
    write_page(stdout, &all, &(page_options){.sources = &paths, .title = "", .show = 2});
    free_findings(&all);
}

/* An argument on each line. */
static void read_as_flags(void)
{
    words strings = {0};
    line_reader lines = open_lines(INPUT);
    while (next_line(&lines))
        add_word(&strings, lines.line);
    close_lines(&lines);
    arguments arguments = parse_arguments(&profile_command, strings.count, strings.at);
    const sweep sweep = read_sweep(&arguments);
    puts(spec_as_flags(sweep.specs).chars);
    plan(sweep.specs);
    const spec spec = seeds_problem();
    gms_variant_info pick;
    must(library_pick(gms, &spec, &pick));
    filter_variants(&arguments, &pick, &(int){1});
    free(sweep.specs);
    free_arguments(&arguments);
    free_words(&strings);
}

/* Those that share a reader differ in their seeds. */
static const struct {
    const char *name;
    void (*read)(void);
} parsers[] = {
    {"tuning", read_as_tuning},      {"costs", read_as_costs},     {"recording", read_as_recording},
    {"table", read_as_workload},     {"cublas", read_as_workload}, {"cublaslt", read_as_workload},
    {"tunableop", read_as_workload}, {"results", read_as_results}, {"flags", read_as_flags},
};

static void read_input(void)
{
    const char *name = getenv("GEMMSMITH_FUZZ");
    for (int i = 0; name && i < COUNT_OF(parsers); i++)
        if (strcmp(parsers[i].name, name) == 0) {
            parsers[i].read();
            return;
        }
    abort();
}

__attribute__((visibility("default"))) int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (!gms)
        must(gms_open(&gms, "sim:sm_90a"));
    remove(INPUT); /* a file system may write a truncated file to disk at once */
    FILE *file = fopen(INPUT, "w");
    if (!file || fwrite(bytes, 1, size, file) != size || fclose(file) != 0)
        abort();
    if (setjmp(refusal) == 0)
        read_input();
    if (open_reader.file)
        fclose(open_reader.file);
    open_reader.file = NULL;
    return 0;
}
