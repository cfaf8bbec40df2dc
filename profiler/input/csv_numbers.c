/* Numbers in tables, as each country writes them. */
#include "csv.h"
#include "numerals.h"

#include <string.h>

#define DIGITS "0123456789"

/* The end of a start such as "12,345,678", whose groups are all set off by one mark; else NULL. */
static const char *after_groups(const char *cell, char *mark)
{
    const size_t first = strspn(cell, DIGITS);
    const char *at = cell + first;
    *mark = *at;
    if (first < 1 || first > 3 || *cell == '0' || !*mark || !strchr(",.' ", *mark))
        return NULL;
    while (*at == *mark && strspn(at + 1, DIGITS) == 3)
        at += strlen(",000");
    const bool fraction_follows = (*at == '.' || *at == ',') && *at != *mark;
    return at > cell + first && (!*at || fraction_follows) ? at : NULL;
}

/* In 4,096 and 4.096 the mark could be either. A size is whole, and spreadsheets divide cells by semicolons
 * where the comma is decimal. */
static bool marks_a_fraction(const csv_table *table, int row, const char *column, char mark, bool is_whole)
{
    const char *cell = csv_cell(table, row, column);
    if (is_whole ? strcmp(strchr(cell, mark) + 1, "000") == 0 : mark == ',' && table->separator != ';')
        die(EXIT_USAGE, "%s%s is '%s', where '%c' may mark thousands or a fraction; %s",
            csv_origin(table, row).chars, column, cell, mark,
            is_whole ? "write only digits" : "write a point for a fraction, and no mark for thousands");
    return !is_whole;
}

text csv_number(const csv_table *table, int row, const char *column, bool is_whole)
{
    const char *cell = csv_cell(table, row, column);
    if (cell[strspn(cell, DIGITS ",.' +-eEi")])
        return format_text("%s", cell);
    char mark;
    const char *end = after_groups(cell, &mark);
    const bool is_lone_mark = end && !*end && strchr(",.", mark) && strchr(cell, mark) == strrchr(cell, mark);
    if (is_lone_mark && marks_a_fraction(table, row, column, mark, is_whole))
        end = NULL;
    text number = {""};
    size_t length = 0;
    for (const char *at = cell; *at && length + 1 < sizeof number.chars; at++)
        if (!end || at >= end || *at != mark)
            number.chars[length++] = *at == ',' ? '.' : *at;
    return number;
}

double csv_measure(const csv_table *table, int row, const char *column, bool is_whole)
{
    const text number = csv_number(table, row, column, is_whole);
    double value = 0;
    if (*number.chars && (!parse_real(number.chars, &value) || value < 0 || value > 0x1p48))
        die(EXIT_USAGE, "%s%s is '%s': expected a number from 0 to 2^48", csv_origin(table, row).chars,
            column, csv_cell(table, row, column));
    return value;
}
