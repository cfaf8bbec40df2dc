/* The arguments of the wide loop. */
#pragma once

#include "args/pieces.h"
#include "args/wgmma.h"

typedef struct gms_wide_args {
    gms_wgmma_args tiles; /* B has no maps if it is in pieces */
    gms_view a, b;        /* whole, for the sums that pieces cannot give */
    int64_t k;
    gms_pieces b_pieces;
    gms_ranges a_ranges;
    bool takes_turns; /* one consumer multiplies a whole tile while the other stores; the ring must hold it */
} gms_wide_args;
