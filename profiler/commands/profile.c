/* gemmsmith profile: checks and times every variant of each problem, and ranks them beside the peer. */
#include "commands.h"
#include "input/sweep.h"
#include "measure/ranking.h"

#include <inttypes.h>
#include <stdlib.h>

enum { USUAL_TOP = 3, USUAL_SHOW = 10 };

typedef struct survey {
    rig rig;
    ranking_options options;
    int show;
    bool save;
    csv_writer output;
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
        if (outcome == OUTCOME_WRONG || outcome == OUTCOME_UNSUPPORTED)
            printf("WRONG %s: %s\n", entry->variant->name, entry->verdict.why.chars);
        else if (outcome == OUTCOME_RIGHT && (i < survey->show || entry->is_pick))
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

/* ---- The CSV: a problem's fields, then a result ---- */

static void write_header(csv_writer *output)
{
    write_fields(output, NULL);
    write_cells(output,
                "device,rank,kernel,is_pick,outcome,timing,us,predicted_us,peer_us,launches,workspace_bytes");
    end_row(output);
}

static void write_rows(survey *survey, const spec *spec, const ranking *ranking)
{
    static const char *const outcomes[OUTCOMES] = {"unverified", "right", "wrong", "unsupported"};
    csv_writer *output = &survey->output;
    for (int i = 0; i < ranking->variants.count && output->file; i++) {
        const entry *entry = &ranking->entries[i];
        write_fields(output, spec);
        write_cell(output, "%s", survey->rig.info.name);
        write_cell(output, "%d", i + 1);
        write_cell(output, "%s", entry->variant->name);
        write_cell(output, "%s", entry->is_pick ? "yes" : "no");
        write_cell(output, "%s", outcomes[entry->verdict.outcome]);
        write_cell(output, "%s", timing_name(entry->timing));
        write_measure(output, entry->timing > TIMING_PREDICTED ? entry->contender.us : 0);
        write_measure(output, entry->variant->predicted_us);
        write_measure(output, ranking->peer.us);
        write_cell(output, "%d", entry->variant->launches);
        write_cell(output, "%" PRId64, entry->variant->workspace_bytes);
        end_row(output);
    }
}

/* ---- One problem ---- */

static void save_winner(const survey *survey, const spec *spec, const entry *winner)
{
    gms_problem problem;
    must(placeholder_problem(spec, &problem));
    must(gms_save_tuning(survey->rig.gms, NULL, &problem, winner->variant->name, entry_us(winner)));
    printf("  saved %s\n", winner->variant->name);
}

static void record_result(survey *survey, const spec *spec, const ranking *ranking)
{
    const entry *best = &ranking->entries[0];
    const text name = spec_as_flags(spec);
    survey->ranked++;
    for (const entry *entry = best; entry < best + ranking->variants.count; entry++) {
        survey->wrong += entry->timing == TIMING_NONE && entry->verdict.outcome != OUTCOME_UNVERIFIED;
        if (entry->is_pick && entry->timing > TIMING_PREDICTED)
            add_ratio(&survey->pick_speed, entry_us(best) / entry_us(entry), name.chars);
    }
    if (best->verdict.outcome != OUTCOME_RIGHT)
        return;
    if (ranking->peer.us > 0)
        add_ratio(&survey->peer_speedup, ranking->peer.us / entry_us(best), name.chars);
    if (survey->save)
        save_winner(survey, spec, best);
}

static void profile_problem(survey *survey, const spec *spec)
{
    printf("\n%s\n", spec_as_flags(spec).chars);
    ranking ranking;
    const gms_status status = rank_variants(&survey->rig, spec, &survey->options, &ranking);
    if (status == GMS_OK) {
        print_table(survey, spec, &ranking);
        write_rows(survey, spec, &ranking);
        record_result(survey, spec, &ranking);
    } else {
        printf("  cannot run: %s\n", gms_last_error());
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

static int run_profile(const arguments *arguments)
{
    const sweep sweep = read_sweep(arguments);
    survey survey = {.options = {.filter = flag_value(arguments, "kernels"),
                                 .top = flag_count(arguments, "top", 0, USUAL_TOP),
                                 .exhaustive = flag_value(arguments, "exhaustive"),
                                 .with_peer = !flag_value(arguments, "no-peer")},
                     .show = flag_count(arguments, "show", 0, USUAL_SHOW),
                     .save = flag_value(arguments, "save")};
    survey.rig = open_rig(flag_value(arguments, "device"));
    require_kernels(survey.options.filter, survey.rig.info.arch);
    survey.output = create_csv(flag_value(arguments, "output"), flag_value(arguments, "problems"));
    write_header(&survey.output);

    printf("%s%s\n", device_title(&survey.rig.info).chars,
           survey.rig.gpu ? "" : ": results are checked, but times are predicted, not measured");
    /* Else a kernel's first check would take long enough to pass for a slow one. */
    if (survey.rig.gpu)
        must(gms_preload(survey.rig.gms, NULL));
    for (int i = 0; i < sweep.count; i++) {
        const text progress = format_text("problem %d of %d: ", i + 1, sweep.count);
        survey.options.progress = progress.chars;
        profile_problem(&survey, &sweep.specs[i]);
    }
    if (sweep.count > 1)
        print_summary(&survey, sweep.count);
    close_csv(&survey.output);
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
            {"kernels", "PATTERN",
             "only the kernels or variants whose names match a comma list of shell patterns"},
            PROBLEMS_FLAG,
            {"output", "FILE.csv", "write a row for every variant of every problem"},
            {"save", NULL, "record each winner in the tuning file ($GEMMSMITH_TUNING)"},
            {"top", "N", "variants to time in full, beside the library's pick (3); 0 only screens"},
            {"show", "N", "variants to print, beside the pick (10)"},
            {"exhaustive", NULL, "screen even the variants that are far slower than the best"},
            NO_PEER_FLAG,
            {0},
        },
    .takes_problems = true,
    .run = run_profile,
};
