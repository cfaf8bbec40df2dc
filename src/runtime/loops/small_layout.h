/* Where the small loop keeps an operand in shared memory, and in which runs it copies it. */
#pragma once

#include "args/small.h"

/* Of one matrix; the span is in bytes, which the kernel counts in 32 bits. */
enum { GMS_SMALL_LONGEST_SIDE = 1024, GMS_SMALL_LONGEST_SPAN = INT32_MAX };

/* How many of each the lanes of a warp touch in one access to shared memory. */
typedef struct gms_small_access {
    int32_t rows, cols, matrices;
} gms_small_access;

typedef struct gms_small_matrices {
    const gms_view *view;
    int32_t rows, cols;
    gms_small_access access;
    bool written; /* so gaps between its elements may not be copied along */
} gms_small_matrices;

typedef struct gms_small_layout {
    gms_small_operand operand; /* all but what gms_small_operand_at adds */
    int32_t matrix_bytes;      /* of shared memory */
    int32_t alignment;         /* of every run in global memory, as far as the host can tell */
    int32_t turns;             /* about how many one access takes at the banks */
    bool written, indirect;
} gms_small_layout;

enum { GMS_SMALL_LARGEST_GROUP = 1 << 13 };

/* False if the matrices have wide gaps, and neither their rows nor their columns are contiguous. */
bool gms_small_lay_out(const gms_small_matrices *matrices, gms_small_layout *layout);

/* The kernel's arguments for a buffer of `group` matrices that starts at `buffer`. */
gms_small_operand gms_small_operand_at(const gms_small_layout *layout, uint32_t buffer, int32_t group,
                                       int32_t threads);
