/* Reads a workload's files, in one pass each, so that a file may be a pipe or a log of many gigabytes. */
#include "input/sweep.h"
#include "logs.h"

#include "tuning/entry_file.h"

#include <inttypes.h>
#include <stdlib.h>

#define FORMATS "a recording, a table with columns m, n and k, a cuBLAS or cuBLASLt log, or a TunableOp file"

static void read_table(line_reader *lines, workload *to)
{
    csv_table table = read_csv_header(lines);
    warn_of_misspelt_columns(&table);
    for (; read_csv_row(lines, &table); forget_csv_rows(&table)) {
        const spec spec = spec_of_row(&table, 0);
        const double calls = *csv_cell(&table, 0, "calls") ? csv_measure(&table, 0, "calls", true) : 1;
        add_spec(to, (origin){lines->path, table.rows[0].line}, &spec, (int64_t)calls);
    }
    free_csv(&table);
}

/* The line, as the library sees it in a file of its own. */
static gms_line entry_line(const line_reader *lines)
{
    gms_line line = {0};
    gms_next_line(&(gms_text){lines->line, strlen(lines->line)}, &line);
    return line;
}

static bool is_format_line(const line_reader *lines, gms_entry_format format)
{
    const gms_text text = {lines->line, strlen(lines->line)};
    bool blank;
    if (!gms_has_format(format, &text))
        return false;
    if (gms_check_format(format, &text, lines->path, &blank) != GMS_OK)
        die(EXIT_USAGE, "%s", gms_last_error());
    return true;
}

static void read_recording(line_reader *lines, workload *to)
{
    while (next_line(lines)) {
        const gms_line line = entry_line(lines);
        const origin origin = {lines->path, lines->number};
        gms_tuning_entry entry;
        char reason[GMS_REASON_BYTES];
        if (!*line.content || is_format_line(lines, GMS_WORKLOAD_FORMAT))
            continue;
        if (gms_parse_workload_entry(line.content, &entry, reason))
            add_key(to, origin, &entry.key, entry.usage);
        else
            omit_call(to, origin, line.unreadable ? "the line is too long" : reason);
    }
}

/* Returns whether the file has a known format. */
static bool read_lines(line_reader *lines, workload *to)
{
    cublas_log log = {0};
    bool is_log = false, is_tunableop = false;
    while (next_line(lines)) {
        if (read_cublas_line(&log, lines, to) || read_lt_line(&log, lines, to) ||
            read_tunableop_line(&is_tunableop, lines, to))
            is_log = lines->skips_zeros = true;
        if (is_log)
            continue;
        if (is_format_line(lines, GMS_TUNING_FORMAT))
            die(EXIT_USAGE, "%s is a tuning file, which `tune` writes; give it a workload", lines->path);
        const bool is_recording = is_format_line(lines, GMS_WORKLOAD_FORMAT);
        if (is_recording || is_csv_header(lines->line)) {
            lines->repeats = true;
            (is_recording ? read_recording : read_table)(lines, to);
            return true;
        }
    }
    end_cublas_call(&log, to);
    return is_log;
}

static void warn_of_omissions(const workload *workload)
{
    for (int i = 0; i < workload->omission_count; i++) {
        const omission *first = &workload->omissions[i];
        const char *others = i == MOST_OMISSIONS - 1 ? "for this or other reasons" : "like it";
        warn("%sleft out%s: %s", first->origin.chars,
             first->calls > 1 ? format_text(", with %" PRId64 " more %s", first->calls - 1, others).chars
                              : "",
             first->reason.chars);
    }
}

void read_workload(const words *paths, workload *to)
{
    for (int i = 0; i < paths->count; i++) {
        line_reader lines = open_lines(paths->at[i]);
        if (!read_lines(&lines, to))
            die(EXIT_USAGE, "%s is %s", lines.path,
                lines.number == 1 ? "empty" : "not a workload: expected " FORMATS);
        close_lines(&lines);
    }
    warn_of_omissions(to);
    if (to->count == 0)
        die(EXIT_USAGE, "there is no product to tune in %s%s", paths->at[0],
            paths->count > 1 ? " or the other files" : "");
}
