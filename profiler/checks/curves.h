/* The activations in double, from plain series: not every GPU's compiler has a math library. */
#pragma once

#include "checks.h"

/* e^-t, for t from 0 to 100. */
ANYWHERE double decay(double t)
{
    const double ln2 = 0.6931471805599453, halvings = rint(t / ln2), rest = halvings * ln2 - t;
    double sum = 1;
    for (int i = 14; i > 0; i--)
        sum = 1 + sum * rest / i;
    return sum * power_of_two(-(int)halvings);
}

ANYWHERE double logistic(double x)
{
    const double tail = fabs(x) < 100 ? decay(fabs(x)) : 0;
    return (x < 0 ? tail : 1) / (1 + tail);
}

/* One half, plus the density times x + x^3 / 3 + x^5 / (3 * 5) + ... */
ANYWHERE double normal_distribution(double x)
{
    const double density_at_zero = 0.3989422804014327;
    if (!(fabs(x) < 9))
        return x > 0;
    double sum = 0;
    double term = x;
    for (int odd = 3; sum + term != sum; odd += 2) {
        sum += term;
        term *= x * x / odd;
    }
    return 0.5 + density_at_zero * decay(x * x / 2) * sum;
}

ANYWHERE double along_curve(curve curve, double x)
{
    const double root_8_over_pi = 1.5957691216057308;
    switch (curve) {
    case CURVE_RELU:
        return x < 0 ? 0 : x;
    case CURVE_GELU:
        return x * normal_distribution(x);
    case CURVE_GELU_TANH:
        return x * logistic(root_8_over_pi * (x + 0.044715 * x * x * x));
    case CURVE_SILU:
        return x * logistic(x);
    default:
        return x;
    }
}
