#include "sweep.h"
#include "spellings.h"

#include <inttypes.h>
#include <stdlib.h>

/* ---- Lists and ranges ---- */

static void add_value(const char *flag, words *values, const char *value)
{
    if (values->count == MOST_PROBLEMS)
        die(EXIT_USAGE, "--%s may have at most %d values", flag, MOST_PROBLEMS);
    add_word(values, value);
}

static void add_number(const char *flag, words *values, int64_t number)
{
    add_value(flag, values, format_text("%" PRId64, number).chars);
}

/* Reads the parts from `first` on, if there are `least` to `most` of them. */
static bool parse_parts(const words *parts, int first, int least, int most, int64_t *numbers)
{
    bool valid = parts->count - first >= least && parts->count - first <= most;
    for (int i = first; valid && i < parts->count; i++)
        valid = parse_count(parts->at[i], &numbers[i - first]);
    return valid;
}

static void require_few(const char *flag, const char *range, int64_t count)
{
    if (count > MOST_PROBLEMS)
        die(EXIT_USAGE, "--%s is '%s': a range may have at most %d values", flag, range, MOST_PROBLEMS);
}

static void add_steps(const char *flag, const char *range, const words *parts, words *values)
{
    enum { FIRST, LAST, STEP, PARTS };
    int64_t at[PARTS] = {[STEP] = 1};
    if (!parse_parts(parts, 0, STEP, PARTS, at) || at[STEP] == 0 || at[LAST] < at[FIRST])
        die(EXIT_USAGE, "--%s is '%s': a range is FIRST:LAST[:STEP], rising, with a step of 1 or more", flag,
            range);
    require_few(flag, range, (at[LAST] - at[FIRST]) / at[STEP] + 1);
    for (int64_t value = at[FIRST]; value <= at[LAST]; value += at[STEP])
        add_number(flag, values, value);
}

/* The draws depend only on the flag's name, so that a run can be repeated. */
static void add_draws(const char *flag, const char *range, const words *parts, words *values)
{
    enum { LEAST, MOST, COUNT, MULTIPLE, PARTS };
    int64_t at[PARTS] = {[MULTIPLE] = 1};
    const bool valid = parse_parts(parts, 1, MULTIPLE, PARTS, at) && at[LEAST] && at[COUNT] && at[MULTIPLE];
    const int64_t low = valid ? (at[LEAST] - 1) / at[MULTIPLE] + 1 : 1,
                  high = valid ? at[MOST] / at[MULTIPLE] : 0;
    if (high < low)
        die(EXIT_USAGE,
            "--%s is '%s': expected %s:LEAST:MOST:COUNT[:MULTIPLE], each 1 or more, with a multiple "
            "between LEAST and MOST",
            flag, range, parts->at[0]);
    require_few(flag, range, at[COUNT]);
    for (int64_t i = 0; i < at[COUNT]; i++) {
        const double share = ldexp((double)scramble(((uint64_t)*flag << 32) + values->count), -64);
        const double first = (double)low, end = (double)high + 1;
        const double draw =
            same_name(parts->at[0], "rand") ? first + share * (end - first) : first * pow(end / first, share);
        add_number(flag, values, (int64_t)fmin(draw, (double)high) * at[MULTIPLE]);
    }
}

static void add_item(const char *flag, const char *item, bool takes_ranges, words *values)
{
    words parts = split_words(item, ':');
    if (takes_ranges && (same_name(parts.at[0], "rand") || same_name(parts.at[0], "randlg2"))) {
        add_draws(flag, item, &parts, values);
    } else if (takes_ranges && parts.count > 1) {
        add_steps(flag, item, &parts, values);
    } else if (parts.count == 2 && strcmp(parts.at[1], "*") == 0) {
        add_value(flag, values, format_text("%s:column", parts.at[0]).chars);
        add_value(flag, values, format_text("%s:row", parts.at[0]).chars);
    } else {
        add_value(flag, values, item);
    }
    free_words(&parts);
}

words expand_list(const char *flag, const char *list, bool takes_ranges)
{
    words items = split_words(list, ','), values = {0};
    for (int i = 0; i < items.count; i++)
        add_item(flag, items.at[i], takes_ranges, &values);
    free_words(&items);
    return values;
}

/* ---- Rows of a file ---- */

/* Other empty cells take their defaults, but a row without a size or a type is a mistake, or a total. */
static bool is_required(const csv_table *table, int row, const char *column)
{
    if (strcmp(column, "type") != 0)
        return strcmp(column, "m") == 0 || strcmp(column, "n") == 0 || strcmp(column, "k") == 0;
    return find_name(&table->names, column) >= 0 && !*csv_cell(table, row, "A");
}

static spec open_spec_of_row(const csv_table *table, int row)
{
    spec spec = spec_without_types();
    for (const field *field = fields; field < fields + field_count; field++) {
        const char *cell = csv_cell(table, row, field->name);
        if (!*cell && !is_required(table, row, field->name))
            continue;
        const numbers numbers = field->notation->numbers;
        const text number = csv_number(table, row, field->name, numbers == WHOLE_NUMBERS);
        const char *rule = parse_field(field, numbers ? number.chars : cell, &spec);
        if (!*cell)
            rule = "every problem needs one; remove a row such as a total, or start it with #";
        if (rule)
            die(EXIT_USAGE, "%s%s is '%.200s': %s", csv_origin(table, row).chars, field->name, cell, rule);
    }
    return spec;
}

spec spec_of_row(const csv_table *table, int row)
{
    spec spec = open_spec_of_row(table, row);
    infer_types(&spec);
    return spec;
}

void warn_of_misspelt_columns(const csv_table *table)
{
    for (int i = 0; i < table->header.count; i++) {
        nearest search = {.typed = table->names.at[i]};
        for (int j = 0; j < field_count; j++)
            consider(&search, fields[j].name);
        if (!field_named(search.typed) && is_close(&search))
            warn("%s: column '%s' is ignored; did you mean '%s'?", table->path, search.typed, search.name);
    }
}

/* ---- Every combination ---- */

static sweep read_problems(const char *path)
{
    sweep rows = {0};
    csv_table table = read_csv(path);
    warn_of_misspelt_columns(&table);
    for (rows.specs = allocate(table.row_count, sizeof(spec)); rows.count < table.row_count; rows.count++)
        rows.specs[rows.count] = open_spec_of_row(&table, rows.count);
    free_csv(&table);
    return rows;
}

/* Repeats the sweep for each value, so that earlier fields change faster. There is room for that. */
static void multiply_sweep(sweep *sweep, const field *field, const words *values)
{
    for (int i = sweep->count * values->count - 1; i >= 0; i--) {
        sweep->specs[i] = sweep->specs[i % sweep->count];
        set_field(&sweep->specs[i], field, values->at[i / sweep->count], "--");
    }
    sweep->count *= values->count;
}

sweep read_sweep(const arguments *arguments)
{
    const char *path = flag_value(arguments, "problems");
    sweep sweep = path ? read_problems(path) : (struct sweep){allocate(1, sizeof(spec)), 1};
    if (!path)
        sweep.specs[0] = spec_without_types();
    words *values = allocate(field_count, sizeof *values);
    int64_t count = sweep.count;
    for (int i = 0; i < field_count; i++) {
        const char *list = flag_value(arguments, fields[i].name);
        values[i] = list ? expand_list(fields[i].name, list, fields[i].notation->numbers == WHOLE_NUMBERS)
                         : (words){0};
        count *= list ? values[i].count : 1;
        if (count > MOST_PROBLEMS)
            die(EXIT_USAGE, "with --%s, the flags give more than %d problems", fields[i].name, MOST_PROBLEMS);
    }
    sweep.specs = reallocate(sweep.specs, count, sizeof(spec));
    for (int i = 0; i < field_count; i++) {
        if (values[i].count > 0)
            multiply_sweep(&sweep, &fields[i], &values[i]);
        free_words(&values[i]);
    }
    free(values);
    for (int i = 0; i < sweep.count; i++)
        infer_types(&sweep.specs[i]);
    return sweep;
}

void write_fields(csv_writer *output, const spec *spec)
{
    for (const field *field = fields; field < fields + field_count; field++)
        if (!is_shorthand(field))
            write_cell(output, "%s", spec ? print_field(field, spec).chars : field->name);
}
