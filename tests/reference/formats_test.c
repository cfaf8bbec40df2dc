/* Type names, and conversion to and from doubles. */
#include "reference.h"
#include "support/random.h"

#include <criterion/criterion.h>
#include <float.h>
#include <math.h>
#include <string.h>

typedef struct narrow_float {
    gms_type type;
    int fraction_bits, bias;
    uint32_t sign, largest; /* codes */
} narrow_float;

static const narrow_float narrow_floats[] = {
    {GMS_F16, 10, 15, 0x8000, 0x7BFF},
    {GMS_BF16, 7, 127, 0x8000, 0x7F7F},
    {GMS_E4M3, 3, 7, 0x80, 0x7E},
    {GMS_E5M2, 2, 15, 0x80, 0x7B},
};

static uint32_t code_of(gms_type type, double value)
{
    uint32_t code = 0;
    cr_assert_eq(gms_from_doubles(&code, type, &value, 1), GMS_OK);
    return code;
}

static double value_of(gms_type type, uint32_t code)
{
    double value = 0;
    cr_assert_eq(gms_to_doubles(&value, &code, type, 1), GMS_OK);
    return value;
}

Test(formats, names_and_sizes)
{
    static const char *const names[] = {"f16",  "bf16", "f32",  "f64",      "e4m3",    "e5m2",
                                        "s8",   "u8",   "s4",   "u4",       "b1",      "s32",
                                        "cf16", "cf32", "cf64", "e4m3fnuz", "e5m2fnuz"};
    static const int bits[] = {16, 16, 32, 64, 8, 8, 8, 8, 4, 4, 1, 32, 32, 64, 128, 8, 8};
    for (int i = 0; i < COUNT(names); i++) {
        const gms_type type = (gms_type)(GMS_F16 + i);
        cr_expect_str_eq(gms_type_name(type), names[i]);
        cr_expect_eq(gms_type_named(names[i]), type);
        cr_expect_eq(gms_type_bits(type), bits[i]);
    }
    static const int not_types[] = {GMS_NO_TYPE, -1, GMS_E5M2FNUZ + 1};
    for (int i = 0; i < COUNT(not_types); i++) {
        cr_expect_null(gms_type_name((gms_type)not_types[i]));
        cr_expect_eq(gms_type_bits((gms_type)not_types[i]), 0);
    }
    cr_expect_eq(gms_type_named("f17"), GMS_NO_TYPE);
    cr_expect_eq(gms_type_named(""), GMS_NO_TYPE);
    cr_expect_eq(gms_type_named(NULL), GMS_NO_TYPE);
}

Test(formats, known_values)
{
    static const struct {
        gms_type type;
        uint32_t code;
        double value;
    } known[] = {{GMS_F16, 0x3C00, 1},
                 {GMS_F16, 0xC100, -2.5},
                 {GMS_F16, 0x7BFF, 65504},
                 {GMS_F16, 0x0001, 0x1p-24},
                 {GMS_F16, 0xFC00, -INFINITY},
                 {GMS_BF16, 0x4049, 3.140625},
                 {GMS_BF16, 0x0001, 0x1p-133},
                 {GMS_BF16, 0x7F80, INFINITY},
                 {GMS_E4M3, 0x38, 1},
                 {GMS_E4M3, 0x78, 256},
                 {GMS_E4M3, 0xFE, -448},
                 {GMS_E4M3, 0x01, 0x1p-9},
                 {GMS_E5M2, 0x3C, 1},
                 {GMS_E5M2, 0x7B, 57344},
                 {GMS_E5M2, 0x01, 0x1p-16},
                 {GMS_E5M2, 0x7C, INFINITY},
                 {GMS_E4M3FNUZ, 0x40, 1},
                 {GMS_E4M3FNUZ, 0xFF, -240},
                 {GMS_E4M3FNUZ, 0x01, 0x1p-10},
                 {GMS_E5M2FNUZ, 0x40, 1},
                 {GMS_E5M2FNUZ, 0x7F, 57344},
                 {GMS_E5M2FNUZ, 0x81, -0x1p-17},
                 {GMS_F32, 0x7F7FFFFF, FLT_MAX},
                 {GMS_F32, 0x80000001, -0x1p-149},
                 {GMS_S8, 0x80, -128},
                 {GMS_U8, 0x80, 128},
                 {GMS_S4, 0x8, -8},
                 {GMS_S4, 0xF, -1},
                 {GMS_U4, 0xF, 15},
                 {GMS_B1, 1, 1},
                 {GMS_S32, 0x80000000, -0x1p31}};
    for (int i = 0; i < COUNT(known); i++) {
        cr_expect_eq(value_of(known[i].type, known[i].code), known[i].value, "entry %d", i);
        cr_expect_eq(code_of(known[i].type, known[i].value), known[i].code, "entry %d", i);
    }
}

Test(formats, every_narrow_float_has_its_value_and_comes_back)
{
    for (const narrow_float *f = narrow_floats; f < narrow_floats + COUNT(narrow_floats); f++) {
        for (uint32_t code = 0; code <= f->largest; code++) {
            const int field = (int)(code >> f->fraction_bits);
            const double fraction = ldexp(code % (1U << f->fraction_bits), -f->fraction_bits);
            const double value = field ? ldexp(1 + fraction, field - f->bias) : ldexp(fraction, 1 - f->bias);
            cr_assert(value_of(f->type, code) == value && value_of(f->type, code | f->sign) == -value &&
                          code_of(f->type, value) == code && code_of(f->type, -value) == (code | f->sign),
                      "%s %#x", gms_type_name(f->type), code);
        }
        const uint32_t first_nan = f->largest + (f->type == GMS_E4M3 ? 1 : 2);
        for (uint32_t code = first_nan; code < f->sign; code++)
            cr_assert(isnan(value_of(f->type, code)) && isnan(value_of(f->type, code | f->sign)));
        cr_expect(isnan(value_of(f->type, code_of(f->type, NAN))));
        cr_expect(signbit(value_of(f->type, f->sign)));
    }
}

Test(formats, fnuz_has_one_zero_and_one_nan)
{
    for (gms_type type = GMS_E4M3FNUZ; type <= GMS_E5M2FNUZ; type++) {
        for (uint32_t code = 0; code <= UINT8_MAX; code++)
            cr_assert(code_of(type, value_of(type, code)) == code &&
                      isnan(value_of(type, code)) == (code == 0x80));
        cr_expect(code_of(type, -0.0) == 0 && code_of(type, -1e-30) == 0 && code_of(type, -NAN) == 0x80);
    }
}

/* A double just off a midpoint also exposes rounding twice, through f32. */
Test(formats, every_midpoint_rounds_to_even)
{
    for (const narrow_float *f = narrow_floats; f < narrow_floats + COUNT(narrow_floats); f++)
        for (uint32_t code = 0; code < f->largest; code++) {
            const double middle = (value_of(f->type, code) + value_of(f->type, code + 1)) / 2;
            cr_assert(code_of(f->type, nextafter(middle, 0)) == code &&
                          code_of(f->type, middle) == code + code % 2 &&
                          code_of(f->type, nextafter(middle, INFINITY)) == code + 1,
                      "%s %#x", gms_type_name(f->type), code);
        }
}

Test(formats, values_out_of_range_overflow_or_saturate)
{
    static const struct {
        gms_type type;
        double given, stored;
    } cases[] = {{GMS_F16, 65519.99, 65504},
                 {GMS_F16, 65520, INFINITY},
                 {GMS_F16, 1e5, INFINITY},
                 {GMS_F16, -DBL_MAX, -INFINITY},
                 {GMS_F16, DBL_TRUE_MIN, 0},
                 {GMS_BF16, FLT_MAX, INFINITY},
                 {GMS_F32, 1e39, INFINITY},
                 {GMS_E4M3, 480, 448},
                 {GMS_E4M3, -INFINITY, -448},
                 {GMS_E5M2, 1e9, 57344},
                 {GMS_E4M3FNUZ, 256, 240},
                 {GMS_E5M2FNUZ, -INFINITY, -57344},
                 {GMS_S8, 127.5, 127},
                 {GMS_S8, -1e30, -128},
                 {GMS_S8, -2.5, -2},
                 {GMS_S8, 3.5, 4},
                 {GMS_U8, -1, 0},
                 {GMS_U8, INFINITY, 255},
                 {GMS_S4, 8, 7},
                 {GMS_S4, -9, -8},
                 {GMS_U4, 16, 15},
                 {GMS_B1, 2, 1},
                 {GMS_B1, 0.5, 0},
                 {GMS_B1, -1, 0},
                 {GMS_S32, 3e9, INT32_MAX},
                 {GMS_S32, -3e9, INT32_MIN},
                 {GMS_S32, NAN, 0}};
    for (int i = 0; i < COUNT(cases); i++)
        cr_expect_eq(value_of(cases[i].type, code_of(cases[i].type, cases[i].given)), cases[i].stored,
                     "%g as %s", cases[i].given, gms_type_name(cases[i].type));
}

Test(formats, sub_byte_elements_fill_low_bits_first_and_keep_their_neighbours)
{
    unsigned char nibbles[] = {0xAA, 0xAA, 0xAA};
    cr_assert_eq(gms_from_doubles(nibbles, GMS_S4, (double[]){1, -2, 3}, 3), GMS_OK);
    cr_expect_arr_eq(nibbles, ((unsigned char[]){0xE1, 0xA3, 0xAA}), 3);

    unsigned char bits[] = {0x00, 0xFF};
    cr_assert_eq(gms_from_doubles(bits, GMS_B1, (double[]){1, 1, 0, 0, 0, 0, 0, 1, 0}, 9), GMS_OK);
    gms_write_element(bits, GMS_B1, 12, (double[]){0, 0});
    cr_expect_arr_eq(bits, ((unsigned char[]){0x83, 0xEE}), 2);
}

Test(formats, a_complex_element_is_two_doubles)
{
    const double values[] = {1, -2.5, 0, 65504};
    uint16_t halves[4];
    double back[4];
    cr_assert_eq(gms_from_doubles(halves, GMS_CF16, values, 2), GMS_OK);
    cr_expect_arr_eq(halves, ((uint16_t[]){0x3C00, 0xC100, 0, 0x7BFF}), sizeof halves);
    for (gms_type type = GMS_CF16; type <= GMS_CF64; type++) {
        double stored[4];
        cr_assert_eq(gms_from_doubles(stored, type, values, 2), GMS_OK);
        cr_assert_eq(gms_to_doubles(back, stored, type, 2), GMS_OK);
        cr_expect_arr_eq(back, values, sizeof back);
        gms_read_element(stored, type, 1, back);
        cr_expect(back[0] == 0 && back[1] == 65504);
    }
}

Test(formats, bad_arguments_are_named)
{
    double value = 1;
    cr_expect_eq(gms_from_doubles(&value, GMS_NO_TYPE, &value, 1), GMS_ERROR_INVALID);
    cr_expect_not_null(strstr(gms_last_error(), "type is 0"));
    cr_expect_eq(gms_to_doubles(&value, &value, GMS_F16, -1), GMS_ERROR_INVALID);
    cr_expect_not_null(strstr(gms_last_error(), "count is -1"));
    cr_expect_eq(gms_to_doubles(&value, NULL, GMS_F16, 1), GMS_ERROR_INVALID);
    cr_expect_not_null(strstr(gms_last_error(), "src is NULL"));
    cr_expect_eq(gms_from_doubles(NULL, GMS_F16, NULL, 0), GMS_OK);
    cr_expect_eq(value, 1);
}
