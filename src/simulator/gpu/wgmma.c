/* wgmma. Issuing one holds its operands; the product reaches the accumulators when it is waited for. */
#include "machine.h"

#include <inttypes.h>
#include <string.h>

enum { M = 64, MAX_N = 256, LINE_CHUNKS = 2, MAX_K = 8 * SIM_CHUNK * LINE_CHUNKS, MAX_IN_FLIGHT = 32 };
enum { SHORTEST_K = 8 };
enum { HALF_K = 16, CHUNK_HALVES = SIM_CHUNK / 2 }; /* only 16-bit types may be MN-major */

/* A or B, as `lines` rows or columns of 32 bytes. */
typedef struct operand {
    uint64_t descriptor;
    uint32_t lines;
    gms_type type;
    bool mn_major;
} operand;

typedef struct wgmma {
    operand a, b;
    bool accumulate;
    uint32_t group, issuers;
    void *d[SIM_WARPGROUP_THREADS];
    const uint32_t *fragments[SIM_WARPGROUP_THREADS]; /* of A, if it is in registers and so has no lines */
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

/* A chunk runs from `line` and `k` along the operand's major dimension. Here k counts pairs of bytes. */
typedef struct chunk {
    uint32_t address, line, k;
} chunk;

static uint32_t chunk_count(const operand *of)
{
    return of->lines * LINE_CHUNKS;
}

static inline chunk chunk_of(const layout *in, uint32_t index)
{
    const uint32_t line = in->mn_major ? index / HALF_K * CHUNK_HALVES : index / 2;
    const uint32_t k = in->mn_major ? index % HALF_K : index % 2 * CHUNK_HALVES;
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

/* Padded, so that a column does not fall in one set of the cache. Floats hold one instruction's integer
 * sums exactly. */
typedef float tile[MAX_K][MAX_N + 16];

static bool is_half(gms_type type)
{
    return type == GMS_F16 || type == GMS_BF16;
}

static bool is_fp8(gms_type type)
{
    return type == GMS_E4M3 || type == GMS_E5M2;
}

static bool is_int8(gms_type type)
{
    return type == GMS_S8 || type == GMS_U8;
}

static uint32_t chunk_elements(gms_type type)
{
    return 8 * SIM_CHUNK / (type == GMS_B1 ? 1 : type == GMS_F32 ? 32 : is_half(type) ? 16 : 8);
}

static inline float decode(const void *chunk_bits, gms_type type, uint32_t index)
{
    const uint8_t *bytes = chunk_bits;
    const uint16_t *halves = chunk_bits;
    switch (type) {
    case GMS_F32: /* as tf32, which ignores the last 13 bits */
        return f32_from_bits(((uint32_t)halves[2 * index + 1] << 16 | halves[2 * index]) & ~0x1FFFU);
    case GMS_BF16:
        return f32_from_bf16(halves[index]);
    case GMS_F16:
        return f32_from_f16(halves[index]);
    case GMS_E4M3: /* the same fields as f16's, with a bias that is 8 less */
        return f32_from_f16((bytes[index] & 0x7F) == 0x7F
                                ? 0x7FFF
                                : (uint16_t)((bytes[index] & 0x80) << 8 | (bytes[index] & 0x7F) << 7)) *
               256;
    case GMS_E5M2:
        return f32_from_f16((uint16_t)(bytes[index] << 8));
    case GMS_S8:
        return (int8_t)bytes[index];
    case GMS_U8:
        return bytes[index];
    default:
        return (float)(bytes[index / 8] >> index % 8 & 1);
    }
}

static void decode_and_release(const operand *of, tile values)
{
    const layout in = layout_of(of);
    const uint32_t elements = chunk_elements(of->type);
    for (uint32_t i = 0; i < chunk_count(of); i++) {
        const chunk at = chunk_of(&in, i);
        const void *bits = sim_end_async_read(at.address);
        float *first = &values[at.k * elements / CHUNK_HALVES][at.line];
        const size_t step = in.mn_major ? 1 : sizeof *values / sizeof **values;
        for (uint32_t e = 0; e < elements; e++)
            first[e * step] = decode(bits, of->type, e);
    }
}

/* Reading them only now makes a result wrong if they changed while the wgmma was in flight. */
static void decode_fragments(const wgmma *op, tile values)
{
    const uint32_t per_word = chunk_elements(op->a.type) / 4;
    for (uint32_t thread = 0; thread < SIM_WARPGROUP_THREADS; thread++) {
        uint16_t halves[8];
        memcpy(halves, op->fragments[thread], sizeof halves);
        const uint32_t row = thread / WARP_LANES * 16 + thread % WARP_LANES / 4;
        for (uint32_t i = 0; i < 4 * per_word; i++) {
            const uint32_t word = i / per_word, k = (word / 2 * 4 + thread % 4) * per_word + i % per_word;
            values[k][row + word % 2 * 8] = decode(halves, op->a.type, i);
        }
    }
}

static void multiply_row(tile a, tile b, uint32_t row, uint32_t n, uint32_t depth, float *restrict sums)
{
    memset(sums, 0, n * sizeof *sums);
    for (size_t first = 0; first < depth; first += SHORTEST_K) {
        for (size_t col = 0; col < n; col++) {
            float sum = sums[col];
            for (size_t k = 0; k < SHORTEST_K; k++)
                sum = f32_fma(a[first + k][row], b[first + k][col], sum);
            sums[col] = sum;
        }
    }
}

/* An fp8 instruction keeps only 13 fraction bits of the accumulator that it adds to. */
static inline void add_sum(const wgmma *op, void *d, size_t index, float sum)
{
    float *real = (float *)d + index;
    uint32_t *integer = (uint32_t *)d + index;
    if (is_half(op->a.type) || op->a.type == GMS_F32)
        *real = op->accumulate ? *real + sum : sum;
    else if (is_fp8(op->a.type))
        *real = op->accumulate ? f32_from_bits(f32_bits(*real) & ~0x3FFU) + sum : sum;
    else
        *integer = (op->accumulate ? *integer : 0) + (uint32_t)(int32_t)sum;
}

/* Four threads hold a row, two of every eight columns each. */
static void add_row(const wgmma *op, size_t row, const float *restrict sums)
{
    const size_t n = op->b.lines;
    for (size_t t = 0; t < 4; t++) {
        void *d = op->d[row / 16 * WARP_LANES + row % 8 * 4 + t];
        for (size_t col = 2 * t, index = row / 8 % 2 * 2; col < n; col += 8, index += 4) {
            add_sum(op, d, index, sums[col]);
            add_sum(op, d, index + 1, sums[col + 1]);
        }
    }
}

static void execute(const wgmma *op)
{
    static _Alignas(64) tile a;
    static _Alignas(64) tile b;
    static _Alignas(64) float sums[MAX_N];
    if (op->a.lines == 0)
        decode_fragments(op, a);
    else
        decode_and_release(&op->a, a);
    decode_and_release(&op->b, b);
    for (uint32_t row = 0; row < M; row++) {
        multiply_row(a, b, row, op->b.lines, LINE_CHUNKS * chunk_elements(op->a.type), sums);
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
    return x->descriptor == y->descriptor && x->lines == y->lines && x->type == y->type &&
           x->mn_major == y->mn_major;
}

static bool exists(const operand *a, const operand *b)
{
    const uint32_t n = b->lines;
    if (n == 0 || n > MAX_N || n % 8)
        return false;
    if (is_half(a->type))
        return a->type == b->type;
    if (a->mn_major || b->mn_major)
        return false;
    if (a->type == GMS_F32)
        return b->type == GMS_F32;
    if (is_fp8(a->type))
        return is_fp8(b->type);
    return (n < 32 || n % 16 == 0) &&
           (is_int8(a->type) ? is_int8(b->type) : a->type == GMS_B1 && b->type == GMS_B1);
}

static void issue(void *d, operand own_a, const uint32_t *fragment, operand own_b, bool accumulate)
{
    sim_thread *self = sim.self;
    warpgroup *group = own_warpgroup();
    if (!exists(&own_a, &own_b))
        sim_fault("no wgmma has types %d and %d, these orders and n = %u", own_a.type, own_b.type,
                  own_b.lines);
    if (!self->fenced_wgmma)
        sim_fault("wgmma before this thread's first wgmma_fence");
    while (self->wgmmas - group->finished == MAX_IN_FLIGHT)
        make_progress(group);

    wgmma *op = &group->slots[self->wgmmas % MAX_IN_FLIGHT];
    if (self->wgmmas++ == group->issued) {
        group->issued++;
        *op = (wgmma){own_a, own_b, accumulate, .group = self->wgmma_commits};
        hold(&op->a, "wgmma's A");
        hold(&op->b, "wgmma's B");
    } else if (!same_operand(&op->a, &own_a) || !same_operand(&op->b, &own_b) ||
               op->accumulate != accumulate || op->group != self->wgmma_commits) {
        sim_fault("wgmma differs from the one that other threads of the warpgroup issued");
    }
    op->d[self->index % SIM_WARPGROUP_THREADS] = d;
    op->fragments[self->index % SIM_WARPGROUP_THREADS] = fragment;
    if (++op->issuers == SIM_WARPGROUP_THREADS)
        sim_wake(&group->waiters);
}

void simulate_wgmma(void *d, gms_type a_type, gms_type b_type, uint32_t n, uint64_t a, uint64_t b,
                    bool accumulate, bool a_by_m, bool b_by_n)
{
    issue(d, (operand){a, M, a_type, a_by_m}, NULL, (operand){b, n, b_type, b_by_n}, accumulate);
}

void simulate_wgmma_from_registers(float *d, gms_type type, uint32_t n, const uint32_t *a, uint64_t b,
                                   bool accumulate, bool b_by_n)
{
    issue(d, (operand){.type = type}, a, (operand){b, n, type, b_by_n}, accumulate);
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
