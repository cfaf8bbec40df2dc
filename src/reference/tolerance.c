/* How far a correct result may lie from the reference's. Every term is a worst case, so no data, summation
 * order or split of k can make a correct kernel fail. */
#include "formats.h"

#include <math.h>

enum {
    EPILOGUE_ROUNDINGS = 8, /* alpha and beta, their products and sum, and a short last instruction */
    SCALE_ROUNDINGS = 4,    /* two scales, a zero point, and an integer sum made a float */
    FUSED_ROUNDINGS = 16,   /* a bias, a gate and d_scale, and an activation's own error */
    FP8_PROMOTION_K = 128
};

static const double STEEPEST_ACTIVATION = 1.13; /* GELU, at the square root of 2 */

static double unit_roundoff(const gms_format *format)
{
    return 0.5 / (double)(1ULL << format->fraction_bits);
}

/* What a math mode may lose beyond the accumulator's own roundings, as a share of |A||B|. */
static double allowed_loss(const gms_problem *problem)
{
    const gms_format *input = gms_format_of(problem->a.type);
    const int64_t k = problem->a.cols;
    const gms_format *other = gms_format_of(problem->b.type);
    /* A weight, less its zero point and then scaled, is rounded to the activations' type each time; so is
     * an f32 scale. */
    if (gms_is_integer(input) != gms_is_integer(other))
        return problem->math == GMS_MATH_STRICT ? 0
                                                : 3 * unit_roundoff(gms_is_integer(input) ? other : input);
    /* fp8 instructions keep 13 bits of each term until their sum is promoted. */
    if (input->bits == 8 && !gms_is_integer(input) && problem->math != GMS_MATH_STRICT)
        return 0x1p-13 *
               (double)(problem->math == GMS_MATH_FAST || k < FP8_PROMOTION_K ? k : FP8_PROMOTION_K);
    /* Both factors are cut to 10 fraction bits. */
    if (input->bits == 32 && problem->math == GMS_MATH_TF32)
        return 2 * 0x1p-10;
    /* Two f16 pieces keep 18 bits of each factor, or else lose less than 2^-21 of the sum for each. */
    if (problem->a.type == GMS_F32 && problem->math == GMS_MATH_FAST)
        return 3 * 0x1p-18 + 2 * 0x1p-21 * (double)k;
    return 0;
}

gms_tolerance gms_reference_tolerance(const gms_problem *problem)
{
    const gms_format *output = gms_format_of(problem->d.type);
    const gms_format *accumulator = gms_format_of(gms_factor_type(output));
    if (problem->d.type == GMS_S32)
        return (gms_tolerance){0, 0, 0};

    /* A rounded sum of k products, in any order, is off by at most k roundoffs of |A||B|. Tensor cores stay
     * within that: 16 products lose 17 half roundoffs in alignment and 2 in truncation. */
    const bool exact_sum =
        gms_is_integer(gms_format_of(problem->a.type)) && gms_is_integer(gms_format_of(problem->b.type));
    double roundings = accumulator->parts * ((exact_sum ? 0 : (double)problem->a.cols) + EPILOGUE_ROUNDINGS);
    if (problem->a.scales.type || problem->b.scales.type)
        roundings += SCALE_ROUNDINGS;
    if (problem->bias.type || problem->activation || problem->gate || problem->d_scale.real != 1)
        roundings += FUSED_ROUNDINGS;
    if (accumulator->bits == 64)
        roundings *= 2; /* the reference makes as many */
    const bool rough =
        problem->activation > GMS_RELU && output->bits <= 16 && problem->math != GMS_MATH_STRICT;
    const double relative =
        (roundings * unit_roundoff(accumulator) + allowed_loss(problem) + (rough ? 0x1p-16 : 0)) *
        (problem->activation > GMS_RELU ? STEEPEST_ACTIVATION : 1);
    const double underflow = roundings * (1 + fabs(problem->alpha.real) + fabs(problem->alpha.imag)) *
                             fmax(1, fabs(problem->d_scale.real));

    if (gms_is_integer(output))
        return (gms_tolerance){.per_magnitude = relative, .absolute = 0.5};
    return (gms_tolerance){
        .per_magnitude = relative * (1 + unit_roundoff(output)),
        .per_value = unit_roundoff(output),
        .absolute = underflow * gms_smallest_value(accumulator) + gms_smallest_value(output) / 2,
    };
}

static bool accepts_part(double expected, double bound, double largest, double value)
{
    if (isnan(expected))
        return isnan(value);
    if (isinf(expected))
        return value == expected;
    if (isinf(value))
        return (value > 0 ? expected : -expected) + bound > largest;
    return fabs(value - expected) <= bound;
}

bool gms_reference_accepts(gms_expected expected, gms_type type, const double value[2])
{
    const gms_format *format = gms_format_of(type);
    /* Which part of a complex product is Inf and which NaN depends on the formula. */
    if (format->parts == 2 && !(isfinite(expected.real) && isfinite(expected.imag)))
        return !(isfinite(value[0]) && isfinite(value[1]));
    return accepts_part(expected.real, expected.bound, format->largest, value[0]) &&
           (format->parts == 1 || accepts_part(expected.imag, expected.bound, format->largest, value[1]));
}
