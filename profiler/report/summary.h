/* Ratios in brief: their geometric mean, and the case with the lowest. */
#pragma once

#include "text.h"

typedef struct summary {
    double log_sum, lowest;
    int count;
    text lowest_name;
} summary;

void add_ratio(summary *to, double ratio, const char *name);
double mean_ratio(const summary *of);
