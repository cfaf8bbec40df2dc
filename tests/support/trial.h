/* A problem with its data and its right answer, which a test runs and checks as often as it likes. */
#pragma once

#include "operand.h"
#include "random.h"
#include "reference.h"
#include "type_mixes.h"
#include "variants.h"

/* "NN", "TN", "NT" and "TT". */
extern const char *const blas_layouts[4];

/* Among small integers, scales are small powers of two. */
typedef struct scaling {
    layout values; /* with no type, there are no scales */
    int64_t block_rows, block_cols;
    bool has_zero_points;
} scaling;

typedef struct fusing {
    layout bias; /* of a column; with no type, there is no bias */
    gms_bias_axis bias_axis;
    gms_activation activation;
    gms_gate gate;
    bool gates_rows;
    double d_scale; /* 0 leaves it as it starts */
    bool d_scale_on_device;
} fusing;

typedef struct recipe {
    int64_t m, n, k, batch; /* of the product, which a gate halves */
    layout a, b, c, d;      /* a c with no type is D itself */
    scaling a_scales, b_scales;
    gms_bit_op bit_op;
    gms_axis group_axis;       /* the matrices that have it are shared */
    const int32_t *group_ends; /* on the host; must outlive the trial */
    fusing fused;
    gms_scalar alpha, beta;
    uint64_t seed;
    content content;
    gms_math math;
    gms_invariant invariant;
    bool alpha_on_device, beta_on_device;
    bool own_workspace; /* the trial supplies that many bytes, full of NaN and guarded */
    int64_t workspace_bytes, max_sms;
    const char *footnote; /* added to failure messages */
} recipe;

/* D = A B on compact matrices of small integers. `transposes` is BLAS's, such as "TN". */
recipe recipe_of(type_mix types, const char *transposes, int64_t m, int64_t n, int64_t k);

/* The same with every line padded to 16 bytes, so that no operand needs packing. */
recipe aligned_recipe(recipe r);

typedef struct trial {
    recipe recipe;
    operand a, b, c, d, bias;          /* a test may edit their host copies until the first reset */
    operand scales[2], zero_points[2]; /* likewise; of A and of B */
    gms_problem problem;               /* on the device */
    gms_problem on_host;
    bool exact;            /* results must equal the reference's, not just lie within its bound */
    unsigned char *result; /* D's whole allocation, as of the latest check */
    bool result_is_right;
    gms_expected *expected;
    unsigned char *scalars;
} trial;

/* What a zero alpha or beta must hide is NaN. */
trial *trial_create(recipe r);
/* Also checks that no input has changed. */
void trial_destroy(trial *t);

/* Puts the device's memory in its state before the call. */
void trial_reset(trial *t);

/* Fails the test unless D is right and its surroundings are untouched. `label` names what ran. */
void trial_check(trial *t, const char *label);

/* Resets, runs on the default stream and checks. A NULL variant is the library's pick. */
void trial_run(trial *t, const char *variant);

/* Runs the library's pick and one variant of each kind, then destroys the trial. */
void trial_finish(trial *t);

static inline void check_recipe(recipe r)
{
    trial_finish(trial_create(r));
}
