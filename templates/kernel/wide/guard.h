/* Turns sums of scaled pieces into true sums. Those that pieces cannot give are computed again from the
 * whole operands, by f64 multiply-adds: an Inf or a NaN anywhere, and any overflow, leaves a sum that is not
 * finite. The f64 instruction has wgmma's layout of sums, so a warp repairs 8 columns at a time in place. */
#pragma once

#include "kernel/views.h"
#include "kernel/wide/fragments.h"

enum {
    GROUP_SUMS = 4, /* of a lane, in 8 columns */
    GROUPS = SLAB_SUMS / GROUP_SUMS,
    REPAIR_K = 32 / PARTS, /* whose loads are in flight together */
    /* A number that is too small for two f16 pieces is off by up to 2^-25, and its product by 2^-10. */
    SMALLEST_TRUSTED_SUM = 1 << 11
};

DEVICE int32_t row_range(const gms_wide_args *args, corner at, int half)
{
    return load_range(&args->a_ranges, PIECES, at.batch, at_most(at.row + 8 * half, args->tiles.m));
}

DEVICE float magnitude_of(float x)
{
    return f32_from_bits(f32_bits(x) & 0x7FFFFFFF);
}

DEVICE bool is_finite(float x)
{
    return magnitude_of(x) <= 0x1.FFFFFEp127F;
}

/* A bit for each sum whose products may all be small. Random products cancel now and then, but hardly ever
 * both in the whole sum and in its last block. */
DEVICE uint64_t find_small_sums(const float sums[SLAB_SUMS], const float last_block[SLAB_SUMS])
{
    uint64_t small = 0;
    UNROLL
    for (int i = 0; i < SLAB_SUMS && (int)PIECES == GMS_F16_PIECES; i++)
        if (magnitude_of(sums[i]) < SMALLEST_TRUSTED_SUM &&
            magnitude_of(last_block[i]) < SMALLEST_TRUSTED_SUM)
            small |= 1ULL << i;
    return small;
}

/* Returns a bit for each sum that cannot be trusted. */
DEVICE uint64_t unscale_sums(const gms_wide_args *args, corner at, uint64_t small,
                             float sums[PARTS][SLAB_SUMS])
{
    const int32_t rows[2] = {row_range(args, at, 0), row_range(args, at, 1)};
    int32_t cols[2 * GROUPS];
    UNROLL
    for (int i = 0; i < 2 * GROUPS; i++)
        cols[i] = load_range(&args->b_pieces.ranges, PIECES, at.batch,
                             at_most(at.col + i / 2 * 8 + i % 2, args->tiles.n));
    uint64_t doubts = 0;
    UNROLL
    for (int i = 0; i < PARTS * SLAB_SUMS; i++) {
        const int index = i % SLAB_SUMS;
        const int32_t row = rows[index / 2 % 2], col = cols[index / 4 * 2 + index % 2];
        float *sum = &sums[i / SLAB_SUMS][index];
        if (!is_finite(*sum) || ((row | col) & GMS_RANGE_WIDE && small >> index & 1))
            doubts |= 1ULL << index;
        /* Two scales together can lie beyond f32's range. */
        const int32_t exponent = -(row >> 1) - (col >> 1),
                      half = (int)PIECES == GMS_F16_PIECES ? exponent >> 1 : 0;
        *sum = f32_multiply(f32_multiply(*sum, power_of_two(half)), power_of_two(exponent - half));
    }
    return doubts;
}

/* A row of A or B, from this lane's first k on. */
typedef struct walker {
    uint64_t address;
    int64_t step, to_imaginary;
    float imaginary_sign;
} walker;

DEVICE walker walker_of(const gms_view *view, uint32_t batch, uint32_t row, int64_t k)
{
    const walker w = {element_address(view, matrix_address(view, batch), row, k),
                      MMA_K * view->col_stride * (view->bits / 8), PARTS > 1 ? part_distance(view, batch) : 0,
                      view->conjugate ? -1.0F : 1.0F};
    return w;
}

/* Adds the products of `left` k, or of as many as one call takes. */
DEVICE void add_whole_products(walker rows[3], int64_t left, double sums[PARTS][GROUP_SUMS])
{
    enum { STEPS = REPAIR_K / MMA_K };
    float loaded[STEPS][PARTS][3];
    UNROLL
    for (int i = 0; i < 3 * STEPS; i++) {
        walker *w = &rows[i % 3];
        UNROLL
        for (int part = 0; part < PARTS; part++)
            loaded[i / 3][part][i % 3] =
                i / 3 * MMA_K < left ? f32_from_bits(global_load_b32(w->address + part * w->to_imaginary))
                                     : 0;
        w->address += w->step;
    }
    UNROLL
    for (int i = 0; i < STEPS * PARTS * PARTS; i++) {
        const int step = i / (PARTS * PARTS), a_part = i / PARTS % PARTS, b_part = i % PARTS;
        const float a_sign = a_part ? rows[0].imaginary_sign : 1,
                    b_sign = b_part ? rows[2].imaginary_sign : 1;
        const double a[2] = {a_sign * loaded[step][a_part][0], a_sign * loaded[step][a_part][1]};
        const double b = (a_part && b_part ? -b_sign : b_sign) * loaded[step][b_part][2];
        mma(sums[a_part ^ b_part], a, &b);
    }
}

/* A NaN stays one, so a matrix that is full of them costs little. */
DEVICE bool is_open(double sums[PARTS][GROUP_SUMS], uint32_t doubts)
{
    bool open = false;
    UNROLL
    for (int i = 0; i < PARTS * GROUP_SUMS; i++)
        open |= doubts >> i % GROUP_SUMS & 1 &&
                sums[i / GROUP_SUMS][i % GROUP_SUMS] == sums[i / GROUP_SUMS][i % GROUP_SUMS];
    return open;
}

DEVICE void recompute_group(const gms_wide_args *args, corner at, const work_item *item, uint32_t doubts,
                            double sums[PARTS][GROUP_SUMS])
{
    const uint32_t lane = thread_index() % WARP_LANES;
    const int64_t begin = (int64_t)item->k_begin * BLOCK_K, end = (int64_t)item->k_end * BLOCK_K;
    const int64_t first = begin + lane % 4;
    walker rows[3] = {
        walker_of(&args->a, at.batch, at_most(at.row, args->tiles.m), first),
        walker_of(&args->a, at.batch, at_most(at.row + 8, args->tiles.m), first),
        walker_of(&args->b, at.batch, at_most(at.col / 8 * 8 + lane / 4, args->tiles.n), first)};
    ROLLED
    for (int64_t left = (end < args->k ? end : args->k) - begin; left > 0 && warp_any(is_open(sums, doubts));
         left -= REPAIR_K)
        add_whole_products(rows, left - lane % 4, sums);
}

/* Rows and columns beyond D's edges hold whatever a stage held before. */
DEVICE uint32_t doubts_inside(const gms_wgmma_args *tiles, corner at, uint32_t doubts)
{
    UNROLL
    for (uint32_t i = 0; i < GROUP_SUMS; i++)
        if (at.row + i / 2 * 8 >= (uint32_t)tiles->m || at.col + i % 2 >= (uint32_t)tiles->n)
            doubts &= ~(1U << i);
    return doubts % (1U << GROUP_SUMS);
}

DEVICE void settle_sums(const gms_wide_args *args, corner at, const work_item *item, uint64_t small,
                        float sums[PARTS][SLAB_SUMS])
{
    uint64_t all_doubts = unscale_sums(args, at, small, sums);
    ROLLED
    for (uint32_t group = 0; warp_any(all_doubts != 0); group++, at.col += 8, all_doubts >>= GROUP_SUMS) {
        const uint32_t doubts = doubts_inside(&args->tiles, at, (uint32_t)all_doubts);
        if (!warp_any(doubts != 0))
            continue;
        double whole[PARTS][GROUP_SUMS] = {{0}};
        recompute_group(args, at, item, doubts, whole);
        /* Trusted sums keep their bits, which must not depend on their neighbours. */
        const uint64_t replaced = (uint64_t)doubts << GROUP_SUMS * group;
        UNROLL
        for (int i = 0; i < PARTS * SLAB_SUMS; i++)
            if (replaced >> i % SLAB_SUMS & 1)
                sums[i / SLAB_SUMS][i % SLAB_SUMS] = (float)whole[i / SLAB_SUMS][i % GROUP_SUMS];
    }
}
