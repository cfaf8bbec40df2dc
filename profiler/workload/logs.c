#include "logs.h"

#include "../../src/dropin/blas_api.h"
#include "problem/matrix.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

enum { LOG_SPACING = 48, ALIGNMENT_BITS = 0xFF };

const void *address_like(role role, int64_t logged)
{
    return (const void *)((role + 1ULL) << LOG_SPACING | (logged < 0 ? 0 : logged & ALIGNMENT_BITS));
}

gms_matrix with_operation(gms_matrix matrix, int64_t operation)
{
    matrix.conjugate = operation == BLAS_OP_C;
    return operation == BLAS_OP_N ? matrix : gms_transposed(matrix);
}

gms_matrix blas_operand(role role, gms_type type, int64_t rows, int64_t cols, const logged_operand *logged)
{
    const bool is_plain = logged->operation == BLAS_OP_N;
    const int64_t length = is_plain ? rows : cols, lines = is_plain ? cols : rows;
    const int64_t ld = logged->ld ? logged->ld : length ? length : 1;
    int64_t stride = logged->stride;
    if (stride < 0 && __builtin_mul_overflow(ld, lines, &stride))
        stride = INT64_MAX;
    const gms_matrix stored = gms_col_major(address_like(role, logged->address), type, length, lines, ld);
    return gms_batched(with_operation(stored, logged->operation), stride);
}

void scale_operand(gms_problem *problem, role role, int64_t lines, int64_t k)
{
    const gms_matrix matrix = role == ROLE_A ? problem->a : gms_transposed(problem->b);
    const int64_t rows = gms_blocks_along(matrix.rows, lines), cols = gms_blocks_along(matrix.cols, k);
    const gms_matrix scales = gms_col_major(address_like(ROLE_A_SCALES + role, 0), GMS_F32, rows, cols, rows);
    const gms_matrix scaled = gms_scaled(matrix, scales, lines, k);
    *(role == ROLE_A ? &problem->a : &problem->b) = role == ROLE_A ? scaled : gms_transposed(scaled);
}

void add_bias(gms_problem *problem, gms_type type)
{
    problem->bias = gms_bias_per_row(address_like(ALL_ROLES, 0), type);
}

int64_t logged_number(const char *at)
{
    if (!at || !isdigit((unsigned char)*at))
        return -1;
    /* cuBLAS doubles the prefix. */
    at += strncasecmp(at, "0x0x", strlen("0x0x")) == 0 ? strlen("0x") : 0;
    return strtoll(at, NULL, strncasecmp(at, "0x", strlen("0x")) == 0 ? 16 : 10);
}
