#include "csv.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* ---- Reading ---- */

typedef struct cursor {
    const char *next;
    int line;
    bool in_open_quote; /* the text ended inside one */
} cursor;

static char *read_text(const char *path)
{
    FILE *file = fopen(path, "r");
    char *contents = NULL;
    size_t capacity = 0;
    const ssize_t length = file ? getdelim(&contents, &capacity, '\0', file) : -1;
    if (!file || ferror(file))
        die(EXIT_USAGE, "cannot read %s: %s", path, strerror(errno));
    fclose(file);
    if (length <= 0)
        die(EXIT_USAGE, "%s is empty", path);
    if (contents[length - 1] == '\0')
        die(EXIT_USAGE, "%s is UTF-16 or not text; save it as CSV in UTF-8", path);
    return contents;
}

/* Reads up to the next separator or line end outside quotes. A quote opens only at the start of a cell. */
static void read_cell(cursor *at, char separator, words *cells)
{
    text cell;
    size_t length = 0;
    at->next += strspn(at->next, " ");
    bool quoted = *at->next == '"';
    for (at->next += quoted; *at->next; at->next++) {
        const char c = *at->next;
        if (!quoted && (c == separator || c == '\n' || c == '\r'))
            break;
        at->line += c == '\n';
        if (quoted && c == '"' && at->next[1] != '"') {
            quoted = false;
            continue;
        }
        at->next += quoted && c == '"';
        if (length < sizeof cell.chars)
            cell.chars[length++] = c;
    }
    at->in_open_quote = quoted;
    add_word(cells, cell.chars, length);
}

/* Leaves out empty cells at the end, so an empty row has none. */
static csv_row read_row(cursor *at, char separator)
{
    csv_row row = {.line = at->line};
    read_cell(at, separator, &row.cells);
    while (*at->next == separator) {
        at->next++;
        read_cell(at, separator, &row.cells);
    }
    at->next += *at->next == '\r';
    at->next += *at->next == '\n';
    at->line++;
    while (row.cells.count > 0 && !*row.cells.at[row.cells.count - 1])
        free(row.cells.at[--row.cells.count]);
    return row;
}

static bool is_header(const words *cells)
{
    return find_name(cells, "m") >= 0 && find_name(cells, "n") >= 0 && find_name(cells, "k") >= 0;
}

/* Skips any title, reads the header, and returns its separator. */
static char read_header(cursor *at, csv_table *table)
{
    while (*at->next) {
        const cursor start = *at;
        for (const char *separator = ",;\t"; *separator; separator++) {
            *at = start;
            table->header = read_row(at, *separator).cells;
            if (is_header(&table->header))
                return *separator;
            free_words(&table->header);
        }
    }
    die(EXIT_USAGE, "%s has no header with columns m, n and k, divided by commas, semicolons or tabs",
        table->path);
}

static void add_row(csv_table *table, csv_row row)
{
    if (row.cells.count > table->header.count)
        die(EXIT_USAGE, "%s, line %d: has %d cells, but the header has %d", table->path, row.line,
            row.cells.count, table->header.count);
    while (row.cells.count < table->header.count)
        add_word(&row.cells, "", 0);
    table->rows = reallocate(table->rows, table->row_count + 1, sizeof row);
    table->rows[table->row_count++] = row;
}

csv_table read_csv(const char *path)
{
    csv_table table = {.path = path};
    char *contents = read_text(path);
    const char byte_order_mark[] = "\xEF\xBB\xBF";
    cursor at = {contents + (strncmp(contents, byte_order_mark, 3) == 0 ? 3 : 0), 1, false};
    const char separator = read_header(&at, &table);
    for (int i = 0; i < table.header.count; i++)
        if (*table.header.at[i] && find_name(&table.header, table.header.at[i]) != i)
            die(EXIT_USAGE, "%s has two columns named %s", path, table.header.at[i]);
    while (*at.next) {
        csv_row row = read_row(&at, separator);
        if (at.in_open_quote)
            die(EXIT_USAGE, "%s, line %d: a quote is never closed", path, row.line);
        if (row.cells.count == 0 || row.cells.at[0][0] == '#' || is_header(&row.cells))
            free_words(&row.cells);
        else
            add_row(&table, row);
    }
    free(contents);
    if (table.row_count == 0)
        die(EXIT_USAGE, "%s has a header, but no problems", path);
    return table;
}

void free_csv(csv_table *table)
{
    for (int i = 0; i < table->row_count; i++)
        free_words(&table->rows[i].cells);
    free(table->rows);
    free_words(&table->header);
}

const char *csv_cell(const csv_table *table, int row, const char *column)
{
    const int index = find_name(&table->header, column);
    return index < 0 ? "" : table->rows[row].cells.at[index];
}

text csv_origin(const csv_table *table, int row)
{
    return format_text("%s, line %d: ", table->path, table->rows[row].line);
}

/* ---- Writing ---- */

static bool same_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static _Noreturn void die_writing(const csv_writer *writer)
{
    die(EXIT_FAILED, "cannot write %s: %s", writer->path, strerror(errno));
}

csv_writer create_csv(const char *path, const char *input)
{
    if (path && input && same_file(path, input))
        die(EXIT_USAGE, "--output=%s would overwrite the input", path);
    const csv_writer writer = {.path = path, .file = path ? fopen(path, "w") : NULL};
    if (path && !writer.file)
        die_writing(&writer);
    return writer;
}

void write_cell(csv_writer *writer, const char *format, ...)
{
    if (!writer->file)
        return;
    text cell;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cell.chars, sizeof cell.chars, format, arguments);
    va_end(arguments);

    const char *quote = strpbrk(cell.chars, ",\"\r\n") ? "\"" : "";
    fprintf(writer->file, "%s%s", writer->inside_row ? "," : "", quote);
    for (const char *c = cell.chars; *c; c++)
        fprintf(writer->file, *c == '"' ? "\"%c" : "%c", *c);
    fputs(quote, writer->file);
    writer->inside_row = true;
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
        die_writing(writer);
}

void close_csv(csv_writer *writer)
{
    if (writer->file && fclose(writer->file) != 0)
        die_writing(writer);
}
