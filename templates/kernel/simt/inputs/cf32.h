/* The types of A and B that are summed in cf32. */
#pragma once

#include "kernel/numbers/cf32.h"

#define FOR_EACH_INPUT_WIDTH(each) each(32) each(64)
#define FOR_EACH_INPUT_TYPE(each) each(GMS_CF16, 32) each(GMS_CF32, 64)

typedef uint64_t input_bits;

DEVICE input_bits load_input(uint64_t address, int bits)
{
    return bits == 32 ? global_load_b32(address) : global_load_b64(address);
}

DEVICE number decode_input(input_bits bits, gms_type type, uint32_t first_bit)
{
    (void)first_bit;
    return type == GMS_CF16 ? number_from_cf16((uint32_t)bits) : number_from_bits(bits);
}
