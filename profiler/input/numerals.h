/* Numbers in flags and cells. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Both accept the whole string or nothing. */
bool parse_count(const char *string, int64_t *count);
bool parse_real(const char *string, double *real);
