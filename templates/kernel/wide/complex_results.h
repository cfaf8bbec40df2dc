/* Complex sums leave straight from registers: a lane holds both parts of each, and a warp's stores fill
 * whole sectors in either order of D. */
#pragma once

#include "kernel/epilogue.h"
#include "kernel/wide/fragments.h"

enum {
    CHUNK_GROUPS = TILE_N < 32 ? TILE_N / 8 : 4, /* of 8 columns, which leave at a time */
    CHUNK_PAIRS = 2 * CHUNK_GROUPS,              /* of neighbours in a row, for each lane */
    CHUNKS = TILE_N / 8 / CHUNK_GROUPS
};

typedef struct writer {
    const gms_wgmma_args *args;
    factors f;
} writer;

DEVICE writer writer_of(const gms_wgmma_args *tiles, const ring *r, uint32_t consumer, uint32_t warp,
                        uint32_t lane)
{
    (void)r, (void)consumer, (void)warp, (void)lane;
    const writer w = {tiles, load_factors(&tiles->out)};
    return w;
}

DEVICE void deliver(const gms_wgmma_args *tiles, uint32_t consumer)
{
    (void)tiles, (void)consumer;
}

typedef struct chunk {
    number at[CHUNK_PAIRS][2];
} chunk;

/* As pick_sums does for real sums. */
DEVICE chunk pick_chunk(float sums[PARTS][SLAB_SUMS], uint32_t index)
{
    chunk picked;
    UNROLL
    for (int c = 0; c < CHUNKS; c++) {
        if (c > 0 && opaque(index) != (uint32_t)c)
            continue;
        UNROLL
        for (int i = 0, from = 2 * CHUNK_PAIRS * c; i < 2 * CHUNK_PAIRS; i++, from++)
            picked.at[i / 2][i % 2] = number_of_parts(sums[0][from], sums[1][from]);
        pin_f32(&picked.at[0][0].real);
    }
    return picked;
}

/* Where a lane's numbers of a chunk lie, and how many rows and columns from its first on are inside D. */
typedef struct grid {
    uint64_t first;
    int64_t row_step, col_step;
    int rows, cols;
} grid;

DEVICE grid grid_of(const writer *w, const gms_view *view, uint64_t matrix, corner at)
{
    const grid g = {element_address(view, matrix, at.row, at.col), view->row_stride * (view->bits / 8),
                    view->col_stride * (view->bits / 8), (int)w->args->m - (int)at.row,
                    (int)w->args->n - (int)at.col};
    return g;
}

DEVICE bool holds(const grid *g, int pair, int i)
{
    return pair % 2 * 8 < g->rows && pair / 2 * 8 + i < g->cols;
}

DEVICE uint64_t address_in(const grid *g, int pair, int i)
{
    return g->first + pair % 2 * 8 * g->row_step + (pair / 2 * 8 + i) * g->col_step;
}

/* `type` is a constant, here and below. All the loads are in flight together. */
DEVICE void add_c_as(int type, const writer *w, const grid *g, chunk *results)
{
    chunk c;
    UNROLL
    for (int i = 0; i < 2 * CHUNK_PAIRS; i++)
        c.at[i / 2][i % 2] =
            holds(g, i / 2, i % 2) ? number_load(address_in(g, i / 2, i % 2), type) : number_zero();
    UNROLL
    for (int i = 0; i < 2 * CHUNK_PAIRS; i++) {
        const number x = c.at[i / 2][i % 2];
        results->at[i / 2][i % 2] =
            add_c(&w->f, results->at[i / 2][i % 2], w->args->out.c.conjugate ? number_conjugate(x) : x);
    }
}

/* Neighbouring lanes trade pairs of cf16, so that each has 16 bytes of one group, and a row leaves 64 bytes
 * at a time. */
DEVICE void store_rows_of_halves(const grid *g, const chunk *results)
{
    const uint32_t lane = thread_index() % WARP_LANES;
    const bool odd = lane % 2;
    UNROLL
    for (int turn = 0; turn < CHUNK_PAIRS / 2; turn++) {
        const int pair = turn / 2 * 4 + turn % 2;
        b128 v;
        UNROLL
        for (int i = 0; i < 2; i++) {
            const number x = results->at[pair][i], y = results->at[pair + 2][i];
            const uint32_t own = f16_pair(x.real, x.imag), next = f16_pair(y.real, y.imag);
            const uint32_t traded = warp_shuffle(odd ? own : next, lane ^ 1);
            v.word[i] = odd ? traded : own;
            v.word[2 + i] = odd ? next : traded;
        }
        global_store_b128(g->first + pair % 2 * 8 * g->row_step + 4 * (pair / 2 * 8 + (odd ? 6 : 0)), v);
    }
}

DEVICE void store_rows_of_words(const grid *g, const chunk *results)
{
    UNROLL
    for (int pair = 0; pair < CHUNK_PAIRS; pair++) {
        const run both = {{results->at[pair][0], results->at[pair][1]}};
        global_store_b128(g->first + pair % 2 * 8 * g->row_step + 8 * (pair / 2 * 8), both.bits);
    }
}

/* Whether all the warp's first `pairs` exist, in rows that vectors can store. */
DEVICE bool takes_vectors(const grid *g, int type, int pairs)
{
    const int bytes = type == GMS_CF16 ? 4 : 8;
    const uint64_t row_start = g->first - thread_index() % 4 * 2 * bytes;
    return !warp_any(!holds(g, pairs - 1, 1) || g->col_step != bytes || row_start % 16 != 0);
}

DEVICE void store_rows_as(int type, const grid *g, const chunk *results)
{
    if (type == GMS_CF16)
        store_rows_of_halves(g, results);
    else
        store_rows_of_words(g, results);
}

/* The usual case, unrolled: with a short k, the general way's instructions take longer than the products. */
DEVICE void store_plain_tile(grid g, float alpha, float sums[PARTS][SLAB_SUMS])
{
    UNROLL
    for (int index = 0; index < CHUNKS; index++, g.first += 8 * CHUNK_GROUPS * ELEMENT_BYTES) {
        chunk results;
        UNROLL
        for (int i = 0, from = 2 * CHUNK_PAIRS * index; i < 2 * CHUNK_PAIRS; i++, from++)
            results.at[i / 2][i % 2] =
                number_multiply(number_of_parts(alpha, 0), number_of_parts(sums[0][from], sums[1][from]));
        store_rows_as(INPUT_TYPE, &g, &results);
    }
}

DEVICE void store_chunk_as(int type, const grid *g, const chunk *results)
{
    if (takes_vectors(g, type, CHUNK_PAIRS)) {
        store_rows_as(type, g, results);
        return;
    }
    UNROLL
    for (int i = 0; i < 2 * CHUNK_PAIRS; i++)
        if (holds(g, i / 2, i % 2))
            number_store(address_in(g, i / 2, i % 2), type, results->at[i / 2][i % 2]);
}

DEVICE void store_planes(const writer *w, destination to, corner at, const chunk *results)
{
    ROLLED
    for (uint32_t pair = 0; pair < CHUNK_PAIRS; pair++) {
        number picked[2] = {results->at[0][0], results->at[0][1]};
        UNROLL
        for (uint32_t i = 2; i < 2 * CHUNK_PAIRS; i++)
            picked[i % 2] = opaque(pair) == i / 2 ? results->at[i / 2][i % 2] : picked[i % 2];
        const int64_t row = at.row + pair % 2 * 8, col = at.col + pair / 2 * 8;
        if (row < w->args->m && col < w->args->n)
            store_line_by_whole_formula(&w->args->out, &w->f, to, row, col, true, picked, 2,
                                        col + 1 < w->args->n ? 2 : 1);
    }
}

DEVICE grid grid_of_slot(const writer *w, uint32_t slot, corner at)
{
    const gms_schedule_args *schedule = &w->args->schedule;
    const uint64_t origin = slot_address(schedule, 0, 0, 0, NUMBER_BYTES);
    grid g = grid_of(w, &w->args->out.d, 0, at);
    g.first = slot_address(schedule, slot, at.row % TILE_M, at.col % TILE_N, NUMBER_BYTES);
    g.row_step = (int64_t)(slot_address(schedule, 0, 1, 0, NUMBER_BYTES) - origin);
    g.col_step = (int64_t)(slot_address(schedule, 0, 0, 1, NUMBER_BYTES) - origin);
    return g;
}

DEVICE void finish_chunk(const writer *w, destination to, corner at, chunk *results)
{
    const gms_view *c = &w->args->out.c;
    UNROLL
    for (int i = 0; i < 2 * CHUNK_PAIRS; i++)
        results->at[i / 2][i % 2] = scale_sum(&w->f, results->at[i / 2][i % 2]);
    if (!w->f.uses_c)
        return;
    const grid g = grid_of(w, c, to.c, at);
    if (INPUT_TYPE == GMS_CF16 && c->type == GMS_CF16)
        add_c_as(GMS_CF16, w, &g, results);
    else
        add_c_as(GMS_CF32, w, &g, results);
}

/* Brings the tile's C to L2 while it multiplies. */
DEVICE void prepare_tile(const writer *w, const work_item *item)
{
    if (!w->f.uses_c || item->partial)
        return;
    const gms_view *c = &w->args->out.c;
    const grid g = grid_of(w, c, matrix_address(c, item->tile.batch), corner_of(item));
    const int i = (int)thread_index() / 4 % 2; /* alternating by row reaches every sector, in either order */
    ROLLED
    for (int pair = 0; pair < SLAB_SUMS / 2; pair++)
        if (holds(&g, pair, i))
            prefetch_l2(address_in(&g, pair, i));
    warp_sync();
}

DEVICE void write_tile(writer *w, float sums[PARTS][SLAB_SUMS], const work_item *item,
                       const work_cursor *rest)
{
    (void)rest;
    const gms_epilogue_args *out = &w->args->out;
    corner at = corner_of(item);
    const destination to = destination_of(out, &w->f, at.batch);
    const grid whole = grid_of(w, &out->d, to.d, at);
    if (!item->partial && w->f.uses_sum && w->f.alpha.imag == 0 && !w->f.uses_c &&
        out->d.type == INPUT_TYPE && !needs_whole_formula(out) &&
        takes_vectors(&whole, INPUT_TYPE, CHUNKS * CHUNK_PAIRS)) {
        store_plain_tile(whole, w->f.alpha.real, sums);
        return;
    }
    ROLLED
    for (uint32_t index = 0; index < CHUNKS; index++, at.col += 8 * CHUNK_GROUPS) {
        chunk results = pick_chunk(sums, index);
        if (needs_whole_formula(out) && !item->partial) {
            store_planes(w, to, at, &results);
            continue;
        }
        if (!item->partial)
            finish_chunk(w, to, at, &results);
        const grid g = item->partial ? grid_of_slot(w, item->slot, at) : grid_of(w, &out->d, to.d, at);
        if (INPUT_TYPE == GMS_CF16 && out->d.type == GMS_CF16 && !item->partial)
            store_chunk_as(GMS_CF16, &g, &results);
        else
            store_chunk_as(GMS_CF32, &g, &results);
    }
}
