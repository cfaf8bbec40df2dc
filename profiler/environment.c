#include "environment.h"
#include "text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

void set_variable(const char *name, const char *value)
{
    if (setenv(name, value, true) != 0)
        die(EXIT_FAILED, "cannot set %s: %s", name, strerror(errno));
}

void append_to_variable(const char *name, const char *item)
{
    const char *old = getenv(name);
    char *list = format_string("%s%s%s", old ? old : "", old && *old ? ":" : "", item);
    set_variable(name, list);
    free(list);
}
