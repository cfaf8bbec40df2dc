/* gemmsmith bench: the library's own pick against the peer, on a suite of problems in families. */
#include "commands.h"
#include "input/sweep.h"
#include "measure/race.h"
#include "report/summary.h"

#include <inttypes.h>
#include <stdlib.h>

#define RESULT_COLUMNS "kernel,us,speedup,workspace_bytes,verified,peer_source"

typedef struct suite_row {
    int index; /* in the table */
    const char *family, *name;
    bool peer_is_cublas;
    spec spec;
    double recorded_us; /* the peer's time on an H100, or zero */
} suite_row;

typedef struct result {
    gms_variant_info pick;
    verdict verdict;
    double us, peer_us; /* zero if unknown */
    bool peer_is_recorded;
    verdict peer_verdict;
} result;

typedef struct suite {
    csv_table table;
    suite_row *rows; /* those that the filters pass */
    int count;
} suite;

/* ---- Reading the suite ---- */

static suite_row read_row(const csv_table *table, int index, const char *invariant)
{
    suite_row row = {.index = index,
                     .family = csv_cell_or(table, index, "family", "all"),
                     .name = csv_cell_or(table, index, "name", "-"),
                     .peer_is_cublas = same_name(csv_cell_or(table, index, "peer", PEER_NAME), PEER_NAME),
                     .spec = spec_of_row(table, index),
                     .recorded_us = csv_measure(table, index, "peer_us", false)};
    if (invariant)
        set_field(&row.spec, field_named("invariant"), invariant, "--");
    return row;
}

static suite read_suite(const arguments *arguments)
{
    const char *family_filter = flag_value(arguments, "family"), *row_filter = flag_value(arguments, "rows");
    suite suite = {.table = read_csv(arguments->operand)};
    warn_of_misspelt_columns(&suite.table);
    suite.rows = allocate(suite.table.row_count, sizeof *suite.rows);
    words families = {0}, names = {0};
    for (int i = 0; i < suite.table.row_count; i++) {
        const suite_row row = read_row(&suite.table, i, flag_value(arguments, "invariant"));
        add_word(&families, row.family);
        if (!passes_filter(family_filter, row.family))
            continue;
        add_word(&names, row.name);
        if (passes_filter(row_filter, row.name))
            suite.rows[suite.count++] = row;
    }
    require_matches("family", family_filter, &families, "family of the suite");
    require_matches("rows", row_filter, &names, family_filter ? "row of those families" : "row of the suite");
    free_words(&families);
    free_words(&names);
    return suite;
}

/* ---- One row ---- */

static result run_row(rig *rig, const suite_row *row, bool with_peer)
{
    result result = {0};
    trial trial;
    gms_status status = library_pick(rig->gms, &row->spec, &result.pick);
    if (status == GMS_OK)
        status = set_up_trial(rig, &row->spec, true, &trial);
    if (status != GMS_OK) {
        result.verdict =
            (verdict){.outcome = OUTCOME_UNSUPPORTED, .why = format_text("%s", gms_last_error())};
        return result;
    }
    contender ours = unpinned_contender(&result.pick);
    result.verdict = check_contender(&trial, &ours);
    if (result.verdict.outcome != OUTCOME_RIGHT || !rig->gpu)
        return result;

    time_briefly(&trial, &ours);
    const peer_result peer = race(&trial, (contender *[]){&ours}, 1, with_peer && row->peer_is_cublas);
    result.us = ours.us;
    result.peer_is_recorded = peer.us == 0 && row->recorded_us > 0 && strstr(rig->info.name, "H100");
    result.peer_us = result.peer_is_recorded ? row->recorded_us : peer.us;
    result.peer_verdict = peer.verdict;
    return result;
}

static double speedup_of(const result *result)
{
    return result->us > 0 ? result->peer_us / result->us : 0;
}

static text measure_text(double value, int decimals)
{
    return value > 0 ? format_text("%.*f", decimals, value) : format_text("-");
}

static void print_row(const suite_row *row, const result *result)
{
    printf("%-16s %-22s ", row->family, row->name);
    if (result->verdict.outcome != OUTCOME_RIGHT) {
        if (result->verdict.outcome == OUTCOME_WRONG)
            printf("WRONG %s: %s\n", result->pick.name, result->verdict.why.chars);
        else
            printf("cannot run: %.*s\n", (int)strcspn(result->verdict.why.chars, ";"),
                   result->verdict.why.chars);
        return;
    }
    printf("%10s %10s%c %7s %10.2f  %s\n", measure_text(result->us, 2).chars,
           measure_text(result->peer_us, 2).chars, result->peer_is_recorded ? '*' : ' ',
           measure_text(speedup_of(result), 3).chars, result->pick.predicted_us, result->pick.name);
    if (result->peer_verdict.outcome == OUTCOME_WRONG)
        printf("  " PEER_NAME "'s result is outside the bound: %s\n", result->peer_verdict.why.chars);
}

/* ---- The CSV: the suite's columns, with peer_us as it was used, then the result's ---- */

/* Results that were read as a suite get their old result columns replaced. */
static bool is_copied(const char *column)
{
    return !passes_filter(RESULT_COLUMNS, column);
}

static bool has_peer_column(const csv_table *table)
{
    return find_name(&table->header, "peer_us") >= 0;
}

static void write_header(csv_writer *output, const csv_table *table)
{
    for (int i = 0; i < table->header.count; i++)
        if (is_copied(table->header.at[i]))
            write_cell(output, "%s", table->header.at[i]);
    write_cells(output, has_peer_column(table) ? RESULT_COLUMNS : "peer_us," RESULT_COLUMNS);
    end_row(output);
}

static void write_row(csv_writer *output, const csv_table *table, const suite_row *row, const result *result)
{
    for (int i = 0; i < table->header.count; i++) {
        if (same_name(table->header.at[i], "peer_us"))
            write_measure(output, result->peer_us);
        else if (is_copied(table->header.at[i]))
            write_cell(output, "%s", table->rows[row->index].cells.at[i]);
    }
    if (!has_peer_column(table))
        write_measure(output, result->peer_us);
    write_cell(output, "%s", result->pick.name);
    write_measure(output, result->us);
    write_measure(output, speedup_of(result));
    write_cell(output, "%" PRId64, result->pick.workspace_bytes);
    write_cell(output, "%s", result->verdict.outcome == OUTCOME_RIGHT ? "yes" : "no");
    write_cell(output, "%s", result->peer_is_recorded ? "recorded" : result->peer_us > 0 ? "measured" : "");
    end_row(output);
}

/* ---- Means ---- */

typedef struct family {
    summary speedups;
    int rows;
    bool peer_is_cublas;
} family;

/* Sums up the family of row `first`; it has no rows if an earlier row belongs to it. */
static family family_from(const suite *suite, const result *results, int first)
{
    family family = {.peer_is_cublas = true};
    for (int i = 0; i < suite->count; i++) {
        if (!same_name(suite->rows[i].family, suite->rows[first].family))
            continue;
        if (i < first)
            break;
        family.rows++;
        family.peer_is_cublas &= suite->rows[i].peer_is_cublas;
        if (speedup_of(&results[i]) > 0)
            add_ratio(&family.speedups, speedup_of(&results[i]), suite->rows[i].name);
    }
    return family;
}

static void print_mean(const char *title, const summary *means, int families)
{
    if (means->count > 0)
        printf("%s: %.3f (%d of %d families)\n", title, mean_ratio(means), means->count, families);
}

static void print_families(const suite *suite, const result *results)
{
    summary all = {0}, against_cublas = {0};
    int families = 0, cublas_families = 0;
    printf("\n%-16s %5s %8s %8s\n", "family", "rows", "mean", "worst");
    for (int i = 0; i < suite->count; i++) {
        const family family = family_from(suite, results, i);
        const summary *speedups = &family.speedups;
        if (family.rows == 0)
            continue;
        families++;
        cublas_families += family.peer_is_cublas;
        printf("%-16s %5d ", suite->rows[i].family, family.rows);
        if (speedups->count < family.rows) {
            printf("%8s %8s  no speedup for %d of its rows\n", "-", "-", family.rows - speedups->count);
            continue;
        }
        printf("%8.3f %8.3f  %s\n", mean_ratio(speedups), speedups->lowest, speedups->lowest_name.chars);
        add_ratio(&all, mean_ratio(speedups), "");
        if (family.peer_is_cublas)
            add_ratio(&against_cublas, mean_ratio(speedups), "");
    }
    print_mean("Geometric mean of all families", &all, families);
    print_mean("Geometric mean of those whose peer is " PEER_NAME, &against_cublas, cublas_families);
}

static int run_bench(const arguments *arguments)
{
    suite suite = read_suite(arguments);
    refuse_to_overwrite(flag_value(arguments, "output"), arguments->operand);
    /* The benchmark judges the cost model, so the user's tuning entries must not be loaded. */
    setenv("GEMMSMITH_TUNING", "/dev/null", 1);
    rig rig = open_rig(flag_value(arguments, "device"));
    csv_writer output = create_csv(flag_value(arguments, "output"), arguments->operand);
    write_header(&output, &suite.table);

    printf("%s%s\n\n", device_title(&rig.info).chars, rig.gpu ? "" : ": results are checked, but not timed");
    printf("%-16s %-22s %10s %10s  %7s %10s  %s\n", "family", "name", "us", "peer us", "speedup", "predicted",
           "kernel");
    result *results = allocate(suite.count, sizeof *results);
    bool any_wrong = false, any_right = false, any_recorded = false;
    for (int i = 0; i < suite.count; i++) {
        results[i] = run_row(&rig, &suite.rows[i], !flag_value(arguments, "no-peer"));
        print_row(&suite.rows[i], &results[i]);
        write_row(&output, &suite.table, &suite.rows[i], &results[i]);
        any_wrong |= results[i].verdict.outcome == OUTCOME_WRONG;
        any_right |= results[i].verdict.outcome == OUTCOME_RIGHT;
        any_recorded |= results[i].peer_is_recorded;
    }
    if (any_recorded)
        puts("* the suite's peer_us, recorded on an H100 and not measured in this run");
    if (rig.gpu)
        print_families(&suite, results);

    close_csv(&output);
    close_rig(&rig);
    free(results);
    free(suite.rows);
    free_csv(&suite.table);
    return any_wrong ? EXIT_FAILED : any_right ? EXIT_DONE : EXIT_USAGE;
}

const command bench_command = {
    .name = "bench",
    .summary = "Time the library's own pick against the peer, for each family of a suite",
    .operand = "SUITE.csv",
    .flags =
        (const flag[]){
            DEVICE_FLAG,
            PACKS_FLAG,
            {"family", "NAMES", "only these families, as a comma list of shell patterns"},
            {"rows", "PATTERN", "only the rows whose names match a comma list of shell patterns"},
            {"invariant", "none|rows|columns", "run every row in this batch-invariant mode"},
            {"output", "FILE.csv", "write the suite's columns and the results"},
            NO_PEER_FLAG,
            {0},
        },
    .run = run_bench,
};
