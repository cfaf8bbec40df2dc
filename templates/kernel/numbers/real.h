/* What f32, f64 and s32 have in common. complex.h gives the same names. */
#pragma once

DEVICE number number_zero(void)
{
    return 0;
}
DEVICE bool number_is_zero(number x)
{
    return x == 0;
}
DEVICE number number_conjugate(number x)
{
    return x;
}
DEVICE number number_add_scaled(number factor, number x, number y)
{
    return number_fma(factor, x, y);
}

/* A dot product under way. Its bits are the same if the two factors of every product change places. */
typedef number running_sum;

DEVICE running_sum sum_zero(void)
{
    return 0;
}
DEVICE running_sum sum_add_product(running_sum sum, number a, number b)
{
    return number_fma(a, b, sum);
}
DEVICE number sum_total(running_sum sum)
{
    return sum;
}
