/* Choosing things by their names. */
#pragma once

#include "text.h"

/* A filter is a comma list of shell patterns; NULL passes every name. */
bool passes_filter(const char *filter, const char *name);
/* The same for a variant's name. A kernel's name stands for all its variants. */
bool variant_passes(const char *filter, const char *name);
/* Dies unless each pattern of the filter matches one of the names. */
void require_matches(const char *flag, const char *filter, const words *names, const char *what);
