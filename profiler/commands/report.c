/* gemmsmith report: results as one HTML page, or their speed-ups as an SVG chart. */
#include "commands.h"
#include "input/csv.h"
#include "report/page.h"

#include <stdlib.h>

enum { USUAL_SHOW = 15 };

static double flag_rate(const arguments *arguments, const char *name)
{
    const char *value = flag_value(arguments, name);
    double rate = 0;
    if (value && (!parse_real(value, &rate) || rate < 1e-6 || rate > 1e6))
        die(EXIT_USAGE, "--%s is '%s': expected a positive number up to a million, such as 3.35", name,
            value);
    return rate;
}

static FILE *create_file(const char *path, const words *inputs)
{
    refuse_to_overwrite_any(path, inputs);
    FILE *file = fopen(path, "w");
    if (!file)
        die_writing(path);
    return file;
}

static void finish_file(FILE *file, const char *path)
{
    if (fflush(file) != 0 || ferror(file) || fclose(file) != 0)
        die_writing(path);
    printf("wrote %s\n", path);
}

static int run_report(const arguments *arguments)
{
    const char *chart = flag_value(arguments, "chart"), *title = flag_value(arguments, "title");
    const page_options options = {.sources = &arguments->operands,
                                  .title = title ? title : "Gemmsmith results",
                                  .roofs = {flag_rate(arguments, "bandwidth"), flag_rate(arguments, "peak")},
                                  .show = flag_count(arguments, "show", 0, USUAL_SHOW)};
    findings all = read_findings(options.sources);
    if (chart && !has_speedups(&all))
        die(EXIT_USAGE, "--chart: no problem has both its own time and a peer's");
    if (chart) {
        FILE *file = create_file(chart, options.sources);
        draw_speedups(file, &all, title ? title : "Speed-up per family");
        finish_file(file, chart);
    }
    char *beside = with_ending(arguments->operand, ".html", false);
    const char *page = flag_value(arguments, "output");
    if (!page && !chart)
        page = beside;
    if (page) {
        FILE *file = create_file(page, options.sources);
        write_page(file, &all, &options);
        finish_file(file, page);
    }
    free(beside);
    free_findings(&all);
    return EXIT_DONE;
}

const command report_command = {
    .name = "report",
    .summary = "Show what bench, profile or tune wrote as one HTML page",
    .operand = "RESULTS.csv...",
    .takes_many = true,
    .flags =
        (const flag[]){
            {"output", "FILE.html", "the page (beside the first file, unless only --chart is asked for)"},
            {"chart", "FILE.svg", "the speed-up per family, as an image"},
            {"title", "TEXT", "of the page, and of the chart"},
            {"show", "N", "variants to list for each problem, beside the pick and any wrong ones (15)"},
            {"bandwidth", "TB/s", "the roofline's slope (the most that any result reached)"},
            {"peak", "Top/s", "its flat roof (the best rate reached with each type)"},
            {0},
        },
    .run = run_report,
};
