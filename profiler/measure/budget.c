#include "budget.h"
#include "text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static double seconds_in(const char *time)
{
    static const struct {
        const char *name;
        int seconds;
    } units[] = {{"", 1}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}};
    char *unit;
    const double amount = strtod(time, &unit);
    for (int i = 0; i < COUNT_OF(units) && unit != time && amount >= 0; i++)
        if (same_name(unit + strspn(unit, " "), units[i].name))
            return amount * units[i].seconds;
    die(EXIT_USAGE, "--budget is '%s': expected a time such as 90, 90s, 10m or 1.5h", time);
}

budget start_budget(const char *time)
{
    return (budget){.start = seconds_now(), .seconds = time ? seconds_in(time) : INFINITY};
}

double seconds_spent(const budget *budget)
{
    return seconds_now() - budget->start;
}

bool allows_more(budget *budget)
{
    if (!budget || seconds_spent(budget) < budget->seconds)
        return true;
    budget->stopped_work = true;
    return false;
}
