/* An entry of a tuning or workload file: its key, and its line of text. docs/api.md defines both. */
#pragma once

#include "problem/task.h"

#include <stdio.h>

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
    int32_t bias, activation, gate, scales_d;
    char epilogue[32]; /* a pack's name */
} gms_tuning_key;

enum { GMS_GPU_NAME_BYTES = sizeof(((gms_device_info *)0)->name) };

/* What a workload says of the calls that share a key. All zeros is no call. */
typedef struct gms_usage {
    int64_t calls;
    int64_t workspace_end; /* one more than the least workspace that a call had; zero if each had 1 GiB */
} gms_usage;

gms_usage gms_usage_of(int64_t calls, int64_t workspace_limit);
void gms_add_usage(gms_usage *to, gms_usage more);

typedef struct gms_tuning_entry {
    char gpu[GMS_GPU_NAME_BYTES];
    gms_tuning_key key;
    char variant[GMS_NAME_BYTES];
    gms_usage usage; /* a workload's entry has only this and the key */
} gms_tuning_entry;

gms_tuning_key gms_tuning_key_of(const gms_task *task, int sm_count);

/* The GPU model as one word. */
void gms_tuning_gpu_of(const gms_device_info *info, char gpu[GMS_GPU_NAME_BYTES]);

/* Writes the key's fields, each followed by a space. */
void gms_print_key(FILE *out, const gms_tuning_key *key);

/* Both write an entry, without a line end. */
void gms_print_entry(FILE *out, const gms_tuning_entry *entry, double microseconds);
void gms_print_workload_entry(FILE *out, const gms_tuning_key *key, gms_usage usage);

enum { GMS_REASON_BYTES = 256 };

/* Both read a line that has no comment or line end. If it is not an entry, they say why. */
bool gms_parse_entry(const char *line, gms_tuning_entry *entry, char reason[GMS_REASON_BYTES]);
bool gms_parse_workload_entry(const char *line, gms_tuning_entry *entry, char reason[GMS_REASON_BYTES]);
