/* How each type stores a number. */
#pragma once

#include "reference.h"

#include <math.h>

typedef enum gms_encoding {
    GMS_UNSIGNED,
    GMS_SIGNED,
    GMS_IEEE,
    GMS_FINITE, /* a float with no Inf, whose one NaN has every bit set */
    GMS_FNUZ    /* a float with no Inf and a bias one higher, whose one NaN takes the place of -0 */
} gms_encoding;

typedef struct gms_format {
    const char *name;
    gms_encoding encoding;
    int parts;         /* 2 if complex */
    int bits;          /* of one part */
    int fraction_bits; /* of a float */
    double largest;    /* finite value */
    gms_type accumulator;
} gms_format;

/* NULL if `type` is none. */
const gms_format *gms_format_of(gms_type type);

static inline bool gms_is_integer(const gms_format *format)
{
    return format->encoding == GMS_UNSIGNED || format->encoding == GMS_SIGNED;
}

/* Integers under 32 bits and fp8: a result beyond their range becomes the nearest end of it. */
static inline bool gms_saturates(const gms_format *format)
{
    return format->bits <= 8;
}

static inline double gms_lowest_value(const gms_format *format)
{
    return format->encoding == GMS_UNSIGNED ? 0 : -format->largest - (format->encoding == GMS_SIGNED);
}

/* The type in which a problem with this D applies alpha and beta. */
static inline gms_type gms_factor_type(const gms_format *output)
{
    return gms_saturates(output) ? GMS_F32 : output->accumulator;
}

/* The smallest positive value of a float. */
double gms_smallest_value(const gms_format *format);

/* Reads `count` elements, `stride` apart from element `first` on. Only complex types write `imag`. */
void gms_read_line(const void *data, const gms_format *format, int64_t first, int64_t stride, int count,
                   double *real, double *imag);

static inline double gms_saturated(const gms_format *format, double x)
{
    if (isnan(x))
        return gms_is_integer(format) ? 0 : x;
    const double lowest = gms_lowest_value(format);
    return x < lowest ? lowest : x > format->largest ? format->largest : x;
}
