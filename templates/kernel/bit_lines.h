/* A few neighbours in a row or a column of C or D, of any real type, as the epilogue's reals. */
#pragma once

#include "kernel/activations.h"
#include "kernel/formats.h"

/* Only a kernel with scales meets types under a byte. The others count bytes, which is less work. */
enum { PLACE_BITS = SCALED_EPILOGUE ? 4 : 8, BYTE_PLACES = 8 / PLACE_BITS };

/* Measured in places from address zero. */
typedef struct bit_line {
    uint64_t first, step;
} bit_line;

DEVICE bit_line bit_line_from(const gms_view *view, int64_t batch, int64_t row, int64_t col, bool along_n)
{
    /* matrix_address counts whole bytes only. */
    const int64_t start = SCALED_EPILOGUE && view->bits < 8 ? view->offset + batch * view->batch_stride : 0;
    const uint32_t size = view->bits / PLACE_BITS;
    const bit_line l = {matrix_address(view, batch) * BYTE_PLACES +
                            (uint64_t)(start + row * view->row_stride + col * view->col_stride) * size,
                        (uint64_t)(along_n ? view->col_stride : view->row_stride) * size};
    return l;
}

DEVICE real load_real(const gms_view *view, uint64_t place)
{
    if (!SCALED_EPILOGUE)
        return (real)number_load(place, view->type);
    return f32_from_element(load_element(place / 2, view->bits) >> place % 2 * 4, view->type);
}

/* Writes `bits` of a value, which may be several elements. */
DEVICE void store_bits(uint64_t place, int bits, uint64_t value)
{
    const uint64_t address = place / BYTE_PLACES;
    if (bits == 64 || NUMBER_BYTES == 8)
        global_store_b64(address, value);
    else if (bits == 32)
        global_store_b32(address, (uint32_t)value);
    else if (bits == 16 || !SCALED_EPILOGUE)
        global_store_b16(address, (uint16_t)value);
    else if (bits == 8)
        global_store_b8(address, (uint8_t)value);
    else
        global_store_nibble(address, place % 2 * 4, (uint32_t)value & 0xF);
}

/* Rounds `count` (a constant, up to a run) results to the view's type, and lays them side by side. */
DEVICE void round_reals(const gms_view *view, const real *x, int count, uint64_t *low, uint64_t *high)
{
    const real second = x[count > 1], third = x[count > 2 ? 2 : 0], fourth = x[count - 1];
    if (NUMBER_BYTES == 8) {
        *low = f64_bits(x[0]);
        *high = f64_bits(second);
    } else if (view->bits == 32) {
        *low = (uint64_t)f32_bits((float)second) << 32 | f32_bits((float)x[0]);
        *high = (uint64_t)f32_bits((float)fourth) << 32 | f32_bits((float)third);
    } else {
        const int type = SCALED_EPILOGUE || view->type == GMS_BF16 ? view->type : (int)GMS_F16;
        *low = (uint64_t)element_pair((float)third, (float)fourth, type) << 2 * view->bits |
               element_pair((float)x[0], (float)second, type);
        *high = 0;
    }
}

/* Stores the first `wanted` of them: at once if they are aligned neighbours. */
DEVICE void store_reals(const gms_view *view, bit_line l, const real *x, int count, int wanted)
{
    uint64_t low, high;
    round_reals(view, x, count, &low, &high);
    int bits = view->bits;
    const int all = wanted * bits;
    if (l.step == (uint32_t)bits / PLACE_BITS && wanted != 3 &&
        (l.first & ((uint32_t)all / PLACE_BITS - 1)) == 0) {
        bits = all;
        wanted = 1;
    }
    if (bits == 128) {
        const b128 whole = {{(uint32_t)low, (uint32_t)(low >> 32), (uint32_t)high, (uint32_t)(high >> 32)}};
        global_store_b128(l.first / BYTE_PLACES, whole);
        return;
    }
    ROLLED
    for (int i = 0; i < wanted; i++, l.first += l.step)
        store_bits(l.first, bits, (i * bits < 64 ? low : high) >> i * bits % 64);
}
