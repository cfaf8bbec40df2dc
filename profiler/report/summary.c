#include "summary.h"

#include <math.h>

void add_ratio(summary *to, double ratio, const char *name)
{
    if (to->count++ == 0 || ratio < to->lowest) {
        to->lowest = ratio;
        to->lowest_name = format_text("%s", name);
    }
    to->log_sum += log(ratio);
}

double mean_ratio(const summary *of)
{
    return exp(of->log_sum / of->count);
}
