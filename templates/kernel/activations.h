/* The activations, in the epilogue's arithmetic: f64 for f64 sums, and else f32. Each but ReLU is x times a
 * function that rises from 0 to 1. That function is within 2^-21 of the true one in f32, and 2^-49 in f64.
 * For results of at most 16 bits it may be `rough`: within 2^-16, for half the work. */
#pragma once

#include "primitives.h"

#define LOG2_E 1.4426950408889634
#define GELU_SLOPE 1.5957691216057308 /* 2 sqrt(2 / pi) */
#define GELU_CUBIC 0.044715

enum { MOST_ACTIVATED = 16 }; /* in one call */

#if NUMBER_BYTES == 4

typedef float real;
#define real_fma f32_fma
#define real_multiply f32_multiply

/* The normal distribution at x is within 4e-8 of (1 + tanh(x gelu_slope(x^2))) / 2: a minimax fit. */
DEVICE float gelu_slope(float square)
{
    enum { TERMS = 7 };
    const float terms[TERMS] = {1.7561757e-09F,   -1.32263501e-07F, 3.96474639e-06F, -5.53062028e-05F,
                                -3.25949573e-05F, 0.036333085F,     0.79788497F};
    float sum = terms[0];
    UNROLL
    for (int i = 1; i < TERMS; i++)
        sum = f32_fma(sum, square, terms[i]);
    return sum;
}

/* Each is x (1 + tanh(x slope)) / 2, and only the slope differs. */
DEVICE void activate_smoothly(int activation, bool rough, real *x, int count)
{
    float angles[MOST_ACTIVATED];
    if (activation == GMS_GELU) {
        UNROLL
        for (int i = 0; i < count; i++)
            angles[i] = f32_multiply(x[i], gelu_slope(f32_multiply(x[i], x[i])));
    } else {
        const float negligible = 0x1p-126F; /* zero would make NaN of a square that has overflowed */
        const float cubic = activation == GMS_SILU ? negligible : (float)(GELU_SLOPE * GELU_CUBIC / 2);
        const float slope = activation == GMS_SILU ? 0.5F : (float)(GELU_SLOPE / 2);
        UNROLL
        for (int i = 0; i < count; i++)
            angles[i] = f32_multiply(x[i], f32_fma(cubic, f32_multiply(x[i], x[i]), slope));
    }
    if (rough) {
        UNROLL
        for (int i = 0; i < count; i++) {
            const float half = f32_multiply(0.5F, x[i]);
            x[i] = f32_fma(half, f32_tanh(angles[i]), half);
        }
    } else {
        UNROLL
        for (int i = 0; i < count; i++)
            x[i] = f32_multiply(x[i],
                                f32_reciprocal(1 + f32_exp2(f32_multiply((float)(-2 * LOG2_E), angles[i]))));
    }
}

#else

typedef double real;
#define real_fma f64_fma
#define real_multiply f64_multiply

/* For x from 1 to 2^100: two Newton steps from the f32 one. */
DEVICE double f64_reciprocal(double x)
{
    double r = f32_reciprocal((float)x);
    r = f64_fma(r, f64_fma(-x, r, 1), r);
    return f64_fma(r, f64_fma(-x, r, 1), r);
}

/* e^-t for t >= 0, as 2^-n times the series of what is left. */
DEVICE double f64_decay(double t)
{
    const double ln2_high = 0x1.62e42fefa39efp-1, ln2_low = 0x1.abc9e3b39803fp-56, underflow = 708;
    enum { TERMS = 13, EXPONENT_BIAS = 1023, FRACTION_BITS = 52 };
    if (!(t < underflow))
        return 0;
    const int n = (int)f64_fma(t, LOG2_E, 0.5);
    const double rest = f64_fma(n, ln2_low, f64_fma(n, ln2_high, -t));
    double sum = 1;
    UNROLL
    for (int i = TERMS; i > 0; i--)
        sum = f64_fma(sum, f64_multiply(rest, 1.0 / i), 1);
    return f64_multiply(sum, f64_from_bits((uint64_t)(EXPONENT_BIAS - n) << FRACTION_BITS));
}

/* The normal distribution's tail beyond t, over e^(-t^2 / 2): Chebyshev's interpolant for t up to 40, in
 * (t - 4) / (t + 4). */
DEVICE double f64_scaled_tail(double t)
{
    enum { TERMS = 22, MIDDLE = 4 };
    const double terms[TERMS] = {
        2.137304001281681e-09,   1.1627945885955583e-08, 7.351899004014276e-09,  -7.503821538179396e-08,
        -1.4340795532318193e-07, 2.648837433367094e-07,  1.0106593524647588e-06, -6.273715787514704e-07,
        -5.914153207769086e-06,  7.164693602343691e-07,  3.514262282776373e-05,  -1.908383391891129e-06,
        -0.00023109449502025509, 0.00013334435888957092, 0.0016308184012054894,  -0.003479692374093425,
        -0.007540188962745412,   0.0603965748913666,     -0.1865218579597869,    0.3871374007422045,
        -0.6078966419718909,     0.7552851304157515};
    const double q = f64_reciprocal(t + MIDDLE), u = f64_multiply(t - MIDDLE, q);
    double sum = 0;
    UNROLL
    for (int i = 0; i < TERMS; i++)
        sum = f64_fma(sum, u, terms[i]);
    return f64_multiply(sum, q);
}

/* Works out the function at -|x|, where it is small, and mirrors it. */
DEVICE double smooth_activation(int activation, double x)
{
    const double t = x < 0 ? -x : x, square = f64_multiply(t, t);
    const double exponent = activation == GMS_SILU ? t
                            : activation == GMS_GELU
                                ? f64_multiply(0.5, square)
                                : f64_multiply(f64_multiply(GELU_SLOPE, t), f64_fma(GELU_CUBIC, square, 1));
    double tail = f64_decay(exponent);
    if (tail > 0)
        tail = f64_multiply(tail, activation == GMS_GELU ? f64_scaled_tail(t) : f64_reciprocal(1 + tail));
    return f64_multiply(x, x < 0 ? tail : 1 - tail);
}

/* The code is long, so the numbers take turns at the first place. */
DEVICE void activate_smoothly(int activation, bool rough, real *x, int count)
{
    (void)rough;
    ROLLED
    for (int turn = 0; turn < count; turn++) {
        const double done = smooth_activation(activation, x[0]);
        UNROLL
        for (int i = 1; i < count; i++)
            x[i - 1] = x[i];
        x[count - 1] = done;
    }
}

#endif

/* In place; `count` is a constant. A NaN stays one. */
DEVICE void activate(int activation, bool rough, real *x, int count)
{
    if (activation > GMS_RELU) {
        activate_smoothly(activation, rough, x, count);
    } else if (activation == GMS_RELU) {
        UNROLL
        for (int i = 0; i < count; i++)
            x[i] = x[i] <= 0 ? 0 : x[i];
    }
}
