#include "sweep.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_PROBLEMS = 1000000 };

static void add_range(const field *field, const char *range, words *values)
{
    words parts = split_words(range, ':');
    int64_t first = 0, last = 0, step = 1;
    if (parts.count > 3 || !parse_count(parts.at[0], &first) || !parse_count(parts.at[1], &last) ||
        (parts.count == 3 && !parse_count(parts.at[2], &step)) || step == 0 || last < first)
        die(EXIT_USAGE, "--%s is '%s': a range is FIRST:LAST[:STEP], rising, with a step of 1 or more",
            field->name, range);
    free_words(&parts);
    if ((last - first) / step >= MOST_PROBLEMS)
        die(EXIT_USAGE, "--%s is '%s': a range may have at most %d values", field->name, range,
            MOST_PROBLEMS);
    for (int64_t value = first; value <= last; value += step) {
        const text digits = format_text("%" PRId64, value);
        add_word(values, digits.chars, strlen(digits.chars));
    }
}

static words expand_list(const field *field, const char *list)
{
    words items = split_words(list, ','), values = {0};
    for (int i = 0; i < items.count; i++) {
        if (field_takes_ranges(field) && strchr(items.at[i], ':'))
            add_range(field, items.at[i], &values);
        else
            add_word(&values, items.at[i], strlen(items.at[i]));
    }
    free_words(&items);
    return values;
}

/* Repeats the sweep for each value, so that earlier fields change faster. */
static void multiply_sweep(sweep *sweep, const field *field, const char *list)
{
    words values = expand_list(field, list);
    const int64_t count = (int64_t)sweep->count * values.count;
    if (count > MOST_PROBLEMS)
        die(EXIT_USAGE, "the flags give more than %d problems", MOST_PROBLEMS);
    spec *specs = allocate(count, sizeof *specs);
    for (int i = 0; i < count; i++) {
        specs[i] = sweep->specs[i % sweep->count];
        set_field(&specs[i], field, values.at[i / sweep->count], "--");
    }
    free(sweep->specs);
    free_words(&values);
    *sweep = (struct sweep){specs, (int)count};
}

/* Other empty cells take their defaults, but a row without a size or a type is a mistake, or a total. */
static bool is_required(const csv_table *table, int row, const char *column)
{
    if (strcmp(column, "type") == 0)
        return find_name(&table->header, column) >= 0 && !*csv_cell(table, row, "A");
    return passes_filter("m,n,k", column);
}

spec spec_of_row(const csv_table *table, int row)
{
    spec spec = default_spec();
    for (const field *field = fields; field < fields + field_count; field++) {
        const char *cell = csv_cell(table, row, field->name);
        if (*cell || is_required(table, row, field->name))
            set_field(&spec, field, cell, csv_origin(table, row).chars);
    }
    return spec;
}

void warn_of_misspelt_columns(const csv_table *table)
{
    for (int i = 0; i < table->header.count; i++) {
        nearest search = {.typed = table->header.at[i]};
        for (int j = 0; j < field_count; j++)
            consider(&search, fields[j].name);
        if (!field_named(search.typed) && search.distance * 3 <= (int)strlen(search.typed))
            fprintf(stderr, "gemmsmith: %s: column '%s' is ignored; did you mean '%s'?\n", table->path,
                    search.typed, search.name);
    }
}

static sweep read_problems(const char *path)
{
    csv_table table = read_csv(path);
    warn_of_misspelt_columns(&table);
    const sweep sweep = {allocate(table.row_count, sizeof(spec)), table.row_count};
    for (int row = 0; row < table.row_count; row++)
        sweep.specs[row] = spec_of_row(&table, row);
    free_csv(&table);
    return sweep;
}

sweep read_sweep(const arguments *arguments)
{
    const char *path = flag_value(arguments, "problems");
    sweep sweep = path ? read_problems(path) : (struct sweep){allocate(1, sizeof(spec)), 1};
    if (!path)
        sweep.specs[0] = default_spec();
    for (const field *field = fields; field < fields + field_count; field++)
        if (flag_value(arguments, field->name))
            multiply_sweep(&sweep, field, flag_value(arguments, field->name));
    return sweep;
}

void write_fields(csv_writer *output, const spec *spec)
{
    for (const field *field = fields; field < fields + field_count; field++)
        if (field->print)
            write_cell(output, "%s", spec ? field->print(field, spec).chars : field->name);
}
