/* Checks and times every variant of a problem, spending time only on those that may win. */
#pragma once

#include "budget.h"
#include "input/flags.h"
#include "race.h"

/* How an entry's time was found, from least to most trustworthy. */
typedef enum timing { TIMING_NONE, TIMING_PREDICTED, TIMING_ONCE, TIMING_SCREENED, TIMING_FULL } timing;

const char *timing_name(timing timing);

typedef struct entry {
    const gms_variant_info *variant;
    contender contender;
    verdict verdict;
    timing timing;
    bool is_pick;
} entry;

typedef struct ranking_options {
    const char *filter;          /* on variant names */
    const arguments *parameters; /* with the flags of input/filters.h; NULL for none */
    int top;                     /* variants to time in full, beside the pick */
    bool exhaustive;             /* screen even the hopeless ones */
    bool is_brief;               /* off a GPU, check only the `top` and the pick */
    bool with_peer;
    budget *budget;       /* once it is spent, the remaining variants are not run; may be NULL */
    const char *progress; /* starts the progress line */
} ranking_options;

typedef struct ranking {
    variant_list variants;
    entry *entries; /* one for each variant, best first; those that are not right come last */
    gms_variant_info pick;
    peer_result peer;
} ranking;

/* Free the ranking even if this fails. */
gms_status rank_variants(rig *rig, const spec *spec, const ranking_options *options, ranking *ranking);
void free_ranking(ranking *ranking);

/* What an entry is ranked by: its measured time, or off a GPU its predicted one. */
double entry_us(const entry *entry);
