/* A problem after checking, in the one form that selection and the loops see. */
#pragma once

#include "args/groups.h"
#include "args/pieces.h"
#include "args/scales.h"

#define GMS_POOL_LIMIT (INT64_C(1) << 30) /* the workspace of a call that states none */

/* What a task may ask beyond a plain product. A loop gets only tasks whose features it lists. */
typedef enum gms_feature {
    GMS_FEATURE_LINE_SCALES = 1,     /* gemm.out has row_scales or col_scales */
    GMS_FEATURE_CONVERSION = 2,      /* integer sums leave as another type than s32, or C or D is fp8 */
    GMS_FEATURE_BLOCK_SCALES = 4,    /* fp8, with all its scales in a_scales and b_scales */
    GMS_FEATURE_BIT_OP = 8,          /* bit_op is not AND */
    GMS_FEATURE_WEIGHTS = 16,        /* integers times f16 or bf16, with any scales in a_scales or b_scales */
    GMS_FEATURE_PACKED_WEIGHTS = 32, /* the same, but their view has a `packing`, and holds their scales */
    GMS_FEATURE_PLANAR = 64,         /* some view is planar; the pack step interleaves A and B */
    GMS_FEATURE_FUSED = 128,         /* gemm.out.fused is not all zero */
    GMS_FEATURE_GATE = 256,          /* it has a gate, so C and D are half the size of the product */
    GMS_FEATURE_HALVES = 512,  /* whose operand lies in two halves, and must be interleaved on the way */
    GMS_FEATURE_GROUPS = 1024, /* each product of the batch takes a range of one axis */
} gms_feature;

/* Normal form, beyond gms_gemm_args's own rules:
 * - m, n and batch are at least 1, unless `empty`. With a host alpha of zero, k is 0.
 * - The stride of a dimension of size 1 is 0; so is batch_stride if batch is 1 or the view is indirect.
 * - C is D's view if it was unset, or if beta is a host zero. If k is 0, A and B have only their types,
 *   and no scales.
 * - Only complex views are conjugated. Padding bytes are zero, so tasks compare as bytes. */
typedef struct gms_task {
    gms_gemm_args gemm;
    gms_block_scales a_scales, b_scales;
    gms_groups groups;
    gms_pieces b_pieces; /* zero until the pack step has cut B, whose view then stays */
    uint32_t features;   /* of gms_feature */
    gms_bit_op bit_op;
    gms_type accumulator; /* F32, F64, S32, CF32 or CF64 */
    gms_type factor_type; /* of alpha and beta */
    gms_math math;
    gms_invariant invariant;
    int32_t sms;             /* the SMs that it may use */
    int64_t workspace_limit; /* in bytes */
    bool may_read_c;         /* beta is not a host zero */
    bool empty;              /* nothing to do */
} gms_task;

/* Checks every rule of a problem, and normalises it for a GPU of `sm_count` SMs. */
gms_status gms_make_task(const gms_problem *problem, int sm_count, gms_task *task);

/* The same task as D^T = B^T A^T. */
gms_task gms_swapped_task(const gms_task *task);
