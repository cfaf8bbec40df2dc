#include "findings.h"
#include "input/sweep.h"
#include "measure/peer.h"

#include <stdlib.h>
#include <strings.h>

enum { MOST_FAMILIES = 1000 };

/* ---- Reading ---- */

static int index_in(words *names, const char *name, const csv_table *table)
{
    const int index = find_name(names, name);
    if (index >= 0)
        return index;
    if (names->count == MOST_FAMILIES)
        die(EXIT_USAGE, "%sa report may have at most %d families or devices", csv_origin(table, 0).chars,
            MOST_FAMILIES);
    add_word(names, name);
    return names->count - 1;
}

/* The arithmetic, which sets a problem's peak rate. */
static text type_of(const spec *spec)
{
    const gms_type a = spec->operands[ROLE_A].type, b = spec->operands[ROLE_B].type;
    if (spec->math == GMS_MATH_TF32 && (a == GMS_F32 || a == GMS_CF32))
        return format_text(a == GMS_F32 ? "tf32" : "ctf32");
    return a == b ? format_text("%s", gms_type_name(a))
                  : format_text("%s x %s", gms_type_name(a), gms_type_name(b));
}

/* Its flags, without the dashes at which a browser would break the line. */
static text name_of(const spec *spec)
{
    words flags = split_words(spec_as_flags(spec).chars, ' ');
    text name = {""};
    for (int i = 0; i < flags.count; i++)
        append_text(&name, "%s%s", i ? " " : "", flags.at[i] + strspn(flags.at[i], "-"));
    free_words(&flags);
    return name;
}

static finding *add_finding(findings *all, const csv_table *table, const spec *spec, const char *identity)
{
    const text type = type_of(spec), name = name_of(spec);
    finding *added = allocate(1, sizeof *added);
    *added = (finding){.spec = *spec,
                       .identity = copy_string(identity),
                       .name = copy_string(csv_cell_or(table, 0, "name", name.chars)),
                       .peer = copy_string(csv_cell_or(table, 0, "peer", PEER_NAME)),
                       .family = index_in(&all->families, csv_cell_or(table, 0, "family", type.chars), table),
                       .type = index_in(&all->types, type.chars, table),
                       .peer_us = csv_measure(table, 0, "peer_us", false),
                       .peer_is_recorded = same_name(csv_cell(table, 0, "peer_source"), "recorded")};
    if (*csv_cell(table, 0, "device"))
        index_in(&all->devices, csv_cell(table, 0, "device"), table);
    all->at = (finding **)make_room((void *)all->at, all->count, sizeof(finding *));
    return all->at[all->count++] = added;
}

static bool is_yes(const char *cell)
{
    return same_name(cell, "yes") || same_name(cell, "true");
}

static run read_run(const csv_table *table)
{
    const bool is_verified = is_yes(csv_cell_or(table, 0, "verified", "yes"));
    const char *outcome = csv_cell_or(table, 0, "outcome", is_verified ? "right" : "not verified");
    return (run){.kernel = copy_string(csv_cell(table, 0, "kernel")),
                 .timing = copy_string(csv_cell(table, 0, "timing")),
                 .outcome = copy_string(outcome),
                 .us = csv_measure(table, 0, "us", false),
                 .predicted_us = csv_measure(table, 0, "predicted_us", false),
                 .rank = csv_measure(table, 0, "rank", true),
                 .is_pick = is_yes(csv_cell(table, 0, "is_pick")),
                 .is_right = same_name(outcome, "right"),
                 .is_wrong = same_name(outcome, "wrong") || same_name(outcome, "unsupported")};
}

static bool has_rank(const finding *finding, double rank)
{
    for (int i = 0; i < finding->run_count; i++)
        if (finding->runs[i].rank == rank)
            return true;
    return false;
}

/* Rows may have been sorted, so they join their problem wherever it is. A rank that comes again belongs to
 * another run of it. */
static finding *problem_of_row(const findings *all, const char *identity, double rank)
{
    for (int i = all->count - 1; i >= 0 && rank > 0; i--)
        if (strcasecmp(all->at[i]->identity, identity) == 0)
            return has_rank(all->at[i], rank) ? NULL : all->at[i];
    return NULL;
}

static void add_row(findings *all, const csv_table *table)
{
    const spec spec = spec_of_row(table, 0);
    const run run = read_run(table);
    char *identity = format_string("%s\n%s\n%s\n%s", spec_as_flags(&spec).chars, csv_cell(table, 0, "family"),
                                   csv_cell(table, 0, "device"), table->path);
    finding *to = problem_of_row(all, identity, run.rank);
    if (!to)
        to = add_finding(all, table, &spec, identity);
    free(identity);
    to->runs = make_room(to->runs, to->run_count, sizeof run);
    to->runs[to->run_count++] = run;
    all->has_variants |= run.rank > 0;
}

static void read_file(const char *path, findings *all)
{
    line_reader lines = open_lines(path);
    csv_table table = read_csv_header(&lines);
    if (find_name(&table.header, "kernel") < 0 || find_name(&table.header, "us") < 0)
        die(EXIT_USAGE, "%s has no columns kernel and us; give what --output of bench, profile or tune wrote",
            path);
    for (; read_csv_row(&lines, &table); forget_csv_rows(&table))
        add_row(all, &table);
    free_csv(&table);
    close_lines(&lines);
}

static int by_rank(const void *a, const void *b)
{
    const double first = ((const run *)a)->rank, second = ((const run *)b)->rank;
    return (first > second) - (first < second);
}

static const run *best_run(const finding *finding)
{
    for (int i = 0; i < finding->run_count; i++)
        if (finding->runs[i].is_right)
            return &finding->runs[i];
    return NULL;
}

findings read_findings(const words *paths)
{
    findings all = {0};
    for (int i = 0; i < paths->count; i++)
        read_file(paths->at[i], &all);
    all.is_predicted = true;
    for (int i = 0; i < all.count; i++) {
        qsort(all.at[i]->runs, all.at[i]->run_count, sizeof(run), by_rank);
        const run *best = best_run(all.at[i]);
        all.is_predicted &= !best || best->us == 0;
    }
    for (int i = 0; i < all.count; i++) {
        const run *best = best_run(all.at[i]);
        all.at[i]->us = !best ? 0 : all.is_predicted ? best->predicted_us : best->us;
        all.at[i]->peer_us = all.is_predicted ? 0 : all.at[i]->peer_us;
    }
    return all;
}

void free_findings(findings *all)
{
    for (int i = 0; i < all->count; i++) {
        finding *finding = all->at[i];
        for (run *run = finding->runs; run < finding->runs + finding->run_count; run++) {
            free(run->kernel);
            free(run->timing);
            free(run->outcome);
        }
        free(finding->runs);
        free(finding->identity);
        free(finding->name);
        free(finding->peer);
        free(finding);
    }
    free((void *)all->at);
    free_words(&all->families);
    free_words(&all->types);
    free_words(&all->devices);
}

/* ---- Figures ---- */

double speedup_of_finding(const finding *finding)
{
    return finding->us > 0 ? finding->peer_us / finding->us : 0;
}

double teraops(const finding *finding, double us)
{
    return us > 0 ? spec_operations(&finding->spec) / us / 1e6 : 0;
}

double least_bytes(const finding *finding)
{
    const spec *spec = &finding->spec;
    region regions[ALL_ROLES] = {0};
    if (lay_out(spec, true, regions) != GMS_OK)
        return 0;
    double bytes = 0;
    for (const region *in = regions; in < regions + ALL_ROLES; in++)
        if (in != &regions[ROLE_C] || spec_reads_c(spec))
            bytes += (double)bytes_of(in, in->rows * in->cols * in->matrices);
    return bytes;
}

bool has_speedups(const findings *all)
{
    for (int i = 0; i < all->count; i++)
        if (speedup_of_finding(all->at[i]) > 0)
            return true;
    return false;
}

family_speedup speedup_of_family(const findings *all, int family)
{
    family_speedup result = {0};
    for (int i = 0; i < all->count; i++) {
        const finding *finding = all->at[i];
        if (finding->family != family)
            continue;
        result.problems++;
        result.has_recorded_times |= finding->peer_is_recorded;
        result.peer =
            !result.peer || strcmp(result.peer, finding->peer) == 0 ? finding->peer : "several peers";
        if (speedup_of_finding(finding) > 0)
            add_ratio(&result.speedups, speedup_of_finding(finding), finding->name);
    }
    return result;
}

summary speedup_of_families(const findings *all)
{
    summary means = {0};
    for (int i = 0; i < all->families.count; i++) {
        const family_speedup family = speedup_of_family(all, i);
        if (family.speedups.count == family.problems)
            add_ratio(&means, mean_ratio(&family.speedups), all->families.at[i]);
    }
    return means;
}
