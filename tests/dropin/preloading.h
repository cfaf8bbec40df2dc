#pragma once

#include <stdio.h>
#include <stdlib.h>

/* ASan wants to be loaded first, and in a sanitized build the drop-in comes before it. */
static inline void allow_preloading(void)
{
    char options[1024];
    const char *given = getenv("ASAN_OPTIONS");
    (void)snprintf(options, sizeof options, "%s:verify_asan_link_order=0", given ? given : "");
    setenv("ASAN_OPTIONS", options, 1);
}
