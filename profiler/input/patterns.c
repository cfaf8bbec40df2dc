#include "patterns.h"

#include <fnmatch.h>
#include <string.h>

bool passes_filter(const char *filter, const char *name)
{
    if (!filter)
        return true;
    words patterns = split_words(filter, ',');
    bool passes = false;
    for (int i = 0; i < patterns.count; i++)
        passes |= fnmatch(patterns.at[i], name, 0) == 0;
    free_words(&patterns);
    return passes;
}

bool variant_passes(const char *filter, const char *name)
{
    return passes_filter(filter, name) ||
           passes_filter(filter, format_text("%.*s", (int)strcspn(name, ":"), name).chars);
}

void require_matches(const char *flag, const char *filter, const words *names, const char *what)
{
    if (!filter)
        return;
    words patterns = split_words(filter, ',');
    for (int i = 0; i < patterns.count; i++) {
        bool matched = false;
        for (int j = 0; j < names->count && !matched; j++)
            matched = passes_filter(patterns.at[i], names->at[j]);
        if (!matched)
            die(EXIT_USAGE, "--%s: '%s' matches no %s (* stands for any text)", flag, patterns.at[i], what);
    }
    free_words(&patterns);
}
