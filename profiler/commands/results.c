#include "results.h"
#include "input/sweep.h"

#include <inttypes.h>

static const char *const columns[] = {"device",         "rank", "kernel",       "is_pick", "outcome",
                                      "timing",         "us",   "predicted_us", "peer_us", "launches",
                                      "workspace_bytes"};

text rig_title(const rig *rig)
{
    return format_text("%s%s", device_title(&rig->info).chars,
                       rig->gpu ? "" : ": results are checked, but times are predicted, not measured");
}

void warm_rig(const rig *rig)
{
    if (rig->gpu)
        must(gms_preload(rig->gms, NULL));
}

int print_wrong_variants(const spec *spec, const ranking *ranking)
{
    int count = 0;
    for (const entry *entry = ranking->entries; entry < ranking->entries + ranking->variants.count; entry++) {
        /* A refusal is a fault too, since the library listed the variant. */
        if (entry->verdict.outcome != OUTCOME_WRONG && entry->verdict.outcome != OUTCOME_UNSUPPORTED)
            continue;
        printf("WRONG %s: %s\n  on %s\n", entry->variant->name, entry->verdict.why.chars,
               spec_as_flags(spec).chars);
        count++;
    }
    return count;
}

void save_entry(const rig *rig, const spec *spec, const entry *winner)
{
    gms_problem problem;
    must(placeholder_problem(spec, &problem));
    must(gms_save_tuning(rig->gms, NULL, &problem, winner->variant->name, entry_us(winner)));
}

static void add_column(words *header, const char *name, size_t length)
{
    add_piece(header, name, length);
    const char *added = header->at[header->count - 1];
    if (find_name(header, added) < header->count - 1)
        die(EXIT_USAGE, "--tags: there would be two columns named %s", added);
}

static void read_tags(const char *list, words *header, words *cells)
{
    words tags = split_words(list, ',');
    for (int i = 0; i < tags.count; i++) {
        const char *colon = strchr(tags.at[i], ':');
        if (!colon || colon == tags.at[i])
            die(EXIT_USAGE, "--tags has '%s': expected COLUMN:TEXT", tags.at[i]);
        add_column(header, tags.at[i], colon - tags.at[i]);
        add_word(cells, colon + 1);
    }
    free_words(&tags);
}

results start_results(const char *path, const char *input, const char *tags, bool appends)
{
    results results = {0};
    words header = {0};
    if (tags)
        read_tags(tags, &header, &results.tags);
    for (const field *field = fields; field < fields + field_count; field++)
        if (!is_shorthand(field))
            add_column(&header, field->name, strlen(field->name));
    for (int i = 0; i < COUNT_OF(columns); i++)
        add_column(&header, columns[i], strlen(columns[i]));
    results.file = start_csv(path, input, &header, appends);
    free_words(&header);
    return results;
}

void write_results(results *to, const rig *rig, const spec *spec, const ranking *ranking)
{
    static const char *const outcomes[OUTCOMES] = {"unverified", "right", "wrong", "unsupported"};
    csv_writer *output = &to->file;
    for (int i = 0; i < ranking->variants.count && output->file; i++) {
        const entry *entry = &ranking->entries[i];
        for (int tag = 0; tag < to->tags.count; tag++)
            write_cell(output, "%s", to->tags.at[tag]);
        write_fields(output, spec);
        write_cell(output, "%s", rig->info.name);
        write_cell(output, "%d", i + 1);
        write_cell(output, "%s", entry->variant->name);
        write_cell(output, "%s", entry->is_pick ? "yes" : "no");
        write_cell(output, "%s", outcomes[entry->verdict.outcome]);
        write_cell(output, "%s", timing_name(entry->timing));
        write_measure(output, entry->timing > TIMING_PREDICTED ? entry->contender.us : 0);
        write_measure(output, entry->variant->predicted_us);
        write_measure(output, ranking->peer.us);
        write_cell(output, "%d", entry->variant->launches);
        write_cell(output, "%" PRId64, entry->variant->workspace_bytes);
        end_row(output);
    }
}

void close_results(results *results)
{
    close_csv(&results->file);
    free_words(&results->tags);
}
