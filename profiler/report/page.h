/* A report as one HTML page, which has no scripts and loads nothing. */
#pragma once

#include "charts.h"

typedef struct page_options {
    const words *sources;
    const char *title;
    roofs roofs;
    int show; /* variants of each problem, beside the pick and any wrong ones */
} page_options;

void write_page(FILE *out, const findings *all, const page_options *options);
