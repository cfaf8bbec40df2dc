/* A stage of the records loop: one record, then a line of activations for each token. */
#pragma once

#include "args/records.h"
#include "kernel/groups.h"
#include "kernel/views.h"
#include "kernel/weights/widen.h"

enum {
    VECTOR_BYTES = 16,
    LINE_VECTORS = 2 * TILE_K / VECTOR_BYTES,
    LINE_BYTES = (LINE_VECTORS + 1) * VECTOR_BYTES, /* the spare vector spreads the lines over the banks */
    STAGE_BYTES = RECORD_ROOM + TILE_N * LINE_BYTES,
    PIECE_BYTES = 2 * GMS_FINEST_GROUP /* of a line */
};

typedef struct sources {
    uint64_t band, lines;
    uint32_t tokens; /* inside the matrix. Other lines are left as they are: their sums are never stored. */
} sources;

DEVICE sources open_sources(const gms_records_args *args, tile_position tile)
{
    const gms_records *w = &args->weights;
    const gms_view *b = &args->gemm.b;
    const span tokens = span_of_cols(&args->schedule, tile, args->gemm.n);
    const int64_t first = tokens.begin, left = tokens.end - first;
    sources from;
    from.band = w->address + tile.batch * w->matrix_bytes + (uint64_t)tile.m * w->blocks * w->record_bytes;
    from.lines = element_address(b, matrix_address(b, tile.batch), first, 0);
    from.tokens = (uint32_t)(left < TILE_N ? left : (int64_t)TILE_N);
    return from;
}

DEVICE uint32_t next_stage(uint32_t stage)
{
    return stage == shared_base() + (STAGES - 1) * STAGE_BYTES ? shared_base() : stage + STAGE_BYTES;
}

/* Both fill the lines with zeros past `depth`. */
DEVICE void copy_lines(const gms_view *b, uint64_t from, uint32_t tokens, uint32_t depth, uint32_t to)
{
    const uint32_t offset = thread_index() % LINE_VECTORS * VECTOR_BYTES;
    const uint32_t left = offset < 2 * depth ? 2 * depth - offset : 0;
    ROLLED
    for (uint32_t token = thread_index() / LINE_VECTORS; token < tokens; token += THREADS / LINE_VECTORS)
        copy_async_reused(to + token * LINE_BYTES + offset,
                          from + 2 * token * b->row_stride + (left ? offset : 0),
                          left < VECTOR_BYTES ? left : (uint32_t)VECTOR_BYTES);
}

DEVICE void gather_lines(const gms_view *b, uint64_t from, uint32_t tokens, uint32_t depth, uint32_t to)
{
    const uint32_t k = thread_index() % TILE_K;
    ROLLED
    for (uint32_t token = thread_index() / TILE_K; token < tokens; token += THREADS / TILE_K)
        shared_store_b16(to + token * LINE_BYTES + 2 * k,
                         k < depth ? global_load_b16(element_address(b, from, token, k)) : 0);
}

DEVICE void load_stage(const gms_records_args *args, const sources *from, uint32_t stage, uint32_t k_block)
{
    const uint32_t record_bytes = args->weights.record_bytes;
    const uint64_t record = from->band + (uint64_t)k_block * record_bytes;
    UNROLL
    for (uint32_t first = 0; first < RECORD_ROOM; first += THREADS * VECTOR_BYTES) {
        const uint32_t offset = first + thread_index() * VECTOR_BYTES;
        if (first < GMS_RECORD_WEIGHT_BYTES || offset < record_bytes)
            copy_async(stage + offset, record + offset, 16, 16);
    }

    const gms_view *b = &args->gemm.b;
    const int64_t k = (int64_t)k_block * TILE_K, left = args->gemm.k - k;
    const uint32_t depth = (uint32_t)(left < TILE_K ? left : (int64_t)TILE_K);
    if (args->b_in_vectors && 2 * depth % VECTOR_BYTES == 0) /* a short vector could pass the end of B */
        copy_lines(b, from->lines + 2 * k, from->tokens, depth, stage + RECORD_ROOM);
    else
        gather_lines(b, element_address(b, from->lines, 0, k), from->tokens, depth, stage + RECORD_ROOM);
}

/* Where word `index` of this thread's weights lies. */
DEVICE uint32_t word_address(uint32_t stage, uint32_t index)
{
    return stage + index / 4 * (GMS_RECORD_WEIGHT_BYTES / 2) + thread_index() * VECTOR_BYTES + index % 4 * 4;
}

DEVICE scaling load_scaling(const gms_records *format, uint32_t stage, uint32_t piece)
{
    const uint32_t group =
        stage + GMS_RECORD_WEIGHT_BYTES + (piece >> format->group_shift) * format->group_bytes;
    const uint32_t at = group + thread_index() / 4 * 4;
    return scaling_of(shared_load_b32(at),
                      format->has_zeros ? shared_load_b32(at + GMS_RECORD_SCALE_BYTES) : 0,
                      plain_biases((float)format->excess));
}
