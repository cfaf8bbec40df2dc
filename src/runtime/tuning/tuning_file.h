/* The tuning file as a whole: its format line, its entries, and the lines that are kept as they are. */
#pragma once

#include "entry_file.h"

/* Visits the entries in order, and warns of damaged lines. Visits none if the format is not ours. */
gms_status gms_read_tuning_file(const char *path, gms_entry_visitor *visit, void *user);

/* Puts `entry` in place of the one with its GPU and key, or at the end. With NULL, it only creates the file.
 */
gms_status gms_merge_into_tuning_file(const char *path, const gms_tuning_entry *entry, double microseconds);
