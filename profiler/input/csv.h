/* Tables of problems as spreadsheets and people save them, and tables of results. */
#pragma once

#include "lines.h"

enum { MOST_PROBLEMS = 1000000, MOST_COLUMNS = 1024 };

/* ---- Reading. Each call dies, naming the file, line and cause, at anything ambiguous. ---- */

typedef struct csv_row {
    words cells; /* as many as the header has */
    int64_t line;
} csv_row;

typedef struct csv_table {
    const char *path;
    words header;
    words names; /* the same, with Gemmsmith's names for other tools' */
    char separator;
    csv_row *rows;
    int row_count;
    bool had_rows;
} csv_table;

/* The header is the first line with columns m, n and k; commas, semicolons or tabs divide it. Empty lines
 * and those that start with '#' are skipped. */
csv_table read_csv(const char *path);
void free_csv(csv_table *table);

/* The same in steps. read_csv_row adds a row to the table, or returns false at the end of the file. */
bool is_csv_header(const char *line);
csv_table read_csv_header(line_reader *lines);
bool read_csv_row(line_reader *lines, csv_table *table);
void forget_csv_rows(csv_table *table);

/* The cell under `column`; empty if there is no such column. */
const char *csv_cell(const csv_table *table, int row, const char *column);
const char *csv_cell_or(const csv_table *table, int row, const char *column, const char *fallback);
/* The same, but a number loses its marks between thousands, and a decimal comma becomes a point. */
text csv_number(const csv_table *table, int row, const char *column, bool is_whole);
/* A time or a count, which is zero if the cell is empty. */
double csv_measure(const csv_table *table, int row, const char *column, bool is_whole);
/* "FILE, line N: ", to start a message. */
text csv_origin(const csv_table *table, int row);

/* A spreadsheet takes what starts with one of these for a formula, unless an apostrophe comes first. */
#define FORMULA_STARTS "=+-@"

/* ---- Writing. A writer with no path writes nothing. ---- */

typedef struct csv_writer {
    const char *path;
    FILE *file;
    bool inside_row;
} csv_writer;

/* Dies if `path` is `input`, or the tuning file. Either may be NULL. */
void refuse_to_overwrite(const char *path, const char *input);
void refuse_to_overwrite_any(const char *path, const words *inputs);

csv_writer create_csv(const char *path, const char *input);
/* Writes the header; or if `appends` and the file has that header already, goes to its end. */
csv_writer start_csv(const char *path, const char *input, const words *header, bool appends);
void write_cell(csv_writer *writer, const char *format, ...) PRINTF_LIKE(2);
/* Writes a cell for each name of a comma list. */
void write_cells(csv_writer *writer, const char *names);
/* A measurement; an empty cell if it is zero, which means that none was taken. */
void write_measure(csv_writer *writer, double value);
void end_row(csv_writer *writer);
void close_csv(csv_writer *writer);
