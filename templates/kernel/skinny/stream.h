/* Streams the tiles of an operand into shared memory, from any address and strides.
 *
 * A line is copied as the aligned vectors that hold it, one more than it fills if it starts off a boundary.
 * Once they have landed, the warp that asked for them shifts the line into place. The spare vector is also
 * the padding that keeps load_matrices free of bank conflicts. All that lies beyond k becomes zero; rows
 * outside the matrix may hold anything. */
#pragma once

#include "kernel/skinny/tile.h"

/* What is known of an operand at compile time. */
typedef struct tile_kind {
    uint32_t passes;
    bool reused; /* by the SM's other blocks, or by this one's short lines */
} tile_kind;

DEVICE void copy_vector(tile_kind kind, uint32_t to, uint64_t from, uint32_t valid)
{
    if (kind.reused)
        copy_async_reused(to, from, valid);
    else
        copy_async(to, from, 16, valid);
}

/* This thread's place in the first pass. */
DEVICE uint32_t own_line(const gms_skinny_source *source)
{
    return thread_index() >> source->line_vectors_log2;
}

DEVICE uint32_t own_vector(const gms_skinny_source *source)
{
    return thread_index() - (own_line(source) << source->line_vectors_log2);
}

/* A pass moves on by a multiple of 8 lines, and a k block by a multiple of 8 elements, so all of a thread's
 * lines have one shift. The threads of a line share out its spare vectors: the one with vector i takes that
 * of pass i. */
typedef struct stream {
    uint64_t from; /* this thread's aligned vector in the first pass of the next k block */
    uint32_t to;   /* in a tile */
    uint32_t shift;
    uint32_t rows;     /* of the tile, that lie inside the matrix */
    uint32_t passes;   /* in which it has something to copy, in a whole k block */
    bool takes_spare;  /* likewise */
    bool starts_early; /* the tile's first vector begins before the operand does */
} stream;

/* How much of a k block of `depth` elements lies inside the matrix: the bytes of one vector of this thread's
 * lines, and the passes in which it has such a line. */
DEVICE uint32_t bytes_inside(const stream *s, const gms_skinny_source *source, uint32_t depth,
                             uint32_t vector)
{
    const uint32_t end = s->shift + (source->order.k_major ? depth : s->rows) * ELEMENT_BYTES;
    const int32_t left = (int32_t)(end - vector * VECTOR_BYTES);
    return left < 0 ? 0 : left < VECTOR_BYTES ? (uint32_t)left : (uint32_t)VECTOR_BYTES;
}

DEVICE uint32_t passes_inside(const stream *s, const gms_skinny_source *source, uint32_t depth)
{
    const uint32_t lines = source->order.k_major ? s->rows : depth;
    return (((lines - own_line(source)) << source->line_vectors_log2) + (THREADS - 1)) / THREADS;
}

DEVICE uint32_t spare_bytes(const stream *s, const gms_skinny_source *source, uint32_t depth)
{
    const bool inside = own_vector(source) < passes_inside(s, source, depth);
    return inside ? bytes_inside(s, source, depth, 1U << source->line_vectors_log2) : 0;
}

DEVICE stream open_stream(const gms_view *view, const gms_skinny_source *source, corner at, uint32_t rows)
{
    const uint32_t line = own_line(source), vector = own_vector(source);
    const uint64_t first =
        at.address + line * source->line_step + vector * VECTOR_ELEMENTS * source->element_step;
    const uint64_t span = view->indirect ? at.matrix : view->address;
    stream s;
    s.shift = source->order.shifts ? misalignment(first) : 0;
    s.from = first - s.shift;
    s.to = (thread_index() + line) * VECTOR_BYTES;
    s.rows = rows;
    s.passes = bytes_inside(&s, source, TILE_K, vector) > 0 ? passes_inside(&s, source, TILE_K) : 0;
    s.takes_spare = spare_bytes(&s, source, TILE_K) > 0;
    s.starts_early = at.address - misalignment(at.address) < span;
    return s;
}

DEVICE void copy_spare(const stream *s, const gms_skinny_source *source, tile_kind kind, uint32_t tile,
                       uint32_t bytes)
{
    const uint32_t pass = own_vector(source);
    const uint32_t to_end = ((1U << source->line_vectors_log2) - own_vector(source)) * VECTOR_BYTES;
    copy_vector(kind, tile + (s->to + pass * source->pass_bytes + to_end),
                s->from + (pass * source->pass_step + to_end), bytes);
}

/* ---- Three ways to start the copy of a k block, from the quickest to the most general ---- */

/* Whole vectors, for a k block that is far enough from both ends of the operand. */
DEVICE void copy_tile(const stream *s, const gms_skinny_source *source, tile_kind kind, uint32_t tile)
{
    uint64_t from = s->from;
    UNROLL
    for (uint32_t pass = 0; pass < kind.passes; pass++) {
        if (pass < s->passes)
            copy_vector(kind, tile + s->to + pass * source->pass_bytes, from, 16);
        from += source->pass_step;
    }
    if (s->takes_spare)
        copy_spare(s, source, kind, tile, VECTOR_BYTES);
}

DEVICE bool has_spare(const gms_skinny_source *source, tile_kind kind)
{
    return source->order.shifts && own_vector(source) < kind.passes;
}

/* Stops at the end of each line, and fills the rest with zeros. */
DEVICE void copy_clipped_tile(const stream *s, const gms_skinny_source *source, tile_kind kind, uint32_t tile,
                              uint32_t depth)
{
    const uint32_t bytes = bytes_inside(s, source, depth, own_vector(source));
    const uint32_t passes = passes_inside(s, source, depth);
    uint64_t from = s->from;
    UNROLL
    for (uint32_t pass = 0; pass < kind.passes; pass++) {
        copy_vector(kind, tile + s->to + pass * source->pass_bytes, from, pass < passes ? bytes : 0);
        from += source->pass_step;
    }
    if (has_spare(source, kind))
        copy_spare(s, source, kind, tile, spare_bytes(s, source, depth));
}

/* A copy counts as an access of a whole vector, however few bytes it reads. This errs towards true. */
DEVICE bool may_pass_end(const stream *s, const gms_skinny_source *source, tile_kind kind)
{
    return s->from + (kind.passes - 1) * source->pass_step >= source->near_end;
}

/* Also touches nothing outside the operand, and takes any stride along a line. The spare is a last pass. */
DEVICE void gather_tile(const stream *s, const gms_skinny_source *source, tile_kind kind, uint32_t tile,
                        uint32_t depth, bool may_start_early)
{
    ROLLED
    for (uint32_t turn = 0; turn < kind.passes + has_spare(source, kind); turn++) {
        const bool is_spare = turn == kind.passes;
        const uint32_t pass = is_spare ? own_vector(source) : turn;
        const uint32_t vector = is_spare ? 1U << source->line_vectors_log2 : own_vector(source);
        const uint32_t along = (vector - own_vector(source)) * VECTOR_BYTES;
        const uint64_t from = s->from + (pass * source->pass_step + along);
        const uint32_t to = tile + s->to + pass * source->pass_bytes + along;
        const uint32_t valid =
            pass < passes_inside(s, source, depth) ? bytes_inside(s, source, depth, vector) : 0;
        const uint32_t before = vector == 0 ? s->shift : 0;
        const bool may_be_outside =
            (may_start_early && before > 0 && (pass == 0 || source->line_step == 0)) ||
            (valid % VECTOR_BYTES != 0 && from + VECTOR_BYTES > source->end);
        if (source->order.gathers || may_be_outside)
            shared_store_b128(to, gather_vector(from, source->element_step, before / ELEMENT_BYTES,
                                                valid / ELEMENT_BYTES, ELEMENT_BYTES));
        else
            copy_vector(kind, to, from, valid);
    }
}

/* Shifts the lines of a tile whose copies this thread has waited for. */
DEVICE void settle_tile(const stream *s, const gms_skinny_source *source, tile_kind kind, uint32_t tile)
{
    enum { MOST_AT_ONCE = WARP_M * WARP_N < 1024 ? 4 : 2 }; /* passes, as the sums leave registers for */
    const uint32_t count = kind.passes < MOST_AT_ONCE ? kind.passes : (uint32_t)MOST_AT_ONCE;
    warp_sync();
    UNROLL
    for (uint32_t first = 0; first < kind.passes; first += count) {
        b128 settled[MOST_AT_ONCE];
        UNROLL
        for (uint32_t i = 0; i < count; i++) {
            const uint32_t at = tile + s->to + (first + i) * source->pass_bytes;
            settled[i] = realign(shared_load_b128(at), shared_load_b128(at + VECTOR_BYTES), s->shift);
        }
        warp_sync();
        UNROLL
        for (uint32_t i = 0; i < count; i++)
            shared_store_b128(tile + s->to + (first + i) * source->pass_bytes, settled[i]);
    }
}
