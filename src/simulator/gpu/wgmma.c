/* wgmma. Issuing one holds its operands; the product reaches the accumulators when it is waited for. */
#include "machine.h"

#include <inttypes.h>
#include <string.h>

enum { M = 64, MAX_N = 256, K = 16, CHUNK_ELEMENTS = SIM_CHUNK / 2, MAX_IN_FLIGHT = 32 };

/* A or B, as `lines` rows or columns of K elements. */
typedef struct operand {
    uint64_t descriptor;
    uint32_t lines;
    bool mn_major;
} operand;

typedef struct wgmma {
    operand a, b;
    gms_type type;
    bool accumulate;
    uint32_t group, issuers;
    float *d[SIM_WARPGROUP_THREADS];
} wgmma;

typedef struct warpgroup {
    uint32_t issued, finished; /* counts since the block started; a wgmma's number picks its slot */
    sim_waiters waiters;
    wgmma slots[MAX_IN_FLIGHT];
} warpgroup;

static warpgroup warpgroups[SIM_MAX_CLUSTER][SIM_MAX_THREADS / SIM_WARPGROUP_THREADS];

static warpgroup *own_warpgroup(void)
{
    return &warpgroups[sim.self->block->rank][sim.self->index / SIM_WARPGROUP_THREADS];
}

void sim_reset_wgmmas(const sim_block *block)
{
    for (uint32_t first = 0; first < sim.grid.threads; first += SIM_WARPGROUP_THREADS) {
        warpgroup *group = &warpgroups[block->rank][first / SIM_WARPGROUP_THREADS];
        group->issued = group->finished = 0;
        group->waiters.first = NULL;
    }
}

bool sim_has_wgmmas_in_flight(void)
{
    return own_warpgroup()->finished < sim.self->wgmmas;
}

/* ---- Descriptors ---- */

typedef struct layout {
    uint32_t start, leading, stride, swizzle;
    bool mn_major;
} layout;

static layout layout_of(const operand *of)
{
    static const uint32_t swizzles[] = {0, 128, 64, 32};
    const uint64_t bits = of->descriptor;
    if (bits & ~0xC0003FFF3FFF3FFFULL)
        sim_fault("wgmma descriptor %#" PRIx64 " has a base offset or reserved bits", bits);
    return (layout){cluster_rank() << SIM_RANK_SHIFT | (uint32_t)(bits & 0x3FFF) << 4,
                    (uint32_t)(bits >> 16 & 0x3FFF) << 4, (uint32_t)(bits >> 32 & 0x3FFF) << 4,
                    swizzles[bits >> 62], of->mn_major};
}

/* A chunk runs from `line` and `k` along the operand's major dimension. */
typedef struct chunk {
    uint32_t address, line, k;
} chunk;

static uint32_t chunk_count(const operand *of)
{
    return of->lines * K / CHUNK_ELEMENTS;
}

static inline chunk chunk_of(const layout *in, uint32_t index)
{
    const uint32_t line = in->mn_major ? index / K * CHUNK_ELEMENTS : index / 2;
    const uint32_t k = in->mn_major ? index % K : index % 2 * CHUNK_ELEMENTS;
    uint32_t offset;
    if (!in->swizzle)
        offset = line / 8 * in->stride + k / 8 * in->leading + (in->mn_major ? k : line) % 8 * SIM_CHUNK;
    else if (!in->mn_major)
        offset = line / 8 * in->stride + line % 8 * in->swizzle + 2 * k;
    else
        offset = 2 * line / in->swizzle * in->leading + 2 * line % in->swizzle + k / 8 * in->stride +
                 k % 8 * in->swizzle;
    return (chunk){sim_swizzled(in->start + offset, in->swizzle), line, k};
}

static void hold(const operand *of, const char *name)
{
    const layout in = layout_of(of);
    for (uint32_t i = 0; i < chunk_count(of); i++)
        sim_begin_async_read(name, chunk_of(&in, i).address, in.swizzle);
}

/* ---- The product ---- */

/* Padded, so that a column does not fall in one set of the cache. */
typedef float tile[K][MAX_N + 16];

static void decode_and_release(const operand *of, gms_type type, tile values)
{
    const layout in = layout_of(of);
    for (uint32_t i = 0; i < chunk_count(of); i++) {
        const chunk at = chunk_of(&in, i);
        const uint16_t *bits = sim_end_async_read(at.address);
        float decoded[CHUNK_ELEMENTS];
        for (int e = 0; e < CHUNK_ELEMENTS; e++)
            decoded[e] = type == GMS_BF16 ? f32_from_bf16(bits[e]) : f32_from_f16(bits[e]);
        if (in.mn_major)
            memcpy(&values[at.k][at.line], decoded, sizeof decoded);
        else
            for (uint32_t e = 0; e < CHUNK_ELEMENTS; e++)
                values[at.k + e][at.line] = decoded[e];
    }
}

static void multiply_row(tile a, tile b, uint32_t row, uint32_t n, float *restrict sums)
{
    for (size_t col = 0; col < n; col++) {
        float sum = 0;
        for (int k = 0; k < K; k++)
            sum = f32_fma(a[k][row], b[k][col], sum);
        sums[col] = sum;
    }
}

/* Four threads hold a row, two of every eight columns each. */
static void add_row(const wgmma *op, size_t row, const float *restrict sums)
{
    const bool accumulate = op->accumulate;
    const size_t n = op->b.lines;
    for (size_t t = 0; t < 4; t++) {
        float *restrict d = op->d[row / 16 * WARP_LANES + row % 8 * 4 + t] + row / 8 % 2 * 2;
        for (size_t col = 2 * t; col < n; col += 8, d += 4) {
            d[0] = accumulate ? d[0] + sums[col] : sums[col];
            d[1] = accumulate ? d[1] + sums[col + 1] : sums[col + 1];
        }
    }
}

static void execute(const wgmma *op)
{
    static _Alignas(64) tile a;
    static _Alignas(64) tile b;
    static _Alignas(64) float sums[MAX_N];
    decode_and_release(&op->a, op->type, a);
    decode_and_release(&op->b, op->type, b);
    for (uint32_t row = 0; row < M; row++) {
        multiply_row(a, b, row, op->b.lines, sums);
        add_row(op, row, sums);
    }
}

/* ---- Issuing and waiting ---- */

/* Finishes the oldest wgmma, or waits for the threads that have yet to issue it. */
static void make_progress(warpgroup *group)
{
    const wgmma *oldest = &group->slots[group->finished % MAX_IN_FLIGHT];
    if (oldest->issuers < SIM_WARPGROUP_THREADS) {
        sim_sleep(&group->waiters, "wgmma_wait", SIM_NO_OPERAND);
        return;
    }
    execute(oldest);
    group->finished++;
}

static bool same_operand(const operand *x, const operand *y)
{
    return x->descriptor == y->descriptor && x->lines == y->lines && x->mn_major == y->mn_major;
}

void simulate_wgmma(float *d, gms_type type, uint32_t n, uint64_t a, uint64_t b, bool accumulate, bool a_by_m,
                    bool b_by_n)
{
    sim_thread *self = sim.self;
    warpgroup *group = own_warpgroup();
    if ((type != GMS_F16 && type != GMS_BF16) || n == 0 || n > MAX_N || n % 8)
        sim_fault("no wgmma of type %d and n = %u is modelled", type, n);
    if (!self->fenced_wgmma)
        sim_fault("wgmma before this thread's first wgmma_fence");
    while (self->wgmmas - group->finished == MAX_IN_FLIGHT)
        make_progress(group);

    const operand own_a = {a, M, a_by_m};
    const operand own_b = {b, n, b_by_n};
    wgmma *op = &group->slots[self->wgmmas % MAX_IN_FLIGHT];
    if (self->wgmmas++ == group->issued) {
        group->issued++;
        *op = (wgmma){own_a, own_b, type, accumulate, .group = self->wgmma_commits};
        hold(&op->a, "wgmma's A");
        hold(&op->b, "wgmma's B");
    } else if (!same_operand(&op->a, &own_a) || !same_operand(&op->b, &own_b) || op->type != type ||
               op->accumulate != accumulate || op->group != self->wgmma_commits) {
        sim_fault("wgmma differs from the one that other threads of the warpgroup issued");
    }
    op->d[self->index % SIM_WARPGROUP_THREADS] = d;
    if (++op->issuers == SIM_WARPGROUP_THREADS)
        sim_wake(&group->waiters);
}

void wgmma_fence(void)
{
    sim.self->fenced_wgmma = true;
}

void wgmma_commit(void)
{
    sim.self->wgmma_commits++;
}

void wgmma_wait(uint32_t pending)
{
    const sim_thread *self = sim.self;
    warpgroup *group = own_warpgroup();
    while (group->finished < self->wgmmas &&
           group->slots[group->finished % MAX_IN_FLIGHT].group + pending < self->wgmma_commits)
        make_progress(group);
}
