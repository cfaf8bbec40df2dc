/* All of a problem that bears on the choice of a variant. docs/tuning.md defines it. */
#pragma once

#include "problem/task.h"

typedef enum gms_key_layout { GMS_KEY_ROW, GMS_KEY_COLUMN, GMS_KEY_STRIDED } gms_key_layout;
typedef enum gms_key_batching { GMS_KEY_SPACED, GMS_KEY_SHARED, GMS_KEY_POINTERS } gms_key_batching;

typedef struct gms_operand_key {
    uint8_t type; /* GMS_NO_TYPE, with the rest zero, for a C that is not read */
    uint8_t layout, batching;
    uint8_t alignment; /* the logarithm of its bytes */
    uint8_t planar;
    uint8_t far; /* a small matrix whose lines lie too far apart for the small loop */
    uint8_t unused[2];
} gms_operand_key;

typedef struct gms_scales_key {
    int32_t block_rows, block_cols; /* or GMS_ALL */
    int32_t type, has_zero_points;
} gms_scales_key;

/* It has no padding, so keys compare as bytes. A field added later must be zero in today's problems, and be
 * written like the profiler's flag of that name: `gemmsmith tune` rebuilds a call from its key. */
typedef struct gms_tuning_key {
    int64_t m, n, k, batch;
    int64_t max_sms; /* 0 for all */
    int32_t group_axis, unused;
    gms_operand_key a, b, c, d;
    gms_scales_key a_scales, b_scales;
    int32_t math, invariant;
    int32_t packed_weights, bit_op;
    int32_t bias; /* its type, plus GMS_F64 if it is per column */
    int32_t activation;
    int32_t gate; /* its side, plus GMS_SIDE_N if it is interleaved */
    int32_t scales_d;
    char epilogue[32]; /* a pack's name */
} gms_tuning_key;

gms_tuning_key gms_tuning_key_of(const gms_task *task, int sm_count);
