/* The tile scheduler of every tiled loop: walks one worker's part of a gms_schedule_args. */
#pragma once

#include "args/scheduler.h"
#include "primitives.h"

typedef struct tile_position {
    uint32_t m, n, batch; /* in tiles */
    uint32_t begin, end;  /* with groups, its elements along their axis; its index there is 0 */
} tile_position;

typedef struct work_item {
    tile_position tile;
    uint32_t k_begin, k_end; /* in k blocks */
    bool partial;            /* its sums go to `slot`, not through the epilogue */
    uint32_t slot;
} work_item;

typedef struct work_cursor {
    uint32_t worker;
    uint32_t tile;       /* the next whole tile */
    uint32_t block, end; /* what is left of this worker's run */
} work_cursor;

DEVICE tile_position position_of_tile(const gms_schedule_args *s, uint32_t tile)
{
    tile_position at;
    at.begin = at.end = 0;
    at.batch = gms_divide(tile, s->matrix_tiles);
    const uint32_t in_matrix = tile - at.batch * s->matrix_tiles.value;
    const uint32_t band = gms_divide(in_matrix, s->band_tiles);
    uint32_t in_band = in_matrix - band * s->band_tiles.value;
    const uint32_t first_row = band * s->band.value;
    const bool whole = first_row + s->band.value <= s->tiles_m;
    const gms_divisor height = whole ? s->band : s->last_band;
    /* Odd bands run backwards, so each starts on the columns that are still in L2. */
    if (band & 1)
        in_band =
            (whole ? s->band_tiles.value : s->matrix_tiles.value - band * s->band_tiles.value) - 1 - in_band;
    at.n = gms_divide(in_band, height);
    at.m = first_row + in_band - at.n * height.value;
    return at;
}

/* Where run `share` starts in the sequence of cut k blocks. */
DEVICE uint32_t share_begin(const gms_schedule_args *s, uint32_t share)
{
    return share * s->share_blocks + gms_divide(share * s->share_remainder, s->shares);
}

DEVICE work_cursor first_work(const gms_schedule_args *s, uint32_t worker)
{
    const uint32_t shares = s->shares.value;
    const work_cursor cursor = {worker, worker, share_begin(s, worker < shares ? worker : shares),
                                share_begin(s, worker < shares ? worker + 1 : shares)};
    return cursor;
}

DEVICE bool has_work(const gms_schedule_args *s, const work_cursor *cursor)
{
    return cursor->tile < s->whole_tiles || cursor->block < cursor->end;
}

/* Whole tiles come first, so that workers stay in step along k and share operands in L2. */
DEVICE work_item take_work(const gms_schedule_args *s, work_cursor *cursor)
{
    work_item item;
    uint32_t tile = cursor->tile;
    item.partial = tile >= s->whole_tiles;
    item.k_begin = 0;
    item.k_end = s->k_blocks.value;
    item.slot = 0;
    if (item.partial) {
        const uint32_t cut_tile = gms_divide(cursor->block, s->k_blocks);
        const uint32_t tile_begin = cut_tile * s->k_blocks.value;
        item.k_begin = cursor->block - tile_begin;
        if (cursor->end - tile_begin < item.k_end)
            item.k_end = cursor->end - tile_begin;
        item.slot = cursor->worker + cut_tile;
        cursor->block = tile_begin + item.k_end;
        tile = s->whole_tiles + cut_tile;
    } else {
        cursor->tile += s->workers;
    }
    item.tile = position_of_tile(s, tile);
    return item;
}

/* The address of element (row, col) of a slot whose elements take `bytes` each. */
DEVICE uint64_t slot_address(const gms_schedule_args *s, uint32_t slot, uint32_t row, uint32_t col,
                             uint32_t bytes)
{
    const uint32_t element = s->slots_along_n ? row * s->tile_n + col : col * s->tile_m + row;
    return s->slots + ((uint64_t)slot * s->tile_m * s->tile_n + element) * bytes;
}
