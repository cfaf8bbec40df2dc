#include "tuning_file.h"
#include "files.h"

#include <stdlib.h>
#include <string.h>

#define FORMAT_NAME "gemmsmith-tuning"
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

enum { FORMAT_VERSION = 1, LINE_BYTES = 1024 };

/* One line of a file. Start from all zeros. */
typedef struct line {
    const char *start, *comment, *next; /* without a comment, `comment` is at the line end */
    int number;
    char content[LINE_BYTES]; /* what lies between the indent and the comment */
    bool unreadable;          /* too long, or not text; `content` is then "?" */
} line;

static const char *find_any(const char *at, const char *end, const char *characters)
{
    at += strcspn(at, characters);
    while (at < end && *at == '\0')
        at += 1 + strcspn(at + 1, characters);
    return at;
}

static bool next_line(const gms_text *text, line *current)
{
    const char *end = text->bytes + text->size, *at = current->next ? current->next : text->bytes;
    if (at == end)
        return false;
    current->start = at;
    current->number++;
    current->comment = find_any(at, end, "#\r\n");
    const char *line_end = find_any(current->comment, end, "\r\n");
    current->next = line_end + (strncmp(line_end, "\r\n", 2) == 0 ? 2 : line_end < end);

    if (strncmp(at, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        at += strlen(BYTE_ORDER_MARK);
    at += strspn(at, " \t");
    const size_t length = (size_t)(current->comment - at);
    current->unreadable = length >= LINE_BYTES || memchr(at, '\0', length);
    *(char *)mempcpy(current->content, current->unreadable ? "?" : at, current->unreadable ? 1 : length) =
        '\0';
    return true;
}

/* The version that a format line states, or 0 if this is another kind of line. */
static long version_in(const line *current)
{
    if (strncmp(current->content, FORMAT_NAME, strlen(FORMAT_NAME)) != 0)
        return 0;
    const long version = strtol(current->content + strlen(FORMAT_NAME), NULL, 10);
    return version > 0 ? version : 0;
}

/* Files joined with `cat` have several format lines. One with only comments has none, and is `blank`. */
static gms_status check_format(const gms_text *text, const char *path, bool *blank)
{
    *blank = true;
    for (line current = {0}; next_line(text, &current);) {
        const long version = version_in(&current);
        if (version > FORMAT_VERSION)
            return gms_fail(GMS_ERROR_FILE,
                            "%s has tuning format %ld, from a newer Gemmsmith; this one knows format %d, and "
                            "leaves the file as it is",
                            path, version, FORMAT_VERSION);
        if (*blank && *current.content && version == 0)
            return gms_fail(GMS_ERROR_FILE,
                            "%s:%d: not a tuning file; it must be UTF-8 text whose first line, after any "
                            "comments, is \"" FORMAT_NAME " %d\"",
                            path, current.number, FORMAT_VERSION);
        *blank = *blank && version == 0;
    }
    return GMS_OK;
}

static gms_status visit_entries(const gms_text *text, const char *path, gms_entry_visitor *visit, void *user)
{
    bool blank;
    GMS_TRY(check_format(text, path, &blank));
    for (line current = {0}; next_line(text, &current);) {
        if (!*current.content || version_in(&current))
            continue;
        gms_tuning_entry entry;
        char reason[GMS_REASON_BYTES] = "it is too long, or not text";
        if (!current.unreadable && gms_parse_entry(current.content, &entry, reason))
            GMS_TRY(visit(user, &entry));
        else
            gms_log(GMS_LOG_WARN, "%s:%d: skipped this tuning entry: %s", path, current.number, reason);
    }
    return GMS_OK;
}

gms_status gms_read_tuning_file(const char *path, gms_entry_visitor *visit, void *user)
{
    gms_text text;
    gms_status status = gms_read_file(path, &text);
    if (status == GMS_OK)
        status = visit_entries(&text, path, visit, user);
    free(text.bytes);
    return status;
}

typedef struct merge {
    const char *path;
    const gms_tuning_entry *entry;
    double microseconds;
} merge;

static bool has_same_key(const line *current, const gms_tuning_entry *entry)
{
    gms_tuning_entry old;
    char reason[GMS_REASON_BYTES];
    return gms_parse_entry(current->content, &old, reason) && strcmp(old.gpu, entry->gpu) == 0 &&
           memcmp(&old.key, &entry->key, sizeof old.key) == 0;
}

/* Every other byte is kept, the comment beside a replaced entry too. */
static gms_status write_merged(const void *user, const gms_text *old, FILE *out)
{
    const merge *change = user;
    bool blank, replaced = false;
    GMS_TRY(check_format(old, change->path, &blank));
    for (line current = {0}; next_line(old, &current);) {
        const char *kept = current.start;
        if (has_same_key(&current, change->entry)) {
            gms_print_entry(out, change->entry, change->microseconds);
            kept = current.comment;
            fputs(*kept == '#' ? " " : "", out);
            replaced = true;
        }
        fwrite(kept, 1, (size_t)(current.next - kept), out);
    }
    if (old->size > 0 && old->bytes[old->size - 1] != '\n')
        fputc('\n', out);
    if (blank)
        fprintf(out, FORMAT_NAME " %d\n", FORMAT_VERSION);
    if (!replaced) {
        gms_print_entry(out, change->entry, change->microseconds);
        fputc('\n', out);
    }
    return GMS_OK;
}

gms_status gms_merge_into_tuning_file(const char *path, const gms_tuning_entry *entry, double microseconds)
{
    const merge change = {path, entry, microseconds};
    return gms_rewrite_file(path, write_merged, &change);
}
