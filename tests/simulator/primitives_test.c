/* What single primitives do, against values worked out apart from the simulator. */
#include "rig.h"
#include "support/random.h"

#include <math.h>
#include <string.h>

TestSuite(primitives, .init = rig_open);

enum { ROWS = 8, CHUNKS = DUMP_SHARED_BYTES / 16, POISON = 0xFF };

/* Loads a box of two chunks a row, from one chunk left of and one row above a tensor whose row r is all
 * r + 1. `second_chunks` says where each row's second chunk must land; its first is the neighbour. */
static void expect_box(uint32_t swizzle, const int second_chunks[ROWS])
{
    enum { WIDTH = 13 };
    uint8_t tensor[ROWS][16];
    uint8_t expected[CHUNKS][16];
    memset(expected, POISON, sizeof expected);
    for (int row = 0; row < ROWS; row++) {
        memset(tensor[row], row + 1, 16);
        memset(expected[second_chunks[row] & ~1], 0, 32);
        memset(expected[second_chunks[row]], row, WIDTH);
    }
    const uint64_t in = rig_buffer(tensor, sizeof tensor);
    const planted_args args = {
        .a = rig_map((gms_tensor){in, 1, {WIDTH, ROWS, 1}, {16, 0}, {32, ROWS}, swizzle, false, false}),
        .out = rig_buffer(NULL, sizeof expected),
        .count = 32 * ROWS};
    const gms_launch launch = rig_launch("planted_dump", 1, DUMP_SHARED_BYTES + 8, &args);
    expect_ok(rig_run(&launch));
    uint8_t shared[CHUNKS][16];
    rig_read(shared, args.out, sizeof shared);
    cr_expect_arr_eq(shared, expected, sizeof shared, "with swizzle %u", swizzle);
}

Test(primitives, tma_swizzles_fills_and_leaves_the_rest_poisoned)
{
    expect_box(0, (int[]){1, 3, 5, 7, 9, 11, 13, 15});
    expect_box(32, (int[]){1, 3, 5, 7, 8, 10, 12, 14});
    expect_box(64, (int[]){1, 5, 8, 12, 19, 23, 26, 30});
    expect_box(128, (int[]){1, 8, 19, 26, 37, 44, 55, 62});
}

static void expect_narrowed(float value, gms_type type, uint16_t bits)
{
    uint16_t expected = 0x7FFF;
    if (!isnan(value))
        gms_from_doubles(&expected, type, &(double){value}, 1);
    if (bits != expected)
        cr_assert_fail("%a as %s is %#x, not %#x", value, gms_type_name(type), bits, expected);
}

/* Every sign, exponent and leading fraction, with the bits below at and round the ties of both types. */
Test(primitives, conversions_match_the_reference)
{
    static const uint32_t tails[] = {0, 1, 0x0FFF, 0x1000, 0x1001, 0x3000, 0x7FFF, 0x8000, 0x8001, 0xF000};
    enum { VALUES = COUNT(tails) << 16 };
    static float values[VALUES];
    static struct {
        uint16_t f16, bf16;
        float widened;
    } results[VALUES];
    for (uint32_t i = 0; i < VALUES; i++)
        memcpy(&values[i], &(uint32_t){i << 16 | tails[i >> 16]}, sizeof *values);
    const planted_args args = {
        .in = rig_buffer(values, sizeof values), .out = rig_buffer(NULL, sizeof results), .count = VALUES};
    const gms_launch launch = rig_launch("planted_convert", 1, 0, &args);
    expect_ok(rig_run(&launch));
    rig_read(results, args.out, sizeof results);
    for (int i = 0; i < VALUES; i++) {
        expect_narrowed(values[i], GMS_F16, results[i].f16);
        expect_narrowed(values[i], GMS_BF16, results[i].bf16);
        double widened;
        gms_to_doubles(&widened, &results[i].f16, GMS_F16, 1);
        if (isnan(widened) ? !isnan(results[i].widened) : widened != results[i].widened)
            cr_assert_fail("f16 %#x widens to %a", results[i].f16, results[i].widened);
    }
}

enum { WARPS = 4 * 6 };

typedef struct roll {
    uint32_t count, warps[WARPS];
} roll;

static roll call_roll(uint64_t seed)
{
    roll order = {0};
    const planted_args args = {.out = rig_buffer(&order, sizeof order)};
    gms_launch launch = rig_launch("planted_roll_call", 128, 0, &args);
    launch.blocks = WARPS / 4;
    rig_control->set_seed(seed);
    expect_ok(rig_run(&launch));
    rig_read(&order, args.out, sizeof order);
    uint32_t seen = 0;
    for (int i = 0; i < WARPS; i++)
        seen |= 1U << order.warps[i];
    cr_expect(order.count == WARPS && seen == (1U << WARPS) - 1, "every warp runs once");
    return order;
}

Test(primitives, a_seed_picks_the_order_of_blocks_and_warps)
{
    const roll plain = call_roll(0);
    for (uint32_t i = 0; i < WARPS; i++)
        cr_expect_eq(plain.warps[i], i);
    bool other_block_first = false;
    bool other_warp_first = false;
    for (uint64_t seed = 1; seed < SEEDS; seed++) {
        const roll order = call_roll(seed);
        const roll again = call_roll(seed);
        cr_expect_arr_eq(&order, &again, sizeof order);
        other_block_first |= order.warps[0] / 4 != 0;
        other_warp_first |= order.warps[0] % 4 != 0;
    }
    cr_expect(other_block_first && other_warp_first);
}
