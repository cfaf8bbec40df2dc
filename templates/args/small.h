/* Arguments of the small loop, whose blocks take a group of whole matrices at a time. */
#pragma once

#include "args/common.h"

enum {
    GMS_SMALL_CHUNK = 16,  /* the bytes of the widest copy */
    GMS_SMALL_SECTOR = 32, /* the bytes that caches move at once */
    GMS_SMALL_LINE = 128   /* the bytes of a cache line, and of all the banks of shared memory */
};

/* A copy moves runs, which are contiguous in both memories. */
typedef enum gms_small_copy {
    GMS_SMALL_ONE_RUN,      /* the whole group, which keeps its place in a cache line */
    GMS_SMALL_ALIGNED_RUNS, /* each matrix, or each row or column: whole chunks, within 32-bit offsets */
    GMS_SMALL_ANY_RUNS      /* the same of any size, at any global address, and from pointer arrays */
} gms_small_copy;

/* Where a group of one operand's matrices lies in shared memory, and how it is copied. Sizes are in bytes. */
typedef struct gms_small_operand {
    uint32_t copy;                               /* gms_small_copy */
    uint32_t buffer;                             /* from the start of shared memory */
    uint32_t row_pitch, col_pitch, matrix_pitch; /* the last is 0 if all the batch shares one matrix */
    uint32_t runs, run_bytes;                    /* of one matrix */
    uint32_t run_pitch, run_stride;              /* in shared memory, and in global memory */
    uint32_t prefetch_bytes;                     /* of one matrix or pointer; 0 for no prefetch */
    int64_t matrix_stride;                       /* in global memory; in a pointer array, of the pointers */
    uint64_t span_bytes;                         /* of the batch; in a pointer array, of one matrix */
    gms_divisor run_chunks, matrix_chunks;       /* for aligned runs: how many chunks each has */
    gms_divisor matrix_runs;                     /* for any runs: `runs` again, */
    uint32_t team_shift;                         /* and the logarithm of the threads that share one */
} gms_small_operand;

typedef struct gms_small_args {
    gms_gemm_args gemm;
    gms_small_operand a, b, c, d;
    uint32_t group;                         /* matrices in each group but the last */
    uint32_t round;                         /* matrices among which a thread keeps one piece */
    gms_divisor pieces_down, matrix_pieces; /* the pieces down one matrix of D, and in all of it */
    uint32_t resident_blocks;               /* how many the GPU runs at once */
    uint32_t prefetch_ahead;                /* how many groups later the one that a block prefetches is */
} gms_small_args;
