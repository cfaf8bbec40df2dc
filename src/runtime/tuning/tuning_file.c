#include "tuning_file.h"

#include <stdlib.h>
#include <string.h>

gms_status gms_read_tuning_file(const char *path, gms_entry_visitor *visit, void *user)
{
    gms_text text;
    gms_status status = gms_read_file(path, &text);
    if (status == GMS_OK)
        status = gms_visit_entries(GMS_TUNING_FORMAT, &text, path, visit, user);
    free(text.bytes);
    return status;
}

typedef struct merge {
    const char *path;
    const gms_tuning_entry *entry;
    double microseconds;
} merge;

static bool has_same_key(const gms_line *current, const gms_tuning_entry *entry)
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
    GMS_TRY(gms_check_format(GMS_TUNING_FORMAT, old, change->path, &blank));
    for (gms_line current = {0}; gms_next_line(old, &current);) {
        const char *kept = current.start;
        if (change->entry && has_same_key(&current, change->entry)) {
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
        gms_print_format_line(out, GMS_TUNING_FORMAT);
    if (change->entry && !replaced) {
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
