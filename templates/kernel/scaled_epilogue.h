/* The part of epilogue.h for sums that meet scales, or leave as a type of another kind:
 * D = alpha ((row scale * column scale) sum) + beta C in f32, rounded once more to D's type. */
#pragma once

#include "kernel/formats.h"

DEVICE bool is_scaled(const gms_epilogue_args *out)
{
    if (NUMBER_TYPE == GMS_S32)
        return out->d.type != GMS_S32;
    return out->row_scales.address || out->col_scales.address || out->c.bits == 8 || out->d.bits == 8;
}

/* A factor of a scaled problem is an f32 whatever the accumulator. */
DEVICE float f32_of_factor(number factor)
{
    return NUMBER_TYPE == GMS_S32 ? f32_from_bits((uint32_t)factor) : (float)factor;
}

DEVICE float load_line_scale(const gms_line_scales *scales, int64_t batch, int64_t line)
{
    const int64_t index = batch * scales->batch_stride + line * scales->stride;
    return scales->address ? f32_from_bits(global_load_b32(scales->address + 4 * index)) : 1.0F;
}

/* The two scales may change places without changing the result. */
DEVICE float scaled_by_lines(float row_scale, float col_scale, number sum)
{
    return f32_multiply(f32_multiply(row_scale, col_scale), (float)sum);
}

DEVICE float apply_scales(const factors *f, float row_scale, float col_scale, number sum)
{
    const float scaled = scaled_by_lines(row_scale, col_scale, sum);
    return f->uses_sum ? f32_multiply(f32_of_factor(f->alpha), scaled) : 0;
}

/* A line of a matrix, measured in bits from a byte. */
typedef struct bit_line {
    uint64_t base, first, step;
} bit_line;

DEVICE bit_line bit_line_from(const gms_view *view, uint64_t matrix, int64_t batch, int64_t row, int64_t col,
                              bool along_n)
{
    /* matrix_address counts whole bytes only. */
    const int64_t start = view->bits < 8 ? view->offset + batch * view->batch_stride : 0;
    const bit_line l = {matrix,
                        (uint64_t)(start + row * view->row_stride + col * view->col_stride) * view->bits,
                        (uint64_t)(along_n ? view->col_stride : view->row_stride) * view->bits};
    return l;
}

DEVICE float load_from_line(const gms_view *view, bit_line l, int i)
{
    const uint64_t bit = l.first + i * l.step;
    return f32_from_element(load_element(l.base + bit / 8, view->bits) >> bit % 8, view->type);
}

DEVICE void store_bits(uint64_t base, uint64_t bit, int bits, uint32_t value)
{
    const uint64_t address = base + bit / 8;
    if (bits == 32)
        global_store_b32(address, value);
    else if (bits == 16)
        global_store_b16(address, (uint16_t)value);
    else if (bits == 8)
        global_store_b8(address, (uint8_t)value);
    else
        global_store_nibble(address, bit % 8, value & 0xF);
}

/* Stores results `i` and `i + 1` of a line, or only the first; at once if they are aligned neighbours. */
DEVICE void store_pair_in_line(const gms_view *view, bit_line l, int i, float low, float high, bool both)
{
    const int bits = view->bits;
    const uint64_t bit = l.first + i * l.step;
    const uint32_t pair = bits == 32 ? f32_bits(low) : element_pair(low, high, view->type);
    const bool at_once =
        both && bits < 32 && l.step == (uint64_t)bits && ((8 * l.base + bit) & (2 * bits - 1)) == 0;
    store_bits(l.base, bit, at_once ? 2 * bits : bits, pair);
    if (both && !at_once)
        store_bits(l.base, bit + l.step, bits, bits == 32 ? f32_bits(high) : pair >> bits);
}

enum { LONGEST_SCALED_LINE = 16 };

/* store_line for a scaled problem. The stores are rolled, since they branch on the types. */
DEVICE void store_scaled_line(const gms_epilogue_args *out, const factors *f, destination to, int64_t row,
                              int64_t col, bool along_n, const number *sums, int count, int left)
{
    const gms_line_scales *along = along_n ? &out->col_scales : &out->row_scales;
    const float across =
        load_line_scale(along_n ? &out->row_scales : &out->col_scales, to.batch, along_n ? row : col);
    float results[LONGEST_SCALED_LINE + 1] = {0};
    UNROLL
    for (int i = 0; i < count; i++) {
        const float scale = load_line_scale(along, to.batch, (along_n ? col : row) + (i < left ? i : 0));
        results[i] = apply_scales(f, across, scale, sums[i]);
    }
    const bit_line c = bit_line_from(&out->c, to.c, to.batch, row, col, along_n);
    const bit_line d = bit_line_from(&out->d, to.d, to.batch, row, col, along_n);
    ROLLED
    for (int i = 0; i < count && i < left; i += 2) {
        const bool both = i + 1 < count && i + 1 < left;
        if (f->uses_c) {
            results[0] = f32_fma(f32_of_factor(f->beta), load_from_line(&out->c, c, i), results[0]);
            results[1] = f32_fma(f32_of_factor(f->beta), load_from_line(&out->c, c, i + both), results[1]);
        }
        store_pair_in_line(&out->d, d, i, results[0], results[1], both);
        UNROLL
        for (int j = 2; j < count; j++) /* constant indices keep them in registers */
            results[j - 2] = results[j];
    }
}
