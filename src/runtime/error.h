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

bool gms_log_enabled(gms_log_level level);
void gms_log(gms_log_level level, const char *format, ...) __attribute__((format(printf, 2, 3)));
