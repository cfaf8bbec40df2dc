/* A chart's axis: from values to pixels, with round ticks. */
#pragma once

#include <stdbool.h>

enum { MOST_TICKS = 12 };

/* Start from all zeros, `include` the values, then `settle` it. */
typedef struct axis {
    double low, high;
    double start, end; /* the pixels of those */
    bool is_logarithmic;
    double ticks[MOST_TICKS];
    int tick_count;
} axis;

/* Passes over a value that is not positive. */
void include(axis *axis, double value);
/* A linear axis starts at zero. */
void settle(axis *axis, bool is_logarithmic, double start, double end);
/* Whether the values span so much that a linear axis would hide the small ones. */
bool is_wide(const axis *axis);

double pixel_of(const axis *axis, double value);
