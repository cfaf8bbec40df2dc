#include "csv.h"
#include "spellings.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* ---- Cells ---- */

/* The bytes of the character at `at`, if it shows as a gap: a control character, or any kind of space. */
static size_t gap_at(const char *at)
{
    static const char *const spaces[] = {"\u2009", "\u200B", "\u202F"};
    for (int i = 0; i < COUNT_OF(spaces) && *at & 0x80; i++)
        if (starts_with(at, spaces[i]))
            return strlen(spaces[i]);
    return *at == ' ' || (*at && iscntrl((unsigned char)*at));
}

/* Also takes off the apostrophes that keep formulas from a spreadsheet. */
static void add_cell(words *cells, char *cell)
{
    size_t length = 0;
    bool at_start = true;
    for (const char *at = cell; *at;) {
        const size_t gap = gap_at(at);
        const char c = gap ? ' ' : *at;
        at += gap ? gap : 1;
        if (!(at_start && c == '\'' && *at && strchr(FORMULA_STARTS, *at)))
            cell[length++] = c;
        at_start = c == ';' || (at_start && (c == ' ' || c == '"'));
    }
    add_piece(cells, cell, length);
}

typedef struct splitter {
    char separator;
    words cells;
    char *cell; /* so far */
    size_t length;
    bool quoted;
} splitter;

static void end_cell(splitter *row)
{
    row->cell[row->length] = '\0';
    /* Spreadsheets may pad a row with thousands of empty cells. */
    if (row->cells.count < MOST_COLUMNS || (row->length > 0 && row->cells.count == MOST_COLUMNS))
        add_cell(&row->cells, row->cell);
    row->length = 0;
}

/* A quote opens only at the start of a cell. If one is left open, the row goes on in the next line. */
static void split_line(splitter *row, const char *line)
{
    row->cell = reallocate(row->cell, (int64_t)(row->length + strlen(line) + sizeof " "), 1);
    for (const char *at = line; *at; at++) {
        if (row->quoted && *at == '"' && at[1] == '"')
            row->cell[row->length++] = *at++;
        else if (*at == '"' && (row->quoted || row->length == 0))
            row->quoted = !row->quoted;
        else if (*at == row->separator && !row->quoted)
            end_cell(row);
        else if (*at != ' ' || row->length > 0)
            row->cell[row->length++] = *at;
    }
    if (row->quoted)
        row->cell[row->length++] = ' ';
    else
        end_cell(row);
}

/* Leaves out empty cells at the end, so an empty row has none. */
static words finish_row(splitter *row)
{
    free(row->cell);
    while (row->cells.count > 0 && !*row->cells.at[row->cells.count - 1])
        free(row->cells.at[--row->cells.count]);
    return row->cells;
}

/* ---- The header ---- */

static const char *after_comment_sign(const char *line)
{
    line += strspn(line, " ");
    return *line == '#' ? line + 1 : NULL;
}

/* Returns the separator that makes a header of the line, if any. Some programs write it as a comment. */
static char split_header(const char *line, words *header)
{
    for (const char *separator = ",;\t"; *separator; separator++) {
        splitter row = {.separator = *separator};
        const char *comment = after_comment_sign(line);
        split_line(&row, comment && isalpha((unsigned char)comment[strspn(comment, " ")]) ? comment : line);
        *header = finish_row(&row);
        if (find_name(header, "m") >= 0 && find_name(header, "n") >= 0 && find_name(header, "k") >= 0)
            return *separator;
        free_words(header);
    }
    return '\0';
}

bool is_csv_header(const char *line)
{
    words header = {0};
    const bool found = strpbrk(line, "kK") && split_header(line, &header);
    free_words(&header);
    return found;
}

static void set_header(const line_reader *lines, csv_table *table, words header)
{
    const text origin = line_origin(lines->path, lines->number);
    if (header.count > MOST_COLUMNS)
        die(EXIT_USAGE, "%sa table may have at most %d columns", origin.chars, MOST_COLUMNS);
    if (table->had_rows && !same_names(&header, &table->header))
        die(EXIT_USAGE, "%sa second header, with other columns; give each table a file of its own",
            origin.chars);
    free_words(&table->header);
    free_words(&table->names);
    table->header = header;
    for (int i = 0; i < header.count; i++) {
        const char *name = own_name(header.at[i]);
        if (*name && find_name(&table->names, name) >= 0)
            die(EXIT_USAGE, "%sthere are two columns named %s", origin.chars, name);
        add_word(&table->names, name);
    }
}

csv_table read_csv_header(line_reader *lines)
{
    csv_table table = {.path = lines->path};
    words header = {0};
    while (!table.separator && next_line(lines))
        table.separator = split_header(lines->line, &header);
    if (!table.separator && lines->number == 1)
        die(EXIT_USAGE, "%s is empty", table.path);
    if (!table.separator)
        die(EXIT_USAGE, "%s has no header with columns m, n and k, divided by commas, semicolons or tabs",
            table.path);
    set_header(lines, &table, header);
    return table;
}

/* A later header replaces one that had no rows. Otherwise, as in joined files, it must be the same. */
static void read_later_header(const line_reader *lines, csv_table *table)
{
    words header;
    table->separator = split_header(lines->line, &header);
    set_header(lines, table, header);
}

/* ---- Rows ---- */

/* A first cell such as "#1" would be lost without a word. */
static void skip_comment(const line_reader *lines, const csv_table *table)
{
    splitter row = {.separator = table->separator};
    split_line(&row, lines->line);
    words cells = finish_row(&row);
    if (cells.count == table->header.count)
        warn("%sskipped, since # starts a comment; quote a cell that starts so",
             line_origin(lines->path, lines->number).chars);
    free_words(&cells);
}

static csv_row split_row(line_reader *lines, char separator)
{
    const int64_t first = lines->number;
    splitter row = {.separator = separator};
    size_t bytes = 0;
    for (split_line(&row, lines->line); row.quoted; split_line(&row, lines->line))
        if (!next_line(lines) || (bytes += strlen(lines->line) + 1) > LONGEST_LINE)
            die(EXIT_USAGE, "%sa quote is never closed", line_origin(lines->path, first).chars);
    return (csv_row){finish_row(&row), first};
}

static void add_row(csv_table *table, csv_row row)
{
    if (row.cells.count > table->header.count)
        die(EXIT_USAGE, "%shas %d cells, but the header has %d", line_origin(table->path, row.line).chars,
            row.cells.count, table->header.count);
    if (table->row_count == MOST_PROBLEMS)
        die(EXIT_USAGE, "%sa table may have at most %d rows", line_origin(table->path, row.line).chars,
            MOST_PROBLEMS);
    while (row.cells.count < table->header.count)
        add_word(&row.cells, "");
    table->rows = make_room(table->rows, table->row_count, sizeof row);
    table->rows[table->row_count++] = row;
    table->had_rows = true;
}

static bool has_a_size(const csv_table *table, const words *cells)
{
    const int column = find_name(&table->header, "k");
    return column < cells->count && isdigit((unsigned char)*cells->at[column]);
}

bool read_csv_row(line_reader *lines, csv_table *table)
{
    while (next_line(lines)) {
        if (after_comment_sign(lines->line)) {
            if (!is_csv_header(lines->line))
                skip_comment(lines, table);
            continue;
        }
        if (starts_with(lines->line, "```"))
            continue;
        csv_row row = split_row(lines, table->separator);
        if (!has_a_size(table, &row.cells) && is_csv_header(lines->line)) {
            read_later_header(lines, table);
        } else if (row.cells.count > 0) {
            add_row(table, row);
            return true;
        }
        free_words(&row.cells);
    }
    if (!table->had_rows)
        die(EXIT_USAGE, "%s has a header, but no problems", table->path);
    return false;
}

csv_table read_csv(const char *path)
{
    line_reader lines = open_lines(path);
    csv_table table = read_csv_header(&lines);
    while (read_csv_row(&lines, &table))
        continue;
    close_lines(&lines);
    return table;
}

void forget_csv_rows(csv_table *table)
{
    while (table->row_count > 0)
        free_words(&table->rows[--table->row_count].cells);
}

void free_csv(csv_table *table)
{
    forget_csv_rows(table);
    free(table->rows);
    free_words(&table->names);
    free_words(&table->header);
}

const char *csv_cell(const csv_table *table, int row, const char *column)
{
    const int index = find_name(&table->names, column);
    return index < 0 ? "" : table->rows[row].cells.at[index];
}

const char *csv_cell_or(const csv_table *table, int row, const char *column, const char *fallback)
{
    const char *cell = csv_cell(table, row, column);
    return *cell ? cell : fallback;
}

text csv_origin(const csv_table *table, int row)
{
    return line_origin(table->path, table->rows[row].line);
}
