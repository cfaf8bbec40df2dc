/* The types of A and B that are summed in f32. Each header of this folder gives the same names for its own
 * accumulator. `bits` and `type` are constants. */
#pragma once

#include "kernel/formats.h"
#include "kernel/numbers/f32.h"

#define FOR_EACH_INPUT_WIDTH(each) each(4) each(8) each(16) each(32)
#define FOR_EACH_INPUT_TYPE(each)                                                                            \
    each(GMS_S4, 4) each(GMS_U4, 4) each(GMS_S8, 8) each(GMS_U8, 8) each(GMS_E4M3, 8) each(GMS_E5M2, 8)      \
        each(GMS_E4M3FNUZ, 8) each(GMS_E5M2FNUZ, 8) each(GMS_F16, 16) each(GMS_BF16, 16) each(GMS_F32, 32)

typedef uint32_t input_bits;

DEVICE input_bits load_input(uint64_t address, int bits)
{
    return load_element(address, bits);
}

/* `first_bit` is where an element of under a byte starts in its byte. */
DEVICE number decode_input(input_bits bits, gms_type type, uint32_t first_bit)
{
    return f32_from_element(bits >> first_bit, type);
}
