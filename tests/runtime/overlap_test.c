/* The overlap search against marking every bit, and on the large layouts that programs use. */
#include "fixtures.h"
#include "problem/overlap.h"
#include "support/random.h"

enum { CASES = 20000, MEMORY_BITS = 1 << 14 };

static gms_region random_region(uint64_t *seed, gms_view *view, uint8_t bits)
{
    gms_region region = {.view = view};
    region.rows = 1 + random_below(seed, 4);
    region.cols = 1 + random_below(seed, 4);
    region.batch = 1 + random_below(seed, 3);
    *view = (gms_view){.bits = bits};
    view->address = A_AT + (uint64_t)(random_below(seed, 16) * ((bits + 7) / 8));
    view->offset = random_below(seed, 8);
    view->row_stride = region.rows > 1 ? random_below(seed, 20) : 0;
    view->col_stride = region.cols > 1 ? random_below(seed, 20) : 0;
    view->batch_stride = region.batch > 1 ? random_below(seed, 40) : 0;
    return region;
}

/* Gives each bit of the region its owner, and returns the owners that those bits had. */
static int mark(const gms_region *region, uint8_t owners[MEMORY_BITS], uint8_t owner)
{
    const gms_view *view = region->view;
    int met = 0;
    for (int64_t i = 0; i < region->rows * region->cols * region->batch; i++) {
        const int64_t element = view->offset + i % region->rows * view->row_stride +
                                i / region->rows % region->cols * view->col_stride +
                                i / region->rows / region->cols * view->batch_stride;
        uint8_t *bit = owners + (view->address - A_AT) * 8 + element * view->bits;
        for (const uint8_t *end = bit + view->bits; bit < end; bit++) {
            met |= *bit;
            *bit |= owner;
        }
    }
    return met;
}

Test(overlap, agrees_with_brute_force)
{
    static const uint8_t widths[] = {1, 4, 8, 16, 32};
    uint64_t seed = 1;
    int selves = 0, pairs = 0;
    for (int i = 0; i < CASES; i++) {
        gms_view views[2];
        const gms_region first = random_region(&seed, &views[0], RANDOM_ITEM(&seed, widths));
        const gms_region second = random_region(&seed, &views[1], RANDOM_ITEM(&seed, widths));
        uint8_t owners[MEMORY_BITS] = {0};
        const bool self = mark(&first, owners, 1) & 1, pair = mark(&second, owners, 2) & 1;
        const int64_t start = random_below(&seed, 100), bytes = 1 + random_below(&seed, 9);
        bool run = false;
        for (int64_t bit = 8 * start; bit < 8 * (start + bytes); bit++)
            run |= owners[bit] & 1;
        if (gms_overlaps_itself(&first) != self || gms_regions_overlap(&first, &second) != pair ||
            gms_regions_overlap(&second, &first) != pair ||
            gms_overlaps_bytes(&first, A_AT + (uint64_t)start, bytes) != run)
            cr_assert_fail("case %d: itself %d, the other %d, the run %d", i, self, pair, run);
        selves += self;
        pairs += pair;
    }
    cr_expect(selves > CASES / 10 && selves < CASES * 9 / 10, "%d overlap themselves", selves);
    cr_expect(pairs > CASES / 10 && pairs < CASES * 9 / 10, "%d pairs overlap", pairs);
}

static gms_status check(gms_problem problem)
{
    gms_task task;
    return gms_make_task(&problem, SM_COUNT, &task);
}

Test(overlap, the_trailing_update_of_a_factorisation)
{
    const int64_t size = 100000, panel = 128, rest = size - panel;
    const gms_matrix whole = gms_col_major(address(A_AT), GMS_F64, size, size, size);
    const gms_matrix l = gms_block(whole, panel, 0, rest, panel), u = gms_block(whole, 0, panel, panel, rest);
    MUST(check(gms_product(l, u, gms_block(whole, panel, panel, rest, rest))));
    EXPECT_FAILURE(check(gms_product(l, u, gms_block(whole, panel - 1, panel, rest, rest))),
                   GMS_ERROR_INVALID, "overlaps b");
    EXPECT_FAILURE(check(gms_product(l, u, gms_block(whole, panel, panel - 1, rest, rest))),
                   GMS_ERROR_INVALID, "overlaps a");
}

Test(overlap, interleaved_heads)
{
    const int64_t tokens = 8192, heads = 32, width = 128, model = heads * width;
    const gms_matrix fused = gms_row_major(address(D_AT), GMS_BF16, tokens, 2 * model, 2 * model);
    const gms_matrix input = gms_batched(gms_block(fused, 0, 0, tokens, width), width);
    gms_problem p = gms_product(input, gms_row_major(address(B_AT), GMS_BF16, width, width, width),
                                gms_batched(gms_block(fused, 0, model, tokens, width), width));
    p.batch = heads;
    MUST(check(p));
    p.batch = heads + 1;
    EXPECT_FAILURE(check(p), GMS_ERROR_INVALID, "overlaps a");
    p.batch = heads;
    p.d.batch_stride = width - 1;
    EXPECT_FAILURE(check(p), GMS_ERROR_INVALID, "d overlaps itself");
}

Test(overlap, blocks_behind_one_pointer_array)
{
    const gms_matrix each = gms_pointer_array(gms_row_major(NULL, GMS_F32, 8, 8, 8), address(A_AT));
    gms_problem p =
        gms_product(gms_block(each, 4, 0, 4, 4), gms_block(each, 0, 4, 4, 4), gms_block(each, 4, 4, 4, 4));
    p.batch = 100;
    MUST(check(p));
    p.d = gms_block(each, 4, 3, 4, 4);
    EXPECT_FAILURE(check(p), GMS_ERROR_INVALID, "overlaps a");
}

Test(overlap, a_search_that_runs_long_accepts)
{
    const int64_t lines = INT64_C(1) << 24;
    const gms_view even = {.address = A_AT, .row_stride = 1000006, .col_stride = 1000010, .bits = 8};
    const gms_view odd = {.address = A_AT + 1, .row_stride = 1000014, .col_stride = 1000022, .bits = 8};
    cr_expect_not(
        gms_regions_overlap(&(gms_region){&even, lines, lines, 1}, &(gms_region){&odd, lines, lines, 1}));
}
