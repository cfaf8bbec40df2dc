/* A batch of matrices in any layout, mirrored on the host and the device, with filler round its elements. */
#pragma once

#include "device.h"

typedef enum batching {
    BATCH_STRIDED,
    BATCH_INTERLEAVED, /* like attention heads: a line of each matrix in turn */
    BATCH_BY_POINTER,  /* a pointer array, in falling address order */
    BATCH_SHARED       /* one matrix for all; inputs only */
} batching;

/* A line is a column, or a row if `row_major`. Distances are in elements. All zero is compact. */
typedef struct layout {
    gms_type type;
    bool row_major, conjugate;
    bool planar;       /* the imaginary plane follows the real one, in the same allocation */
    bool aligned;      /* lines are padded to 16 bytes */
    int64_t gap;       /* between the elements of a line; -1 repeats the first */
    int64_t pad;       /* between lines */
    bool repeats_line; /* a leading dimension of 0 */
    batching batching;
    int64_t batch_pad;
    int64_t shift;     /* from an aligned address */
    bool uses_offset;  /* the shift is in gms_matrix.offset, not in the pointer */
    bool wild_strides; /* dimensions of size 1 have absurd strides */
    bool guarded;      /* filler on both sides; otherwise the last element ends the allocation */
} layout;

typedef enum content {
    SMALL_INTEGERS, /* every sum is exact, in any order */
    NORMAL_DATA     /* for integer types, their whole range */
} content;

/* Inputs lie among NaN, or stray bits. The output's filler is a number, so that beta times it differs. */
enum { INPUT_FILLER = 0xFF, OUTPUT_FILLER = 0xA5, GUARD_BYTES = 256 };

typedef struct operand {
    gms_matrix on_host, on_device;
    int64_t batch, bytes;
    unsigned char *host, *device;
    int64_t first, matrix_step; /* where the matrices start in those, in elements */
    int64_t plane_bytes;        /* from the real parts to the imaginary ones; 0 if they are interleaved */
} operand;

operand operand_create(layout shape, int64_t rows, int64_t cols, int64_t batch, int filler);
void operand_destroy(operand *x);

/* Where an element is, counted in elements from the start of either copy. */
int64_t operand_index(const operand *x, int64_t batch, int64_t row, int64_t col);

/* Reads an element from `memory`, which is like either copy. */
void operand_get(const operand *x, const unsigned char *memory, int64_t index, double value[2]);

/* These change the host's copy only. */
void operand_randomize(operand *x, content kind, uint64_t *random);
void operand_fill(operand *x, double value);
void operand_set(operand *x, int64_t batch, int64_t row, int64_t col, double value);

void operand_upload(const operand *x);
void operand_download(operand *x);

/* Whether both copies hold the same values; a zero may have either sign. */
bool operand_matches_device(const operand *x);

#define FOR_EACH_ELEMENT(x, batch_index, row, col)                                                           \
    for (int64_t batch_index = 0; (batch_index) < (x)->batch; (batch_index)++)                               \
        for (int64_t col = 0; (col) < (x)->on_host.cols; (col)++)                                            \
            for (int64_t row = 0; (row) < (x)->on_host.rows; (row)++)
