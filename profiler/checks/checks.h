/* Filling operands and judging results, one scalar at a time. The GPU and the host run the same steps. */
#pragma once

#include "numbers.h"

/* A batch of matrices with the padding around them. A line is a row if `row_major`, else a column. */
typedef struct region {
    uint64_t address;
    int64_t scalars; /* padding included */
    number_format format;
    int64_t rows, cols, matrices;
    int64_t offset, ld, stride; /* in elements: to the first matrix, the next line and the next matrix */
    int64_t step;               /* in elements: to the next one in a line */
    int64_t plane;              /* if not zero, imaginary parts lie this many scalars after the real ones */
    int32_t parts;              /* 2 if complex */
    bool row_major, conjugate;
    bool reversed; /* the batch is stored last matrix first, so that a pointer array must be followed */
} region;

typedef struct place {
    int64_t matrix, row, col;
    int32_t part;
    bool inside; /* else padding */
} place;

ANYWHERE place place_of(const region *in, int64_t scalar)
{
    place at = {0, 0, 0, 0, false};
    int64_t element = scalar - in->offset * in->parts;
    if (element < 0 || (in->plane && element >= 2 * in->plane))
        return at;
    if (in->parts == 2) {
        at.part = in->plane ? element >= in->plane : (int32_t)(element % 2);
        element = in->plane ? element - at.part * in->plane : element / 2;
    }
    const int64_t slot = element / in->stride, within = element - slot * in->stride;
    const int64_t line = within / in->ld, into_line = within - line * in->ld;
    const int64_t along = in->step == 1 ? into_line : into_line / in->step;
    at.matrix = in->reversed ? in->matrices - 1 - slot : slot;
    at.row = in->row_major ? line : along;
    at.col = in->row_major ? along : line;
    at.inside =
        along * in->step == into_line && slot < in->matrices && at.row < in->rows && at.col < in->cols;
    return at;
}

/* Where a matrix starts, in elements. A lone matrix serves the whole batch. */
ANYWHERE int64_t start_of(const region *in, int64_t matrix)
{
    const int64_t slot = in->reversed ? in->matrices - 1 - matrix : matrix;
    return in->offset + (in->matrices > 1 ? slot * in->stride : 0);
}

ANYWHERE uint64_t code_at(const region *in, int64_t matrix, int64_t row, int64_t col, int part)
{
    const int64_t line = in->row_major ? row : col, along = in->row_major ? col : row;
    const int64_t element = start_of(in, matrix) + line * in->ld + along * in->step;
    const int64_t scalar = in->plane ? in->offset + element + part * in->plane : element * in->parts + part;
    return load_code(in->address, in->format.bits, scalar);
}

ANYWHERE double value_at(const region *in, int64_t matrix, int64_t row, int64_t col, int part)
{
    const double value = decode(in->format, code_at(in, matrix, row, col, part));
    return in->conjugate && part ? -value : value;
}

/* Numbers a region's scalars in storage order, as if it had no padding. */
ANYWHERE int64_t rank_of(const region *in, place at)
{
    const int64_t within = in->row_major ? at.row * in->cols + at.col : at.col * in->rows + at.row;
    return (at.matrix * in->rows * in->cols + within) * in->parts + at.part;
}

/* ---- Groups ---- */

/* Each product of the batch takes a range of one of the product's sizes. They rise, and cover it. */
typedef struct grouping {
    const int32_t *ends; /* NULL without groups */
    int64_t count;
    bool of_rows, of_cols, of_k;
} grouping;

typedef struct interval {
    int64_t begin, end;
} interval;

/* What a product takes of a size, which the groups divide or not. */
ANYWHERE interval interval_of(const grouping *groups, bool divided, int64_t product, int64_t size)
{
    const interval taken = {divided && product > 0 ? groups->ends[product - 1] : 0,
                            divided ? groups->ends[product] : size};
    return taken;
}

/* The product that gives an element of D. */
ANYWHERE int64_t product_at(const grouping *groups, place at)
{
    if (!groups->of_rows && !groups->of_cols)
        return at.matrix;
    int64_t first = 0, last = groups->count - 1;
    while (first < last) {
        const int64_t middle = (first + last) / 2;
        if (groups->ends[middle] > (groups->of_rows ? at.row : at.col))
            last = middle;
        else
            first = middle + 1;
    }
    return first;
}

/* ---- Fill ---- */

typedef enum content {
    CONTENT_NORMAL,   /* normal floats, or random bits for integer types */
    CONTENT_INTEGERS, /* so small that every sum is exact */
    CONTENT_POSITIVE, /* the sizes of normal floats, so that errors cannot cancel */
    CONTENT_WIDE,     /* normal floats times 2^-60 to 2^60, if the type has the range */
    CONTENT_SCALES,   /* from half of `size` to all of it */
    CONTENT_POWERS,   /* scales that keep sums exact: 1, 1/2 and 1/4 */
    CONTENT_POISON,
    CONTENT_ZEROS
} content;

/* Fills copies of a region, each with other numbers, and poisons their padding. */
typedef struct fill_args {
    region target;
    int64_t copies, bytes_apart;
    uint64_t seed;
    content content;
    double size;
} fill_args;

ANYWHERE uint64_t code_to_fill(const fill_args *args, int64_t copy, int64_t scalar)
{
    const number_format format = args->target.format;
    if (args->content == CONTENT_ZEROS)
        return 0;
    if (args->content == CONTENT_POISON)
        return poison_code(format);
    const place at = place_of(&args->target, scalar);
    if (!at.inside)
        return poison_code(format);
    const uint64_t random = scramble(args->seed + ((uint64_t)copy << 48) + rank_of(&args->target, at));
    if (args->content == CONTENT_SCALES)
        return encode(format, args->size * (0.5 + (uint32_t)random * power_of_two(-33)));
    if (args->content == CONTENT_POWERS)
        return encode(format, power_of_two(-(int)((uint32_t)random % 3)));
    if (args->content == CONTENT_INTEGERS && format.bits > 1)
        return encode(format, (int)((uint32_t)random % 7) - (format.is_signed ? 3 : 0));
    if (!format.exponent_bits)
        return low_bits(random, format.bits);
    const bool widens = args->content == CONTENT_WIDE && format.exponent_bits >= 8;
    const double value = normal_of(random) * power_of_two(widens ? (int)(scramble(random) % 121) - 60 : 0);
    return encode(format, args->content == CONTENT_POSITIVE ? fabs(value) : value);
}

/* A unit is a scalar, or a byte of scalars if they are narrower. */
ANYWHERE int64_t units_in(const region *in)
{
    return in->format.bits < 8 ? in->scalars * in->format.bits / 8 : in->scalars;
}

ANYWHERE void fill_unit(const fill_args *args, int64_t copy, int64_t unit)
{
    const int bits = args->target.format.bits, count = bits < 8 ? 8 / bits : 1;
    uint64_t code = 0;
    for (int i = 0; i < count; i++)
        code |= code_to_fill(args, copy, unit * count + i) << i * bits;
    store_code(args->target.address + copy * args->bytes_apart, bits, unit, code);
}

/* ---- Compare ---- */

/* What one scalar of D should be. An array of them is in the order of rank_of. */
typedef struct __attribute__((aligned(16))) expectation {
    double value; /* before rounding to D's type */
    double bound; /* zero if the result must be exact; infinite if it may be anything */
} expectation;

typedef struct tally {
    uint64_t wrong, stray; /* scalars inside and outside D */
    uint64_t first;        /* the first scalar of either kind */
    uint64_t checksum;     /* of D's bits */
} tally;

typedef struct compare_args {
    region d;
    const expectation *expected;
    tally *tally;
} compare_args;

/* Integer sums can pass the range of an f16, and a pack's epilogue that of any type. */
ANYWHERE bool is_due_overflow(number_format format, uint64_t code, expectation expected)
{
    return format.bits >= 16 && format.exponent_bits &&
           fabs(expected.value) + expected.bound > format.largest &&
           code == encode(format, copysign(format.largest, expected.value)) + 1;
}

ANYWHERE void compare_scalar(const compare_args *args, int64_t scalar, tally *found)
{
    const number_format format = args->d.format;
    const uint64_t code = load_code(args->d.address, format.bits, scalar);
    const place at = place_of(&args->d, scalar);
    bool right = code == poison_code(format);
    if (at.inside) {
        const int64_t rank = rank_of(&args->d, at);
        const expectation expected = args->expected[rank];
        const double value = decode(format, code);
        right = fabs(value - expected.value) <= expected.bound || expected.bound == INFINITY ||
                value == decode(format, encode(format, expected.value)) ||
                is_due_overflow(format, code, expected);
        found->checksum += (code + 1) * (scramble(rank) | 1);
    }
    if (right)
        return;
    found->wrong += at.inside;
    found->stray += !at.inside;
    if ((uint64_t)scalar < found->first)
        found->first = scalar;
}

/* ---- What only the GPU does ---- */

enum { CHECK_THREADS = 256, PRODUCT_TILE = 64 };

/* Either region has no address if the operand lacks it. */
typedef struct scaling {
    region scales, zero_points;
    int64_t block_rows, block_cols;
} scaling;

typedef enum curve { CURVE_NONE, CURVE_RELU, CURVE_GELU, CURVE_GELU_TANH, CURVE_SILU } curve;

typedef struct fusing {
    region bias; /* a column, or a row; with no address if there is none */
    bool bias_by_columns, gates_rows, gates_cols, interleaved;
    curve curve;
    double d_scale;
} fusing;

/* The element of the product that is the gate (half 0) of an element of D, or that the gate multiplies. */
ANYWHERE place in_product(const fusing *fused, const region *d, place at, int half)
{
    if (fused->gates_rows)
        at.row = fused->interleaved ? 2 * at.row + half : at.row + half * d->rows;
    if (fused->gates_cols)
        at.col = fused->interleaved ? 2 * at.col + half : at.col + half * d->cols;
    return at;
}

/* The bound is per_magnitude * (|alpha| |A||B| + |beta| |C|) + per_value * |value| + absolute. */
typedef struct product_args {
    region a, b, c, d;
    scaling a_scaling, b_scaling;
    fusing fused;
    grouping groups;
    bool signs, counts_unequal; /* bits stand for +1 and -1; and the sum then becomes that of XOR */
    double alpha[2], beta[2];
    double per_magnitude, per_value, absolute;
    expectation *expected; /* starts as zeros; with a gate, a second array follows */
} product_args;

/* Copies `count` elements, from (row, col) along the row or down the column, each into a byte or more. */
typedef struct gather_args {
    region from;
    int64_t matrix, row, col, count;
    bool along_row;
    uint64_t to;
} gather_args;
