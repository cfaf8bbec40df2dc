/* Real sums leave as those of the wgmma loop do. complex_results.h gives the same names. */
#pragma once

#include "kernel/wgmma/finish.h"
#include "kernel/wide/fragments.h"

typedef stager writer;

DEVICE writer writer_of(const gms_wgmma_args *tiles, const ring *r, uint32_t consumer, uint32_t warp,
                        uint32_t lane)
{
    return stager_of(tiles, r, consumer, warp, lane);
}

DEVICE void prepare_tile(const writer *w, const work_item *item)
{
    if (w->f.uses_c && w->args->way_out == GMS_WGMMA_GENERAL && !item->partial)
        prefetch_c(w, item->tile);
}

DEVICE void write_tile(writer *w, float sums[PARTS][SLAB_SUMS], const work_item *item,
                       const work_cursor *rest)
{
    held_results held;
    forget_addresses(w);
    store_tile(w, sums, item, rest, &held);
}
