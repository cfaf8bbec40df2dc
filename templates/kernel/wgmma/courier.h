/* A consumer's courier is one thread of another warp. It has TMA bring C to the staging buffers before the
 * consumer fills them, and store D from them afterwards. */
#pragma once

#include "kernel/wgmma/staging.h"

/* Whole tiles go this way. Zero times a NaN would not be zero, so an alpha of zero does not. */
DEVICE bool has_courier(const gms_wgmma_args *args, const factors *f)
{
    return TILE_N >= 16 && args->way_out == GMS_WGMMA_BY_TMA && f->uses_sum;
}

DEVICE bool writes_bytes(const gms_wgmma_args *args)
{
    return SCALED_EPILOGUE && args->out.d.bits == 8;
}

/* Bytes leave in chunks of as many elements as words do. */
DEVICE bool writes_halves(const gms_wgmma_args *args)
{
    return writes_reals(args) && args->out.d.type != GMS_F32 && !writes_bytes(args);
}

/* The columns of the product that fill a buffer. */
DEVICE uint32_t chunk_span(const gms_wgmma_args *args)
{
    return (writes_halves(args) ? (uint32_t)HALF_COLUMNS : (uint32_t)SUM_COLUMNS)
           << (args->out.fused.gate == GMS_SIDE_N);
}

/* Its chunks are numbered in `turn`, which picks the buffer and the phase. */
typedef struct courier {
    const gms_wgmma_args *args;
    uint32_t consumer;
    uint32_t columns, chunks; /* of a chunk; of a tile */
    uint32_t boxes;           /* of a chunk: two for words along m, where a line holds only 32 rows */
    bool brings_c;
} courier;

typedef enum errand { PREFETCH_C, LOAD_C, STORE_D } errand;

/* In place of tma_store, for the first `lines` of a box. */
DEVICE void copy_box(const gms_wgmma_args *args, uint32_t buffer, int x, int y, int lines)
{
    const gms_box_shape *box = &args->d_box;
    const int64_t first = (int64_t)x * (args->out.d.bits / 8), left = box->d_width - first;
    const int width = left < box->width ? (int)left : box->width;
    ROLLED
    for (int line = 0; line < lines; line++) {
        const uint64_t to = args->out.d.address + (y + line) * box->d_stride + first;
        ROLLED
        for (int byte = 0, from = line * box->pitch; byte < width; byte += 16, from += 16)
            global_store_b128(to + byte, shared_load_b128(buffer + (from ^ (from / 8 & box->swizzle_mask))));
    }
}

/* Stores a box from line `y` on, as far as `end`, by putting the end of a window there. A store's coordinates
 * cannot be negative, so an early end needs a shorter window, and the earliest have none. */
DEVICE void store_up_to(const gms_wgmma_args *args, uint32_t buffer, int x, int y, int end)
{
    const bool is_early = end < GMS_WGMMA_WINDOW;
    const int height = is_early ? GMS_WGMMA_SHORT_WINDOW : GMS_WGMMA_WINDOW;
    if (end < height) {
        copy_box(args, buffer, x, y, end - y);
        return;
    }
    ROLLED
    for (int line = y; line < end && line < y + args->d_box.lines; line += height) {
        const int lines = lines_in_window(line, end, height);
        tma_store(is_early ? &args->d_tail_map : &args->d_map, x, height - lines, line + lines - height,
                  buffer + (line - y) * args->d_box.pitch, args->d_policy);
    }
}

DEVICE void move_chunk(const courier *c, tile_position origin, uint32_t chunk, uint32_t turn, errand errand)
{
    const gms_wgmma_args *args = c->args;
    const bool along_n = args->d_along_n;
    tile_position at = c->columns == SUM_COLUMNS    ? chunk_origin(origin, chunk, SUM_COLUMNS)
                       : c->columns == HALF_COLUMNS ? chunk_origin(origin, chunk, HALF_COLUMNS)
                                                    : chunk_origin(origin, chunk, 2 * HALF_COLUMNS);
    const bool is_tail = at.n + c->columns > origin.n + TILE_N;
    at.m >>= args->out.fused.gate == GMS_SIDE_M;
    at.n >>= args->out.fused.gate == GMS_SIDE_N;
    const int y = (int)(along_n ? at.m : at.n), z = errand == STORE_D || args->c_batched ? (int)at.batch : 0;
    ROLLED
    for (uint32_t box = 0; box < c->boxes; box++) {
        const uint32_t buffer = staging_address(c->consumer, turn % 2) + box * CHUNK_BYTES / 2;
        const int x = (int)(along_n ? at.n : at.m + 32 * box);
        if (errand == PREFETCH_C)
            tma_prefetch(&args->c_map, x, y, z);
        else if (errand == LOAD_C)
            tma_load(buffer, &args->c_map, x, y, z, ready_barrier(c->consumer, turn % 2), L2_EVICT_NORMAL);
        else if (GROUPED && !is_grouped(args, GMS_AXIS_K))
            store_up_to(args, buffer, x, y, (int)at.end);
        else
            tma_store(is_tail ? &args->d_tail_map : &args->d_map, x, y, z, buffer, args->d_policy);
    }
}

/* Hands a buffer that TMA has finished reading back to the consumer. */
DEVICE void offer_buffer(const courier *c, tile_position origin, uint32_t chunk, uint32_t turn)
{
    barrier_arrive_expecting(ready_barrier(c->consumer, turn % 2), c->brings_c ? CHUNK_BYTES : 0);
    if (c->brings_c)
        move_chunk(c, origin, chunk, turn, LOAD_C);
}

DEVICE void deliver_tile(const courier *c, tile_position origin, uint32_t first_turn)
{
    ROLLED
    for (uint32_t chunk = 0; chunk < c->chunks; chunk++) {
        if (chunk < 2)
            offer_buffer(c, origin, chunk, first_turn + chunk);
        else if (c->brings_c)
            move_chunk(c, origin, chunk, 0, PREFETCH_C);
    }
    ROLLED
    for (uint32_t chunk = 0; chunk < c->chunks; chunk++) {
        const uint32_t turn = first_turn + chunk;
        barrier_wait(written_barrier(c->consumer, turn % 2), turn / 2 % 2);
        move_chunk(c, origin, chunk, turn, STORE_D);
        tma_store_commit();
        tma_store_wait(0);
        if (chunk + 2 < c->chunks)
            offer_buffer(c, origin, chunk + 2, turn + 2);
    }
}

/* Between the products of a list, a courier and its consumer exchange empty chunks. Each then knows that the
 * other has finished with the buffers, and their barriers' phases are as at the start. */
enum { TURNS_TO_START_OVER = 4 };

DEVICE void end_deliveries(uint32_t consumer, uint32_t turn)
{
    ROLLED
    do {
        barrier_arrive(ready_barrier(consumer, turn % 2));
        barrier_wait(written_barrier(consumer, turn % 2), turn / 2 % 2);
    } while (++turn % TURNS_TO_START_OVER != 0);
}

DEVICE void deliver(const gms_wgmma_args *args, uint32_t consumer)
{
    wait_for_predecessor();
    const factors f = load_factors(&args->out);
    if (!has_courier(args, &f)) {
        ignore_work(args);
        if (LISTED)
            end_deliveries(consumer, 0);
        return;
    }
    const uint32_t span = chunk_span(args);
    const bool two_boxes =
        !writes_halves(args) && !writes_bytes(args) && !args->d_along_n && args->out.fused.gate != GMS_SIDE_M;
    const courier c = {args,
                       consumer,
                       span,
                       span == SUM_COLUMNS    ? (uint32_t)SUM_CHUNKS
                       : span == HALF_COLUMNS ? (uint32_t)HALF_CHUNKS
                                              : SLABS * ((SLAB_HALF_CHUNKS + 1U) / 2),
                       two_boxes ? 2U : 1U,
                       f.uses_c};
    uint32_t turn = 0;
    work_cursor cursor = first_block_work(args);
    for (uint32_t count = 0; has_whole_tile(args, &cursor, 0); count++) {
        work_item item = take_block_work(args, &cursor);
        if (PING_PONG && count % 2 != consumer)
            continue;
        item.tile.m += first_row_of(consumer);
        deliver_tile(&c, item.tile, turn);
        turn += c.chunks;
    }
    if (LISTED)
        end_deliveries(consumer, turn);
    else /* Tiles that are cut along k come last, and use the buffers without a courier. */
        barrier_arrive(ready_barrier(consumer, turn % 2));
}
