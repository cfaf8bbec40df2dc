/* Turns decoded elements into what they stand for: scaled numbers, or bits as signs. Each thread goes over
 * the pieces that it put in shared memory itself. */
#pragma once

#include "kernel/formats.h"
#include "kernel/simt/decode.h"

DEVICE float load_scale(const gms_block_scales *scales, uint64_t address)
{
    return f32_from_element(load_element(address, 8 * scales->bytes), scales->type);
}

DEVICE number adjusted(const gms_block_scales *scales, number x, uint32_t batch, uint32_t row, uint32_t k)
{
    if (NUMBER_TYPE == GMS_S32)
        return 1 - 2 * x;
    const int64_t offset = gms_scale_offset(scales, batch, row, k);
    const float zero = scales->zero_points ? load_scale(scales, scales->zero_points + offset) : 0;
    return (number)f32_multiply((float)x - zero, load_scale(scales, scales->address + offset));
}

DEVICE void adjust_block(const gms_simt_args *args, const gms_block_scales *scales, const operand *x,
                         uint32_t first_row, uint32_t first_k, int depth, uint32_t shared)
{
    if (NUMBER_TYPE == GMS_S32 ? args->bit_op == GMS_BIT_AND : !scales->address)
        return;
    const int order = element_order(x);
    const int inside = pieces_inside(x->block, order, x->walk, shape_of(x->rows, depth));
    ROLLED
    for (int i = 0; i < inside; i++) {
        const uint32_t line = first_row + x->walk.row + i * (uint32_t)piece_stride(x->block, order, 1, 0);
        const uint32_t row =
            x->in_halves ? line / 2 + line % 2 * (uint32_t)args->gemm.out.fused.second_half : line;
        const uint32_t k = first_k + x->walk.col + i * (uint32_t)piece_stride(x->block, order, 0, 1);
        const uint32_t place = first_place(x, shared) + i * place_stride(x, order);
        number_to_shared(place, adjusted(scales, number_from_shared(place), x->batch, row, k));
    }
}

/* Of `depth` products of signs, those of unequal bits are -1 and the others 1. */
DEVICE number count_unequal(number signs, uint32_t depth)
{
    const uint32_t unequal = (depth - (uint32_t)signs) / 2;
    return (number)unequal;
}
