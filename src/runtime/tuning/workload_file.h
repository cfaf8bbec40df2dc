/* Writing a workload file: problems, and how often each was called. A problem's lines add up. */
#pragma once

#include "error.h"
#include "tuning_entry.h"

/* Creates the file, or rewrites it with one line for each problem. Fails if it is not a workload file. */
gms_status gms_tidy_workload_file(const char *path);

/* Adds a line to a file that gms_tidy_workload_file has accepted. */
gms_status gms_add_to_workload_file(const char *path, const gms_tuning_key *key, gms_usage usage);
