/* An entry of a tuning or workload file: a key, what goes with it, and its line of text. */
#pragma once

#include "tuning_key.h"

#include <stdio.h>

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
