/* A problem as the user describes it, with no addresses yet. */
#pragma once

#include "args/custom.h"
#include "checks/checks.h"
#include "text.h"

/* The first ROLES are the matrices of the product. */
typedef enum role {
    ROLE_A,
    ROLE_B,
    ROLE_C,
    ROLE_D,
    ROLES,
    ROLE_A_SCALES = ROLES,
    ROLE_B_SCALES,
    ROLE_A_ZERO_POINTS,
    ROLE_B_ZERO_POINTS,
    ROLE_A_BIAS, /* for each row: laid out and batched like A's scales */
    ROLE_B_BIAS,
    ALL_ROLES
} role;

typedef enum batching { BATCH_STRIDED, BATCH_POINTERS, BATCH_SHARED } batching;

typedef enum gate { NO_GATE, GATE_ROWS, GATE_COLUMNS, GATE_INTERLEAVED_ROWS, GATE_INTERLEAVED_COLUMNS } gate;

typedef struct operand_spec {
    gms_type type; /* of C: none if D serves as C */
    bool row_major, conjugate, planar;
    int64_t ld, stride; /* in elements; zero packs the lines, or the matrices */
    int64_t step;       /* in elements, between the neighbours in a line; zero is one */
    int64_t offset;     /* in elements, from an aligned address */
    batching batching;
    int64_t block_rows, block_cols; /* of scales and zero points: the elements that share one */
} operand_spec;

typedef struct spec {
    int64_t m, n, k, batch;
    gms_axis groups;
    int uneven_groups;
    operand_spec operands[ALL_ROLES];
    double alpha[2], beta[2];
    int packs_weights; /* once, before the calls */
    gms_bit_op bit_op;
    gms_activation activation;
    gate gate;
    int scales_d;
    const gms_pack_epilogue *epilogue;
    gms_math math;
    gms_invariant invariant;
    int64_t max_sms, workspace_bytes;
    content data;
} spec;

/* A 1024-cube of bf16 with a row-major A, and a column-major B and D. */
spec default_spec(void);

/* Gives A or B these scales, and zero points like them or none. */
void set_scales(spec *to, role role, operand_spec scales, bool zero_points);
/* Gives each row (A) or each column (B) a bias of this type, and the other side none. */
void set_bias(spec *to, role side, gms_type type);
/* Whether the lines of A, or of B, are paired by a gate. */
bool is_gated(const spec *spec, role side);
gms_gate gate_layout(const spec *spec);
/* The operand, A or B, that scales, zero points or a bias belong to. A matrix is its own. */
role owner_of(role role);
bool spec_reads_c(const spec *spec);

int64_t spec_rows(const spec *spec, role role);
int64_t spec_cols(const spec *spec, role role);
/* Real multiplications and additions, counting 8 for a complex multiply-add. */
double spec_operations(const spec *spec);
bool is_complex(gms_type type);
