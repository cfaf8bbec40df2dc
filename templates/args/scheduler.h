/* How a product's tiles, and their k blocks, are dealt to workers. A worker is a block, or a cluster of
 * blocks that share loads; a tile is what one worker computes. */
#pragma once

#include "args/groups.h"

/* Worker w takes whole tiles w, w + workers, ... below `whole_tiles`. The k blocks of the tiles after
 * those form one sequence, cut into `shares` nearly equal runs; worker w takes run w. That is split-K if
 * `shares` is a multiple of the number of cut tiles, and stream-K otherwise. Every count is below 2^31. */
typedef struct gms_schedule_args {
    uint32_t workers;
    uint32_t tiles, whole_tiles; /* over the whole batch */
    gms_divisor k_blocks;        /* of one tile */
    gms_divisor shares;
    uint32_t share_blocks, share_remainder; /* the sequence's length over `shares` */

    /* Tiles are numbered across a band of `band` tile rows, then along it, then band by band. */
    uint32_t tiles_m;
    gms_divisor matrix_tiles, band_tiles, band, last_band;

    /* f32 or f64 partial sums. The run of worker w in cut tile t has slot w + t: a whole tile, contiguous
     * along n if `slots_along_n`, else along m. */
    uint64_t slots;
    uint32_t tile_m, tile_n;
    bool slots_along_n;

    /* With groups no tile is cut, and `tiles` is only the most that there can be. */
    gms_group_schedule groups;
} gms_schedule_args;

/* Adds the slots of each cut tile in k order, then applies the epilogue. */
typedef struct gms_reduce_args {
    int64_t m, n;
    gms_epilogue_args out;
    gms_schedule_args schedule;
    uint32_t team_bits; /* 2^team_bits threads share the slots of one element */
    float shares_per_block;
    gms_divisor pieces_per_tile, line;
} gms_reduce_args;
