/* What `bench`, `profile` and `tune` wrote, read back by problem. */
#pragma once

#include "input/spec.h"
#include "summary.h"

typedef struct run {
    char *kernel, *timing, *outcome;
    double us, predicted_us; /* zero if unknown */
    double rank;             /* zero in a suite's results, which have only the library's pick */
    bool is_pick, is_right, is_wrong;
} run;

typedef struct finding {
    spec spec;
    char *identity; /* all that its rows share */
    char *name, *peer;
    int family, type; /* indexes into the lists of `findings` */
    run *runs;        /* the best first */
    int run_count;
    double us; /* of the best right one; zero if there is none */
    double peer_us;
    bool peer_is_recorded;
} finding;

typedef struct findings {
    finding **at;
    int count;
    words families, types, devices;
    bool is_predicted; /* nothing was timed, so `us` is the cost model's */
    bool has_variants;
} findings;

findings read_findings(const words *paths);
void free_findings(findings *all);

/* Each is zero without the times that it needs. */
double speedup_of_finding(const finding *finding);
double teraops(const finding *finding, double us);

/* What the product must read and write at least; zero if its operands cannot be laid out. */
double least_bytes(const finding *finding);

/* A family has a mean only if each of its problems has a speed-up. */
typedef struct family_speedup {
    summary speedups;
    int problems;
    const char *peer;
    bool has_recorded_times;
} family_speedup;

bool has_speedups(const findings *all);
family_speedup speedup_of_family(const findings *all, int family);
/* Of the families that have a mean. */
summary speedup_of_families(const findings *all);
