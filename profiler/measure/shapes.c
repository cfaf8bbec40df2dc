#include "shapes.h"

/* Beyond these a problem takes longer to time, and teaches nothing new. */
static const double MOST_TENSOR_OPERATIONS = 3e11, MOST_FMA_OPERATIONS = 1e10, MOST_BYTES = 4e8;

typedef struct range {
    double least, most;
} range;

/* Types as a benchmark suite names them. One that stands twice is drawn twice as often. LAYERS are those of
 * neural networks: round sizes, and both operands contiguous along k. */
static const char HALVES[] = "bf16,bf16,bf16,f16", WIDE[] = "f32,f32,f64,f64,cf32,cf64";
static const char DOUBLES[] = "f64,f64,f64,cf64,cf64", SINGLES[] = "f32,f32,f32,tf32,tf32,cf16,cf32";
static const char LAYERS[] = "bf16", FUSED[] = "bf16,bf16,bf16,e4m3",
                  NARROW[] = "s8,s8,e4m3,e4m3,s4,b1,w4a16";

static const char WEIGHTS[] = "w4a16", BITS[] = "b1";
static const char EXPERTS[] = "bf16,bf16,e4m3,s8,w4a16,w4a16"; /* n is all their tokens */

typedef struct kind {
    int64_t share; /* of the draws */
    range m, n, k, batch;
    bool any_size; /* else the leading dimensions are multiples of 16 bytes */
    const char *types;
} kind;

/* The two sides of D are exchanged in half of the draws. */
static const kind kinds[] = {
    {9, {256, 16384}, {256, 16384}, {256, 16384}, {1, 1}, false, HALVES}, /* dense */
    {2, {64, 1536}, {64, 1536}, {64, 2048}, {1, 1}, false, HALVES},       /* small */
    {6, {256, 32768}, {1, 256}, {256, 16384}, {1, 1}, false, HALVES},     /* few tokens */
    {2, {16, 1024}, {16, 1024}, {4096, 262144}, {1, 1}, false, HALVES},   /* long k */
    {1, {1024, 16384}, {512, 16384}, {16, 256}, {1, 1}, false, HALVES},   /* short k */
    {2, {32, 2048}, {16, 2048}, {32, 2048}, {4, 1024}, false, HALVES},    /* batched */
    {3, {100, 8192}, {100, 8192}, {100, 8192}, {1, 1}, true, HALVES},     /* odd sizes */
    {3, {100, 32768}, {1, 128}, {100, 32768}, {1, 1}, true, HALVES},      /* odd, few tokens */
    {2, {24, 400}, {8, 400}, {24, 400}, {8, 2048}, true, HALVES},         /* odd, batched */
    {2, {2, 64}, {1, 64}, {2, 64}, {1000, 1e6}, true, HALVES},            /* tiny, batched */
    {5, {2, 64}, {1, 64}, {2, 64}, {1000, 1e6}, true, WIDE},
    {3, {16, 4096}, {2, 4096}, {16, 8192}, {1, 1}, false, WIDE},
    {2, {1024, 6144}, {1024, 6144}, {512, 6144}, {1, 1}, false, DOUBLES},
    {3, {96, 4096}, {96, 4096}, {32, 4096}, {1, 1}, false, DOUBLES},
    {1, {64, 4096}, {64, 4096}, {64, 4096}, {1, 1}, true, DOUBLES},
    {1, {2048, 200000}, {8, 256}, {8, 1024}, {1, 1}, false, DOUBLES}, /* tall */
    {1, {8, 512}, {8, 512}, {512, 131072}, {1, 1}, false, DOUBLES},
    {1, {32, 512}, {32, 512}, {32, 512}, {4, 512}, false, DOUBLES},
    {6, {192, 8192}, {192, 8192}, {64, 8192}, {1, 1}, false, SINGLES},
    {2, {64, 4096}, {64, 4096}, {64, 4096}, {1, 1}, true, SINGLES},
    {2, {2048, 200000}, {1, 256}, {16, 8192}, {1, 1}, false, SINGLES},
    {1, {8, 512}, {8, 512}, {512, 131072}, {1, 1}, false, SINGLES},
    {2, {32, 1024}, {32, 1024}, {32, 1024}, {4, 256}, false, SINGLES},
    {7, {256, 16384}, {256, 16384}, {512, 16384}, {1, 1}, false, NARROW},
    {6, {512, 32768}, {1, 256}, {512, 16384}, {1, 1}, false, NARROW},
    {6, {1024, 32768}, {1, 512}, {1024, 16384}, {1, 1}, false, WEIGHTS},
    {3, {512, 16384}, {512, 16384}, {256, 32768}, {1, 1}, false, BITS},
    {7, {2048, 32768}, {16, 1024}, {2048, 16384}, {1, 1}, false, LAYERS}, /* large weights */
    {3, {512, 4096}, {512, 16384}, {512, 4096}, {1, 1}, false, LAYERS},
    {2, {256, 8192}, {256, 8192}, {64, 256}, {1, 256}, false, LAYERS}, /* bound by their stores */
    {8, {512, 16384}, {128, 16384}, {256, 4096}, {1, 1}, false, FUSED},
    {6, {512, 8192}, {16, 16384}, {512, 8192}, {4, 128}, false, EXPERTS},
};

static double uniform(uint64_t *counter)
{
    return (double)(scramble((*counter)++) >> 11) * 0x1p-53;
}

static int64_t below(uint64_t *counter, int64_t limit)
{
    return (int64_t)(uniform(counter) * (double)limit);
}

/* Real sizes are mostly multiples of a large power of two. Token counts are anything. */
static int64_t draw_size(uint64_t *counter, range range, bool any_size)
{
    static const int64_t grains[] = {8, 16, 64, 64, 128, 128, 256, 256};
    const int64_t size = llround(range.least * pow(range.most / range.least, uniform(counter)));
    int64_t grain = any_size || range.least == 1 ? 1 : grains[below(counter, COUNT_OF(grains))];
    while (grain > 8 && 3 * grain > size)
        grain /= 2;
    return (size + grain - 1) / grain * grain;
}

static const kind *draw_kind(int index)
{
    int64_t total = 0;
    for (int i = 0; i < COUNT_OF(kinds); i++)
        total += kinds[i].share;
    const kind *kind = kinds;
    for (int64_t left = index % total; left >= kind->share; kind++)
        left -= kind->share;
    return kind;
}

static bool is_narrow(const kind *kind)
{
    return kind->types == NARROW || kind->types == WEIGHTS || kind->types == BITS;
}

static void draw_epilogue(uint64_t *counter, spec *spec)
{
    const int64_t form = below(counter, 4);
    spec->activation = form == 0 ? GMS_NO_ACTIVATION : form == 1 ? GMS_SILU : GMS_GELU_TANH;
    if (form == 1)
        spec->gate = GATE_ROWS;
    else
        set_field(spec, field_named("bias"), "rows:bf16", "");
}

static spec draw_spec(uint64_t *counter, const kind *kind)
{
    spec spec = default_spec();
    words types = split_words(kind->types, ',');
    set_field(&spec, field_named("type"), types.at[below(counter, types.count)], "");
    free_words(&types);
    const bool exchanged = below(counter, 2) && kind->types != EXPERTS &&
                           spec.operands[ROLE_A].type == spec.operands[ROLE_B].type;
    spec.m = draw_size(counter, exchanged ? kind->n : kind->m, kind->any_size);
    spec.n = draw_size(counter, exchanged ? kind->m : kind->n, kind->any_size);
    spec.k = draw_size(counter, kind->k, kind->any_size);
    spec.batch = draw_size(counter, kind->batch, true);
    if (kind->types == EXPERTS) {
        spec.groups = GMS_AXIS_N;
        spec.uneven_groups = true;
        spec.m = (spec.m + 127) / 128 * 128;
        spec.k = (spec.k + 127) / 128 * 128;
        return spec;
    }
    if (kind->types == LAYERS || kind->types == FUSED) {
        spec.m = spec.m > 128 ? (spec.m + 127) / 128 * 128 : spec.m;
        spec.n = spec.n > 128 ? (spec.n + 127) / 128 * 128 : spec.n;
        spec.k = (spec.k + 63) / 64 * 64;
        if (kind->types == FUSED)
            draw_epilogue(counter, &spec);
        return spec;
    }
    if (is_narrow(kind)) { /* these nearly always come contiguous along k, in whole lines */
        spec.k = (spec.k + 127) / 128 * 128 * (spec.operands[ROLE_A].type == GMS_B1 ? 8 : 1);
        return spec;
    }
    spec.operands[ROLE_A].row_major = below(counter, 5) < 3;
    spec.operands[ROLE_B].row_major = below(counter, 4) == 0;
    spec.beta[0] = below(counter, 8) == 0;
    if (kind->types == SINGLES && spec.math == GMS_MATH_DEFAULT && spec.operands[ROLE_A].type == GMS_F32 &&
        below(counter, 3) == 0)
        spec.math = GMS_MATH_FAST;
    if (kind->types == HALVES && below(counter, 10) == 0)
        spec.operands[ROLE_D].type = GMS_F32;
    return spec;
}

static double bytes_moved(const spec *spec)
{
    const double m = (double)spec->m, k = (double)spec->k;
    const double n = (double)spec->n / (spec->groups ? (double)spec->batch : 1);
    const double bits = (m + n) * k * gms_type_bits(spec->operands[ROLE_A].type) +
                        m * n * gms_type_bits(spec->operands[ROLE_D].type);
    return bits / 8 * (double)spec->batch;
}

spec draw_problem(uint64_t seed, int index)
{
    const kind *kind = draw_kind(index);
    const double most_operations = kind->types == WIDE      ? MOST_FMA_OPERATIONS
                                   : kind->types == BITS    ? 10 * MOST_TENSOR_OPERATIONS
                                   : kind->types == DOUBLES ? MOST_TENSOR_OPERATIONS / 2
                                   : kind->types == SINGLES ? MOST_TENSOR_OPERATIONS / 4
                                   : is_narrow(kind)        ? 4 * MOST_TENSOR_OPERATIONS
                                                            : MOST_TENSOR_OPERATIONS;
    uint64_t counter = scramble(scramble(seed) + (uint64_t)index);
    spec spec;
    do
        spec = draw_spec(&counter, kind);
    while (spec_operations(&spec) > most_operations || bytes_moved(&spec) > MOST_BYTES);
    return spec;
}
