/* The types, and conversion between their bits and doubles. Only integer and exact arithmetic is used, so
 * the results depend neither on the compiler's 16-bit types nor on libm. */
#include "formats.h"
#include "error.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

static const gms_format formats[] = {
    [GMS_F16] = {"f16", GMS_IEEE, 1, 16, 10, 65504, GMS_F32},
    [GMS_BF16] = {"bf16", GMS_IEEE, 1, 16, 7, 0x1.FEp127, GMS_F32},
    [GMS_F32] = {"f32", GMS_IEEE, 1, 32, 23, FLT_MAX, GMS_F32},
    [GMS_F64] = {"f64", GMS_IEEE, 1, 64, 52, DBL_MAX, GMS_F64},
    [GMS_E4M3] = {"e4m3", GMS_FINITE, 1, 8, 3, 448, GMS_F32},
    [GMS_E5M2] = {"e5m2", GMS_IEEE, 1, 8, 2, 57344, GMS_F32},
    [GMS_S8] = {"s8", GMS_SIGNED, 1, 8, 0, INT8_MAX, GMS_S32},
    [GMS_U8] = {"u8", GMS_UNSIGNED, 1, 8, 0, UINT8_MAX, GMS_S32},
    [GMS_S4] = {"s4", GMS_SIGNED, 1, 4, 0, 7, GMS_S32},
    [GMS_U4] = {"u4", GMS_UNSIGNED, 1, 4, 0, 15, GMS_S32},
    [GMS_B1] = {"b1", GMS_UNSIGNED, 1, 1, 0, 1, GMS_S32},
    [GMS_S32] = {"s32", GMS_SIGNED, 1, 32, 0, INT32_MAX, GMS_S32},
    [GMS_CF16] = {"cf16", GMS_IEEE, 2, 16, 10, 65504, GMS_CF32},
    [GMS_CF32] = {"cf32", GMS_IEEE, 2, 32, 23, FLT_MAX, GMS_CF32},
    [GMS_CF64] = {"cf64", GMS_IEEE, 2, 64, 52, DBL_MAX, GMS_CF64},
    [GMS_E4M3FNUZ] = {"e4m3fnuz", GMS_FNUZ, 1, 8, 3, 240, GMS_F32},
    [GMS_E5M2FNUZ] = {"e5m2fnuz", GMS_FNUZ, 1, 8, 2, 57344, GMS_F32},
};

enum {
    TYPE_END = sizeof formats / sizeof formats[0],
    DOUBLE_BIAS = 1023,
    DOUBLE_FRACTION_BITS = 52,
    FNUZ_NAN = 0x80
};

const gms_format *gms_format_of(gms_type type)
{
    return (int)type > GMS_NO_TYPE && (int)type < TYPE_END ? &formats[type] : NULL;
}

const char *gms_type_name(gms_type type)
{
    const gms_format *format = gms_format_of(type);
    return format ? format->name : NULL;
}

gms_type gms_type_named(const char *name)
{
    for (int type = GMS_NO_TYPE + 1; name && type < TYPE_END; type++)
        if (strcmp(name, formats[type].name) == 0)
            return (gms_type)type;
    return GMS_NO_TYPE;
}

int gms_type_bits(gms_type type)
{
    const gms_format *format = gms_format_of(type);
    return format ? format->parts * format->bits : 0;
}

/* ---- One part's bits and its value ---- */

typedef union double_bits {
    double value;
    uint64_t bits;
} double_bits;

typedef union float_bits {
    float value;
    uint32_t bits;
} float_bits;

static uint64_t low_bits(int count)
{
    return (1ULL << count) - 1;
}

static double power_of_two(int exponent)
{
    return (double_bits){.bits = (uint64_t)(exponent + DOUBLE_BIAS) << DOUBLE_FRACTION_BITS}.value;
}

/* The exponent of the smallest normal number. */
static int least_exponent(const gms_format *format)
{
    return 2 - (1 << (format->bits - format->fraction_bits - 2)) - (format->encoding == GMS_FNUZ);
}

static uint64_t infinity_code(const gms_format *format)
{
    return low_bits(format->bits - 1) - low_bits(format->fraction_bits);
}

double gms_smallest_value(const gms_format *format)
{
    return power_of_two(least_exponent(format)) * power_of_two(-format->fraction_bits);
}

/* For 0 <= x < 2^52; ties go to even. */
static uint64_t nearest_integer(double x)
{
    const uint64_t below = (uint64_t)x;
    const double rest = x - (double)below;
    return below + (rest > 0.5 || (rest == 0.5 && below % 2 == 1));
}

static double decode_narrow_magnitude(const gms_format *format, uint64_t code)
{
    if (format->encoding == GMS_IEEE && code >= infinity_code(format))
        return code == infinity_code(format) ? INFINITY : NAN;
    if (format->encoding == GMS_FINITE && code == low_bits(format->bits - 1))
        return NAN;
    /* Subnormals share the first binade's spacing, and have no leading one. */
    const uint64_t field = code >> format->fraction_bits;
    const uint64_t binade = field - (field > 0);
    const int64_t significand = (int64_t)(code - (binade << format->fraction_bits));
    return (double)significand * power_of_two(least_exponent(format) + (int)binade - format->fraction_bits);
}

static uint64_t encode_narrow_magnitude(const gms_format *format, double x)
{
    const bool saturates = format->bits == 8;
    if (isnan(x))
        return low_bits(format->bits - 1);
    if (format->encoding == GMS_IEEE && (isinf(x) || (!saturates && x >= 2 * format->largest)))
        return infinity_code(format);
    if (saturates && x > format->largest)
        x = format->largest;

    int exponent = (int)((double_bits){x}.bits >> DOUBLE_FRACTION_BITS) - DOUBLE_BIAS;
    if (exponent < least_exponent(format))
        exponent = least_exponent(format);
    /* A significand that rounds up to two carries into the exponent. */
    const uint64_t code = ((uint64_t)(exponent - least_exponent(format)) << format->fraction_bits) +
                          nearest_integer(x * power_of_two(format->fraction_bits - exponent));
    return !saturates && code > infinity_code(format) ? infinity_code(format) : code;
}

static uint64_t encode_integer(const gms_format *format, double x)
{
    const double lowest = gms_lowest_value(format);
    if (isnan(x))
        return 0;
    if (x < 0)
        return -nearest_integer(x < lowest ? -lowest : -x) & low_bits(format->bits);
    return nearest_integer(x > format->largest ? format->largest : x);
}

static inline double decode(const gms_format *format, uint64_t code)
{
    const uint64_t sign = code >> (format->bits - 1);
    if (gms_is_integer(format))
        return (double)((int64_t)code - (int64_t)(format->encoding == GMS_SIGNED ? sign << format->bits : 0));
    if (format->bits == 64)
        return (double_bits){.bits = code}.value;
    if (format->bits == 32)
        return (float_bits){.bits = (uint32_t)code}.value;
    if (format->encoding == GMS_FNUZ && code == FNUZ_NAN)
        return NAN;
    double_bits result = {decode_narrow_magnitude(format, code & low_bits(format->bits - 1))};
    result.bits |= sign << 63;
    return result.value;
}

static uint64_t encode(const gms_format *format, double x)
{
    if (gms_is_integer(format))
        return encode_integer(format, x);
    if (format->bits == 64)
        return (double_bits){x}.bits;
    if (format->bits == 32)
        return (float_bits){(float)x}.bits;
    const uint64_t magnitude = encode_narrow_magnitude(format, fabs(x));
    if (format->encoding == GMS_FNUZ && (isnan(x) || magnitude == 0))
        return isnan(x) ? FNUZ_NAN : 0;
    return (uint64_t)(signbit(x) != 0) << (format->bits - 1) | magnitude;
}

/* ---- Arrays, little-endian like the GPU's ---- */

static inline uint64_t load_part(const unsigned char *data, int bits, int64_t index)
{
    uint64_t code = 0;
    switch (bits) {
    case 64:
        memcpy(&code, data + index * 8, 8);
        return code;
    case 32:
        memcpy(&code, data + index * 4, 4);
        return code;
    case 16:
        memcpy(&code, data + index * 2, 2);
        return code;
    default:
        return (uint64_t)(data[index * bits / 8] >> (index * bits % 8)) & low_bits(bits);
    }
}

static void store_part(unsigned char *data, int bits, int64_t index, uint64_t code)
{
    unsigned char *byte = data + index * bits / 8;
    const int64_t shift = index * bits % 8;
    if (bits >= 8)
        memcpy(byte, &code, (size_t)bits / 8);
    else
        *byte = (unsigned char)((*byte & ~(low_bits(bits) << shift)) | code << shift);
}

void gms_read_line(const void *data, const gms_format *format, int64_t first, int64_t stride, int count,
                   double *real, double *imag)
{
    for (int i = 0; i < count; i++) {
        const int64_t part = (first + i * stride) * format->parts;
        real[i] = decode(format, load_part(data, format->bits, part));
        if (format->parts == 2)
            imag[i] = decode(format, load_part(data, format->bits, part + 1));
    }
}

void gms_read_element(const void *data, gms_type type, int64_t index, double value[2])
{
    value[1] = 0;
    gms_read_line(data, &formats[type], index, 0, 1, &value[0], &value[1]);
}

void gms_write_element(void *data, gms_type type, int64_t index, const double value[2])
{
    const gms_format *format = &formats[type];
    for (int part = 0; part < format->parts; part++)
        store_part(data, format->bits, index * format->parts + part, encode(format, value[part]));
}

static gms_status check_conversion(const void *dst, const void *src, gms_type type, int64_t count)
{
    if (!gms_format_of(type))
        return gms_fail(GMS_ERROR_INVALID, "type is %d, which is not a gms_type", (int)type);
    if (count < 0 || count > INT64_MAX / gms_type_bits(type))
        return gms_fail(GMS_ERROR_INVALID, "count is %" PRId64 "; it must be from 0 to %" PRId64, count,
                        INT64_MAX / gms_type_bits(type));
    if (count > 0 && (!dst || !src))
        return gms_fail(GMS_ERROR_INVALID, "%s is NULL; it must hold %" PRId64 " elements",
                        dst ? "src" : "dst", count);
    return GMS_OK;
}

gms_status gms_from_doubles(void *dst, gms_type type, const double *src, int64_t count)
{
    GMS_TRY(check_conversion(dst, src, type, count));
    const gms_format *format = &formats[type];
    for (int64_t part = 0; part < count * format->parts; part++)
        store_part(dst, format->bits, part, encode(format, src[part]));
    return GMS_OK;
}

gms_status gms_to_doubles(double *dst, const void *src, gms_type type, int64_t count)
{
    GMS_TRY(check_conversion(dst, src, type, count));
    const gms_format *format = &formats[type];
    for (int64_t part = 0; part < count * format->parts; part++)
        dst[part] = decode(format, load_part(src, format->bits, part));
    return GMS_OK;
}
