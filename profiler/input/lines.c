#include "lines.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define NO_BREAK_SPACE "\xC2\xA0"

enum { USUAL_LINE = 256 };

static _Noreturn void die_reading(const char *path)
{
    die(EXIT_USAGE, "cannot read %s: %s", path, strerror(errno));
}

line_reader open_lines(const char *path)
{
    FILE *file = fopen(path, "r");
    if (!file)
        die_reading(path);
    return (line_reader){.path = path, .file = file, .line = allocate(USUAL_LINE, 1), .capacity = USUAL_LINE};
}

static void put_byte(line_reader *reader, size_t length, int byte)
{
    if (byte == '\0')
        die(EXIT_USAGE, "%sthis is UTF-16, compressed or not text; save it as text in UTF-8",
            line_origin(reader->path, reader->number).chars);
    if (length == LONGEST_LINE)
        die(EXIT_USAGE, "%sa line may have at most %d bytes", line_origin(reader->path, reader->number).chars,
            LONGEST_LINE);
    if (length + 1 == reader->capacity)
        reader->line = reallocate(reader->line, (int64_t)(reader->capacity *= 2), 1);
    reader->line[length] = (char)byte;
}

/* On any line, since files may have been joined, or pasted from a web page. */
static void remove_invisibles(char *line)
{
    const char *from = starts_with(line, BYTE_ORDER_MARK) ? line + strlen(BYTE_ORDER_MARK) : line;
    for (; *from; from++) {
        const bool is_space = *from == *NO_BREAK_SPACE && starts_with(from, NO_BREAK_SPACE);
        from += is_space;
        *line++ = is_space ? ' ' : *from;
    }
    *line = '\0';
}

bool next_line(line_reader *reader)
{
    if (reader->repeats) {
        reader->repeats = false;
        return true;
    }
    reader->number++;
    size_t length = 0;
    int byte = getc_unlocked(reader->file);
    for (; byte != EOF && byte != '\n' && byte != '\r'; byte = getc_unlocked(reader->file))
        if (byte != '\0' || !reader->skips_zeros)
            put_byte(reader, length++, byte);
    reader->line[length] = '\0';
    const int after = byte == '\r' ? getc_unlocked(reader->file) : '\n';
    if (after != '\n')
        ungetc(after, reader->file);
    if (ferror(reader->file))
        die_reading(reader->path);
    remove_invisibles(reader->line);
    return byte != EOF || length > 0;
}

void close_lines(line_reader *reader)
{
    fclose(reader->file);
    free(reader->line);
}

text line_origin(const char *path, int64_t number)
{
    return format_text("%s, line %" PRId64 ": ", path, number);
}
