/* How a block of the skinny loop shares out its tile. The includer defines the sizes. */
#pragma once

#include "args/skinny.h"
#include "kernel/scheduler.h"
#include "kernel/unaligned.h"
#include "kernel/views.h"

enum {
    ELEMENT_BYTES = 2,
    VECTOR_ELEMENTS = VECTOR_BYTES / ELEMENT_BYTES,
    SUMS_M = WARP_M / MMA_M,
    SUMS_N = WARP_N / MMA_N,
    WARP_K = TILE_K / SLICES
};

typedef struct warp_sums {
    mma_sum at[SUMS_M][SUMS_N][MMA_C_ELEMENTS];
} warp_sums;

typedef struct warp_place {
    uint32_t lane, row, col, slice;
} warp_place;

DEVICE warp_place place_of_warp(void)
{
    const uint32_t warp = thread_index() / WARP_LANES, down = TILE_M / WARP_M, across = TILE_N / WARP_N;
    const warp_place at = {thread_index() % WARP_LANES, warp / SLICES % down * WARP_M,
                           warp / SLICES / down % across * WARP_N, warp % SLICES};
    return at;
}

/* The part of D that a work item covers. Sums beyond it may be anything, and are never stored. */
typedef struct region {
    int64_t row, col;
    uint32_t rows, cols;
} region;

DEVICE region region_of(const gms_skinny_args *args, tile_position tile)
{
    const uint32_t height = args->schedule.tile_m;
    region r = {(int64_t)tile.m * height, (int64_t)tile.n * TILE_N, height, TILE_N};
    if (args->gemm.m - r.row < height)
        r.rows = (uint32_t)(args->gemm.m - r.row);
    if (args->gemm.n - r.col < TILE_N)
        r.cols = (uint32_t)(args->gemm.n - r.col);
    return r;
}

DEVICE uint32_t block_depth(const gms_skinny_args *args, uint32_t k_block)
{
    return k_block + 1 == args->schedule.k_blocks.value ? args->last_depth : (uint32_t)TILE_K;
}

/* Where an operand's matrix starts, and its first tile of a work item. */
typedef struct corner {
    uint64_t matrix, address;
} corner;

DEVICE corner corner_of(const gms_view *view, const work_item *item, int64_t row)
{
    const int64_t first = row * view->row_stride + (int64_t)item->k_begin * TILE_K * view->col_stride;
    corner at;
    at.matrix = matrix_address(view, item->tile.batch);
    at.address = at.matrix + first * ELEMENT_BYTES;
    return at;
}

/* Asks L2 for `depth` k of an operand's rows. The threads of a line take one piece of it each. */
DEVICE void prefetch_operand(const gms_skinny_source *source, corner at, uint32_t rows, uint32_t depth)
{
    const uint32_t lines = source->order.k_major ? rows : depth;
    const uint32_t bytes = (source->order.k_major ? depth : rows) * ELEMENT_BYTES;
    const uint32_t first = thread_index() >> source->pieces_log2;
    const uint32_t offset = (thread_index() - (first << source->pieces_log2)) * GMS_SKINNY_PIECE_BYTES;
    ROLLED
    for (uint32_t line = first; line < lines && offset < bytes; line += THREADS >> source->pieces_log2)
        prefetch_l2(at.address + line * source->line_step + offset);
}
