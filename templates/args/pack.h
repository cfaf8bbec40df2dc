/* The arguments of the pack kernels. A copy is a batch of matrices made of lines: a line is contiguous in
 * the destination, and is padded there to a whole number of 16-byte vectors. */
#pragma once

#include "args/pieces.h"

/* A unit is what a block copies at a time. One that transposes is a tile of lines. */
enum {
    GMS_PACK_THREADS = 256,
    GMS_PACK_THREAD_VECTORS = 4,
    GMS_PACK_TILE_LINES = 128,
    GMS_PACK_TILE_VECTORS =
        GMS_PACK_THREADS * GMS_PACK_THREAD_VECTORS / GMS_PACK_TILE_LINES /* of each line */
};

/* Division of any size by a number fixed at launch. */
typedef struct gms_wide_divisor {
    uint64_t value, reciprocal; /* the reciprocal is (2^64 - 1) / value */
} gms_wide_divisor;

typedef struct gms_pack_copy {
    gms_view from;       /* its rows are the lines */
    uint64_t span_bytes; /* of the whole source, or of each matrix of a pointer array */
    uint64_t to;
    gms_pieces pieces;           /* if they have a count, the lines go there instead */
    int64_t lines, width, batch; /* the width is in elements */
    uint64_t line_vectors;       /* of a line of the destination, with its padding */
    uint64_t line_pitch;         /* from one to the next, in vectors */
    uint64_t units;
    /* The work is numbered along a line, then down a matrix, then through the batch. These are its first
     * two extents: in tiles if `transposes`, else in threads. */
    gms_wide_divisor across, down;
    bool transposes; /* the source is read across the lines, and turned in shared memory */
} gms_pack_copy;

typedef struct gms_pack_args {
    gms_pack_copy copies[2];
    uint64_t units;              /* of both */
    uint32_t prefetching_blocks; /* those that may start early; none if addresses lie in device memory */
} gms_pack_args;
