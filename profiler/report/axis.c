#include "axis.h"

#include <math.h>

enum { LOG_LIMIT = 30 };

void include(axis *axis, double value)
{
    if (!(value > 0))
        return;
    value = fmin(fmax(value, pow(10, -LOG_LIMIT)), pow(10, LOG_LIMIT));
    axis->low = axis->high > 0 ? fmin(axis->low, value) : value;
    axis->high = fmax(axis->high, value);
}

bool is_wide(const axis *axis)
{
    return axis->high > 20 * axis->low;
}

static void add_tick(axis *axis, double value)
{
    if (value >= axis->low && value <= axis->high && axis->tick_count < MOST_TICKS)
        axis->ticks[axis->tick_count++] = value;
}

/* Up to six, at multiples of 1, 2 or 5 times a power of ten. */
static void add_even_ticks(axis *axis)
{
    const double least = (axis->high - axis->low) / 6, decade = pow(10, floor(log10(least)));
    const double step = decade * (least <= 2 * decade ? 2 : least <= 5 * decade ? 5 : 10);
    for (int i = 0; i < MOST_TICKS; i++)
        add_tick(axis, (ceil(axis->low / step) + i) * step);
}

static void add_logarithmic_ticks(axis *axis)
{
    const double decades = log10(axis->high / axis->low);
    for (int power = (int)floor(log10(axis->low)); power <= log10(axis->high);
         power += 1 + (int)(decades / 7)) {
        add_tick(axis, pow(10, power));
        if (decades < 2.5) {
            add_tick(axis, 2 * pow(10, power));
            add_tick(axis, 5 * pow(10, power));
        }
    }
}

void settle(axis *axis, bool is_logarithmic, double start, double end)
{
    if (axis->high == 0)
        include(axis, 1);
    axis->is_logarithmic = is_logarithmic;
    axis->start = start;
    axis->end = end;
    const double margin = is_logarithmic ? fmax(pow(axis->high / axis->low, 0.05), 1.05) : 1.05;
    axis->low = is_logarithmic ? axis->low / margin : 0;
    axis->high *= margin;
    (is_logarithmic && axis->high > 5 * axis->low ? add_logarithmic_ticks : add_even_ticks)(axis);
}

double pixel_of(const axis *axis, double value)
{
    value = fmin(fmax(value, axis->low), axis->high);
    const double share =
        axis->is_logarithmic ? log(value / axis->low) / log(axis->high / axis->low) : value / axis->high;
    return axis->start + share * (axis->end - axis->start);
}
