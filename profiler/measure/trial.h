/* One problem on the rig: its operands, its expected result, and the contenders that run it.
 *
 *     set_up_trial -> check_contender -> time_briefly -> time_in_full */
#pragma once

#include "layout.h"
#include "rig.h"

typedef struct trial {
    rig *rig;
    spec spec;
    region regions[ALL_ROLES]; /* of set 0, which is the one that is checked */
    int sets;                  /* of operands; timed calls rotate through them, so that L2 is cold */
    int next_set;
    gms_matrix packed_weights; /* of set 0; no type if there are none */
    int64_t packed_bytes;      /* of one set */
    void *workspace;           /* NULL leaves it to the library's pool */
} trial;

/* Fills the operands and works out the expected result. It takes the rig's memory from any earlier trial. */
gms_status set_up_trial(rig *rig, const spec *spec, bool timed, trial *trial);

/* The library's problem on one set of operands. */
gms_problem trial_problem(const trial *trial, int set);

/* Gives the first `sets` copies of an operand their first contents: for D, poison unless it serves as C. */
void fill_operand(const trial *trial, role role, int sets);
/* Of set 0. The caller frees its address. */
region copy_on_host(const trial *trial, role role);
/* With poison or zeros; does nothing if `address` is NULL. */
void fill_memory(const rig *rig, void *address, int64_t bytes, content content);

/* One way to compute the trial's product. */
typedef struct contender {
    gms_status (*call)(const struct contender *contender, const trial *trial, int set); /* asynchronous */
    const char *variant;     /* of the library; NULL for its own pick */
    int64_t workspace_bytes; /* to poison before a check */
    int algorithm;           /* of the peer */
    double us;               /* the latest timing of one call; zero until there is one */
} contender;

/* Keeps a pointer to the variant's name. */
contender pinned_contender(const gms_variant_info *variant);
contender unpinned_contender(const gms_variant_info *pick);

/* ---- Checking ---- */

typedef enum outcome {
    OUTCOME_UNVERIFIED, /* it was not run */
    OUTCOME_RIGHT,
    OUTCOME_WRONG,       /* also a call that failed */
    OUTCOME_UNSUPPORTED, /* it refused the problem */
    OUTCOMES
} outcome;

typedef struct verdict {
    outcome outcome;
    text why; /* if wrong or unsupported */
    uint64_t checksum;
} verdict;

/* Runs the contender once, on a poisoned output and workspace, and judges every scalar in and around D. On a
 * GPU, `us` gets the time of that lone call: enough to size a sample. Dies if the call kills the GPU. */
verdict check_contender(const trial *trial, contender *contender);

/* ---- Timing, on a GPU, of contenders that have a `us` to start from ---- */

/* One sample of about 0.2 ms. The start of its graph adds a few percent. */
void time_briefly(trial *trial, contender *contender);

/* The benchmark's method: the median of interleaved samples of 2 ms or more, with rests between. */
void time_in_full(trial *trial, contender *const contenders[], int count);
