/* f32 numbers cut into 16-bit pieces, as the pack step writes them and the wide loop reads them.
 * docs/accuracy.md explains the method. */
#pragma once

#include "args/common.h"

/* A matrix lies as wgmma reads it from shared memory, so a stage is one plain copy. Each 32 numbers along
 * k make a line. A line holds every row, in groups of 8; a group has one swizzled atom for each piece. */
enum {
    GMS_PIECE_LINE_NUMBERS = 32,
    GMS_PIECE_ROW_BYTES = 2 * GMS_PIECE_LINE_NUMBERS,
    GMS_PIECE_GROUP_ROWS = 8,
    GMS_PIECE_ATOM_BYTES = GMS_PIECE_GROUP_ROWS * GMS_PIECE_ROW_BYTES,
    GMS_BF16_PIECES = 3,
    GMS_F16_PIECES = 2
};

/* The range of each row of a batch: twice the power of two that scales it into f16, plus GMS_RANGE_WIDE
 * if that leaves its smallest numbers with too few bits. */
enum { GMS_RANGE_WIDE = 1, GMS_RANGE_SIDE = 32 };

typedef struct gms_ranges {
    uint64_t address;
    int64_t batch_stride; /* in ranges */
} gms_ranges;

typedef struct gms_pieces {
    uint64_t address;
    uint64_t line_bytes, matrix_bytes; /* the second is zero if the whole batch shares one matrix */
    uint64_t count;                    /* of each number; zero if there are none */
    gms_ranges ranges;                 /* only of f16 pieces */
} gms_pieces;

/* A block of the range kernel takes GMS_RANGE_SIDE rows, with as many threads for each. */
typedef struct gms_range_args {
    gms_view from;
    gms_ranges to;
    int64_t rows, cols, batch;
} gms_range_args;
