/* cutlass_profiler's flags, in the terms of `profile`. docs/profiler.md lists them. */
#pragma once

#include "flags.h"

/* The name that stands for `name` among the flags of `profile`: itself, unless it is a longer alias. */
const char *short_flag_name(const char *name);

/* If the flag is one that `profile` has no namesake of, adds what it amounts to and returns true. Dies if it
 * cannot be honoured. `value` is NULL if there is none. */
bool translate_cutlass_flag(const char *name, const char *value, arguments *to);
void consider_cutlass_flags(nearest *search);

/* Makes a device of a bare number, and lets a pattern that matches no whole kernel name match a part of one.
 */
void translate_cutlass_values(arguments *arguments);
