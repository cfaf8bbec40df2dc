#include "log.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum { MESSAGE_BYTES = 1024, LEVEL_NOT_READ = -1 };

static const char *const level_names[] = {
    [GMS_LOG_ERROR] = "error", [GMS_LOG_WARN] = "warn", [GMS_LOG_INFO] = "info", [GMS_LOG_TRACE] = "trace"};

static atomic_int log_level = LEVEL_NOT_READ;
static pthread_mutex_t sink_lock = PTHREAD_MUTEX_INITIALIZER;
static gms_log_sink *log_sink;
static void *log_user;

static void print_message(void *user, gms_log_level level, const char *message)
{
    (void)user;
    fprintf(stderr, "gemmsmith: %s: %s\n", level_names[level], message);
}

static int level_from_environment(void)
{
    const char *name = getenv("GEMMSMITH_LOG");
    if (!name || !*name)
        return GMS_LOG_WARN;
    for (int level = GMS_LOG_ERROR; level <= GMS_LOG_TRACE; level++)
        if (strcasecmp(name, level_names[level]) == 0)
            return level;
    char message[MESSAGE_BYTES];
    snprintf(message, sizeof message, "GEMMSMITH_LOG is \"%s\"; it must be error, warn, info or trace", name);
    print_message(NULL, GMS_LOG_WARN, message);
    return GMS_LOG_WARN;
}

void gms_set_log(gms_log_sink *sink, void *user, gms_log_level level)
{
    pthread_mutex_lock(&sink_lock);
    log_sink = sink;
    log_user = user;
    log_level = sink ? (int)level : level_from_environment();
    pthread_mutex_unlock(&sink_lock);
}

bool gms_log_enabled(gms_log_level level)
{
    if (log_level == LEVEL_NOT_READ) {
        pthread_mutex_lock(&sink_lock);
        if (log_level == LEVEL_NOT_READ)
            log_level = level_from_environment();
        pthread_mutex_unlock(&sink_lock);
    }
    return (int)level <= log_level;
}

void gms_log(gms_log_level level, const char *format, ...)
{
    if (!gms_log_enabled(level))
        return;
    char message[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    pthread_mutex_lock(&sink_lock);
    gms_log_sink *sink = log_sink ? log_sink : print_message;
    void *user = log_user;
    pthread_mutex_unlock(&sink_lock);
    sink(user, level, message); /* unlocked, so that a sink may call the library */
}
