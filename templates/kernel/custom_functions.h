/* CUSTOM_FUNCTION(name) is C's function of that name for `real` numbers, on each compiler. */
#pragma once

#if defined(__HIP__)
#define INFINITY __builtin_inff()
#define CUSTOM_FUNCTION(name) __builtin_##name##f
#elif defined(__CUDACC__)
#define CUSTOM_FUNCTION(name) name
/* CUDA's own two keep an array in local memory, for huge arguments. */
#define sin(x) sinpi((x) * (real)0.3183098861837907)
#define cos(x) cospi((x) * (real)0.3183098861837907)
#else
#include <math.h>
#define CUSTOM_FUNCTION(name) _Generic((real)0, float : name##f, double : name)
#endif
