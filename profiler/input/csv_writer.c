#include "csv.h"
#include "numerals.h"
#include "tuning/tuning.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return a && b && stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

void refuse_to_overwrite(const char *path, const char *input)
{
    char tuning[PATH_MAX];
    if (is_same_file(path, input))
        die(EXIT_USAGE, "writing %s would overwrite the input", path);
    if (gms_default_tuning_path(tuning) && is_same_file(path, tuning))
        die(EXIT_USAGE, "writing %s would overwrite the tuning file", path);
}

void refuse_to_overwrite_any(const char *path, const words *inputs)
{
    for (int i = 0; i < inputs->count; i++)
        refuse_to_overwrite(path, inputs->at[i]);
}

static csv_writer open_writer(const char *path, const char *input, const char *mode)
{
    refuse_to_overwrite(path, input);
    const csv_writer writer = {.path = path, .file = path ? fopen(path, mode) : NULL};
    if (path && !writer.file)
        die_writing(path);
    return writer;
}

csv_writer create_csv(const char *path, const char *input)
{
    return open_writer(path, input, "w");
}

static void require_header(const char *path, const words *header)
{
    line_reader lines = open_lines(path);
    csv_table table = read_csv_header(&lines);
    if (table.separator != ',' || !same_names(&table.header, header))
        die(EXIT_USAGE, "cannot append to %s: its columns are not those of this run", path);
    free_csv(&table);
    close_lines(&lines);
}

csv_writer start_csv(const char *path, const char *input, const words *header, bool appends)
{
    struct stat file;
    if (!appends || !path || stat(path, &file) != 0 || file.st_size == 0) {
        csv_writer writer = create_csv(path, input);
        for (int i = 0; i < header->count; i++)
            write_cell(&writer, "%s", header->at[i]);
        end_row(&writer);
        return writer;
    }
    csv_writer writer = open_writer(path, input, "a+");
    require_header(path, header);
    const bool ends_inside_row = fseek(writer.file, -1, SEEK_END) == 0 && fgetc(writer.file) != '\n';
    fseek(writer.file, 0, SEEK_END);
    if (ends_inside_row)
        end_row(&writer);
    return writer;
}

/* In many countries a spreadsheet starts a new cell at a semicolon. */
static void put_cell(FILE *file, const char *cell)
{
    double number;
    const bool is_number = parse_real(cell, &number);
    const char *quote = strpbrk(cell, ",;#\"\t\r\n") ? "\"" : "";
    bool at_start = !is_number;
    fputs(quote, file);
    for (const char *c = cell; *c; c++) {
        if (at_start && strchr(FORMULA_STARTS, *c))
            fputc('\'', file);
        fprintf(file, *c == '"' ? "\"%c" : "%c", *c);
        at_start = *c == ';' || (at_start && (*c == ' ' || *c == '"'));
    }
    fputs(quote, file);
}

void write_cell(csv_writer *writer, const char *format, ...)
{
    if (!writer->file)
        return;
    char *cell;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&cell, format, arguments) < 0)
        die_writing(writer->path);
    va_end(arguments);
    fputs(writer->inside_row ? "," : "", writer->file);
    put_cell(writer->file, cell);
    writer->inside_row = true;
    free(cell);
}

void write_cells(csv_writer *writer, const char *names)
{
    words cells = split_words(names, ',');
    for (int i = 0; i < cells.count; i++)
        write_cell(writer, "%s", cells.at[i]);
    free_words(&cells);
}

void write_measure(csv_writer *writer, double value)
{
    write_cell(writer, "%s", value > 0 ? format_text("%.3f", value).chars : "");
}

/* Flushes, so that a run that is cut short keeps what it measured. */
void end_row(csv_writer *writer)
{
    writer->inside_row = false;
    if (writer->file && (fputc('\n', writer->file) == EOF || fflush(writer->file) != 0))
        die_writing(writer->path);
}

void close_csv(csv_writer *writer)
{
    if (writer->file && fclose(writer->file) != 0)
        die_writing(writer->path);
}
