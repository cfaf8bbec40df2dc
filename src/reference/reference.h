/* The oracle: a plain host GEMM for every type. It shares no logic with the kernels. */
#pragma once

#include <gemmsmith/gemmsmith.h>
#include <stdbool.h>

/* Computes a valid problem whose pointers, scalars included, are all host memory. Floats are summed in
 * double and rounded once; integers wrap in 32 bits. */
void gms_reference_gemm(const gms_problem *problem);

typedef struct gms_expected {
    double real, imag; /* before rounding to D's type, but inside its range if it saturates */
    double bound;      /* how far each part of a correct result, in D's type, may lie from it */
} gms_expected;

/* One element of D, with a bound derived from k, the types, the math mode and |A||B|. Reads C, so call it
 * before anything overwrites that. With groups of m or n, `batch` is the element's group. */
gms_expected gms_reference_element(const gms_problem *problem, int64_t batch, int64_t row, int64_t col);

/* The same for every element of D, in no fixed order, and far quicker than asking for each. */
typedef void gms_visitor(void *user, int64_t batch, int64_t row, int64_t col, gms_expected expected);
void gms_reference_visit(const gms_problem *problem, gms_visitor *visitor, void *user);

/* Whether `value`, read from a D of `type`, is correct: within the bound, or the Inf or NaN that is due. */
bool gms_reference_accepts(gms_expected expected, gms_type type, const double value[2]);

/* That bound, given the element's value and |alpha| |A||B| + |bias| + |beta| |C|, is
 * per_magnitude * magnitude + per_value * |value| + absolute. A complex |x| is |real| + |imag|.
 * Finding the three follows none of the problem's pointers. */
typedef struct gms_tolerance {
    double per_magnitude, per_value, absolute;
} gms_tolerance;

gms_tolerance gms_reference_tolerance(const gms_problem *problem);

/* An element of a problem with a pack's epilogue, from the expression's `acc` and its bound. The vectors are
 * host memory, and d_scale is a value. Without the problem's `tolerance`, there is no bound. An infinite one
 * says that the expression is undefined nearby, so that any result will do. */
gms_expected gms_reference_custom(const gms_problem *problem, const gms_tolerance *tolerance, int64_t batch,
                                  int64_t row, int64_t col, gms_expected acc);

/* Element `index` of a host array, real part first. Sub-byte writes keep their neighbours. */
void gms_read_element(const void *data, gms_type type, int64_t index, double value[2]);
void gms_write_element(void *data, gms_type type, int64_t index, const double value[2]);
