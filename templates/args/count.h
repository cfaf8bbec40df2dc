/* The arguments of the kernel that counts the bits set in each row of A and B. */
#pragma once

#include "args/common.h"

/* Rows start at multiples of 16 bytes. Each gets the word `first` + `weight` * its count, at `to`. */
typedef struct gms_counted_rows {
    uint64_t from, row_stride, batch_stride; /* in bytes */
    uint64_t to;
    uint64_t rows, total; /* of one matrix, and of all */
    uint32_t first;
} gms_counted_rows;

typedef struct gms_count_args {
    gms_counted_rows operands[2];
    uint32_t row_bytes, weight;
    uint32_t team_bits; /* 2^team_bits lanes share a row */
} gms_count_args;
