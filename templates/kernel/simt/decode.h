/* The source for operands of any type: a block waits in registers, as bits, while the one before it is
 * multiplied. Include a header of inputs/ first. copy.h gives the same names. */
#pragma once

#include "kernel/simt/operand.h"

/* The larger operand's pieces. Loops run to this, so that they unroll before the operand is known. */
#define MOST_PIECES ((TILE_M > TILE_N ? TILE_M : TILE_N) * TILE_K / THREADS)

typedef struct source {
    operand x;
    input_bits held[MOST_PIECES];
} source;

DEVICE int k_across(int tile_rows)
{
    (void)tile_rows;
    return TILE_K;
}

/* This source never gets vectors; saying so makes the size of a piece a constant. */
DEVICE int element_order(const operand *x)
{
    return x->order == GMS_SIMT_ACROSS ? GMS_SIMT_ACROSS : GMS_SIMT_DOWN;
}

DEVICE void load_pieces(source *from, int bits, int inside)
{
    const operand *x = &from->x;
    const uint64_t stride = index_stride(x, element_order(x));
#ifdef COMPLEX_NUMBERS
    const int64_t bytes = x->view->bits / 8, distance = part_distance(x->view, x->batch);
    uint64_t address = x->matrix + x->index * bytes;
    UNROLL
    for (int i = 0; i < MOST_PIECES; i++, address += stride * bytes)
        if (i < pieces_per_thread(x->block, GMS_SIMT_DOWN) && i < inside)
            from->held[i] = load_input(address, distance, bits);
#else
    uint64_t index = x->index;
    UNROLL
    for (int i = 0; i < MOST_PIECES; i++, index += stride)
        if (i < pieces_per_thread(x->block, GMS_SIMT_DOWN) && i < inside)
            from->held[i] =
                load_input(x->matrix + (bits < 8 ? index / (8 / bits) : index * (bits / 8)), bits);
#endif
}

DEVICE void decode_pieces(const source *from, gms_type type, int bits, uint32_t shared)
{
    const operand *x = &from->x;
    const int order = element_order(x);
    UNROLL
    for (int i = 0; i < MOST_PIECES; i++) {
        const uint32_t first_bit = (uint32_t)(x->index + i * index_stride(x, order)) * bits % 8;
        const number value = decode_input(from->held[i], type, first_bit);
        if (i < pieces_per_thread(x->block, GMS_SIMT_DOWN))
            number_to_shared(first_place(x, shared) + i * place_stride(x, order),
                             x->view->conjugate ? number_conjugate(value) : value);
    }
}

DEVICE void begin_block(source *from, uint32_t shared, int depth)
{
    (void)shared;
    const operand *x = &from->x;
    const int inside = pieces_inside(x->block, element_order(x), x->walk, shape_of(x->rows, depth));
#define LOAD(width)                                                                                          \
    if (gms_element_bits(x->view) == (width))                                                                \
        load_pieces(from, width, inside);
    FOR_EACH_INPUT_WIDTH(LOAD)
}

DEVICE void commit_blocks(void)
{
}

DEVICE void finish_block(source *from, uint32_t shared)
{
#define DECODE(input_type, width)                                                                            \
    if (from->x.view->type == (input_type))                                                                  \
        decode_pieces(from, input_type, width, shared);
    FOR_EACH_INPUT_TYPE(DECODE)
    next_block(&from->x);
}

DEVICE void finish_blocks(source *a, source *b, uint32_t a_shared, uint32_t b_shared)
{
    finish_block(a, a_shared);
    finish_block(b, b_shared);
}
