/* Where the tensor cores' own sums are too coarse, they sum each k block from zero, and the consumer adds
 * that to its accumulators in f32: times the block's scales, if the operands have any. */
#pragma once

#include "kernel/wgmma/lines.h"

/* A wide tile has one scale of B for all its columns. If it has one slab, the lanes that would hold a second
 * slab's scales can hold those of the odd columns, which come from a gated B's other half. */
enum {
    SCALES_COLUMNS = (int)TILE_N <= GMS_WGMMA_WIDEST_COLUMN_SCALED,
    SCALES_HALVES = !SCALES_COLUMNS && GMS_WGMMA_SCALES_HALVES(SLABS * SLAB, TILE_N),
    SCALE_WORDS = SCALES_COLUMNS ? (int)LANE_COLUMNS : 1
};

/* This lane's scales are loaded one k block ahead. */
typedef struct scaler {
    uint64_t a, b[SCALE_WORDS]; /* the addresses of those of the first k */
    line_words next;
    bool may_scale; /* a constant */
} scaler;

DEVICE bool has_block_scales(const stager *s)
{
    return (s->args->a_scales.address | s->args->b_scales.address) != 0;
}

DEVICE bool scales_halves(const stager *s)
{
    return SCALES_HALVES && s->args->out.fused.gate == GMS_SIDE_N;
}

DEVICE uint32_t load_block_scale(const gms_block_scales *scales, uint64_t first, uint32_t k_block)
{
    const int64_t index = gms_divide(k_block * TILE_K, scales->block_k) * scales->k_stride;
    return scales->address ? global_load_b32(first + 4 * index) : f32_bits(1.0F);
}

DEVICE void load_next_scales(const stager *s, scaler *scales, uint32_t k_block)
{
    scales->next.row = load_block_scale(&s->args->a_scales, scales->a, k_block);
    UNROLL
    for (int i = 0; i < SCALE_WORDS; i++)
        scales->next.cols[i] = load_block_scale(&s->args->b_scales, scales->b[i], k_block);
}

DEVICE scaler start_scaling(const stager *s, const work_item *item, bool may_scale)
{
    const gms_block_scales *a = &s->args->a_scales, *b = &s->args->b_scales;
    const gms_fused_args *fused = &s->args->out.fused;
    const tile_position tile = item->tile;
    scaler scales = {0};
    scales.next.row = scales.next.cols[0] = f32_bits(1.0F);
    scales.may_scale = may_scale;
    if (!may_scale || !has_block_scales(s))
        return scales;
    scales.a =
        a->address + gms_scale_offset(a, tile.batch,
                                      (uint32_t)gms_source_line(fused, GMS_SIDE_M, row_of_lane(s, tile)), 0);
    UNROLL
    for (int i = 0; i < SCALE_WORDS; i++) {
        const uint32_t col = SCALES_COLUMNS
                                 ? col_of_lane(s, tile, i)
                                 : at_most(tile.n + (scales_halves(s) ? s->lane / 16 : 0), s->args->n);
        scales.b[i] = b->address +
                      gms_scale_offset(b, tile.batch, (uint32_t)gms_source_line(fused, GMS_SIDE_N, col), 0);
    }
    load_next_scales(s, &scales, item->k_begin);
    return scales;
}

DEVICE uint32_t scale_product(uint32_t a, uint32_t b)
{
    return f32_bits(f32_multiply(f32_from_bits(a), f32_from_bits(b)));
}

/* The scales of the k block that was loaded last. Any later, their product would wait for the next loads too.
 */
DEVICE line_words last_scales(const scaler *scales)
{
    line_words now = scales->next;
    if (!SCALES_COLUMNS && scales->may_scale)
        now.row = opaque(scale_product(now.row, now.cols[0]));
    return now;
}

/* The same for the item's k block number `block`, after which it loads the next one's. */
DEVICE line_words take_scales(const stager *s, scaler *scales, const work_item *item, uint32_t block)
{
    const line_words now = last_scales(scales);
    if (scales->may_scale && has_block_scales(s) && item->k_begin + block + 1 < item->k_end)
        load_next_scales(s, scales, item->k_begin + block + 1);
    return now;
}

/* Of a thread's two rows, in the even columns and in the odd. They are fetched while wgmma runs. */
typedef struct row_scales {
    uint32_t at[2][2];
    bool apply;
} row_scales;

DEVICE row_scales scales_of_rows(const stager *s, const line_words *scales, int slab, bool may_scale)
{
    /* A wide tile has no registers for two paths in one loop, and multiplies by 1 instead. */
    row_scales rows = {{{0}}, may_scale && (!SCALES_COLUMNS || has_block_scales(s))};
    UNROLL
    for (int row = 0; row < 2 && may_scale; row++) {
        rows.at[row][0] = row_word(s, scales, slab, row);
        rows.at[row][1] = SCALES_HALVES ? row_word(s, scales, scales_halves(s), row) : rows.at[row][0];
    }
    return rows;
}

/* Only the first `width` columns, a constant. The partial sums must have been waited for. */
DEVICE void promote(const stager *s, number sums[SLAB_SUMS], number partial[SLAB_SUMS],
                    const line_words *scales, const row_scales *rows, int width)
{
    pin_slab(partial, width);
    if (!rows->apply) {
        UNROLL
        for (int i = 0; i < width / 2; i++)
            sums[i] = number_add(sums[i], partial[i]);
    } else {
        UNROLL
        for (int col = 0; col < width / 4; col++) {
            const uint32_t word = SCALES_COLUMNS ? col_word(s, scales, col) : 0;
            UNROLL
            for (int row = 0; row < 2; row++) {
                const int i = sum_index(row, col);
                const uint32_t scale =
                    SCALES_COLUMNS ? scale_product(rows->at[row][0], word) : rows->at[row][col % 2];
                sums[i] = number_fma(f32_from_bits(scale), partial[i], sums[i]);
            }
        }
    }
    pin_slab(sums, width);
}
