/* The one type of A and B that is summed in cf64. It passes through registers to be conjugated. */
#pragma once

#include "kernel/numbers/cf64.h"

#define FOR_EACH_INPUT_WIDTH(each) each(128)
#define FOR_EACH_INPUT_TYPE(each) each(GMS_CF64, 128)

typedef number input_bits;

DEVICE input_bits load_input(uint64_t address, int64_t distance, int bits)
{
    (void)bits;
    return number_load_parts(address, distance, GMS_CF64);
}

DEVICE number decode_input(input_bits value, gms_type type, uint32_t first_bit)
{
    (void)type, (void)first_bit;
    return value;
}
