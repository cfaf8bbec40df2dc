/* Writing HTML and SVG. */
#pragma once

#include "text.h"

/* Like fprintf, but whatever a %s stands for is text, never markup. It takes %s, %d, and doubles. */
void markup(FILE *out, const char *format, ...) PRINTF_LIKE(2);

/* Three significant digits, or all those before the point; a dash for zero. */
text figure(double value);

/* The rules that charts need, in a page or on their own. */
extern const char chart_style[];
