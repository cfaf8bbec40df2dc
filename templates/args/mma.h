/* The arguments of the mma loop. */
#pragma once

#include "args/scheduler.h"

/* An operand is read in lines: rows of its view if `along_k`, else columns. Lines are contiguous and start
 * at multiples of 16 bytes, except that elements of 8 bytes or more may lie anywhere. */
typedef struct gms_mma_operand {
    int64_t line_bytes, item_bytes; /* from one to the next; a byte counts as an element of a narrower type */
    uint64_t flips[2]; /* the bits to flip in a real and an imaginary part: a sign, if it is conjugated */
    bool along_k;
    bool in_halves; /* it is not contiguous or not aligned, so it is copied 8 bytes at a time */
} gms_mma_operand;

typedef struct gms_mma_args {
    gms_gemm_args gemm;
    gms_schedule_args schedule;
    gms_mma_operand a, b;
    int32_t form;   /* bit 0 for A, bit 1 for B: it is not along k or, under 16 bits, has the second format */
    int32_t bit_op; /* gms_bit_op */
} gms_mma_args;
