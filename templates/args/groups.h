/* Groups: each product of a batch takes its own range of one axis, which only the device knows. */
#pragma once

#include "args/common.h"

/* Group g ends at the largest of the first g + 1 `ends`, and begins where the one before it ends. */
typedef struct gms_groups {
    uint64_t ends;
    uint32_t axis;    /* gms_axis, whose m and n are also gms_side's; all is zero without groups */
    uint32_t skipped; /* a panel's batch starts with this group */
    int64_t origin;   /* and its axis at this element */
} gms_groups;

/* A group of m or n is cut into the fewest pieces that fit a tile, nearly equal and in whole grains. Its
 * tiles are numbered down a band of `band` pieces, then across the other axis, then band by band. */
typedef struct gms_group_schedule {
    gms_groups of;
    uint32_t count;          /* with the skipped ones */
    uint32_t stretch;        /* how many of them each lane reads at a time */
    uint32_t size;           /* of the axis */
    gms_divisor tile, grain; /* along it */
    uint32_t tiles_across, band;
} gms_group_schedule;
