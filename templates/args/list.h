/* The arguments of a kernel that runs a list of unrelated products. Their tiles form one sequence, of which
 * worker w takes tiles w, w + workers, ... */
#pragma once

#include "args/common.h"

enum {
    GMS_TABLE_ALIGNMENT = 64,      /* that of a tensor map */
    GMS_INLINE_TABLE_BYTES = 32640 /* a kernel's arguments must stay under 32 KiB */
};

/* A table has a word for each product, which says where its tiles end in the sequence. From the next
 * aligned place on it has, for each, what the loop's other kernels take as their arguments. */
typedef struct gms_list_args {
    uint32_t count, tiles;
    uint64_t table; /* in device memory, where nothing changes it; 0 if it is the one below */
    unsigned char inline_table[GMS_INLINE_TABLE_BYTES] __attribute__((aligned(GMS_TABLE_ALIGNMENT)));
} gms_list_args;

GMS_SHARED_CODE uint64_t gms_table_offset(uint64_t count, uint64_t product, uint64_t product_bytes)
{
    return (4 * count + GMS_TABLE_ALIGNMENT - 1) / GMS_TABLE_ALIGNMENT * GMS_TABLE_ALIGNMENT +
           product * product_bytes;
}
