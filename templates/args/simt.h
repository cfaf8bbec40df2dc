/* The arguments of the simt loop. */
#pragma once

#include "args/scales.h"
#include "args/scheduler.h"

/* How a block's threads line up on a tile of a view, so that neighbours touch neighbouring memory. */
typedef enum gms_simt_order {
    GMS_SIMT_DOWN,        /* down a column, an element each */
    GMS_SIMT_ACROSS,      /* across a row, an element each */
    GMS_SIMT_DOWN_VECTORS /* down a column, 16 aligned bytes each */
} gms_simt_order;

typedef struct gms_simt_args {
    gms_gemm_args gemm;
    gms_schedule_args schedule;
    int32_t a_order, b_order; /* gms_simt_order */
    int32_t bit_op;           /* gms_bit_op */
    gms_block_scales a_scales, b_scales;
} gms_simt_args;
