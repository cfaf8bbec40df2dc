/* Sends a consumer's finished sums out by the epilogue that suits them. */
#pragma once

#include "kernel/wgmma/fused_chunks.h"
#include "kernel/wgmma/general_epilogue.h"
#include "kernel/wgmma/row_epilogue.h"
#include "kernel/wgmma/tma_epilogue.h"

/* Comes first, or every epilogue's addresses are worked out before the first tile, and fill the registers. */
DEVICE void forget_addresses(stager *s)
{
    s->lane = opaque(s->lane);
    s->warp = opaque(s->warp);
}

/* The ways out that share one rolled loop. Sums are still to be fused if `by_chunks`, with this `alpha`. */
DEVICE void store_chunks(stager *s, number sums[SLABS][SLAB_SUMS], const work_item *item,
                         const work_cursor *rest, bool couriered, bool by_chunks, float alpha)
{
    const bool plain = couriered && !item->partial;
    if (item->partial) { /* whole tiles came first, and may not have left the buffers yet */
        if (couriered)
            acquire_buffer(s);
        staging_sync(s);
    }
    chunk_inputs inputs = load_chunk_inputs(s, item->tile, 0);
    ROLLED
    for (uint32_t chunk = 0; chunk < SUM_CHUNKS; chunk++) {
        number picked[CHUNK_WORDS];
        pick_sums(sums, chunk, picked);
        if (by_chunks && activate_chunk(s, picked, item->tile, chunk, alpha, &inputs))
            continue;
        if (plain && writes_bytes(s->args))
            store_byte_chunk(s, picked);
        else if (plain)
            store_word_chunk(s, picked);
        else
            store_sum_chunk(s, picked, item, chunk, chunk + 1 < SUM_CHUNKS || has_block_work(s->args, rest));
    }
}

DEVICE void store_tile(stager *s, number sums[SLABS][SLAB_SUMS], const work_item *item,
                       const work_cursor *rest, held_results *held)
{
    const bool couriered = has_courier(s->args, &s->f), plain = couriered && !item->partial;
    const bool by_rows = stores_rows(s->args, &s->f) && !item->partial;
    const bool by_chunks = is_fused(&s->args->out) && s->args->fuses_by_chunks && plain;
    const float alpha = CAN_FUSE ? start_fusing(s, sums, item->tile, plain || by_rows) : 1;
    if (UNROLLS) /* where the most is unrolled; elsewhere a pin disturbs the main loop */
        pin_tile(sums);
    if (RARELY(UNROLLS && plain && is_gated(&s->args->out) && !by_chunks)) {
        store_gated_halves(s, sums, item->tile, alpha);
    } else if (!RARELY(!plain || !writes_halves(s->args) || by_chunks)) {
        const bool hold = HELD_CHUNKS > 0 && has_whole_tile(s->args, rest, HELD_CHUNKS);
        if (RARELY(s->f.uses_c)) {
            store_halves(s, sums, HALF_CHUNKS, true);
        } else {
            store_halves(s, sums, hold ? (int)FIRST_HELD : (int)HALF_CHUNKS, false);
            if (hold) {
                hold_results(s, held, sums);
                return;
            }
        }
    } else if (by_rows) {
        store_rows(s, sums, item->tile);
    } else {
        store_chunks(s, sums, item, rest, couriered, by_chunks, alpha);
    }
    hold_nothing(held);
}
