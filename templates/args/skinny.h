/* The arguments of the skinny loop. */
#pragma once

#include "args/scheduler.h"

enum { GMS_SKINNY_PIECE_BYTES = 128 }; /* what one prefetch brings */

/* How an operand lies. A line is a row of a tile if `k_major`, else a column. */
typedef struct gms_skinny_order {
    bool k_major;
    bool shifts;  /* its lines may start off a 16-byte boundary */
    bool gathers; /* no stride is 1, so it is read element by element */
} gms_skinny_order;

/* A staged kernel copies a tile in passes. In each, a thread has the same 16-byte vector of another line. */
typedef struct gms_skinny_source {
    int64_t element_step, line_step, pass_step, block_step; /* in bytes of the operand */
    uint64_t end; /* the address after its last element; 0 for a pointer array */
    uint64_t
        near_end; /* a line of a tile and its spare before that; past every address if no vector is cut */
    uint32_t line_vectors_log2;
    uint32_t pieces_log2;            /* the threads that share the prefetch of a line */
    uint32_t pass_bytes, tile_bytes; /* in shared memory */
    gms_skinny_order order;
} gms_skinny_source;

/* The schedule's tile_m may be less than the kernel's, to spread the rows evenly over the SMs. */
typedef struct gms_skinny_args {
    gms_gemm_args gemm;
    gms_schedule_args schedule;
    bool waits_first;        /* the operands' addresses lie in device memory */
    bool always_gathers;     /* one operand or both */
    uint32_t last_depth;     /* the length of the last k block */
    uint32_t plain_blocks;   /* the k blocks that whole vectors can cover without passing an operand's end */
    uint32_t prefetch_depth; /* the k that each worker asks for while the previous kernel runs */
    gms_skinny_source a, b;
} gms_skinny_args;
