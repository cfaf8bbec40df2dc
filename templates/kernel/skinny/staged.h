/* The skinny loop's general form: both operands pass through a ring of stages in shared memory. */
#pragma once

#include "kernel/skinny/stream.h"

typedef struct operands {
    stream a, b;
} operands;

DEVICE tile_kind a_kind(void)
{
    const tile_kind kind = {TILE_M * TILE_K / VECTOR_ELEMENTS / THREADS, false};
    return kind;
}

/* Every block reads B, so L2 would serve it from a few crowded lines. Wide tiles of it overflow L1. */
DEVICE tile_kind b_kind(void)
{
    const tile_kind kind = {TILE_N * TILE_K / VECTOR_ELEMENTS / THREADS, TILE_N * TILE_K <= 4096};
    return kind;
}

DEVICE operands open_operands(const gms_skinny_args *args, region r, corner a, corner b)
{
    const operands in = {open_stream(&args->gemm.a, &args->a, a, r.rows),
                         open_stream(&args->gemm.b, &args->b, b, r.cols)};
    return in;
}

DEVICE void load_stage(const gms_skinny_args *args, operands *in, uint32_t stage, uint32_t k_block,
                       bool gathers)
{
    const uint32_t b_tile = stage + args->a.tile_bytes;
    if (!gathers && k_block < args->plain_blocks) {
        copy_tile(&in->a, &args->a, a_kind(), stage);
        copy_tile(&in->b, &args->b, b_kind(), b_tile);
    } else if (!gathers && !may_pass_end(&in->a, &args->a, a_kind()) &&
               !may_pass_end(&in->b, &args->b, b_kind())) {
        copy_clipped_tile(&in->a, &args->a, a_kind(), stage, block_depth(args, k_block));
        copy_clipped_tile(&in->b, &args->b, b_kind(), b_tile, block_depth(args, k_block));
    } else {
        gather_tile(&in->a, &args->a, a_kind(), stage, block_depth(args, k_block), gathers);
        gather_tile(&in->b, &args->b, b_kind(), b_tile, block_depth(args, k_block), gathers);
    }
    in->a.from += args->a.block_step;
    in->b.from += args->b.block_step;
}

DEVICE uint32_t line_pitch(uint32_t tile_rows, bool k_major)
{
    return (k_major ? (uint32_t)TILE_K : tile_rows) * ELEMENT_BYTES + VECTOR_BYTES;
}

DEVICE uint32_t tile_offset(uint32_t tile_rows, bool k_major, uint32_t row, uint32_t k)
{
    return (k_major ? row : k) * line_pitch(tile_rows, k_major) + (k_major ? k : row) * ELEMENT_BYTES;
}

#if LANE_RUN == ROW_ELEMENTS
#include "kernel/skinny/runs.h"
#else
#include "kernel/skinny/matrices.h"
#endif

DEVICE void multiply_stage(const gms_skinny_args *args, warp_sums *sums, uint32_t a_at, uint32_t b_at)
{
    if (args->a.order.k_major && args->b.order.k_major)
        multiply_in_order(sums, a_at, b_at, true, true);
    else if (args->a.order.k_major)
        multiply_in_order(sums, a_at, b_at, true, false);
    else if (args->b.order.k_major)
        multiply_in_order(sums, a_at, b_at, false, true);
    else
        multiply_in_order(sums, a_at, b_at, false, false);
}

/* Each turn starts the copy of one k block, and multiplies the one from STAGES - 1 turns before. */
DEVICE void sum_products(const gms_skinny_args *args, const work_item *item, operands *in, warp_sums *sums)
{
    const lane_offsets lane = offsets_of_lane(args, place_of_warp());
    const uint32_t stage_bytes = args->a.tile_bytes + args->b.tile_bytes;
    const uint32_t last_stage = shared_base() + (STAGES - 1) * stage_bytes;
    uint32_t filling = shared_base();
    bool gathers = args->always_gathers || in->a.starts_early || in->b.starts_early;
    ROLLED
    for (uint32_t k_block = item->k_begin; k_block < item->k_end + STAGES - 1; k_block++) {
        const uint32_t oldest = filling == last_stage ? shared_base() : filling + stage_bytes;
        const bool multiplies = k_block >= item->k_begin + STAGES - 1;
        if (multiplies) {
            copy_wait(STAGES - 2);
            if (args->a.order.shifts)
                settle_tile(&in->a, &args->a, a_kind(), oldest);
            if (args->b.order.shifts)
                settle_tile(&in->b, &args->b, b_kind(), oldest + args->a.tile_bytes);
            block_sync();
        }
        if (k_block < item->k_end)
            load_stage(args, in, filling, k_block, gathers);
        copy_commit();
        if (multiplies)
            multiply_stage(args, sums, oldest + lane.a, oldest + lane.b);
        filling = oldest;
        gathers = args->always_gathers;
    }
    block_sync(); /* the sums are about to take the stages' place */
}
