/* A limit on the time of a run. */
#pragma once

#include <stdbool.h>

typedef struct budget {
    double start, seconds;
    bool stopped_work; /* `allows_more` has said no */
} budget;

/* From now on, for a time such as "90s" or "1.5h"; NULL sets no limit. Dies of anything else. */
budget start_budget(const char *time);
double seconds_spent(const budget *budget);
/* Ask before each step. A NULL budget allows all. */
bool allows_more(budget *budget);
