/* The charts of a report, each as an SVG element. */
#pragma once

#include "findings.h"

/* With a title it is a whole file, which has its own style. With NULL it is part of a page. */
void draw_speedups(FILE *out, const findings *all, const char *title);

void draw_speed_against_size(FILE *out, const findings *all, int family);

/* In TB/s and Top/s. Zero stands for the most that any of the results reached. */
typedef struct roofs {
    double bandwidth, peak;
} roofs;

double bandwidth_of(const findings *all, roofs given);
void draw_roofline(FILE *out, const findings *all, int type, roofs given);
