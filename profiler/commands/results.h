/* What `profile` and `tune` both do with their rig and their rankings. */
#pragma once

#include "input/csv.h"
#include "measure/ranking.h"

enum { USUAL_TOP = 3 };

/* Names the device, and says if it has no clock. */
text rig_title(const rig *rig);
/* Loads every kernel. Else its first check would take long enough to pass for a slow one. */
void warm_rig(const rig *rig);

/* With the flags that repeat each fault. Returns how many there are. */
int print_wrong_variants(const spec *spec, const ranking *ranking);

/* In the default tuning file. */
void save_entry(const rig *rig, const spec *spec, const entry *winner);

/* A CSV file with a row for every variant: any tags, the problem's fields, then the result. */
typedef struct results {
    csv_writer file;
    words tags;
} results;

/* `tags` is a comma list of COLUMN:TEXT. Any string may be NULL. */
results start_results(const char *path, const char *input, const char *tags, bool appends);
void write_results(results *to, const rig *rig, const spec *spec, const ranking *ranking);
void close_results(results *results);
