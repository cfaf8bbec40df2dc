/* The arguments of the mma loop. */
#pragma once

#include "args/scheduler.h"

enum { GMS_MMA_CHUNK_BYTES = 16, GMS_MMA_USUAL_THREADS_ACROSS = 8 };

/* How many threads copy neighbouring chunks of one line of a k block; the others take the next lines. They
 * cover a cache line, and no more unless the lines are few: a thread's chunks in one line share an address.
 */
GMS_SHARED_CODE uint32_t gms_mma_threads_across(uint32_t threads, uint32_t lines, uint32_t line_bytes)
{
    const uint32_t chunks = line_bytes / GMS_MMA_CHUNK_BYTES, most = chunks & -chunks;
    const uint32_t least = threads / (lines & -lines);
    return least > GMS_MMA_USUAL_THREADS_ACROSS  ? least
           : most < GMS_MMA_USUAL_THREADS_ACROSS ? most
                                                 : (uint32_t)GMS_MMA_USUAL_THREADS_ACROSS;
}

/* An operand is read in lines of items: rows of its view if `along_k`, else columns. An item is an element,
 * or a byte of narrower ones. Lines are contiguous and start at multiples of 16 bytes, unless `in_halves`. */
typedef struct gms_mma_operand {
    int64_t line_bytes, item_bytes; /* from one to the next */
    int64_t to_next_lines;          /* from one of a thread's lines to its next */
    int64_t to_next_block;          /* from its last line to its first of the next k block */
    int32_t prefetched_k;           /* by each block, if `prefetches_operands` */
    bool along_k;
    bool in_halves; /* a chunk is copied 8 bytes at a time, from anywhere */
} gms_mma_operand;

typedef struct gms_mma_args {
    gms_gemm_args gemm;
    gms_schedule_args schedule;
    gms_mma_operand a, b;
    int32_t form;   /* bit 0 for A, bit 1 for B: it is not along k or, under 16 bits, has the second format */
    int32_t bit_op; /* gms_bit_op */
    int32_t least_regular_depth; /* in items: a k block is irregular if less is left */
    uint32_t first_part;         /* of a complex A: 8 exchanges its parts, else 0 */
    bool prefetches_operands, prefetches_c;
    bool stores_directly; /* C and D are plain, aligned and contiguous along m */
} gms_mma_args;
