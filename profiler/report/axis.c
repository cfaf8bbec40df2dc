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

static void settle_linear(axis *axis)
{
    const double decade = pow(10, floor(log10(axis->high / 5))), least = axis->high / 5 / decade;
    const double step = decade * (least <= 1 ? 1 : least <= 2 ? 2 : least <= 5 ? 5 : 10);
    axis->low = 0;
    axis->high *= 1.06;
    for (int i = 0; i < MOST_TICKS; i++)
        add_tick(axis, i * step);
}

static void settle_logarithmic(axis *axis)
{
    const double margin = fmax(pow(axis->high / axis->low, 0.05), 1.05);
    axis->low /= margin;
    axis->high *= margin;
    const double decades = log10(axis->high / axis->low);
    if (decades < 0.7) {
        const double step = pow(10, floor(log10((axis->high - axis->low) / 2)));
        const double wider = step * ((axis->high - axis->low) / step > 12  ? 5
                                     : (axis->high - axis->low) / step > 6 ? 2
                                                                           : 1);
        for (int i = 0; i < MOST_TICKS; i++)
            add_tick(axis, (ceil(axis->low / wider) + i) * wider);
        return;
    }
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
    (is_logarithmic ? settle_logarithmic : settle_linear)(axis);
}

double pixel_of(const axis *axis, double value)
{
    value = fmin(fmax(value, axis->low), axis->high);
    const double share =
        axis->is_logarithmic ? log(value / axis->low) / log(axis->high / axis->low) : value / axis->high;
    return axis->start + share * (axis->end - axis->start);
}
