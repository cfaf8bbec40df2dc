/* Tables of problems as spreadsheets and people save them, and tables of results. */
#pragma once

#include "cli.h"

typedef struct csv_row {
    words cells; /* as many as the header has */
    int line;
} csv_row;

typedef struct csv_table {
    const char *path;
    words header;
    csv_row *rows;
    int row_count;
} csv_table;

/* The header is the first line with columns m, n and k; commas, semicolons or tabs divide it. Empty lines
 * and those that start with '#' are skipped. Dies if the file is not such a table. */
csv_table read_csv(const char *path);
void free_csv(csv_table *table);

/* The cell under `column`; empty if there is no such column. */
const char *csv_cell(const csv_table *table, int row, const char *column);
/* "FILE, line N: ", to start a message. */
text csv_origin(const csv_table *table, int row);

/* A writer with no path writes nothing. */
typedef struct csv_writer {
    const char *path;
    FILE *file;
    bool inside_row;
} csv_writer;

/* Refuses to overwrite `input`, which may be NULL. */
csv_writer create_csv(const char *path, const char *input);
void write_cell(csv_writer *writer, const char *format, ...) PRINTF_LIKE(2);
/* Writes a cell for each name of a comma list. */
void write_cells(csv_writer *writer, const char *names);
/* A measurement; an empty cell if it is zero, which means that none was taken. */
void write_measure(csv_writer *writer, double value);
void end_row(csv_writer *writer);
void close_csv(csv_writer *writer);
