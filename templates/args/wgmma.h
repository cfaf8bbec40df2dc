/* The arguments of the wgmma loop, and the measures that the host needs to describe its tensors. */
#pragma once

#include "args/scales.h"
#include "args/scheduler.h"

enum {
    GMS_WGMMA_LINE_BYTES = 128,          /* of a K-major operand, and of a staged result, in shared memory */
    GMS_WGMMA_NARROWEST_ROW = 64,        /* of a tile that has the row epilogue */
    GMS_WGMMA_WIDEST_COLUMN_SCALED = 64, /* tile whose columns may each have their own block scales */
    GMS_WGMMA_SUM_COLUMNS = 32,          /* of a staged chunk of words, or of bytes */
    GMS_WGMMA_OPERAND_MAPS = 4,
    GMS_WGMMA_RESULT_MAPS = 3,
    GMS_WGMMA_GROUP_GRAIN = 32, /* a piece of a group is loaded and multiplied in such steps */
    GMS_WGMMA_WINDOW = 64,      /* the most lines of a box that must stop at a group's end */
    GMS_WGMMA_SHORT_WINDOW = 8,
    GMS_WGMMA_SLAB = 64 /* the rows of one instruction */
};

/* An operand that is not K-major arrives in boxes this many elements wide: one swizzle width each. */
#define GMS_WGMMA_BOX_WIDTH(rows, bits)                                                                      \
    ((bits) > 16 ? 8 * GMS_WGMMA_LINE_BYTES / (bits) : (rows) % 64 == 0 ? 64 : (rows) % 32 == 0 ? 32 : 16)

/* Whether a warpgroup's part of a wider tile can take a block scale from each half of a gated B. */
#define GMS_WGMMA_SCALES_HALVES(rows, cols) ((rows) == GMS_WGMMA_SLAB && (cols) <= 128)

typedef enum gms_wgmma_way_out { GMS_WGMMA_GENERAL, GMS_WGMMA_BY_TMA, GMS_WGMMA_BY_ROWS } gms_wgmma_way_out;

typedef struct gms_wgmma_operand {
    /* One less than a power of two: that many workers read the same blocks, and take turns to prefetch. */
    uint32_t prefetch_mask;
    bool second_form; /* from 16 bits up, contiguous along m or n, not k; with fewer, unsigned or e5m2 */
    bool batched;     /* false if the whole batch shares one matrix */
    bool in_halves;   /* its map has the dimensions k, half and row, so that a box interleaves the halves */
} gms_wgmma_operand;

/* A binary result is `and_weight` times its sum of ANDs, plus a word for its row and one for its column. */
typedef struct gms_bit_terms {
    uint64_t rows, cols;
    uint32_t and_weight; /* zero if the sum of ANDs is the result */
} gms_bit_terms;

/* What D's map says, for a thread that stores a box in parts. In bytes, except for `lines`. */
typedef struct gms_box_shape {
    int64_t d_width, d_stride; /* of D's lines */
    int32_t lines, width;
    int32_t pitch, swizzle_mask; /* in shared memory */
} gms_box_shape;

typedef struct gms_wgmma_args {
    /* Each operand's second map has a box that ends at the last row. TMA fills a row past the edge with
     * zeros at a fifth of the speed at which it loads one, and nobody needs those rows. If the rows are in
     * groups, that box has one grain of them. */
    gms_tensor_map a_maps[2], b_maps[2];
    /* Only if results leave by TMA. The tail map has a narrower box, for a tile that ends inside a chunk. If
     * groups share D, both of its maps are windows, and that is the short one. */
    gms_tensor_map c_map, d_map, d_tail_map;
    gms_schedule_args schedule; /* its `slots_along_n` is also the order of staged results */
    gms_wgmma_operand a, b;
    gms_divisor k_parts;       /* blocks of a cluster that share each tile's k */
    uint32_t prefetch_blocks;  /* k blocks to ask L2 for while the previous kernel ends */
    bool keeps_prefetching;    /* and stay that far ahead */
    bool release_early;        /* let the next kernel start at once */
    uint32_t release_blocks;   /* or else, this many k blocks before the last load */
    gms_wgmma_way_out way_out; /* of whole tiles */
    uint32_t held_period;      /* k blocks from one held chunk of results to the next */
    uint32_t first_block;      /* in a list, the one that is this product's worker 0 */
    bool c_batched;
    bool d_along_n;       /* gated results are staged in this order, whatever the slots' */
    bool fuses_by_chunks; /* the unrolled epilogues fall short */
    uint8_t maps_in_use;  /* a bit for each, in their order above */
    uint64_t d_policy;
    int64_t m, n;
    gms_epilogue_args out;
    gms_block_scales a_scales, b_scales;
    gms_bit_terms bit_terms;
    gms_box_shape d_box; /* if groups share D */
} gms_wgmma_args;
