#include "workload_file.h"
#include "entry_file.h"
#include "key_table.h"

#include <stdlib.h>
#include <string.h>

typedef struct total {
    gms_tuning_key key;
    gms_usage usage;
    bool written;
} total;

static bool parse(const gms_line *line, gms_tuning_entry *entry)
{
    char reason[GMS_REASON_BYTES];
    return gms_parse_workload_entry(line->content, entry, reason);
}

static gms_status add_up(const gms_text *text, gms_key_table *totals)
{
    gms_tuning_entry entry;
    for (gms_line line = {0}; gms_next_line(text, &line);) {
        if (!parse(&line, &entry))
            continue;
        total *sum = gms_insert_key(totals, &entry.key, sizeof *sum);
        if (!sum)
            return gms_out_of_host_memory();
        gms_add_usage(&sum->usage, entry.usage);
    }
    return GMS_OK;
}

/* A problem's total goes on its first line. Comments, and lines that are not entries, are kept. */
static void write_totals(const gms_text *old, const gms_key_table *totals, FILE *out)
{
    gms_tuning_entry entry;
    for (gms_line line = {0}; gms_next_line(old, &line);) {
        const char *kept = line.start;
        if (parse(&line, &entry)) {
            total *sum = gms_find_key(totals, &entry.key);
            const bool has_comment = *line.comment == '#';
            kept = sum->written && !has_comment ? line.next : line.comment;
            if (!sum->written) {
                gms_print_workload_entry(out, &sum->key, sum->usage);
                fputs(has_comment ? " " : "", out);
            }
            sum->written = true;
        }
        fwrite(kept, 1, (size_t)(line.next - kept), out);
        if (kept < line.next && !strchr("\r\n", line.next[-1]))
            fputc('\n', out);
    }
}

static gms_status write_tidied(const void *path, const gms_text *old, FILE *out)
{
    bool blank;
    GMS_TRY(gms_check_format(GMS_WORKLOAD_FORMAT, old, path, &blank));
    gms_key_table totals = {0};
    const gms_status status = add_up(old, &totals);
    if (status == GMS_OK)
        write_totals(old, &totals, out);
    if (blank)
        gms_print_format_line(out, GMS_WORKLOAD_FORMAT);
    gms_clear_keys(&totals);
    return status;
}

gms_status gms_tidy_workload_file(const char *path)
{
    return gms_rewrite_file(path, write_tidied, path);
}

static void write_line(const void *user, bool first, FILE *out)
{
    const total *added = user;
    if (first) /* the file was removed while the program ran */
        gms_print_format_line(out, GMS_WORKLOAD_FORMAT);
    gms_print_workload_entry(out, &added->key, added->usage);
    fputc('\n', out);
}

gms_status gms_add_to_workload_file(const char *path, const gms_tuning_key *key, gms_usage usage)
{
    return gms_append_to_file(path, write_line, &(total){.key = *key, .usage = usage});
}
