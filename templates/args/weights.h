/* Packed weights: their layout, and the arguments of the loop that reads them and of the packer.
 *
 * A record holds a band of 128 rows by 64 bytes of k. The records of a band follow each other along k.
 * A record has two vectors of weights for each thread of each 64-row slab, as unsigned numbers in the order
 * of wgmma's A fragments. Then come, for each of its groups, the rows' scales and perhaps their zero points,
 * both in the activations' type: one word for the two rows of four neighbouring threads. */
#pragma once

#include "args/wgmma.h"

enum {
    GMS_BAND_ROWS = 128,
    GMS_RECORD_ROW_BITS = 512,
    GMS_RECORD_WEIGHT_BYTES = GMS_BAND_ROWS * GMS_RECORD_ROW_BITS / 8,
    GMS_RECORD_SCALE_BYTES = 2 * GMS_BAND_ROWS, /* of one group; its zero points take as many */
    GMS_FINEST_GROUP = 32,
    GMS_PACKER_THREADS = 256
};

typedef struct gms_records {
    uint64_t address;
    uint64_t matrix_bytes; /* zero if a batch shares one matrix */
    uint32_t bands, blocks;
    uint32_t record_bytes, group_bytes;
    uint32_t group_shift; /* a record's groups are GMS_FINEST_GROUP << group_shift long */
    uint32_t excess;      /* what the packer adds to signed weights, to make them unsigned */
    bool has_zeros;
} gms_records;

typedef struct gms_weights_args {
    gms_wgmma_args tiles; /* all but what describes A */
    gms_records weights;
} gms_weights_args;

typedef enum gms_stored_order {
    GMS_PLAIN_ORDER,
    GMS_GPTQ_ORDER, /* each word of weights runs along k, and the words along the rows */
    GMS_AWQ_ORDER   /* each word of weights or zeros holds rows 0, 2, 4, 6, 1, 3, 5, 7 */
} gms_stored_order;

/* The views have the weights' rows as rows. The columns of scales and zeros are groups. */
typedef struct gms_packer_args {
    gms_records to;
    gms_view weights, scales, zeros;
    uint32_t sign; /* the bit to flip in a weight, to add the excess */
    int64_t rows, k, batch;
    int64_t second_half; /* if not zero, odd rows come from this many rows on */
    int64_t group_rows, group_k;
    /* For checkpoints, whose zero points are integers like the weights. */
    uint32_t zero_shortfall; /* of each zero point as it is stored */
    gms_stored_order order;
    uint64_t inputs; /* for each packed k, a uint32_t that names the stored one; 0 if they are the same */
} gms_packer_args;
