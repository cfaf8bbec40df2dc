/* Reads a text file once, a line at a time, so that it may be a pipe or larger than memory. */
#pragma once

#include "text.h"

enum { LONGEST_LINE = 1 << 20 };

typedef struct line_reader {
    const char *path;
    FILE *file;
    char *line; /* without its end (LF, CRLF or CR) or a byte-order mark; no-break spaces are spaces */
    size_t capacity;
    int64_t number;
    bool skips_zeros; /* set it for a log, which has gaps where several processes wrote to it */
    bool repeats;     /* set it to have next_line give this line again */
} line_reader;

/* Both die if the file cannot be read, is not text, or has a line that is too long. */
line_reader open_lines(const char *path);
bool next_line(line_reader *reader);
void close_lines(line_reader *reader);

/* "FILE, line N: ", to start a message. */
text line_origin(const char *path, int64_t number);
