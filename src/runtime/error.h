/* The calling thread's error message, and the checks that any call may need. */
#pragma once

#include <gemmsmith/gemmsmith.h>
#include <stdbool.h>

/* Sets the message that gms_last_error returns, and returns `status`. */
gms_status gms_fail(gms_status status, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Adds to a string in a buffer of `bytes`, as far as it fits. */
void gms_append(char *text, size_t bytes, const char *format, ...) __attribute__((format(printf, 3, 4)));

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

/* The message names `field`, followed by `member`. */
gms_status gms_check_not_negative(int64_t value, const char *field, const char *member);

/* Fails unless a public struct's reserved space, of at most 64 words, is zero. */
#define GMS_CHECK_RESERVED(object, field)                                                                    \
    gms_check_reserved((object)->reserved, sizeof(object)->reserved / sizeof(int64_t), field)
gms_status gms_check_reserved(const int64_t *reserved, size_t count, const char *field);

static inline gms_status gms_out_of_host_memory(void)
{
    gms_fail(GMS_ERROR_MEMORY, "the host is out of memory");
    return GMS_ERROR_MEMORY;
}
