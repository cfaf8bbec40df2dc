#include "ranking.h"

#include "context.h"
#include "input/filters.h"

#include <stdlib.h>

/* A variant is given up on only if it takes this long, and so many times the best time so far: by its
 * prediction, before it is run; or by its check, before it is screened. */
enum { COSTLY_US = 400, HOPELESS_RATIO = 8, SLOW_RATIO = 3 };

const char *timing_name(timing timing)
{
    static const char *const names[] = {"none", "predicted", "once", "screened", "full"};
    return names[timing];
}

double entry_us(const entry *entry)
{
    return entry->timing > TIMING_PREDICTED ? entry->contender.us : entry->variant->predicted_us;
}

static int better_first(const void *a, const void *b)
{
    const entry *first = a, *second = b;
    if ((first->timing == TIMING_NONE) != (second->timing == TIMING_NONE))
        return first->timing == TIMING_NONE ? 1 : -1;
    if (entry_us(first) != entry_us(second))
        return entry_us(first) < entry_us(second) ? -1 : 1;
    return first->variant < second->variant ? -1 : 1;
}

/* A hiccup can spoil one call's time, so the model must agree that the variant is no winner. */
static bool proved_slow(const entry *entry, double best_us)
{
    return entry->contender.us > fmax(SLOW_RATIO * best_us, COSTLY_US) &&
           entry->variant->predicted_us > 1.5 * best_us;
}

static void screen(trial *trial, entry *entry, const ranking_options *options, double best_us)
{
    const bool may_give_up = !options->exhaustive && !entry->is_pick;
    if (may_give_up && entry->variant->predicted_us > fmax(HOPELESS_RATIO * best_us, COSTLY_US))
        return;
    entry->verdict = check_contender(trial, &entry->contender);
    if (entry->verdict.outcome != OUTCOME_RIGHT)
        return;
    if (!trial->rig->gpu) {
        entry->timing = TIMING_PREDICTED;
    } else if (may_give_up && proved_slow(entry, best_us)) {
        entry->timing = TIMING_ONCE;
    } else {
        time_briefly(trial, &entry->contender);
        entry->timing = TIMING_SCREENED;
    }
}

static void screen_all(trial *trial, const ranking_options *options, ranking *ranking)
{
    double best_us = INFINITY;
    for (int i = 0; i < ranking->variants.count; i++) {
        const gms_variant_info *variant = &ranking->variants.at[i];
        entry *entry = &ranking->entries[i];
        *entry = (struct entry){
            .variant = variant,
            .contender = (trial->rig->gms->is_host ? unpinned_contender : pinned_contender)(variant),
            .is_pick = strcmp(variant->name, ranking->pick.name) == 0};
        show_progress("%svariant %d of %d", options->progress, i + 1, ranking->variants.count);
        if ((trial->rig->gpu || !options->is_brief || i < options->top || entry->is_pick) &&
            allows_more(options->budget))
            screen(trial, entry, options, best_us);
        if (entry->timing > TIMING_PREDICTED)
            best_us = fmin(best_us, entry->contender.us);
    }
    qsort(ranking->entries, ranking->variants.count, sizeof(entry), better_first);
}

/* The finalists move to the front: a brief timing does not outrank a full one. */
static void time_finalists(trial *trial, const ranking_options *options, ranking *ranking)
{
    entry *entries = ranking->entries;
    contender **finalists = (contender **)allocate(ranking->variants.count, sizeof(contender *));
    int count = 0;
    for (int i = 0; i < ranking->variants.count && entries[i].timing != TIMING_NONE; i++) {
        if (i >= options->top && !entries[i].is_pick)
            continue;
        const entry finalist = entries[i];
        memmove(&entries[count + 1], &entries[count], (i - count) * sizeof finalist);
        entries[count] = finalist;
        entries[count].timing = TIMING_FULL;
        finalists[count] = &entries[count].contender;
        count++;
    }
    show_progress("%stiming the best", options->progress);
    ranking->peer = race(trial, finalists, count, options->with_peer);
    qsort(entries, count, sizeof(entry), better_first);
    free((void *)finalists);
}

gms_status rank_variants(rig *rig, const spec *spec, const ranking_options *options, ranking *ranking)
{
    *ranking = (struct ranking){0};
    GMS_TRY(library_pick(rig->gms, spec, &ranking->pick));
    GMS_TRY(list_variants(rig->gms, spec, NULL, options->filter, &ranking->variants));
    /* The host has no variants, only its plan. */
    if (rig->gms->is_host)
        ranking->variants.at[ranking->variants.count++] = ranking->pick;
    if (ranking->variants.count == 0)
        return gms_fail(GMS_ERROR_UNSUPPORTED,
                        "no variant of --kernels=%s applies; `gemmsmith explain` says why", options->filter);
    if (options->parameters)
        GMS_TRY(filter_variants(options->parameters, ranking->variants.at, &ranking->variants.count));
    trial trial;
    GMS_TRY(set_up_trial(rig, spec, true, &trial));
    ranking->entries = allocate(ranking->variants.count, sizeof(entry));
    screen_all(&trial, options, ranking);
    if (rig->gpu && options->top > 0)
        time_finalists(&trial, options, ranking);
    clear_progress();
    return GMS_OK;
}

void free_ranking(ranking *ranking)
{
    free(ranking->variants.at);
    free(ranking->entries);
}
