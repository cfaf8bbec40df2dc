/* Readers of other tools' files. Each is offered every line, since logs mix with a program's own output, and
 * says whether the line was one of its own. */
#pragma once

#include "workload.h"

/* ---- cuBLAS: a call takes many lines ---- */

typedef struct logged_operand {
    int64_t type, operation, address, ld, stride;
} logged_operand;

/* Start from all zeros. */
typedef struct cublas_log {
    bool has_calls; /* of any function */
    bool in_gemm;   /* the rest describes that call */
    origin origin;
    int64_t m, n, k, batch, compute_type;
    logged_operand a, b, c;
    int math_mode;
    bool has_pointer_arrays, reads_c;
} cublas_log;

bool read_cublas_line(cublas_log *log, const line_reader *lines, workload *to);
/* Adds the call that is being read, if there is one. */
void end_cublas_call(cublas_log *log, workload *to);

/* ---- cuBLASLt, which also logs what cuBLAS passes on to it ---- */

bool read_lt_line(cublas_log *log, const line_reader *lines, workload *to);

/* ---- PyTorch's TunableOp ---- */

/* Once the file `is_known` to be one, any other line is reported. */
bool read_tunableop_line(bool *is_known, const line_reader *lines, workload *to);

/* ---- What they share ---- */

/* A made-up address for an operand, apart from all others, and aligned like the one that was logged. */
const void *address_like(role role, int64_t logged);
/* op(matrix), for one of BLAS_OP_N, T and C. */
gms_matrix with_operation(gms_matrix matrix, int64_t operation);
/* op(X), which is rows x cols, of a column-major X. An `ld` of zero packs it, and a negative stride its
 * batch. */
gms_matrix blas_operand(role role, gms_type type, int64_t rows, int64_t cols, const logged_operand *logged);
/* Gives A or B f32 scales, for blocks of so many rows of A, or columns of B, and so much of k. */
void scale_operand(gms_problem *problem, role role, int64_t lines, int64_t k);
/* One for each row of D. */
void add_bias(gms_problem *problem, gms_type type);
/* The whole number that starts `at`, in decimal or after "0x"; -1 if there is none. */
int64_t logged_number(const char *at);
