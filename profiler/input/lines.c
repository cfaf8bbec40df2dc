#include "lines.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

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
        put_byte(reader, length++, byte);
    reader->line[length] = '\0';
    const int after = byte == '\r' ? getc_unlocked(reader->file) : '\n';
    if (after != '\n')
        ungetc(after, reader->file);
    if (ferror(reader->file))
        die_reading(reader->path);
    /* On any line, since files may have been joined. */
    if (starts_with(reader->line, BYTE_ORDER_MARK))
        memmove(reader->line, reader->line + strlen(BYTE_ORDER_MARK), length + 1 - strlen(BYTE_ORDER_MARK));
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
