/* A pack's expression on a chunk of x, in registers. A warp's lanes load the chunk's elements of each vector,
 * one each and a chunk ahead, and pass them round. It is a part of fused_chunks.h. */
#pragma once

typedef struct chunk_inputs {
    custom_value of[GMS_MOST_VECTORS];
} chunk_inputs;

/* From the first of this warp's rows. Past D's edges, it is the last row or column. */
DEVICE custom_place place_in_chunk(const stager *s, tile_position tile, uint32_t chunk, uint32_t row,
                                   uint32_t col)
{
    const tile_position at = chunk_origin(tile, chunk, SUM_COLUMNS);
    return custom_place_of(&s->args->out.fused.custom, tile.batch,
                           at_most(at.m + 16 * s->warp + row, s->args->m), at_most(at.n + col, s->args->n));
}

DEVICE chunk_inputs load_chunk_inputs(const stager *s, tile_position tile, uint32_t chunk)
{
    chunk_inputs inputs;
    load_custom_values(&s->args->out.fused.custom, place_in_chunk(s, tile, chunk, s->lane % 16, s->lane),
                       inputs.of);
    return inputs;
}

DEVICE custom_value shuffled(custom_value value, uint32_t lane, int type)
{
    if (type == GMS_S32)
        value.integer = (int32_t)warp_shuffle((uint32_t)value.integer, lane);
    else
        value.number = f32_from_bits(warp_shuffle(f32_bits(value.number), lane));
    return value;
}

DEVICE void evaluate_chunk(const stager *s, tile_position tile, uint32_t chunk, chunk_inputs *inputs,
                           float x[CHUNK_WORDS])
{
    const gms_custom_args *custom = &s->args->out.fused.custom;
    const chunk_inputs now = *inputs;
    *inputs = load_chunk_inputs(s, tile, chunk + 1);
    UNROLL
    for (int i = 0; i < CHUNK_WORDS; i++) {
        const uint32_t row = s->lane / 4 + i / 2 % 2 * 8, col = i / 4 * 8 + s->lane % 4 * 2 + i % 2;
        chunk_inputs own = now;
#define TAKE_VECTOR(index, axis, type)                                                                       \
    if (axis != GMS_EACH_MATRIX)                                                                             \
        own.of[index] =                                                                                      \
            shuffled(now.of[index], (axis == GMS_EACH_COLUMN) == !custom->swapped ? col : row, type);
        FOR_EACH_CUSTOM_VECTOR(TAKE_VECTOR)
#undef TAKE_VECTOR
        x[i] = evaluate_custom(custom, place_in_chunk(s, tile, chunk, row, col), own.of, x[i]);
    }
}
