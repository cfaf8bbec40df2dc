/* The calling thread's error message, and the log. */
#pragma once

#include <gemmsmith/gemmsmith.h>
#include <stdbool.h>

/* Sets the message that gms_last_error returns, and returns `status`. */
gms_status gms_fail(gms_status status, const char *format, ...) __attribute__((format(printf, 2, 3)));

#define GMS_TRY(call)                                                                                        \
    do {                                                                                                     \
        const gms_status tried_ = (call);                                                                    \
        if (tried_ != GMS_OK)                                                                                \
            return tried_;                                                                                   \
    } while (0)

/* Fails if the argument called `name` is NULL. */
static inline gms_status gms_check_given(const void *pointer, const char *name)
{
    if (pointer)
        return GMS_OK;
    gms_fail(GMS_ERROR_INVALID, "%s is NULL; the call needs it", name);
    return GMS_ERROR_INVALID;
}

static inline gms_status gms_out_of_host_memory(void)
{
    gms_fail(GMS_ERROR_MEMORY, "the host is out of memory");
    return GMS_ERROR_MEMORY;
}

bool gms_log_enabled(gms_log_level level);
void gms_log(gms_log_level level, const char *format, ...) __attribute__((format(printf, 2, 3)));
