/* The types of A and B that are summed in s32. The AND of two bits is their product. */
#pragma once

#include "kernel/formats.h"
#include "kernel/numbers/s32.h"

#define FOR_EACH_INPUT_WIDTH(each) each(1) each(4) each(8)
#define FOR_EACH_INPUT_TYPE(each)                                                                            \
    each(GMS_B1, 1) each(GMS_S4, 4) each(GMS_U4, 4) each(GMS_S8, 8) each(GMS_U8, 8)

typedef uint32_t input_bits;

DEVICE input_bits load_input(uint64_t address, int bits)
{
    (void)bits;
    return global_load_b8(address);
}

DEVICE number decode_input(input_bits byte, gms_type type, uint32_t first_bit)
{
    return s32_from_element(byte >> first_bit, type);
}
