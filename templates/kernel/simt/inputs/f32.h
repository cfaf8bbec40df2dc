/* The types of A and B that are summed in f32. Each header of this folder gives the same names for its own
 * accumulator. `bits` and `type` are constants. */
#pragma once

#include "kernel/numbers/f32.h"

#define FOR_EACH_INPUT_WIDTH(each) each(8) each(16) each(32)
#define FOR_EACH_INPUT_TYPE(each)                                                                            \
    each(GMS_E4M3, 8) each(GMS_E5M2, 8) each(GMS_F16, 16) each(GMS_BF16, 16) each(GMS_F32, 32)

typedef uint32_t input_bits;

DEVICE input_bits load_input(uint64_t address, int bits)
{
    return bits == 8    ? global_load_b8(address)
           : bits == 16 ? global_load_b16(address)
                        : global_load_b32(address);
}

/* In an f16's fields, an e4m3 is 2^8 times too small, subnormals included. It has no Inf, and one NaN. */
DEVICE float f32_from_e4m3(uint32_t bits)
{
    const uint32_t magnitude = (bits & 0x7F) == 0x7F ? 0x7FFF : (bits & 0x7F) << 7;
    return f32_multiply(f32_from_f16((uint16_t)((bits & 0x80) << 8 | magnitude)), 256.0F);
}

/* `first_bit` is where an element of under a byte starts in its byte. */
DEVICE number decode_input(input_bits bits, gms_type type, uint32_t first_bit)
{
    (void)first_bit;
    switch (type) {
    case GMS_E4M3:
        return f32_from_e4m3(bits);
    case GMS_E5M2:
        return f32_from_f16((uint16_t)(bits << 8));
    case GMS_F16:
        return f32_from_f16((uint16_t)bits);
    case GMS_BF16:
        return f32_from_bf16((uint16_t)bits);
    default:
        return f32_from_bits(bits);
    }
}
