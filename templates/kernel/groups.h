/* The part of the tile scheduler that finds the group of a tile. Tiles are numbered group by group. */
#pragma once

#include "kernel/bounds.h"
#include "kernel/scheduler.h"

/* Stands at one group, and only moves on. */
typedef struct group_cursor {
    uint32_t next;       /* the group after it */
    uint32_t begin, end; /* along the axis */
    uint32_t first_tile, end_tile;
} group_cursor;

DEVICE uint32_t steps_to_cover(uint32_t length, gms_divisor step)
{
    return gms_divide(length + step.value - 1, step);
}

DEVICE uint32_t load_group_end(const gms_group_schedule *g, uint32_t group)
{
    const int32_t end = (int32_t)global_load_b32(g->of.ends + 4 * (uint64_t)group);
    return end > g->of.origin ? least_of((uint32_t)end - (uint32_t)g->of.origin, g->size) : 0;
}

DEVICE void enter_next_group(const gms_schedule_args *s, group_cursor *at)
{
    const gms_group_schedule *g = &s->groups;
    at->begin = at->end;
    at->end = most_of(at->end, load_group_end(g, at->next));
    at->first_tile = at->end_tile;
    if (at->next++ >= g->of.skipped)
        at->end_tile += g->of.axis == GMS_AXIS_K
                            ? s->matrix_tiles.value
                            : steps_to_cover(at->end - at->begin, g->tile) * g->tiles_across;
}

/* The largest, or the sum, of `carried` and the earlier lanes' values. */
DEVICE uint32_t scan_earlier_lanes(uint32_t value, uint32_t carried, bool largest)
{
    const uint32_t lane = thread_index() % WARP_LANES;
    value = warp_shuffle(value, (lane - 1) % WARP_LANES);
    value = lane == 0 ? carried : value;
    UNROLL
    for (uint32_t distance = 1; distance < WARP_LANES; distance *= 2) {
        const uint32_t earlier = warp_shuffle(value, (lane - distance) % WARP_LANES);
        if (lane >= distance)
            value = largest ? most_of(value, earlier) : value + earlier;
    }
    return value;
}

/* Each lane counts the tiles of one stretch of groups. The cursor moves to just before the last stretch
 * that does not start after `tile`. */
DEVICE void skip_stretches(const gms_schedule_args *s, group_cursor *at, uint32_t tile)
{
    const gms_group_schedule *g = &s->groups;
    const uint32_t first = least_of(at->next + thread_index() % WARP_LANES * g->stretch, g->count);
    const uint32_t last = least_of(first + g->stretch, g->count);
    uint32_t reach = 0;
    ROLLED
    for (uint32_t group = first; group < last; group++)
        reach = most_of(reach, load_group_end(g, group));
    const uint32_t begin = scan_earlier_lanes(reach, at->end, true);

    group_cursor own = {first, begin, begin, 0, 0};
    ROLLED
    while (own.next < last)
        enter_next_group(s, &own);
    const uint32_t first_tile = scan_earlier_lanes(own.end_tile, at->end_tile, false);

    uint32_t lane = 0;
    UNROLL
    for (uint32_t distance = WARP_LANES / 2; distance > 0; distance /= 2)
        lane += warp_shuffle(first_tile, lane + distance) <= tile ? distance : 0;
    at->next = warp_shuffle(first, lane);
    at->end = warp_shuffle(begin, lane);
    at->end_tile = warp_shuffle(first_tile, lane);
}

/* Moves on to the group that holds `tile`; false if none does. The whole warp calls it. */
DEVICE bool find_group(const gms_schedule_args *s, group_cursor *at, uint32_t tile)
{
    ROLLED
    while (tile >= at->end_tile && at->next < s->groups.count) {
        skip_stretches(s, at, tile);
        const uint32_t last = least_of(at->next + s->groups.stretch, s->groups.count);
        ROLLED
        while (tile >= at->end_tile && at->next < last)
            enter_next_group(s, at);
    }
    return tile < at->end_tile;
}

/* Pieces take turns to come first, so that no worker gets only the longer ones. */
DEVICE tile_position position_in_group(const gms_group_schedule *g, const group_cursor *at, uint32_t tile)
{
    const uint32_t pieces = steps_to_cover(at->end - at->begin, g->tile);
    const uint32_t first_of_band = (tile - at->first_tile) / (g->band * g->tiles_across) * g->band;
    const uint32_t in_band = tile - at->first_tile - first_of_band * g->tiles_across;
    const uint32_t height = least_of(g->band, pieces - first_of_band);
    const uint32_t across = in_band / height, piece = first_of_band + (in_band + across) % height;

    const uint32_t grains = steps_to_cover(at->end - at->begin, g->grain);
    const uint32_t each = grains / pieces, longer = grains % pieces;
    const uint32_t begin = at->begin + (piece * each + least_of(piece, longer)) * g->grain.value;
    const tile_position found = {g->of.axis == GMS_AXIS_N ? across : 0, g->of.axis == GMS_AXIS_M ? across : 0,
                                 at->next - 1 - g->of.skipped, begin,
                                 least_of(begin + (each + (piece < longer)) * g->grain.value, at->end)};
    return found;
}

/* Takes the worker's next item, if it has one. `group` starts as zeros. The whole warp calls it, after
 * wait_for_predecessor. */
DEVICE bool take_group_work(const gms_schedule_args *s, work_cursor *cursor, group_cursor *group,
                            work_item *item)
{
    if (!find_group(s, group, cursor->tile))
        return false;
    item->partial = false;
    item->k_begin = item->slot = 0;
    if (s->groups.of.axis == GMS_AXIS_K) {
        item->tile = position_of_tile(s, cursor->tile);
        item->tile.begin = group->begin;
        item->tile.end = group->end;
        item->k_end = steps_to_cover(group->end - group->begin, s->groups.tile);
    } else {
        item->tile = position_in_group(&s->groups, group, cursor->tile);
        item->k_end = s->k_blocks.value;
    }
    cursor->tile += s->workers;
    return true;
}

/* ---- For a loop whose kernels run with groups and without ---- */

/* A kernel with no registers for them defines this as 0. */
#ifndef TAKES_GROUPS
#define TAKES_GROUPS 1
#endif

DEVICE bool take_any_work(const gms_schedule_args *s, work_cursor *cursor, group_cursor *group,
                          work_item *item)
{
    if (TAKES_GROUPS && s->groups.of.axis)
        return take_group_work(s, cursor, group, item);
    if (!has_work(s, cursor))
        return false;
    *item = take_work(s, cursor);
    return true;
}

/* A tile's first element along an axis, and where its matrix or its piece of a group ends. */
typedef struct span {
    int64_t begin, end;
} span;

DEVICE span span_along(const gms_schedule_args *s, tile_position tile, uint32_t axis, int64_t begin,
                       int64_t end)
{
    const bool grouped = TAKES_GROUPS && s->groups.of.axis == axis;
    const span along = {grouped ? (int64_t)tile.begin : begin, grouped ? (int64_t)tile.end : end};
    return along;
}

DEVICE span span_of_rows(const gms_schedule_args *s, tile_position tile, int64_t m)
{
    return span_along(s, tile, GMS_AXIS_M, (int64_t)tile.m * s->tile_m, m);
}

DEVICE span span_of_cols(const gms_schedule_args *s, tile_position tile, int64_t n)
{
    return span_along(s, tile, GMS_AXIS_N, (int64_t)tile.n * s->tile_n, n);
}

/* Of the whole tile, whose k blocks count from its beginning. */
DEVICE span span_of_k(const gms_schedule_args *s, tile_position tile, int64_t k)
{
    return span_along(s, tile, GMS_AXIS_K, 0, k);
}
