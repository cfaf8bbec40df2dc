/* Each planted kernel gives the right result in every order of warps, and each of its faults is caught. */
#include "rig.h"
#include "support/random.h"

#include <string.h>

TestSuite(planted, .init = rig_open);

typedef struct expected_report {
    planted_fault fault;
    const char *pattern;
} expected_report;

/* Runs a kernel with a fault. `right` says whether the result is. */
typedef gms_status trial(planted_fault fault, bool *right);

static void expect_right_in_every_order(trial *run)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        bool right;
        rig_control->set_seed(seed);
        expect_ok(run(NO_FAULT, &right));
        cr_expect(right, "with seed %d", (int)seed);
    }
}

/* A fault must also leave nothing behind that spoils the next launch. */
static void expect_reports(trial *run, const expected_report *reports, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        bool right;
        expect_report(run(reports[i].fault, &right), reports[i].pattern);
        expect_ok(run(NO_FAULT, &right));
        cr_expect(right, "after '%s'", reports[i].pattern);
    }
}

static void expect_wrong_result(trial *run, planted_fault fault)
{
    bool right;
    expect_ok(run(fault, &right));
    cr_expect_not(right);
}

/* ---- Ordinary accesses and barriers ---- */

static gms_status reverse(planted_fault fault, bool *right)
{
    enum { WORDS = 2 * REVERSE_THREADS + 37 };
    uint32_t words[WORDS];
    for (uint32_t i = 0; i < WORDS; i++)
        words[i] = i;
    const planted_args args = {.in = rig_buffer(words, sizeof words),
                               .out = rig_buffer(NULL, sizeof words),
                               .fault = fault,
                               .count = WORDS};
    gms_launch launch = rig_launch("planted_reverse", REVERSE_THREADS, REVERSE_SHARED_BYTES, &args);
    launch.blocks = 3;
    const gms_status status = rig_run(&launch);
    rig_read(words, args.out, sizeof words);
    *right = true;
    for (uint32_t i = 0; i < WORDS; i++) {
        const uint32_t first = i - i % REVERSE_THREADS;
        const uint32_t end = first + REVERSE_THREADS < WORDS ? first + REVERSE_THREADS : WORDS;
        *right &= words[i] == end - 1 - (i - first);
    }
    return status;
}

Test(planted, exited_threads_do_not_hold_up_a_barrier)
{
    expect_right_in_every_order(reverse);
}

Test(planted, bad_accesses_are_reported_with_their_thread)
{
    static const expected_report reports[] = {
        {STORE_PAST_EDGE, "kernel planted_reverse, block 2, thread 36: global_store_b32 * outside every "
                          "allocation: at offset 660 of one of 660 bytes"},
        {MISALIGNED_LOAD, "block 0, thread 0: global_load_b32 * not aligned to 4"},
        {SHARED_PAST_EDGE, "thread 63: shared_store_b32 at shared offset 256 is outside the block's 256"},
        {MISALIGNED_SHARED, "shared_load_b32 at shared offset 1 is not aligned to 4"},
        {ZERO_DIVISOR, "block 0, thread 63: an integer is divided by zero"},
        {EARLY_LOAD, "thread 0: global_load_b32 before this thread's wait_for_predecessor"},
        {ONLY_ONE_THREAD_WAITS, "thread 1: global_load_b32 before this thread's wait_for_predecessor"},
        {EXIT_BEFORE_WAITING, "block 1, * none of its threads called wait_for_predecessor"},
        {BARRIERS_DISAGREE, "planted_reverse: deadlock; block 0, thread 0 waits in block_sync; block 0, "
                            "thread 32 waits in named_sync(1)"}};
    expect_reports(reverse, reports, COUNT(reports));
}

Test(planted, a_missing_block_sync_gives_a_wrong_result)
{
    expect_wrong_result(reverse, NO_BLOCK_SYNC);
}

/* ---- cp.async, ldmatrix, stmatrix and TMA stores ---- */

static gms_status transpose(planted_fault fault, bool *right)
{
    enum { SIDE = TRANSPOSE_SIDE, READ_COLS = 11, ROWS = 14, COLS = 13, POISON = 0xFFFF };
    uint16_t matrix[SIDE][SIDE];
    for (int i = 0; i < SIDE * SIDE; i++)
        matrix[i / SIDE][i % SIDE] = (uint16_t)(i + 1);
    const uint64_t out = rig_buffer(NULL, sizeof matrix);
    const planted_args args = {
        .a = rig_map(
            (gms_tensor){out, 2, {COLS, ROWS, 1}, {sizeof *matrix, 0}, {SIDE, SIDE}, 0, false, false}),
        .in =
            rig_buffer(matrix, sizeof matrix - (fault == SHORT_COPY_PAST_EDGE ? 2 * (SIDE - READ_COLS) : 0)),
        .fault = fault,
        .count = READ_COLS};
    const gms_launch launch = rig_launch("planted_transpose", 32, TRANSPOSE_SHARED_BYTES, &args);
    const gms_status status = rig_run(&launch);
    uint16_t result[SIDE][SIDE];
    rig_read(result, out, sizeof result);
    *right = true;
    for (int row = 0; row < SIDE; row++) {
        for (int col = 0; col < SIDE; col++) {
            const int inside = row < READ_COLS ? matrix[col][row] : 0;
            *right &= result[row][col] == (row < ROWS && col < COLS ? inside : POISON);
        }
    }
    return status;
}

Test(planted, copies_fill_with_zeros_and_stores_are_clipped)
{
    expect_right_in_every_order(transpose);
}

Test(planted, missing_waits_and_fences_round_copies_are_reported)
{
    static const expected_report reports[] = {
        {SHORT_COPY_PAST_EDGE, "copy_async of 16 bytes * at offset 496 of one of 502 bytes"},
        {NO_COPY_WAIT, "load_matrices * races with a copy to there that was not waited for"},
        {NO_COPY_COMMIT, "load_matrices * races with a copy"},
        {NO_PROXY_FENCE, "tma_store reads * no fence_async_reads"},
        {OVERWRITE_STORE_SOURCE, "shared_store_b32 at shared offset 512 * overwrites the source"},
        {NO_STORE_WAIT, "thread 0: the thread ends with a TMA store in flight"},
        {ODD_COORDINATE, "tma_store at x = 1: * multiple of 16 bytes"},
        {NEGATIVE_COORDINATE, "tma_store at (0, -1, 0)"},
        {LANE_EXITS, "load_matrices needs the whole warp, but lane 7 has exited"}};
    expect_reports(transpose, reports, COUNT(reports));
}

/* ---- A pipeline of TMA, mbarriers and wgmma ---- */

enum { M = 100, N = 56, K = 296, PITCH = 304 }; /* ragged, so that zeros fill the tiles */

static int element(int line, int k, int operand)
{
    uint64_t state = (uint64_t)(line * K + k) * 2 + (uint64_t)operand;
    return (int)random_below(&state, 7) - 3;
}

/* The padding is NaN. */
static gms_tensor_map operand_map(int operand, int lines, bool mn_major, uint32_t swizzle)
{
    static uint16_t bits[K][PITCH];
    memset(bits, 0xFF, sizeof bits);
    for (int line = 0; line < lines; line++)
        for (int k = 0; k < K; k++)
            gms_from_doubles(mn_major ? &bits[k][line] : &bits[line][k], GMS_BF16,
                             &(double){element(line, k, operand)}, 1);
    return rig_map((gms_tensor){rig_buffer(bits, sizeof bits),
                                2,
                                {mn_major ? lines : K, mn_major ? K : lines, 1},
                                {sizeof *bits, 0},
                                {swizzle ? swizzle / 2 : 8, PRODUCT_SIDE},
                                swizzle,
                                false,
                                false});
}

static gms_status multiply(const planted_args *choices, bool *right)
{
    static float d[2 * PRODUCT_SIDE][PRODUCT_SIDE];
    planted_args args = *choices;
    args.a = operand_map(0, M, args.a_by_m, args.swizzle);
    args.b = operand_map(1, N, args.b_by_n, args.swizzle);
    args.out = rig_buffer(NULL, sizeof d);
    args.count = K / PRODUCT_SIDE + 1;
    gms_launch launch = rig_launch("planted_product", PRODUCT_THREADS, PRODUCT_SHARED_BYTES, &args);
    launch.blocks = launch.cluster = 2;
    const gms_status status = rig_run(&launch);
    rig_read(d, args.out, sizeof d);
    *right = true;
    for (int row = 0; row < COUNT(d); row++) {
        for (int col = 0; col < COUNT(*d); col++) {
            int sum = 0;
            for (int k = 0; k < K && row < M && col < N; k++)
                sum += element(row, k, 0) * element(col, k, 1);
            *right &= d[row][col] == (float)sum;
        }
    }
    return status;
}

static gms_status product(planted_fault fault, bool *right)
{
    return multiply(&(planted_args){.fault = fault, .swizzle = 128}, right);
}

Test(planted, a_pipeline_is_right_in_every_order)
{
    expect_right_in_every_order(product);
}

Test(planted, wgmma_reads_every_swizzle_and_order)
{
    static const uint32_t swizzles[] = {0, 32, 64, 128};
    for (int i = 0; i < 4 * COUNT(swizzles); i++) {
        const planted_args args = {.swizzle = swizzles[i / 4], .a_by_m = i & 1, .b_by_n = i & 2};
        bool right;
        expect_ok(multiply(&args, &right));
        cr_expect(right, "swizzle %u, orders %d", args.swizzle, i % 4);
    }
}

Test(planted, faults_of_a_pipeline_are_reported)
{
    static const expected_report reports[] = {
        {NO_FULL_WAIT, "kernel planted_product, block ?, thread *not waited for"},
        {NO_EMPTY_WAIT, "barrier_arrive_expecting * has all its 1 arrivals"},
        {CONSUMER_PHASE_FLIPPED, "not waited for"},
        {PRODUCER_PHASE_FLIPPED, "deadlock; block 0, thread 0 waits in barrier_wait(32768); block 0, thread "
                                 "128 waits in barrier_wait(32776)"},
        {WRONG_SWIZZLE, "wgmma's A * swizzle of 64 bytes, but TMA wrote it with one of 128"},
        {TOO_FEW_BYTES, "wgmma's ? * races with a copy"},
        {TOO_MANY_BYTES, "deadlock; block 0, thread 0 waits in barrier_wait(32768)"},
        {EARLY_RELEASE, "overwrites the source of a wgmma"},
        {NO_WGMMA_FENCE, "wgmma before this thread's first wgmma_fence"},
        {EARLY_TMA, "thread 128: tma_load before this thread's wait_for_predecessor"},
        {EXTRA_LOAD, "the block ends with a copy in flight"},
        {TOO_MANY_REGISTERS, "deadlock* waits in registers_grow(224)"}};
    expect_reports(product, reports, COUNT(reports));
}

Test(planted, accumulators_are_stale_until_the_wait)
{
    expect_wrong_result(product, EARLY_ACCUMULATORS);
}

/* ---- Clusters ---- */

static gms_status trade(planted_fault fault, uint32_t cluster, bool *right)
{
    static uint32_t words[2 * 8][RING_THREADS][4];
    const planted_args args = {.out = rig_buffer(NULL, sizeof words), .fault = fault, .count = cluster};
    gms_launch launch = rig_launch("planted_ring", RING_THREADS, RING_SHARED_BYTES, &args);
    launch.cluster = cluster;
    launch.blocks = 2 * cluster;
    const gms_status status = rig_run(&launch);
    rig_read(words, args.out, sizeof words);
    *right = true;
    for (uint32_t block = 0; block < launch.blocks; block++) {
        const uint32_t first = block - block % cluster;
        for (uint32_t thread = 0; thread < RING_THREADS; thread++) {
            const uint32_t expected[4] = {first + (block + cluster - 1) % cluster,
                                          first + (block + 1) % cluster, thread / 32 * 32 + (thread + 1) % 32,
                                          thread >= 32};
            *right &= memcmp(words[block][thread], expected, sizeof expected) == 0;
        }
    }
    return status;
}

static gms_status ring(planted_fault fault, bool *right)
{
    return trade(fault, 3, right);
}

Test(planted, clusters_have_any_size_up_to_eight)
{
    expect_right_in_every_order(ring);
    for (uint32_t cluster = 1; cluster <= 8; cluster++) {
        bool right;
        expect_ok(trade(NO_FAULT, cluster, &right));
        cr_expect(right, "clusters of %u", cluster);
    }
}

Test(planted, accesses_to_a_block_before_and_after_its_time_are_reported)
{
    static const expected_report reports[] = {
        {NO_FIRST_CLUSTER_SYNC, "peer_send_b128 * of block 1: no mbarrier is initialised there"},
        {NO_LAST_CLUSTER_SYNC, "peer_load_b128 reaches the shared memory of block ?, which has exited"},
        {RANK_OUTSIDE_CLUSTER, "names rank 3 in a cluster of 3"}};
    expect_reports(ring, reports, COUNT(reports));
}
