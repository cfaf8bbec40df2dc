/* Takes A from a stage into registers, as fragments for wgmma. It lies there in either order. */
#pragma once

#include "kernel/wgmma/block.h"

enum {
    ELEMENT_BYTES = INPUT_BITS / 8,
    FRAGMENT_WORDS = 4, /* of one instruction: two for each of a lane's two rows */
    /* A lane's share of a row of a line is 32 bytes, which it reads in turns. */
    TURN_BYTES = PIECES > 1 ? 8 : 4,
    TURNS = 32 / TURN_BYTES,
    LINE_WORDS = 2 * TURNS, /* that one piece of a line fills, alternating between the two rows */
    SWIZZLE_MASK = 8 * LINE_BYTES - 1
};

#if IN_PIECES
#include "kernel/pieces.h"
#endif

/* A lane's sum i is in row `row` + 8 (i / 2 % 2) and column `col` + 8 (i / 4) + i % 2 of D. */
typedef struct corner {
    uint32_t row, col, batch;
} corner;

/* The item's tile is already narrowed to the consumer's rows. */
DEVICE corner corner_of(const work_item *item)
{
    const uint32_t thread = opaque(thread_index()) % WARPGROUP;
    const corner at = {item->tile.m + thread / WARP_LANES * 16 + thread % WARP_LANES / 4,
                       item->tile.n + thread % 4 * 2, item->tile.batch};
    return at;
}

/* Where the number that would start at `byte` of a K-major row lies. Not K-major, a line is a series of
 * square boxes. */
DEVICE uint32_t offset_in_line(uint32_t row, uint32_t byte, bool by_m)
{
    const uint32_t line = by_m ? row / TILE_K * TILE_K + byte / ELEMENT_BYTES : row;
    return line * LINE_BYTES + ((by_m ? row % TILE_K * ELEMENT_BYTES : byte) ^ line % 8 * 16);
}

DEVICE uint32_t byte_for(uint32_t turn, uint32_t lane)
{
#if IN_PIECES
    return 16 * vector_for(turn, lane / 2 % 2) + 8 * (lane % 2);
#else
    return 16 * turn + 4 * (lane % 4);
#endif
}

typedef struct reader {
    bool by_m;
    uint32_t first;        /* the offset of this lane's first turn */
    uint32_t signs[PARTS]; /* to flip in a complex number's two forms */
    float scales[2];       /* of the two rows, before they are cut */
} reader;

DEVICE reader reader_of(const gms_wide_args *args, corner at)
{
    const uint32_t low_sign = 1U << 15, high_sign = 1U << 31;
    const bool by_m = args->tiles.a.second_form;
    reader w = {by_m, offset_in_line(at.row % TILE_M, byte_for(0, at.col / 2), by_m), {0}, {1, 1}};
    w.signs[0] = args->a.conjugate == args->b.conjugate ? high_sign : 0;
    w.signs[PARTS - 1] = (args->a.conjugate ? low_sign : 0) | (args->b.conjugate ? high_sign : 0);
    return w;
}

/* Offsets combine by XOR within the swizzle's span, and by addition beyond it. */
DEVICE uint32_t move_by(uint32_t address, uint32_t offset)
{
    return (address ^ (offset & SWIZZLE_MASK)) + (offset & ~SWIZZLE_MASK);
}

/* `by_m` is a constant. */
DEVICE void load_in_order(uint32_t first, uint64_t loaded[LINE_WORDS], int begin, int end, bool by_m)
{
    UNROLL
    for (int i = begin; i < end; i++) {
        const uint32_t row = i % 2 * 8, byte = byte_for(i / 2, 0);
        const uint32_t address = move_by(first, offset_in_line(row, byte, by_m));
        const bool in_two = by_m && (int)TURN_BYTES > ELEMENT_BYTES;
        loaded[i] = TURN_BYTES == 8 && !in_two ? shared_load_b64(address) : shared_load_b32(address);
        if (in_two)
            loaded[i] |= (uint64_t)shared_load_b32(move_by(first, offset_in_line(row, byte + 4, by_m))) << 32;
    }
}

/* With B's numbers as they lie, (re, -im) gives a product's real part and (im, re) its imaginary part. */
DEVICE uint32_t form_of(const reader *w, uint32_t word, int part)
{
    if (PARTS == 1)
        return word;
    return (part == 0 ? word : permute_bytes(word, 0, 0x1032)) ^ w->signs[part];
}

typedef struct fragments {
    uint32_t words[PARTS][PIECES][LINE_WORDS];
} fragments;

/* Fills the words from `begin` to `end`, both constants, from the line at `line`. They are opaque so
 * that they are ready before the fence that follows. */
DEVICE void load_fragments(const reader *w, uint32_t line, fragments *f, int begin, int end)
{
    uint64_t loaded[LINE_WORDS];
    if (w->by_m)
        load_in_order(line + w->first, loaded, begin, end, true);
    else
        load_in_order(line + w->first, loaded, begin, end, false);
    UNROLL
    for (int i = begin; i < end; i++) {
        uint32_t pieces[PIECES] = {(uint32_t)loaded[i]};
#if IN_PIECES
        cut_pair(loaded[i], w->scales[i % 2], PIECES, pieces);
#endif
        UNROLL
        for (int form = 0; form < PARTS * PIECES; form++)
            f->words[form / PIECES][form % PIECES][i] =
                opaque(form_of(w, pieces[form % PIECES], form / PIECES));
    }
}
