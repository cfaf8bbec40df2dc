/* Between f32 and the bits of any real type of up to 32 bits but s32. Types are best constants. */
#pragma once

#include "kernel/views.h"

enum { FNUZ_NAN = 0x80 }; /* the code that is -0 in other floats */

/* In an f16's fields, an e4m3 is 2^8 times too small, subnormals included. It has no Inf, and one NaN. */
DEVICE float f32_from_e4m3(uint32_t bits)
{
    const uint32_t magnitude = (bits & 0x7F) == 0x7F ? 0x7FFF : (bits & 0x7F) << 7;
    return f32_multiply(f32_from_f16((uint16_t)((bits & 0x80) << 8 | magnitude)), 256.0F);
}

/* Put in an f32's fields, and then scaled to its bias. */
DEVICE float f32_from_fnuz(uint32_t bits, int type)
{
    const bool is_e4m3 = type == GMS_E4M3FNUZ;
    const float tiny = f32_from_bits((bits & 0x80) << 24 | (bits & 0x7F) << (is_e4m3 ? 20 : 21));
    return (bits & 0xFF) == FNUZ_NAN ? f32_from_bits(0x7FFFFFFF)
                                     : f32_multiply(tiny, is_e4m3 ? 0x1p119F : 0x1p111F);
}

DEVICE uint32_t fnuz_bits(float value, int type)
{
    const bool is_e4m3 = type == GMS_E4M3FNUZ;
    const uint32_t bits = round_to_fp8(value, is_e4m3 ? 3 : 2, is_e4m3 ? 8 : 16, is_e4m3 ? 240.0F : 57344.0F);
    return is_nan(value) ? (uint32_t)FNUZ_NAN : bits == FNUZ_NAN ? 0 : bits;
}

/* The integer in the low bits. */
DEVICE int32_t s32_from_element(uint32_t bits, int type)
{
    const uint32_t mask = type == GMS_B1 ? 0x1 : type == GMS_S4 || type == GMS_U4 ? 0xF : 0xFF;
    const uint32_t sign = type == GMS_S4 ? 0x8 : type == GMS_S8 ? 0x80 : 0;
    return (int32_t)((bits & mask) ^ sign) - (int32_t)sign;
}

DEVICE float f32_from_element(uint32_t bits, int type)
{
    switch (type) {
    case GMS_F32:
        return f32_from_bits(bits);
    case GMS_F16:
        return f32_from_f16((uint16_t)bits);
    case GMS_BF16:
        return f32_from_bf16((uint16_t)bits);
    case GMS_E4M3:
        return f32_from_e4m3(bits);
    case GMS_E5M2:
        return f32_from_f16((uint16_t)(bits << 8));
    case GMS_E4M3FNUZ:
    case GMS_E5M2FNUZ:
        return f32_from_fnuz(bits, type);
    default:
        return (float)s32_from_element(bits, type);
    }
}

DEVICE uint32_t s4_bits(float x)
{
    const int32_t nearest = s8_nearest(x);
    return (uint32_t)(nearest < -8 ? -8 : nearest > 7 ? 7 : nearest) & 0xF;
}

/* Two results side by side, in a type of at most 16 bits that D may have. */
DEVICE uint32_t element_pair(float low, float high, int type)
{
    switch (type) {
    case GMS_F16:
        return f16_pair(low, high);
    case GMS_BF16:
        return bf16_pair(low, high);
    case GMS_E4M3:
        return e4m3_pair(low, high);
    case GMS_E5M2:
        return e5m2_pair(low, high);
    case GMS_E4M3FNUZ:
    case GMS_E5M2FNUZ:
        return fnuz_bits(high, type) << 8 | fnuz_bits(low, type);
    case GMS_S8:
        return ((uint32_t)s8_nearest(high) & 0xFF) << 8 | ((uint32_t)s8_nearest(low) & 0xFF);
    default:
        return s4_bits(high) << 4 | s4_bits(low);
    }
}

/* The element at `address`, or the byte that holds it. */
DEVICE uint32_t load_element(uint64_t address, int bits)
{
    return bits <= 8    ? global_load_b8(address)
           : bits == 16 ? global_load_b16(address)
                        : global_load_b32(address);
}
