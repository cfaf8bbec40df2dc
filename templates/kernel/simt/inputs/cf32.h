/* The types of A and B that are summed in cf32. */
#pragma once

#include "kernel/numbers/cf32.h"

#define FOR_EACH_INPUT_WIDTH(each) each(32) each(64)
#define FOR_EACH_INPUT_TYPE(each) each(GMS_CF16, 32) each(GMS_CF32, 64)

typedef struct input_bits {
    uint32_t real, imag;
} input_bits;

/* The imaginary part lies `distance` bytes from the real one. */
DEVICE input_bits load_input(uint64_t address, int64_t distance, int bits)
{
    input_bits x;
    x.real = bits == 32 ? global_load_b16(address) : global_load_b32(address);
    x.imag = bits == 32 ? global_load_b16(address + distance) : global_load_b32(address + distance);
    return x;
}

DEVICE number decode_input(input_bits x, gms_type type, uint32_t first_bit)
{
    (void)first_bit;
    return type == GMS_CF16 ? number_of_parts(f32_from_f16((uint16_t)x.real), f32_from_f16((uint16_t)x.imag))
                            : number_of_parts(f32_from_bits(x.real), f32_from_bits(x.imag));
}
