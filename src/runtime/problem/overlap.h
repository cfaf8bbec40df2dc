/* Whether batches of matrices share memory. "True" is certain; a search that runs long says "false". */
#pragma once

#include "args/common.h"

/* No extent is longer, so sums of a few extents, in bits, cannot overflow. */
#define GMS_MAX_EXTENT_BYTES (INT64_C(1) << 57)

/* The elements of a checked view, none of whose sizes is 0. */
typedef struct gms_region {
    const gms_view *view;
    int64_t rows, cols, batch;
} gms_region;

/* One row of bytes. */
static inline gms_view gms_view_of_bytes(uint64_t address)
{
    return (gms_view){.address = address, .col_stride = 1, .bits = 8};
}

/* Addresses that enclose a region's planes, or its pointer arrays. Regions overlap only if their spans do. */
typedef struct gms_span {
    uint64_t begin, end;
} gms_span;

gms_span gms_span_of(const gms_region *region);

bool gms_overlaps_itself(const gms_region *region);

/* Matrices behind pointers are compared only if their arrays have an entry in common. */
bool gms_regions_overlap(const gms_region *first, const gms_region *second);

/* Compares a region, and its pointer array if it has one, with a run of at least one byte. */
bool gms_overlaps_bytes(const gms_region *region, uint64_t address, int64_t bytes);
