/* gemmsmith tune: finds and saves the best variant for each problem of a workload, the costliest first. Each
 * winner is saved at once, so the tuning file is all the state that a later run needs. */
#include "commands.h"
#include "environment.h"
#include "input/sweep.h"
#include "results.h"
#include "workload/ranks.h"
#include "workload/workload.h"

#include "tuning/tuning.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

/* Timings repeat to about this ratio, so a smaller gain is no reason to leave the library's pick. */
#define LEAST_GAIN 1.005

typedef struct chore {
    const job *job;
    double cost_us; /* of all its calls, by the cost model; zero if no kernel serves it */
    int order;      /* in the files */
} chore;

typedef struct tuner {
    rig rig;
    rank rank;
    text prefix; /* of each line, where there are several ranks */
    char path[PATH_MAX];
    ranking_options options;
    results output;
    budget budget;
    bool retunes;
    int tuned, known, unserved, failed, left;
    double before_us, after_us; /* of all calls of the problems tuned */
} tuner;

/* ---- The order ---- */

static double calls_of(const job *job)
{
    return (double)job->usage.calls;
}

/* It must not depend on the tuning file, which other ranks are changing, or their shares would differ. */
static double predicted_us(gms_context *gms, const spec *spec)
{
    gms_problem problem;
    gms_variant_info best = {0};
    int64_t count;
    if (gms->is_host)
        return spec_operations(spec) + 1;
    must(placeholder_problem(spec, &problem));
    must(gms_list_variants(gms, &problem, &best, 1, &count));
    return best.predicted_us;
}

static int costlier_first(const void *a, const void *b)
{
    const chore *first = a, *second = b;
    if (first->cost_us != second->cost_us)
        return first->cost_us > second->cost_us ? -1 : 1;
    return first->order - second->order;
}

static chore *list_chores(gms_context *gms, const workload *workload)
{
    chore *chores = allocate(workload->count, sizeof *chores);
    for (int i = 0; i < workload->count; i++) {
        const job *job = workload->jobs[i];
        if (i % 1000 == 0)
            show_progress("weighing problem %d of %d", i + 1, workload->count);
        chores[i] = (chore){job, calls_of(job) * predicted_us(gms, &job->spec), i};
    }
    clear_progress();
    qsort(chores, workload->count, sizeof *chores, costlier_first);
    return chores;
}

static bool is_tuned(gms_context *gms, const spec *spec)
{
    gms_variant_info pick;
    return library_pick(gms, spec, &pick) == GMS_OK && pick.chosen_by == GMS_CHOICE_TUNED;
}

/* ---- --dry-run ---- */

static void print_chores(const tuner *tuner, const chore *chores, int count, const char *path)
{
    double total_us = 0;
    for (int i = 0; i < count; i++)
        total_us += chores[i].cost_us;
    csv_writer output = create_csv(path, NULL);
    write_fields(&output, NULL);
    write_cell(&output, "calls");
    end_row(&output);
    printf("%s%7s %12s  %-5s  %s\n", tuner->prefix.chars, "cost", "calls", "tuned", "problem");
    for (int64_t i = tuner->rank.share.index; i < count; i += tuner->rank.share.count) {
        const job *job = chores[i].job;
        printf("%s%6.1f%% %12.0f  %-5s  %s\n", tuner->prefix.chars,
               total_us > 0 ? 100 * chores[i].cost_us / total_us : 0, calls_of(job),
               is_tuned(tuner->rig.gms, &job->spec) ? "yes" : "no", spec_as_flags(&job->spec).chars);
        write_fields(&output, &job->spec);
        write_cell(&output, "%.0f", calls_of(job));
        end_row(&output);
    }
    close_csv(&output);
}

/* ---- Tuning ---- */

static void save_winner(tuner *tuner, const job *job, const ranking *ranking, const char *title)
{
    const entry *winner = &ranking->entries[0], *pick = winner;
    for (const entry *entry = winner; entry < ranking->entries + ranking->variants.count; entry++)
        if (entry->is_pick && entry->verdict.outcome == OUTCOME_RIGHT)
            pick = entry;
    if (entry_us(pick) < LEAST_GAIN * entry_us(winner))
        winner = pick;
    save_entry(&tuner->rig, &job->spec, winner);
    printf("%s %.2f -> %.2f us, %.0f call%s: saved %s for %s\n", title, entry_us(pick), entry_us(winner),
           calls_of(job), calls_of(job) == 1 ? "" : "s", winner->variant->name,
           spec_as_flags(&job->spec).chars);
    tuner->tuned++;
    tuner->before_us += calls_of(job) * entry_us(pick);
    tuner->after_us += calls_of(job) * entry_us(winner);
}

static bool has_started(const tuner *tuner)
{
    return tuner->tuned + tuner->failed + tuner->unserved > 0;
}

static void tune_job(tuner *tuner, const job *job, const char *title)
{
    const text progress = format_text("%s ", title);
    ranking_options options = tuner->options;
    options.progress = progress.chars;
    options.budget = &tuner->budget;
    ranking ranking;
    const int turn = take_turn(&tuner->rig);
    if (!has_started(tuner))
        warm_rig(&tuner->rig);
    const gms_status status = rank_variants(&tuner->rig, &job->spec, &options, &ranking);
    end_turn(turn);
    if (status == GMS_OK)
        tuner->failed += print_wrong_variants(&job->spec, &ranking) > 0;
    if (tuner->budget.stopped_work) {
        tuner->left++; /* an entry from half a search would keep the next run from finishing it */
    } else if (status == GMS_OK) {
        write_results(&tuner->output, &tuner->rig, &job->spec, &ranking);
        if (ranking.entries[0].verdict.outcome == OUTCOME_RIGHT)
            save_winner(tuner, job, &ranking, title);
    } else {
        printf("%s cannot run %s: %s\n", title, spec_as_flags(&job->spec).chars, gms_last_error());
        ++*(status == GMS_ERROR_UNSUPPORTED ? &tuner->unserved : &tuner->failed);
    }
    free_ranking(&ranking);
}

static void tune_share(tuner *tuner, const chore *chores, int count)
{
    for (int64_t i = tuner->rank.share.index; i < count; i += tuner->rank.share.count) {
        const job *job = chores[i].job;
        if (!tuner->retunes && is_tuned(tuner->rig.gms, &job->spec))
            tuner->known++;
        else if (!allows_more(&tuner->budget))
            tuner->left++;
        else
            tune_job(tuner, job, format_text("%s[%d/%d]", tuner->prefix.chars, (int)i + 1, count).chars);
    }
}

static void print_summary(const tuner *tuner)
{
    const double seconds = seconds_spent(&tuner->budget);
    const char *prefix = tuner->prefix.chars;
    text counts = format_text("%d tuned in %.1f s, %d tuned before", tuner->tuned, seconds, tuner->known);
    if (tuner->unserved)
        append_text(&counts, ", %d that no kernel serves", tuner->unserved);
    if (tuner->failed)
        append_text(&counts, ", %d with failures", tuner->failed);
    printf("%sProblems: %s. The entries are in %s\n", prefix, counts.chars, tuner->path);
    if (tuner->after_us > 0 && tuner->rig.gpu)
        printf("%sTheir calls took %.3f ms in all, and now take %.3f: %.3fx\n", prefix,
               tuner->before_us / 1e3, tuner->after_us / 1e3, tuner->before_us / tuner->after_us);
    if (tuner->left)
        printf("%sThe budget is spent, with %d left. %s\n", prefix, tuner->left,
               has_started(tuner) ? "Run the command again to go on." : "The first needs a larger one.");
}

static void on_interrupt(int signal)
{
    static const char message[] =
        "\ngemmsmith: interrupted. What it found is saved; run the command again to go on.\n";
    const ssize_t written = write(STDERR_FILENO, message, sizeof message - 1);
    (void)written;
    raise(signal);
}

static void explain_interrupts(void)
{
    const int signals[] = {SIGINT, SIGTERM};
    for (int i = 0; i < COUNT_OF(signals); i++) {
        struct sigaction old;
        if (sigaction(signals[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
            sigaction(signals[i], &(struct sigaction){.sa_handler = on_interrupt, .sa_flags = SA_RESETHAND},
                      NULL);
    }
}

/* ---- The command ---- */

/* Each rank has a file of its own: results.csv becomes results.2.csv. */
static char *output_path(const arguments *arguments, shard share)
{
    const char *path = flag_value(arguments, "output");
    if (!path)
        return NULL;
    char *own = with_ending(path, share.count > 1 ? format_text(".%d", (int)share.index).chars : "", true);
    refuse_to_overwrite_any(own, &arguments->operands);
    return own;
}

static int tune(tuner *tuner, const chore *chores, int count, const char *output)
{
    if (tuner->rig.gms->is_host)
        die(EXIT_USAGE, "there is nothing to tune on the host; choose a GPU with --device, or add --dry-run");
    must(gms_prepare_default_tuning_file(tuner->path));
    tuner->output = start_results(output, NULL, NULL, !tuner->retunes);
    explain_interrupts();
    tune_share(tuner, chores, count);
    print_summary(tuner);
    close_results(&tuner->output);
    if (tuner->failed)
        return EXIT_FAILED;
    return tuner->unserved && !tuner->tuned && !tuner->known && tuner->rank.share.count == 1 ? EXIT_USAGE
                                                                                             : EXIT_DONE;
}

static int run_tune(const arguments *arguments)
{
    tuner tuner = {.rank = find_rank(arguments),
                   .options = {.filter = flag_value(arguments, "kernels"),
                               .top = flag_count(arguments, "top", 1, USUAL_TOP),
                               .exhaustive = flag_value(arguments, "exhaustive"),
                               .with_peer = flag_value(arguments, "peer"),
                               .is_brief = !flag_value(arguments, "exhaustive")},
                   .budget = start_budget(flag_value(arguments, "budget")),
                   .retunes = flag_value(arguments, "retune")};
    char *output = output_path(arguments, tuner.rank.share);
    workload workload = {0};
    read_workload(&arguments->operands, &workload);
    if (flag_value(arguments, "tuning"))
        set_variable("GEMMSMITH_TUNING", flag_value(arguments, "tuning"));
    tuner.rig = open_rig_of(tuner.rank, flag_value(arguments, "device"));
    require_kernels(tuner.options.filter, tuner.rig.info.arch);
    if (tuner.rank.share.count > 1)
        tuner.prefix = format_text("rank %d: ", (int)tuner.rank.share.index);
    printf("%s%s%s\n", tuner.prefix.chars,
           tuner.rank.local < 0 ? "" : format_text("GPU %d, ", tuner.rig.gms->device->ordinal).chars,
           rig_title(&tuner.rig).chars);

    chore *chores = list_chores(tuner.rig.gms, &workload);
    int status = EXIT_DONE;
    if (flag_value(arguments, "dry-run"))
        print_chores(&tuner, chores, workload.count, output);
    else
        status = tune(&tuner, chores, workload.count, output);
    close_rig(&tuner.rig);
    free(chores);
    free(output);
    free_workload(&workload);
    return status;
}

const command tune_command = {
    .name = "tune",
    .summary = "Save the best variant for each problem of a recording, table or log, the costliest first",
    .operand = "WORKLOAD...",
    .takes_many = true,
    .flags =
        (const flag[]){
            DEVICE_FLAG,
            PACKS_FLAG,
            {"budget", "TIME",
             "stop after this long, such as 90s, 10m or 1h; the next run goes on from there"},
            {"tuning", "FILE", "the tuning file ($GEMMSMITH_TUNING, else the one in your data folder)"},
            {"retune", NULL, "also tune the problems that have an entry"},
            {"dry-run", NULL, "only list the problems, in order; --output writes them as a table"},
            {"output", "FILE.csv", "add a row for every variant, for `gemmsmith report`"},
            {"peer", NULL, "also time " PEER_NAME ", for that file"},
            KERNELS_FLAG,
            {"top", "N", "variants to time in full, beside the library's pick (3)"},
            {"exhaustive", NULL, "screen even the variants that are far slower than the best"},
            {"shard", "I/N", "only every Nth problem, starting with the Ith; mpirun and srun need none"},
            {0},
        },
    .run = run_tune,
};
