/* The groups of a problem. Together they cover their axis. */
#pragma once

#include "input/spec.h"

/* Whether the groups share this operand, each with its own part. */
bool is_divided(const spec *spec, role role);

/* `batch` ends, the same on every device; the caller frees them. NULL without groups. */
int32_t *draw_group_ends(const spec *spec);

grouping grouping_of(const spec *spec, const int32_t *ends);
