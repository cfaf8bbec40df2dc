/* What the tuning file and the workload file share: a format line, comments, and an entry on each line. */
#pragma once

#include "files.h"
#include "tuning_entry.h"

typedef enum gms_entry_format { GMS_TUNING_FORMAT, GMS_WORKLOAD_FORMAT } gms_entry_format;

enum { GMS_LINE_BYTES = 1024 };

/* One line of a file. Start from all zeros. */
typedef struct gms_line {
    const char *start, *comment, *next; /* without a comment, `comment` is at the line end */
    int number;
    char content[GMS_LINE_BYTES]; /* what lies between the indent and the comment */
    bool unreadable;              /* too long, or not text; `content` is then "?" */
} gms_line;

bool gms_next_line(const gms_text *text, gms_line *line);

/* Fails unless the text has this format, in a version that we know. One with only comments is `blank`. */
gms_status gms_check_format(gms_entry_format format, const gms_text *text, const char *path, bool *blank);
/* Whether the first line, after any comments, names this format in any version. */
bool gms_has_format(gms_entry_format format, const gms_text *text);
void gms_print_format_line(FILE *out, gms_entry_format format);

typedef gms_status gms_entry_visitor(void *user, const gms_tuning_entry *entry);

/* Visits the entries in order, and warns of damaged lines. Visits none if the format is not ours. */
gms_status gms_visit_entries(gms_entry_format format, const gms_text *text, const char *path,
                             gms_entry_visitor *visit, void *user);
