/* gemmsmith calibrate: times every variant on random problems, and fits the cost model's constants. */
#include "commands.h"
#include "input/sweep.h"
#include "measure/fit.h"
#include "measure/ranking.h"
#include "measure/shapes.h"

#include "selection/costs.h"

enum { USUAL_PROBLEMS = 1250 };

static void write_problems(const char *path, int seed, int count)
{
    csv_writer output = create_csv(path, NULL);
    for (int i = -1; i < count; i++) {
        const spec spec = draw_problem((uint64_t)seed, i < 0 ? 0 : i);
        write_fields(&output, i < 0 ? NULL : &spec);
        end_row(&output);
    }
    close_csv(&output);
    printf("wrote %d problems to %s\n", count, path);
}

static void measure_timings(rig *rig, int seed, int count, timings *all)
{
    if (!rig->gpu)
        die(EXIT_USAGE, "%s has no clock: calibrate on a GPU, or give --timings", rig->info.name);
    must(gms_preload(rig->gms, NULL));
    for (int i = 0; i < count; i++) {
        const spec spec = draw_problem((uint64_t)seed, i);
        const text progress = format_text("problem %d of %d: ", i + 1, count);
        ranking ranking;
        if (rank_variants(rig, &spec, &(ranking_options){.progress = progress.chars}, &ranking) == GMS_OK) {
            add_problem(all, &spec);
            for (const entry *entry = ranking.entries; entry < ranking.entries + ranking.variants.count;
                 entry++) {
                if (entry->verdict.outcome == OUTCOME_WRONG)
                    die(EXIT_FAILED, "%s is wrong on %s: %s", entry->variant->name,
                        spec_as_flags(&spec).chars, entry->verdict.why.chars);
                if (entry->timing >= TIMING_SCREENED)
                    add_timing(all, entry->variant->name, entry_us(entry));
            }
        }
        free_ranking(&ranking);
    }
}

/* The rows of one problem stand together. */
static void read_timings(const char *path, timings *all)
{
    csv_table table = read_csv(path);
    text previous = {""};
    for (int row = 0; row < table.row_count; row++) {
        const spec spec = spec_of_row(&table, row);
        const text name = spec_as_flags(&spec);
        if (strcmp(name.chars, previous.chars) != 0)
            add_problem(all, &spec);
        previous = name;
        const char *timing = csv_cell(&table, row, "timing"), *cell = csv_cell(&table, row, "us");
        if (!same_name(timing, timing_name(TIMING_SCREENED)) && !same_name(timing, timing_name(TIMING_FULL)))
            continue;
        double us;
        if (!parse_real(cell, &us) || us <= 0)
            die(EXIT_USAGE, "%sus is '%s': expected a positive number", csv_origin(&table, row).chars, cell);
        add_timing(all, csv_cell(&table, row, "kernel"), us);
    }
    free_csv(&table);
}

static void print_quality(const char *when, timings *all)
{
    const model_quality quality = judge_model(all);
    if (quality.timings == 0)
        die(EXIT_USAGE, "there is no measured time of a variant in this build");
    printf("%s: predictions are off by %.1f%%; the pick takes %.3f of the best time (geometric mean of %d), "
           "at worst %.3f, on %s\n",
           when, 100 * quality.error, 1 / mean_ratio(&quality.pick), quality.pick.count,
           1 / quality.pick.lowest, quality.pick.lowest_name.chars);
}

static int run_calibrate(const arguments *arguments)
{
    const int seed = flag_count(arguments, "seed", 0, 1),
              count = flag_count(arguments, "count", 1, USUAL_PROBLEMS);
    const char *output = flag_value(arguments, "output"), *recorded = flag_value(arguments, "timings");
    if (flag_value(arguments, "draw")) {
        write_problems(flag_value(arguments, "draw"), seed, count);
        return EXIT_DONE;
    }
    if (!output)
        die(EXIT_USAGE, "calibrate needs --output=FILE.costs, for the constants");
    refuse_to_overwrite(output, recorded);
    rig rig = open_rig(flag_value(arguments, "device"));
    printf("%s\n", device_title(&rig.info).chars);
    timings *all = create_timings(rig.gms);
    if (recorded)
        read_timings(recorded, all);
    else
        measure_timings(&rig, seed, count, all);
    print_quality("before", all);
    fit_costs(all);
    print_quality("after", all);
    must(gms_save_costs(rig.gms, output));
    printf("wrote %s: set GEMMSMITH_COSTS to it, or build it in as generator/archs/%s.costs\n", output,
           rig.info.arch);
    free_timings(all);
    close_rig(&rig);
    return EXIT_DONE;
}

const command calibrate_command = {
    .name = "calibrate",
    .summary = "Measure the cost model's constants on this GPU",
    .flags =
        (const flag[]){
            DEVICE_FLAG,
            PACKS_FLAG,
            {"output", "FILE.costs", "where to write the constants"},
            {"count", "N", "how many random problems to time (1250)"},
            {"seed", "N", "which random problems (1)"},
            {"draw", "FILE.csv", "only write those problems, for `profile --problems`"},
            {"timings", "FILE.csv", "fit to what `profile --output` wrote, instead of timing anything"},
            {0},
        },
    .run = run_calibrate,
};
