/* gemmsmith profile: checks and times every variant of each problem, and ranks them beside the peer. */
#include "commands.h"
#include "input/filters.h"
#include "input/sweep.h"
#include "report/summary.h"
#include "results.h"

#include <stdlib.h>

enum { USUAL_SHOW = 10 };

typedef struct survey {
    rig rig;
    ranking_options options;
    int show;
    bool save, is_quiet;
    results output;
    summary pick_speed, peer_speedup; /* the best time over the pick's; the peer's over the best */
    int wrong, failed, ranked;
} survey;

/* ---- The table ---- */

static void print_row(const spec *spec, const char *rank, double us, double peer_us, const char *predicted,
                      const char *timing, const char *name)
{
    const text speedup = peer_us > 0 ? format_text("%.2fx", peer_us / us) : format_text("-");
    printf("%5s %10.2f %8.1f %10s %10s  %-9s  %s\n", rank, us, us > 0 ? spec_operations(spec) / us / 1e6 : 0,
           speedup.chars, predicted, timing, name);
}

static void print_peer(const spec *spec, const peer_result *peer)
{
    if (peer->us > 0)
        print_row(spec, "", peer->us, peer->us, "-", timing_name(TIMING_FULL), PEER_NAME);
    else if (peer->absent)
        printf("  " PEER_NAME " was not timed: %s\n", peer->absent);
    if (peer->verdict.outcome == OUTCOME_WRONG)
        printf("  " PEER_NAME "'s result is outside the bound: %s\n", peer->verdict.why.chars);
}

static void print_table(const survey *survey, const spec *spec, const ranking *ranking)
{
    int counts[OUTCOMES] = {0};
    bool shows_pick = false;
    printf("%5s %10s %8s %10s %10s  %-9s  %s\n", "rank", "us", "Top/s", "vs " PEER_NAME, "predicted",
           "timing", "variant");
    for (int i = 0; i < ranking->variants.count; i++) {
        const entry *entry = &ranking->entries[i];
        const outcome outcome = entry->verdict.outcome;
        counts[outcome]++;
        shows_pick |= entry->is_pick;
        if (outcome == OUTCOME_RIGHT && (i < survey->show || entry->is_pick))
            print_row(spec, format_text("%d", i + 1).chars, entry_us(entry), ranking->peer.us,
                      format_text("%.2f", entry->variant->predicted_us).chars, timing_name(entry->timing),
                      format_text("%s%s", entry->variant->name, entry->is_pick ? "  <- pick" : "").chars);
    }
    print_peer(spec, &ranking->peer);
    printf("  variants: %d right, %d wrong", counts[OUTCOME_RIGHT],
           counts[OUTCOME_WRONG] + counts[OUTCOME_UNSUPPORTED]);
    if (counts[OUTCOME_UNVERIFIED])
        printf(", %d not run, as they are predicted to be far slower", counts[OUTCOME_UNVERIFIED]);
    if (!shows_pick)
        printf("; the library picks %s", ranking->pick.name);
    putchar('\n');
}

/* ---- One problem ---- */

static void record_result(survey *survey, const spec *spec, const ranking *ranking)
{
    const entry *best = &ranking->entries[0];
    const text name = spec_as_flags(spec);
    survey->ranked++;
    for (const entry *entry = best; entry < best + ranking->variants.count; entry++) {
        if (entry->is_pick && entry->timing > TIMING_PREDICTED)
            add_ratio(&survey->pick_speed, entry_us(best) / entry_us(entry), name.chars);
    }
    if (best->verdict.outcome != OUTCOME_RIGHT)
        return;
    if (ranking->peer.us > 0)
        add_ratio(&survey->peer_speedup, ranking->peer.us / entry_us(best), name.chars);
    if (survey->save) {
        save_entry(&survey->rig, spec, best);
        printf("  saved %s\n", best->variant->name);
    }
}

static void profile_problem(survey *survey, const spec *spec)
{
    if (!survey->is_quiet)
        printf("\n%s\n", spec_as_flags(spec).chars);
    ranking ranking;
    const gms_status status = rank_variants(&survey->rig, spec, &survey->options, &ranking);
    if (status == GMS_OK) {
        if (!survey->is_quiet)
            print_table(survey, spec, &ranking);
        survey->wrong += print_wrong_variants(spec, &ranking);
        write_results(&survey->output, &survey->rig, spec, &ranking);
        record_result(survey, spec, &ranking);
    } else {
        printf("%s  cannot run: %s\n", survey->is_quiet ? spec_as_flags(spec).chars : "", gms_last_error());
        survey->failed += status != GMS_ERROR_INVALID && status != GMS_ERROR_UNSUPPORTED;
    }
    free_ranking(&ranking);
}

static void print_summary(const survey *survey, int problems)
{
    const summary *pick = &survey->pick_speed, *peer = &survey->peer_speedup;
    printf("\n%d of %d problems ran; %d variants were wrong.\n", survey->ranked, problems, survey->wrong);
    if (pick->count > 0)
        printf("The pick's time over the best variant's: %.3f (geometric mean of %d); worst %.3f, on %s\n",
               1 / mean_ratio(pick), pick->count, 1 / pick->lowest, pick->lowest_name.chars);
    if (peer->count > 0)
        printf("The best variant against " PEER_NAME ": %.3fx (geometric mean of %d); worst %.3fx, on %s\n",
               mean_ratio(peer), peer->count, peer->lowest, peer->lowest_name.chars);
}

static method method_of(const arguments *arguments)
{
    return (method){.seed = flag_count(arguments, "seed", 0, 0),
                    .sets = flag_count(arguments, "workspace-count", 0, 0),
                    .calls = flag_count(arguments, "profiling-iterations", 0, 0),
                    .sample_ms = flag_count(arguments, "profiling-duration", 0, 0),
                    .fewest_calls = flag_count(arguments, "min-iterations", 0, 0),
                    .warmup_calls = flag_count(arguments, "warmup-iterations", 0, 0),
                    .pause_ms = flag_count(arguments, "sleep-duration", 0, 0)};
}

static int run_profile(const arguments *arguments)
{
    const sweep sweep = read_sweep(arguments);
    const method method = method_of(arguments);
    survey survey = {.options = {.filter = flag_value(arguments, "kernels"),
                                 .parameters = arguments,
                                 .top = flag_count(arguments, "top", 0, USUAL_TOP),
                                 .exhaustive = flag_value(arguments, "exhaustive"),
                                 .with_peer = !flag_value(arguments, "no-peer")},
                     .show = flag_count(arguments, "show", 0, USUAL_SHOW),
                     .is_quiet = flag_value(arguments, "quiet"),
                     .save = flag_value(arguments, "save")};
    survey.rig = open_rig(flag_value(arguments, "device"));
    survey.rig.method = method;
    require_kernels(survey.options.filter, survey.rig.info.arch);
    survey.output = start_results(flag_value(arguments, "output"), flag_value(arguments, "problems"),
                                  flag_value(arguments, "tags"), flag_value(arguments, "append"));

    if (!survey.is_quiet)
        puts(rig_title(&survey.rig).chars);
    warm_rig(&survey.rig);
    for (int i = 0; i < sweep.count; i++) {
        const text progress = format_text("problem %d of %d: ", i + 1, sweep.count);
        survey.options.progress = progress.chars;
        profile_problem(&survey, &sweep.specs[i]);
    }
    if (sweep.count > 1 && !survey.is_quiet)
        print_summary(&survey, sweep.count);
    close_results(&survey.output);
    close_rig(&survey.rig);
    free(sweep.specs);
    if (survey.wrong || survey.failed)
        return EXIT_FAILED;
    return survey.ranked == sweep.count ? EXIT_DONE : EXIT_USAGE;
}

const command profile_command = {
    .name = "profile",
    .summary = "Check and time every variant that applies, and rank them beside " PEER_NAME,
    .flags =
        (const flag[]){
            DEVICE_FLAG,
            PACKS_FLAG,
            {"kernels", "PATTERN",
             "only the kernels or variants whose names match a comma list of shell patterns"},
            PROBLEMS_FLAG,
            {"output", "FILE.csv", "write a row for every variant of every problem"},
            {"append", NULL, "add to that file"},
            {"tags", "COLUMN:TEXT,...", "start each of its rows with these columns"},
            {"quiet", NULL, "print only what goes wrong"},
            {"save", NULL, "record each winner in the tuning file ($GEMMSMITH_TUNING)"},
            {"top", "N", "variants to time in full, beside the library's pick (3); 0 only screens"},
            {"show", "N", "variants to print, beside the pick (10)"},
            {"exhaustive", NULL, "screen even the variants that are far slower than the best"},
            NO_PEER_FLAG,
            FILTER_FLAGS,
            {"seed", "N", "which random operands (0)"},
            {"workspace-count", "N", "sets of operands to rotate through (0: enough to keep L2 cold)"},
            {"profiling-iterations", "N", "calls in each full sample (0: as the next two say)"},
            {"profiling-duration", "MS", "a full sample's least length (2)"},
            {"min-iterations", "N", "its fewest calls (one for each set)"},
            {"warmup-iterations", "N", "more untimed calls of each finalist (0)"},
            {"sleep-duration", "MS", "a pause before those (0)"},
            {0},
        },
    .takes_problems = true,
    .speaks_cutlass = true,
    .run = run_profile,
};
