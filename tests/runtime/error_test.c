/* The per-thread message and the log. */
#include "error.h"
#include "fixtures.h"
#include "log.h"

#include <criterion/redirect.h>
#include <pthread.h>
#include <stdlib.h>

static void *fail_elsewhere(void *started_blank)
{
    *(bool *)started_blank = *gms_last_error() == '\0';
    gms_fail(GMS_ERROR_FILE, "theirs");
    return NULL;
}

Test(errors, each_thread_has_its_own_message)
{
    cr_expect_eq(gms_fail(GMS_ERROR_MEMORY, "mine %d", 1), GMS_ERROR_MEMORY);
    pthread_t thread;
    bool started_blank = false;
    cr_assert(pthread_create(&thread, NULL, fail_elsewhere, &started_blank) == 0 &&
              pthread_join(thread, NULL) == 0);
    cr_expect(started_blank);
    gms_fail(GMS_ERROR_MEMORY, "because: %s", gms_last_error());
    cr_expect_str_eq(gms_last_error(), "because: mine 1");
}

Test(errors, the_version_is_the_headers)
{
    char version[32];
    snprintf(version, sizeof version, "%d.%d.%d", GMS_VERSION_MAJOR, GMS_VERSION_MINOR, GMS_VERSION_PATCH);
    cr_expect_str_eq(gms_version(), version);
}

static void log_each_level(void)
{
    for (gms_log_level level = GMS_LOG_ERROR; level <= GMS_LOG_TRACE; level++)
        gms_log(level, "%d", level);
}

Test(errors, the_log_follows_the_sink_or_else_the_environment, .init = cr_redirect_stderr)
{
    unsetenv("GEMMSMITH_LOG");
    log_each_level();
    const char *log = capture_log(GMS_LOG_INFO);
    log_each_level();
    setenv("GEMMSMITH_LOG", "ERROR", true);
    gms_set_log(NULL, NULL, GMS_LOG_TRACE);
    log_each_level();
    setenv("GEMMSMITH_LOG", "loud", true);
    gms_set_log(NULL, NULL, GMS_LOG_TRACE);
    cr_expect_str_eq(log, "1\n2\n3\n");
    cr_expect_stderr_eq_str(
        "gemmsmith: error: 1\ngemmsmith: warn: 2\ngemmsmith: error: 1\n"
        "gemmsmith: warn: GEMMSMITH_LOG is \"loud\"; it must be error, warn, info or trace\n");
}
