/* A workload: the distinct problems of some files, and how often each is called. docs/workloads.md has the
 * formats. */
#pragma once

#include "input/lines.h"
#include "input/spec.h"

#include "tuning/key_table.h"
#include "tuning/tuning_entry.h"

/* The calls that share a tuning entry. */
typedef struct job {
    gms_tuning_key key;
    spec spec; /* has that key, and the least workspace of those calls */
    gms_usage usage;
} job;

typedef struct omission {
    text origin, reason; /* of the first such call */
    int64_t calls;
} omission;

enum { MOST_OMISSIONS = 20 };

typedef struct workload {
    gms_key_table table;
    job **jobs; /* in the order of their first calls */
    int count;
    omission omissions[MOST_OMISSIONS]; /* the last one also stands for any further reasons */
    int omission_count;
} workload;

/* Finds each file's format from its contents. Warns of calls that it leaves out; dies of a bad file. */
void read_workload(const words *paths, workload *to);
void free_workload(workload *workload);

/* ---- For the readers ---- */

/* A line of a file. */
typedef struct origin {
    const char *path;
    int64_t line;
} origin;

/* Each omits what cannot be tuned. add_spec dies if the spec breaks a rule. */
void add_key(workload *to, origin origin, const gms_tuning_key *key, gms_usage usage);
void add_spec(workload *to, origin origin, const spec *spec, int64_t calls);
void add_call(workload *to, origin origin, const gms_problem *problem);
void omit_call(workload *from, origin origin, const char *reason);
