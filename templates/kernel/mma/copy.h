/* Brings the k blocks of an operand into stages, in chunks of 16 bytes.
 *
 * A regular block is made of whole, aligned chunks. Its copies have no branches, so they mix with the
 * products. They skip the rows past the edge, whose sums are never stored. Without asynchronous copies, such
 * a block waits in registers between start_copies and land_copies. Any other block goes through a rolled
 * loop. */
#pragma once

#include "args/mma.h"
#include "kernel/groups.h"
#include "kernel/last_bytes.h"
#include "kernel/mma/layout.h"
#include "kernel/views.h"

enum {
    MOST_THREADS_ACROSS = 32,
    BLOCK_ITEMS = TILE_K / ITEM_K,
    A_CHUNKS = TILE_M * BLOCK_ITEMS / CHUNK_ITEMS / THREADS,
    B_CHUNKS = TILE_N * BLOCK_ITEMS / CHUNK_ITEMS / THREADS
};

typedef struct source {
    uint64_t address;  /* of this thread's first chunk in the next block, then of its latest line */
    uint32_t place;    /* of that chunk in a stage */
    int32_t rows_left; /* from that chunk to the edge */
    int32_t rows_due;  /* the same while a regular block is under way, else 0 */
    bool regular;      /* but for its depth */
    int64_t second_half;
#if !HAS_ASYNC_COPY
    b128 held[TILE_M > TILE_N ? A_CHUNKS : B_CHUNKS];
#endif
} source;

typedef struct sources {
    source a, b;
    int32_t depth; /* items of k that are still to be copied */
} sources;

DEVICE const gms_mma_operand *operand_of(const gms_mma_args *args, layout l)
{
    return l.is_b ? &args->b : &args->a;
}

DEVICE int chunk_count(layout l)
{
    return l.is_b ? (int)B_CHUNKS : (int)A_CHUNKS;
}

DEVICE uint32_t threads_across(layout l)
{
    const int chunks = line_bytes(l) / CHUNK_BYTES, even = chunks & -chunks;
    return even < MOST_THREADS_ACROSS ? even : (int)MOST_THREADS_ACROSS;
}

typedef struct chunk_position {
    int32_t line, item;
} chunk_position;

DEVICE chunk_position first_chunk(layout l)
{
    const uint32_t thread = own_thread();
    const chunk_position at = {(int32_t)(thread / threads_across(l)),
                               (int32_t)(thread % threads_across(l) * CHUNK_ITEMS)};
    return at;
}

/* From the thread's first. */
DEVICE chunk_position later_chunk(layout l, uint32_t chunk)
{
    const uint32_t in_line = line_bytes(l) / CHUNK_BYTES / threads_across(l);
    const chunk_position at = {(int32_t)(chunk / in_line * (THREADS / threads_across(l))),
                               (int32_t)(chunk % in_line * threads_across(l) * CHUNK_ITEMS)};
    return at;
}

DEVICE int32_t row_of(layout l, chunk_position at)
{
    return l.along_k ? at.line : at.item;
}
DEVICE int32_t depth_of(layout l, chunk_position at)
{
    return l.along_k ? at.item : at.line;
}

DEVICE int64_t distance_to(const gms_mma_operand *operand, layout l, int64_t row, int64_t depth)
{
    const int64_t item_bytes = BITS >= 64 ? operand->item_bytes : (int64_t)ITEM_BYTES;
    return (l.along_k ? row : depth) * operand->line_bytes + (l.along_k ? depth : row) * item_bytes;
}

DEVICE uint32_t chunk_place(const source *s, layout l, chunk_position at)
{
    return add_places(l, s->place, place_in_line(l, at.line, at.item * ITEM_BYTES));
}

DEVICE void open_source(source *s, const gms_mma_args *args, layout l, const work_item *item)
{
    const gms_view *view = l.is_b ? &args->gemm.b : &args->gemm.a;
    const gms_mma_operand *operand = operand_of(args, l);
    const span own_rows = l.is_b ? span_of_cols(&args->schedule, item->tile, args->gemm.n)
                                 : span_of_rows(&args->schedule, item->tile, args->gemm.m);
    const int32_t first_row = (int32_t)own_rows.begin, rows = (int32_t)own_rows.end - first_row;
    const uint32_t first_item =
        (uint32_t)span_of_k(&args->schedule, item->tile, 0).begin + item->k_begin * BLOCK_ITEMS;
    const chunk_position own = first_chunk(l);

    s->address = matrix_address(view, item->tile.batch) +
                 distance_to(operand, l, first_row + row_of(l, own), first_item + depth_of(l, own));
    if (BITS < 8) /* matrix_address counts whole bytes only */
        s->address += (uint64_t)(view->offset + item->tile.batch * view->batch_stride) / ITEM_K;
    s->place = (l.is_b ? A_BYTES : 0) + place_in_line(l, own.line, own.item * ITEM_BYTES);
    s->rows_left = rows - row_of(l, own);
    s->regular =
        !(BITS >= 64 && operand->in_halves) && (l.along_k || rows >= tile_rows(l) || rows % CHUNK_ITEMS == 0);
    s->second_half = BITS == 128 ? part_distance(view, item->tile.batch) : operand->item_bytes;
}

/* What lies past an edge becomes zero. */
DEVICE void copy_irregular_block(const source *s, const gms_mma_operand *operand, layout l, int32_t depth,
                                 uint32_t stage)
{
    const int32_t depth_left = depth - depth_of(l, first_chunk(l));
    ROLLED
    for (int chunk = 0; chunk < chunk_count(l); chunk++) {
        const chunk_position at = later_chunk(l, chunk);
        const int32_t rows = s->rows_left - row_of(l, at), deep = depth_left - depth_of(l, at);
        const int32_t items = rows <= 0 || deep <= 0 ? 0 : l.along_k ? deep : rows;
        const uint64_t from = s->address + distance_to(operand, l, row_of(l, at), depth_of(l, at));
        const uint32_t to = stage + chunk_place(s, l, at);
        if (BITS >= 64) {
            copy_async(to, from, 8, items > 0 ? 8U : 0U);
            copy_async(to + 8, from + s->second_half, 8, items >= CHUNK_ITEMS ? 8U : 0U);
        } else if (items > 0 && items < CHUNK_ITEMS) {
            copy_last_bytes(to, from, items * ITEM_BYTES, CHUNK_BYTES, ITEM_BYTES);
        } else {
            copy_async(to, from, 16, items > 0 ? 16U : 0U);
        }
    }
}

DEVICE void begin_block(source *s, const gms_mma_operand *operand, layout l, int32_t depth, uint32_t stage)
{
    const bool regular = s->regular && depth >= BLOCK_ITEMS;
    s->rows_due = regular ? s->rows_left : 0;
    if (!regular && depth > 0)
        copy_irregular_block(s, operand, l, depth, stage);
}

DEVICE void start_copy(source *s, const gms_mma_operand *operand, layout l, int chunk,
                       __attribute__((unused)) uint32_t stage)
{
    const chunk_position at = later_chunk(l, chunk);
    if (chunk > 0 && at.item == 0)
        s->address += (THREADS / threads_across(l)) * operand->line_bytes;
    const uint64_t from = s->address + at.item * ITEM_BYTES;
#if HAS_ASYNC_COPY
    if (row_of(l, at) < s->rows_due)
        copy_async(stage + chunk_place(s, l, at), from, 16, 16U);
#else
    const b128 zeros = {{0, 0, 0, 0}};
    s->held[chunk] = row_of(l, at) < s->rows_due ? global_load_b128(from) : zeros;
#endif
}

DEVICE void end_block(source *s, const gms_mma_operand *operand, layout l,
                      __attribute__((unused)) uint32_t stage)
{
#if !HAS_ASYNC_COPY
    UNROLL
    for (int chunk = 0; chunk < chunk_count(l); chunk++)
        if (row_of(l, later_chunk(l, chunk)) < s->rows_due)
            shared_store_b128(stage + chunk_place(s, l, later_chunk(l, chunk)), s->held[chunk]);
#endif
    s->address += distance_to(operand, l, 0, BLOCK_ITEMS) -
                  later_chunk(l, chunk_count(l) - 1).line * operand->line_bytes;
}

/* ---- Both operands. `form` is a constant. ---- */

/* The item's part of k ends at `k_end`, counted from where its tile's begins. */
DEVICE void open_sources(sources *s, const gms_mma_args *args, int form, const work_item *item, int32_t k_end)
{
    open_source(&s->a, args, layout_of(false, form), item);
    open_source(&s->b, args, layout_of(true, form), item);
    s->depth = (k_end + ITEM_K - 1) / ITEM_K - (int32_t)item->k_begin * BLOCK_ITEMS;
}

/* A block takes this, start_copies for each part, then land_copies. After the last block nothing is copied.
 */
DEVICE void begin_copies(sources *s, const gms_mma_args *args, int form, uint32_t stage)
{
    begin_block(&s->a, &args->a, layout_of(false, form), s->depth, stage);
    begin_block(&s->b, &args->b, layout_of(true, form), s->depth, stage);
}

DEVICE void start_copies(sources *s, const gms_mma_args *args, int form, uint32_t stage, int part, int parts)
{
    UNROLL
    for (int chunk = 0; chunk < A_CHUNKS + B_CHUNKS; chunk++) {
        if (chunk * parts / (A_CHUNKS + B_CHUNKS) != part)
            continue;
        if (chunk < A_CHUNKS)
            start_copy(&s->a, &args->a, layout_of(false, form), chunk, stage);
        else
            start_copy(&s->b, &args->b, layout_of(true, form), chunk - A_CHUNKS, stage);
    }
}

/* Closes the block's group of copies, and moves on to the next block. */
DEVICE void land_copies(sources *s, const gms_mma_args *args, int form, uint32_t stage)
{
    end_block(&s->a, &args->a, layout_of(false, form), stage);
    end_block(&s->b, &args->b, layout_of(true, form), stage);
    s->depth -= BLOCK_ITEMS;
    copy_commit();
}
