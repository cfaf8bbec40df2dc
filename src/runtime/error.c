#include "error.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MESSAGE_BYTES = 1024 };

static _Thread_local char last_error[MESSAGE_BYTES];

#define TEXT_OF(x) #x
#define VERSION_TEXT(major, minor, patch) TEXT_OF(major) "." TEXT_OF(minor) "." TEXT_OF(patch)

const char *gms_version(void)
{
    return VERSION_TEXT(GMS_VERSION_MAJOR, GMS_VERSION_MINOR, GMS_VERSION_PATCH);
}

const char *gms_last_error(void)
{
    return last_error;
}

gms_status gms_fail(gms_status status, const char *format, ...)
{
    char message[MESSAGE_BYTES]; /* an argument may be the previous message */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(last_error, message, strlen(message) + 1);
    return status;
}

void gms_append(char *text, size_t bytes, const char *format, ...)
{
    const size_t used = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + used, bytes - used, format, arguments);
    va_end(arguments);
}

gms_status gms_check_not_negative(int64_t value, const char *field, const char *member)
{
    if (value >= 0)
        return GMS_OK;
    return gms_fail(GMS_ERROR_INVALID, "%s%s is %" PRId64 "; it must not be negative", field, member, value);
}

gms_status gms_check_reserved(const int64_t *reserved, size_t count, const char *field)
{
    static const int64_t zeros[64];
    if (memcmp(reserved, zeros, count * sizeof *zeros) == 0)
        return GMS_OK;
    size_t word = 0;
    while (reserved[word] == 0)
        word++;
    return gms_fail(GMS_ERROR_INVALID,
                    "%s.reserved[%zu] is %" PRId64 "; it must be 0 (was the program built for a Gemmsmith "
                    "newer than %s?)",
                    field, word, reserved[word], gms_version());
}
