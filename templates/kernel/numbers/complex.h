/* Complex arithmetic. The includer defines `part`, part_multiply and part_fma first. */
#pragma once

#define COMPLEX_NUMBERS 1

typedef struct number {
    part real, imag;
} number;

DEVICE number number_of_parts(part real, part imag)
{
    const number x = {real, imag};
    return x;
}
DEVICE number number_zero(void)
{
    return number_of_parts(0, 0);
}
DEVICE bool number_is_zero(number x)
{
    return x.real == 0 && x.imag == 0;
}
DEVICE number number_conjugate(number x)
{
    return number_of_parts(x.real, -x.imag);
}
DEVICE number number_add(number a, number b)
{
    return number_of_parts(a.real + b.real, a.imag + b.imag);
}

/* y + factor x, for a factor with one part. */
DEVICE number add_real_multiple(part factor, number x, number y)
{
    return number_of_parts(part_fma(factor, x.real, y.real), part_fma(factor, x.imag, y.imag));
}
DEVICE number add_imaginary_multiple(part factor, number x, number y)
{
    return number_of_parts(part_fma(-factor, x.imag, y.real), part_fma(factor, x.real, y.imag));
}

/* Rounds differently if `a` and `b` change places; a running_sum does not. */
DEVICE number number_fma(number a, number b, number c)
{
    return add_imaginary_multiple(a.imag, b, add_real_multiple(a.real, b, c));
}

/* In these two a real factor scales each part alone: 0 times an Inf in one would put a NaN in the other. */
DEVICE number number_multiply(number factor, number x)
{
    const number y = number_of_parts(part_multiply(factor.real, x.real), part_multiply(factor.real, x.imag));
    return factor.imag == 0 ? y : add_imaginary_multiple(factor.imag, x, y);
}
DEVICE number number_add_scaled(number factor, number x, number y)
{
    y = add_real_multiple(factor.real, x, y);
    return factor.imag == 0 ? y : add_imaginary_multiple(factor.imag, x, y);
}

/* A dot product under way. Its bits are the same if the two factors of every product change places,
 * because the two cross terms, which would change order, are summed apart. */
typedef struct running_sum {
    part real, real_by_imag, imag_by_real;
} running_sum;

DEVICE running_sum sum_zero(void)
{
    const running_sum sum = {0, 0, 0};
    return sum;
}
DEVICE running_sum sum_add_product(running_sum sum, number a, number b)
{
    sum.real = part_fma(-a.imag, b.imag, part_fma(a.real, b.real, sum.real));
    sum.real_by_imag = part_fma(a.real, b.imag, sum.real_by_imag);
    sum.imag_by_real = part_fma(a.imag, b.real, sum.imag_by_real);
    return sum;
}
DEVICE number sum_total(running_sum sum)
{
    return number_of_parts(sum.real, sum.real_by_imag + sum.imag_by_real);
}
