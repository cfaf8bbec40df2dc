/* A sample is one graph of back-to-back calls, each on the next set of operands. */
#include "gpu.h"
#include "trial.h"

#include <stdlib.h>
#include <time.h>

enum {
    BRIEF_US = 200,
    MOST_BRIEF_CALLS = 32, /* beyond this, building the graph costs more than running it */
    FULL_US = 2000,
    SAMPLES = 7,
    LONG_SAMPLE_US = 10000,
    LONG_SAMPLES = 3
};

static void *graph_of_calls(trial *trial, const contender *contender, int calls)
{
    begin_graph(trial->rig->gpu);
    for (int i = 0; i < calls; i++) {
        trial->next_set = (trial->next_set + 1) % trial->sets;
        must(contender->call(contender, trial, trial->next_set));
    }
    return end_graph(trial->rig->gpu);
}

static int brief_calls(const contender *contender)
{
    return (int)fmin(MOST_BRIEF_CALLS, ceil(BRIEF_US / contender->us));
}

static void take_brief_sample(trial *trial, contender *contender, int calls)
{
    /* A check has just warmed set 0, so never start there. */
    if (trial->next_set == trial->sets - 1)
        trial->next_set = 0;
    void *graph = graph_of_calls(trial, contender, calls);
    contender->us = time_graph(trial->rig->gpu, graph) / calls;
    destroy_graph(trial->rig->gpu, graph);
}

void time_briefly(trial *trial, contender *contender)
{
    const int calls = brief_calls(contender);
    take_brief_sample(trial, contender, calls);
    /* A lone call can be far slower than one in a chain, and then the sample was too short. */
    if (brief_calls(contender) >= 2 * calls)
        take_brief_sample(trial, contender, brief_calls(contender));
}

/* Under sustained load a GPU throttles, which would punish whoever runs last. */
static void rest(double microseconds)
{
    const int64_t nanoseconds = (int64_t)(microseconds * 1e3), second = 1000000000;
    nanosleep(&(struct timespec){nanoseconds / second, nanoseconds % second}, NULL);
}

static int ascending(const void *a, const void *b)
{
    const double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

typedef struct series {
    void *graph;
    int calls, samples;
    double us[SAMPLES];
} series;

static int full_calls(const trial *trial, const contender *contender)
{
    const method *method = &trial->rig->method;
    const double us = method->sample_ms ? method->sample_ms * 1e3 : FULL_US;
    const double least = fmax(us / contender->us, method->fewest_calls);
    /* Whole turns through the sets, so that each graph starts on the set that has waited longest. */
    return method->calls ? method->calls : trial->sets * (int)ceil(least / trial->sets);
}

static void warm_up(const trial *trial, const contender *contender)
{
    const rig *rig = trial->rig;
    if (rig->method.pause_ms)
        rest(rig->method.pause_ms * 1e3);
    for (int i = 0; i < rig->method.warmup_calls; i++)
        must(contender->call(contender, trial, i % trial->sets));
}

void time_in_full(trial *trial, contender *const contenders[], int count)
{
    series *all = allocate(count, sizeof *all);
    for (int i = 0; i < count; i++) {
        warm_up(trial, contenders[i]);
        all[i].calls = full_calls(trial, contenders[i]);
        all[i].samples = contenders[i]->us * all[i].calls > LONG_SAMPLE_US ? LONG_SAMPLES : SAMPLES;
        all[i].graph = graph_of_calls(trial, contenders[i], all[i].calls);
    }
    for (int sample = 0; sample < SAMPLES; sample++)
        for (series *one = all; one < all + count; one++)
            if (sample < one->samples) {
                one->us[sample] = time_graph(trial->rig->gpu, one->graph);
                rest(one->us[sample]);
            }
    for (int i = 0; i < count; i++) {
        qsort(all[i].us, all[i].samples, sizeof(double), ascending);
        contenders[i]->us = all[i].us[all[i].samples / 2] / all[i].calls;
        destroy_graph(trial->rig->gpu, all[i].graph);
    }
    free(all);
}
