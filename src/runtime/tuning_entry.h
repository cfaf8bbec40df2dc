/* An entry of the tuning file: its key, and its line of text. docs/api.md defines both. */
#pragma once

#include "task.h"

#include <stdio.h>

typedef struct gms_operand_key {
    uint8_t type; /* GMS_NO_TYPE, with the rest zero, for a C that is not read */
    uint8_t layout, alignment, batching;
    uint8_t planar, unused[3];
} gms_operand_key;

/* It has no padding, so keys compare as bytes. A field added later must be zero in today's problems. */
typedef struct gms_tuning_key {
    int64_t m, n, k, batch;
    int64_t max_sms; /* 0 for all */
    gms_operand_key a, b, c, d;
    int32_t math, invariant;
    int32_t scales, bit_op;
} gms_tuning_key;

enum { GMS_GPU_NAME_BYTES = sizeof(((gms_device_info *)0)->name) };

typedef struct gms_tuning_entry {
    char gpu[GMS_GPU_NAME_BYTES];
    gms_tuning_key key;
    char variant[GMS_NAME_BYTES];
} gms_tuning_entry;

gms_tuning_key gms_tuning_key_of(const gms_task *task, int sm_count);

/* The GPU model as one word. */
void gms_tuning_gpu_of(const gms_device_info *info, char gpu[GMS_GPU_NAME_BYTES]);

/* Writes the entry, without a line end. */
void gms_print_entry(FILE *out, const gms_tuning_entry *entry, double microseconds);

enum { GMS_REASON_BYTES = 256 };

/* Reads a line that has no comment or line end. If it is not an entry, says why. */
bool gms_parse_entry(const char *line, gms_tuning_entry *entry, char reason[GMS_REASON_BYTES]);
