/* The operand source of the wgmma loop: TMA fills a stage, and descriptors say how wgmma reads it. */
#pragma once

#include "kernel/wgmma/block.h"

/* A loop that lists GMS_FEATURE_HALVES defines this as 1. */
#ifndef READS_HALVES
#define READS_HALVES 0
#endif

/* This block's part in loading one operand. The `sharers` blocks that need the same tile each load a
 * slice of it for all. */
typedef struct source {
    const gms_tensor_map *maps; /* for whole boxes, and for the one at the edge */
    gms_wgmma_operand operand;
    int edge; /* the operand's rows */
    int rows, sharers, slice;
    uint16_t ranks;
    bool grouped_rows, grouped_k;
    int k_begin, k_end; /* of a group of k */
} source;

DEVICE source source_of_a(const gms_wgmma_args *args)
{
    uint32_t ranks = 0;
    for (int i = 0; i < CLUSTER_N; i++)
        ranks |= 1U << i * CLUSTER_M;
    const source s = {args->a_maps,
                      args->a,
                      (int)args->m,
                      TILE_M,
                      CLUSTER_N,
                      (int)rank_n(),
                      (uint16_t)(ranks << rank_m()),
                      is_grouped(args, GMS_AXIS_M),
                      is_grouped(args, GMS_AXIS_K),
                      0,
                      0};
    return s;
}

DEVICE source source_of_b(const gms_wgmma_args *args)
{
    const uint32_t ranks = ((1U << CLUSTER_M) - 1) << rank_n() * CLUSTER_M;
    const source s = {args->b_maps,
                      args->b,
                      (int)args->n,
                      TILE_N,
                      CLUSTER_M,
                      (int)rank_m(),
                      (uint16_t)ranks,
                      is_grouped(args, GMS_AXIS_N),
                      is_grouped(args, GMS_AXIS_K),
                      0,
                      0};
    return s;
}

DEVICE int grain_of(const source *s)
{
    return s->rows < GMS_WGMMA_GROUP_GRAIN ? s->rows : (int)GMS_WGMMA_GROUP_GRAIN;
}

/* A piece of a group is loaded in whole grains, so its last rows may be the next group's. */
DEVICE source source_for(source s, tile_position tile)
{
    const uint32_t grain = (uint32_t)grain_of(&s);
    if (s.grouped_rows)
        s.edge = (int)(tile.begin + (tile.end - tile.begin + grain - 1) / grain * grain);
    s.k_begin = (int)tile.begin;
    s.k_end = (int)tile.end;
    return s;
}

/* How many rows of the tile that starts at `row` exist. What a stage holds beyond them is stale, and
 * reaches only results that are not stored. */
DEVICE int rows_inside(const source *s, uint32_t row)
{
    const int left = s->edge - (int)row;
    return left < 0 ? 0 : left < s->rows ? left : s->rows;
}

/* Never rows_inside() == rows: ptxas 13.0 folds that test into the clamp, with the wrong result. */
DEVICE bool is_inside(const source *s, uint32_t row)
{
    return (int)row + s->rows <= s->edge;
}

DEVICE uint32_t block_bytes(const source *s, int inside)
{
    return LINE_BYTES * (INPUT_BITS >= 16 && s->operand.second_form ? (inside + 7) / 8 * 8 : inside);
}

DEVICE void fetch_box(const source *s, bool at_edge, uint32_t to, int x, int y, int z, uint32_t barrier,
                      bool load)
{
    const gms_tensor_map *map = &s->maps[at_edge];
    if (!load)
        tma_prefetch(map, x, y, z);
    else if (s->sharers > 1)
        tma_multicast(to, map, x, y, z, barrier, s->ranks, L2_EVICT_NORMAL);
    else
        tma_load(to, map, x, y, z, barrier, L2_EVICT_NORMAL);
}

/* The two halves of fetch_block. Lines that cross k come in several boxes, each one swizzle wide. */
DEVICE void fetch_across_k(const source *s, uint32_t row, int inside, int k, int z, uint32_t to,
                           uint32_t barrier, bool load)
{
    const int width = GMS_WGMMA_BOX_WIDTH(s->rows, INPUT_BITS), first_k = s->slice * (TILE_K / s->sharers);
    const int whole = inside & -width;
    row = opaque(row); /* or each box's coordinate gets a register of its own */
    to += INPUT_BITS / 8 * first_k * width;
    /* Unrolled, boxes issue much faster. Many would need too many registers. */
    enum { UNROLLED_BOXES = 4 };
    const int unrolled = load && s->rows <= UNROLLED_BOXES * width ? s->rows : 0;
    UNROLL
    for (int x = 0; x < unrolled; x += width)
        if (x < whole)
            fetch_box(s, false, to + x * LINE_BYTES, (int)row + x, k + first_k, z, barrier, load);
    ROLLED
    for (int x = unrolled; x < whole && unrolled == 0; x += width)
        fetch_box(s, false, to + x * LINE_BYTES, (int)row + x, k + first_k, z, barrier, load);
    if (whole < inside)
        fetch_box(s, true, to + whole * LINE_BYTES, (int)row + whole, k + first_k, z, barrier, load);
}

DEVICE void fetch_along_k(const source *s, uint32_t row, int inside, int k, int z, uint32_t to,
                          uint32_t barrier, bool load)
{
    const int height = s->rows / s->sharers, first = s->slice * height;
    if (s->grouped_rows && inside < first + height) {
        ROLLED
        for (int y = first; y < inside; y += grain_of(s))
            fetch_box(s, true, to + y * LINE_BYTES, k, (int)row + y, z, barrier, load);
    } else if (first < inside) {
        const bool in_halves = READS_HALVES && s->operand.in_halves;
        const int y = (int)row + first;
        fetch_box(s, inside < first + height, to + first * LINE_BYTES, k, in_halves ? 2 * z : y,
                  in_halves ? y >> 1 : z, barrier, load);
    }
}

/* Loads one k block of `inside` rows from `row` on into `to`, or only brings it to L2. */
DEVICE void fetch_block(const source *s, uint32_t row, int inside, uint32_t k_block, uint32_t batch,
                        uint32_t to, uint32_t barrier, bool load)
{
    int k = (int)k_block * (INPUT_BITS < 8 ? (int)LINE_BYTES : (int)TILE_K); /* TMA counts whole bytes */
    int z = s->operand.batched ? (int)batch : 0;
    if (s->grouped_k) { /* a short block starts before the window, with zeros */
        z = s->k_begin + k;
        k = lines_in_window(z, s->k_end, GMS_WGMMA_WINDOW) - GMS_WGMMA_WINDOW;
    }
    if (INPUT_BITS >= 16 && s->operand.second_form)
        fetch_across_k(s, row, inside, k, z, to, barrier, load);
    else
        fetch_along_k(s, row, inside, k, z, to, barrier, load);
}

DEVICE uint32_t swizzle_bytes(int rows, bool by_rows)
{
    return by_rows ? 2 * GMS_WGMMA_BOX_WIDTH(rows, 16) : LINE_BYTES;
}

/* The descriptor of groups of 8 lines, each line one swizzle wide. */
DEVICE uint64_t describe_groups(uint32_t address, uint32_t swizzle, uint32_t group_bytes, uint32_t box_bytes)
{
    const uint32_t mode = swizzle == 128 ? 1 : swizzle == 64 ? 2 : 3;
    return (uint64_t)(group_bytes / 16 | mode << 30) << 32 | box_bytes / 16 << 16 | (address & 0x3FFFF) / 16;
}

/* The descriptor of a tile of `rows` at `address`. */
DEVICE uint64_t describe_tile(uint32_t address, int rows, bool by_rows)
{
    const uint32_t swizzle = swizzle_bytes(rows, by_rows);
    return describe_groups(address, swizzle, 8 * swizzle, by_rows ? TILE_K * swizzle : 16);
}

/* From one instruction's k to the next's. */
DEVICE uint32_t step_bytes(int rows, bool by_rows)
{
    return by_rows ? 16 * swizzle_bytes(rows, true) : 32;
}

/* Only the low word changes, which saves a carry. */
DEVICE uint64_t move_descriptor(uint64_t descriptor, uint32_t bytes)
{
    return descriptor >> 32 << 32 | (uint32_t)((uint32_t)descriptor + bytes / 16);
}
