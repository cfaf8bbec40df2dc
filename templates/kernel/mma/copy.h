/* Brings the k blocks of an operand into stages, in chunks of 16 bytes.
 *
 * A regular block is made of whole, aligned chunks. Its copies have no branches, so they mix with the
 * products. They skip the chunks past the last row, whose sums are never stored. Without asynchronous copies,
 * such a block waits in registers between start_copies and land_copies. Any other block goes through a rolled
 * loop. */
#pragma once

#include "kernel/last_bytes.h"
#include "kernel/mma/layout.h"
#include "kernel/mma/work.h"
#include "kernel/views.h"

enum {
    BLOCK_ITEMS = TILE_K / ITEM_K,
    A_CHUNKS = TILE_M * BLOCK_ITEMS / CHUNK_ITEMS / THREADS,
    B_CHUNKS = TILE_N * BLOCK_ITEMS / CHUNK_ITEMS / THREADS
};

typedef struct source {
    const gms_mma_operand *operand;
    uint64_t address;    /* of this thread's first chunk in the next block, then of its latest line */
    uint32_t place;      /* of that first chunk in the first stage */
    int32_t rows_left;   /* from that chunk to the edge */
    int64_t second_half; /* of a chunk that is copied in halves */
#if !HAS_ASYNC_COPY
    b128 held[TILE_M > TILE_N ? A_CHUNKS : B_CHUNKS];
#endif
} source;

typedef struct sources {
    source a, b;
    int32_t depth; /* items of k that are still to be copied */
    int32_t least_regular_depth;
} sources;

/* ---- A thread's chunks ---- */

DEVICE int chunk_count(layout l)
{
    return l.is_b ? (int)B_CHUNKS : (int)A_CHUNKS;
}

DEVICE uint32_t threads_across(layout l)
{
    return gms_mma_threads_across(THREADS, line_count(l), line_bytes(l));
}

typedef struct chunk_position {
    int32_t line, item;
} chunk_position;

DEVICE chunk_position first_chunk(layout l)
{
    const uint32_t thread = own_thread(), across = threads_across(l);
    const chunk_position at = {(int32_t)(thread / across), (int32_t)(thread % across * CHUNK_ITEMS)};
    return at;
}

/* From the thread's first. */
DEVICE chunk_position later_chunk(layout l, uint32_t chunk)
{
    const uint32_t across = threads_across(l);
    const uint32_t in_line = line_bytes(l) / CHUNK_BYTES / across;
    const chunk_position at = {(int32_t)(chunk / in_line * (THREADS / across)),
                               (int32_t)(chunk % in_line * across * CHUNK_ITEMS)};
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

DEVICE int64_t distance_to(const source *s, layout l, int64_t row, int64_t depth)
{
    const int64_t item_bytes = IN_PLACE ? s->operand->item_bytes : (int64_t)ITEM_BYTES;
    return (l.along_k ? row : depth) * s->operand->line_bytes + (l.along_k ? depth : row) * item_bytes;
}

DEVICE uint32_t chunk_place(uint32_t first, layout l, chunk_position at)
{
    return add_places(l, first, place_in_line(l, at.line, at.item * ITEM_BYTES));
}

/* ---- One operand ---- */

DEVICE void open_source(source *s, const gms_mma_args *args, layout l, const work *w)
{
    const gms_view *view = l.is_b ? &args->gemm.b : &args->gemm.a;
    const reach rows = l.is_b ? w->cols : w->rows;
    const chunk_position own = first_chunk(l);
    s->operand = l.is_b ? &args->b : &args->a;
    s->address = matrix_address(view, w->batch) +
                 distance_to(s, l, rows.first + row_of(l, own), w->k.first / ITEM_K + depth_of(l, own));
    if (BITS < 8) /* matrix_address counts whole bytes only */
        s->address += (uint64_t)(view->offset + w->batch * view->batch_stride) / ITEM_K;
    s->place = operand_base(l) + place_in_line(l, own.line, own.item * ITEM_BYTES);
    s->rows_left = rows.left - row_of(l, own);
    s->second_half = IN_PLACE && BITS == 128 ? part_distance(view, w->batch) : s->operand->item_bytes;
}

/* What lies past an edge becomes zero. */
DEVICE void copy_irregular_block(const source *s, layout l, int32_t depth, uint32_t stage)
{
    const int32_t depth_left = depth - depth_of(l, first_chunk(l));
    const uint32_t place = opaque(s->place); /* or the main loop would hold what follows from it */
    ROLLED
    for (int chunk = 0; chunk < chunk_count(l); chunk++) {
        const chunk_position at = later_chunk(l, chunk);
        const int32_t rows = s->rows_left - row_of(l, at), deep = depth_left - depth_of(l, at);
        const int32_t items = rows <= 0 || deep <= 0 ? 0 : l.along_k ? deep : rows;
        const uint64_t from = s->address + distance_to(s, l, row_of(l, at), depth_of(l, at));
        const uint32_t to = stage + chunk_place(place, l, at);
        if (IN_PLACE && s->operand->in_halves) {
            copy_async(to, from, 8, items > 0 ? 8U : 0U);
            copy_async(to + 8, from + s->second_half, 8, items >= CHUNK_ITEMS ? 8U : 0U);
        } else if (items > 0 && items < CHUNK_ITEMS) {
            copy_last_bytes(to, from, items * ITEM_BYTES, CHUNK_BYTES, ITEM_BYTES);
        } else {
            copy_async(to, from, 16, items > 0 ? 16U : 0U);
        }
    }
}

DEVICE void start_copy(source *s, layout l, bool regular, int chunk, __attribute__((unused)) uint32_t stage)
{
    const chunk_position at = later_chunk(l, chunk);
    if (chunk > 0 && at.item == 0)
        s->address += s->operand->to_next_lines;
    const uint64_t from = s->address + at.item * ITEM_BYTES;
    const bool wanted = regular && row_of(l, at) < s->rows_left;
#if HAS_ASYNC_COPY
    const uint32_t to =
        opaque(stage + chunk_place(s->place, l, at)); /* or each branch would repeat the sum */
    if (wanted)
        copy_async(to, from, 16, 16U);
#else
    const b128 zeros = {{0, 0, 0, 0}};
    s->held[chunk] = wanted ? global_load_b128(from) : zeros;
#endif
}

DEVICE void end_block(source *s, layout l, bool regular, uint32_t stage)
{
#if HAS_ASYNC_COPY
    (void)l, (void)regular, (void)stage;
#else
    UNROLL
    for (int chunk = 0; regular && chunk < chunk_count(l); chunk++)
        shared_store_b128(stage + chunk_place(s->place, l, later_chunk(l, chunk)), s->held[chunk]);
#endif
    s->address += s->operand->to_next_block;
}

/* ---- Both operands. `form` is a constant. ---- */

DEVICE void open_sources(sources *s, const gms_mma_args *args, int form, const work *w)
{
    open_source(&s->a, args, layout_of(false, form), w);
    open_source(&s->b, args, layout_of(true, form), w);
    s->depth = (w->k.left + ITEM_K - 1) / ITEM_K;
    s->least_regular_depth = args->least_regular_depth;
}

DEVICE bool is_regular(const sources *s)
{
    return s->depth >= s->least_regular_depth;
}

/* A block takes this, start_copies for each part, then land_copies. Past the last, nothing is copied. */
DEVICE void begin_copies(const sources *s, int form, uint32_t stage)
{
    if (is_regular(s) || s->depth <= 0)
        return;
    copy_irregular_block(&s->a, layout_of(false, form), s->depth, stage);
    copy_irregular_block(&s->b, layout_of(true, form), s->depth, stage);
}

DEVICE void start_copies(sources *s, int form, uint32_t stage, int part, int parts)
{
    UNROLL
    for (int chunk = 0; chunk < A_CHUNKS + B_CHUNKS; chunk++) {
        if (chunk * parts / (A_CHUNKS + B_CHUNKS) != part)
            continue;
        if (chunk < A_CHUNKS)
            start_copy(&s->a, layout_of(false, form), is_regular(s), chunk, stage);
        else
            start_copy(&s->b, layout_of(true, form), is_regular(s), chunk - A_CHUNKS, stage);
    }
}

/* Closes the block's group of copies, and moves on to the next block. */
DEVICE void land_copies(sources *s, int form, uint32_t stage)
{
    end_block(&s->a, layout_of(false, form), is_regular(s), stage);
    end_block(&s->b, layout_of(true, form), is_regular(s), stage);
    s->depth -= BLOCK_ITEMS;
    copy_commit();
}
