/* Fits the cost model's constants to timings. */
#pragma once

#include "input/fields.h"
#include "report/summary.h"

typedef struct timings timings;

timings *create_timings(gms_context *gms);
void free_timings(timings *all);

void add_problem(timings *all, const spec *spec);
/* A time of the latest problem. It is dropped if this build cannot run the variant. */
void add_timing(timings *all, const char *variant, double us);

typedef struct model_quality {
    int timings;
    double error; /* the root mean square of log(predicted / measured), among variants near the best */
    summary pick; /* the best time over that of the variant that is predicted to be best */
} model_quality;

model_quality judge_model(timings *all);

/* Changes the context's constants. A kernel without timings keeps its own. */
void fit_costs(timings *all);
