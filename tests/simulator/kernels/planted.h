/* Small kernels that are right with NO_FAULT, and otherwise make the mistake that `fault` names. */
#pragma once

#include "args/common.h"

typedef enum planted_fault {
    NO_FAULT,
    /* planted_reverse */
    STORE_PAST_EDGE,
    MISALIGNED_LOAD,
    SHARED_PAST_EDGE,
    MISALIGNED_SHARED,
    EARLY_LOAD,
    ONLY_ONE_THREAD_WAITS,
    EXIT_BEFORE_WAITING,
    NO_BLOCK_SYNC,
    BARRIERS_DISAGREE,
    ZERO_DIVISOR,
    /* planted_transpose */
    SHORT_COPY_PAST_EDGE,
    NO_COPY_WAIT,
    NO_COPY_COMMIT,
    NO_PROXY_FENCE,
    OVERWRITE_STORE_SOURCE,
    NO_STORE_WAIT,
    ODD_COORDINATE,
    NEGATIVE_COORDINATE,
    LANE_EXITS,
    /* planted_product */
    NO_FULL_WAIT,
    NO_EMPTY_WAIT,
    CONSUMER_PHASE_FLIPPED,
    PRODUCER_PHASE_FLIPPED,
    WRONG_SWIZZLE,
    TOO_FEW_BYTES,
    TOO_MANY_BYTES,
    EARLY_RELEASE,
    EARLY_ACCUMULATORS,
    NO_WGMMA_FENCE,
    EARLY_TMA,
    EXTRA_LOAD,
    TOO_MANY_REGISTERS,
    /* planted_ring */
    NO_FIRST_CLUSTER_SYNC,
    NO_LAST_CLUSTER_SYNC,
    RANK_OUTSIDE_CLUSTER
} planted_fault;

typedef struct planted_args {
    gms_tensor_map a, b;
    uint64_t in, out;
    planted_fault fault;
    uint32_t count;   /* of words, or of k blocks */
    uint32_t swizzle; /* in bytes */
    bool a_by_m, b_by_n;
} planted_args;

enum {
    REVERSE_THREADS = 64,
    REVERSE_SHARED_BYTES = 4 * REVERSE_THREADS,
    TRANSPOSE_SIDE = 16,
    TRANSPOSE_SHARED_BYTES = 1024,
    PRODUCT_SIDE = 64, /* of a tile, along m, n and k */
    PRODUCT_THREADS = 256,
    PRODUCT_SHARED_BYTES = 4 * 2 * PRODUCT_SIDE * PRODUCT_SIDE + 32,
    RING_THREADS = 64,
    RING_SHARED_BYTES = 2 * 16 * RING_THREADS + 8,
    DUMP_SHARED_BYTES = 1024
};
