/* The environment variables that steer the drop-in. `gemmsmith run` sets them from its flags. */
#pragma once

#include "error.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define DROPIN_FILE "libgemmsmith_cublas.so"
#define STATS_VARIABLE "GEMMSMITH_STATS"
#define SERVE_VARIABLE "GEMMSMITH_SERVE"
#define POOL_VARIABLE "GEMMSMITH_POOL_MIB"

typedef struct dropin_settings {
    bool stats;
    bool allows_tf32;
    uint32_t types;     /* a bit for each gms_type of A that is served */
    int64_t pool_bytes; /* or GMS_DEFAULT_WORKSPACE */
} dropin_settings;

/* Read at the first call. If a variable is bad, it warns and no type is served. */
const dropin_settings *settings(void);

/* In both, `field` names the text in the message of a failure. */

static inline gms_status parse_served_types(const char *text, const char *field, uint32_t *types)
{
    *types = 0;
    for (const char *at = text; *(at += strspn(at, ", ")); at += strcspn(at, ", ")) {
        char name[8] = "";
        const size_t length = strcspn(at, ", ");
        for (size_t i = 0; i < length && length < sizeof name; i++)
            name[i] = (char)tolower((unsigned char)at[i]);
        const gms_type type = gms_type_named(name);
        if (type == GMS_NO_TYPE)
            return gms_fail(GMS_ERROR_INVALID, "%s is \"%s\"; it must be a list of types, such as f32,bf16",
                            field, text);
        *types |= 1U << type;
    }
    return GMS_OK;
}

static inline gms_status parse_pool_limit(const char *text, const char *field, int64_t *bytes)
{
    char *end;
    const long long mebibytes = strtoll(text, &end, 10);
    if (end == text || *end || mebibytes < 0 || mebibytes > INT32_MAX)
        return gms_fail(GMS_ERROR_INVALID, "%s is \"%s\"; it must be a whole number of MiB", field, text);
    *bytes = mebibytes << 20;
    return GMS_OK;
}
