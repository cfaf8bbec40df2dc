#include "entry_file.h"
#include "log.h"

#include <stdlib.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

static const struct {
    const char *noun, *name;
    int version;
    bool (*parse)(const char *line, gms_tuning_entry *entry, char reason[GMS_REASON_BYTES]);
} formats[] = {
    [GMS_TUNING_FORMAT] = {"tuning", "gemmsmith-tuning", 1, gms_parse_entry},
    [GMS_WORKLOAD_FORMAT] = {"workload", "gemmsmith-workload", 1, gms_parse_workload_entry},
};

static const char *find_any(const char *at, const char *end, const char *characters)
{
    at += strcspn(at, characters);
    while (at < end && *at == '\0')
        at += 1 + strcspn(at + 1, characters);
    return at;
}

bool gms_next_line(const gms_text *text, gms_line *line)
{
    const char *end = text->bytes + text->size, *at = line->next ? line->next : text->bytes;
    if (at == end)
        return false;
    line->start = at;
    line->number++;
    line->comment = find_any(at, end, "#\r\n");
    const char *line_end = find_any(line->comment, end, "\r\n");
    line->next = line_end + (strncmp(line_end, "\r\n", 2) == 0 ? 2 : line_end < end);

    if (strncmp(at, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        at += strlen(BYTE_ORDER_MARK);
    at += strspn(at, " \t");
    const size_t length = (size_t)(line->comment - at);
    line->unreadable = length >= GMS_LINE_BYTES || memchr(at, '\0', length);
    *(char *)mempcpy(line->content, line->unreadable ? "?" : at, line->unreadable ? 1 : length) = '\0';
    return true;
}

/* The version that a format line states, or 0 if this is another kind of line. */
static long version_in(const gms_line *line, gms_entry_format format)
{
    const size_t length = strlen(formats[format].name);
    if (strncmp(line->content, formats[format].name, length) != 0)
        return 0;
    const long version = strtol(line->content + length, NULL, 10);
    return version > 0 ? version : 0;
}

/* Files joined with `cat` have several format lines. */
gms_status gms_check_format(gms_entry_format format, const gms_text *text, const char *path, bool *blank)
{
    const char *noun = formats[format].noun;
    const int known = formats[format].version;
    *blank = true;
    for (gms_line line = {0}; gms_next_line(text, &line);) {
        const long version = version_in(&line, format);
        if (version > known)
            return gms_fail(GMS_ERROR_FILE,
                            "%s has %s format %ld, from a newer Gemmsmith; this one knows format %d, and "
                            "leaves the file as it is",
                            path, noun, version, known);
        if (*blank && *line.content && version == 0)
            return gms_fail(GMS_ERROR_FILE,
                            "%s:%d: not a %s file; it must be UTF-8 text whose first line, after any "
                            "comments, is \"%s %d\"",
                            path, line.number, noun, formats[format].name, known);
        *blank = *blank && version == 0;
    }
    return GMS_OK;
}

bool gms_has_format(gms_entry_format format, const gms_text *text)
{
    for (gms_line line = {0}; gms_next_line(text, &line);)
        if (*line.content)
            return version_in(&line, format) > 0;
    return false;
}

void gms_print_format_line(FILE *out, gms_entry_format format)
{
    fprintf(out, "%s %d\n", formats[format].name, formats[format].version);
}

gms_status gms_visit_entries(gms_entry_format format, const gms_text *text, const char *path,
                             gms_entry_visitor *visit, void *user)
{
    bool blank;
    GMS_TRY(gms_check_format(format, text, path, &blank));
    for (gms_line line = {0}; gms_next_line(text, &line);) {
        if (!*line.content || version_in(&line, format))
            continue;
        gms_tuning_entry entry;
        char reason[GMS_REASON_BYTES] = "it is too long, or not text";
        if (!line.unreadable && formats[format].parse(line.content, &entry, reason))
            GMS_TRY(visit(user, &entry));
        else
            gms_log(GMS_LOG_WARN, "%s:%d: skipped this %s entry: %s", path, line.number, formats[format].noun,
                    reason);
    }
    return GMS_OK;
}
