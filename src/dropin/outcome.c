#include "outcome.h"
#include "log.h"
#include "settings.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

enum { MOST_ROWS = 128, DETAILS_BYTES = 200 };

static const char *const descriptions[OUTCOMES] = {
    [SERVED] = "served",
    [FAILED] = "failed",
    [PASS_ARGUMENTS] = "passed on: bad arguments",
    [PASS_EMPTY] = "passed on: no product to compute",
    [PASS_TYPES] = "passed on: other types",
    [PASS_EXCLUDED] = "passed on: a type that is left out",
    [PASS_MODE] = "passed on: an unknown mode",
    [PASS_SCALARS] = "passed on: the form of alpha and beta",
    [PASS_ATTRIBUTE] = "passed on: another attribute is set",
    [PASS_LAYOUT] = "passed on: another layout",
    [PASS_EPILOGUE] = "passed on: another epilogue",
    [PASS_SCALES] = "passed on: other scales",
    [PASS_NO_CONTEXT] = "passed on: no current context",
    [PASS_NO_DEVICE] = "passed on: the GPU cannot be opened",
    [PASS_SLOWER] = "passed on: no tensor-core kernel for a large product",
    [PASS_REFUSED] = "passed on: the library refuses the problem",
    [PASS_RUN] = "passed on: the library could not run it",
};

typedef struct row {
    const char *function;
    outcome result;
    int64_t calls;
    char details[DETAILS_BYTES]; /* of the first call */
} row;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static row rows[MOST_ROWS];
static int row_count;
static int64_t totals[OUTCOMES]; /* complete even if the rows run out */
static pid_t counting_process;   /* a forked child inherits the counts, but did not make the calls */

static void count(const char *function, outcome result)
{
    pthread_mutex_lock(&lock);
    row *at = rows;
    while (at < rows + row_count && (at->function != function || at->result != result))
        at++;
    if (at == rows + row_count && row_count < MOST_ROWS) {
        rows[row_count++] = (row){.function = function, .result = result};
        snprintf(at->details, sizeof at->details, "%s", result == SERVED ? "" : gms_last_error());
        counting_process = getpid();
    }
    if (at < rows + row_count)
        at->calls++;
    totals[result]++;
    pthread_mutex_unlock(&lock);
}

bool passes_on(const char *function, outcome result, blas_status *status)
{
    if (settings()->stats)
        count(function, result);
    if (result != SERVED)
        gms_log(result == FAILED ? GMS_LOG_ERROR : GMS_LOG_TRACE, "%s %s (%s)", function,
                descriptions[result], gms_last_error());
    *status = result == SERVED ? BLAS_OK : BLAS_EXECUTION_FAILED;
    return result != SERVED && result != FAILED;
}

static int most_calls_first(const void *a, const void *b)
{
    const row *first = a, *second = b;
    const int order = (second->calls > first->calls) - (second->calls < first->calls);
    return order ? order : strcmp(first->function, second->function);
}

static void write_report(FILE *out)
{
    int64_t calls = 0;
    for (int i = 0; i < OUTCOMES; i++)
        calls += totals[i];
    const int64_t thousandths = totals[SERVED] * 1000 / calls; /* rounded down, so 100% means all */
    fprintf(out, "gemmsmith: %s (process %d): served %" PRId64 " of %" PRId64 " GEMM calls (%d.%d%%)\n",
            program_invocation_short_name, getpid(), totals[SERVED], calls, (int)(thousandths / 10),
            (int)(thousandths % 10));
    qsort(rows, (size_t)row_count, sizeof *rows, most_calls_first);
    for (const row *at = rows; at < rows + row_count; at++) {
        fprintf(out, "%10" PRId64 "  %s %s", at->calls, at->function, descriptions[at->result]);
        fprintf(out, *at->details ? " (first: %s)\n" : "%s\n", at->details);
    }
}

/* In one write, so that the reports of several ranks do not mix. */
__attribute__((destructor)) static void report(void)
{
    if (counting_process != getpid() || pthread_mutex_trylock(&lock) != 0)
        return;
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (out) {
        write_report(out);
        if (fclose(out) == 0)
            fputs(text, stderr);
    }
    free(text);
    pthread_mutex_unlock(&lock);
}
