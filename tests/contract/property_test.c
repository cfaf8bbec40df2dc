/* Random problems on random variants. $GEMMSMITH_TEST_SEED is the first case's seed, and
 * $GEMMSMITH_TEST_CASES how many follow it; a case depends on nothing but its seed. */
#include "support/trial.h"

#include "formats.h"
#include "problem/mixes.h"
#include "problem/task.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { VARIANTS_PER_CASE = 4, MIXES_OF_16_BITS = 4, MOST_GROUPS = 256 };
enum { GPU_THREADS = 12, ARENA_BYTES = 64 << 20 };

static int64_t number_from_environment(const char *name, int64_t fallback)
{
    const char *text = getenv(name);
    if (!text || !*text)
        return fallback;
    char *end = NULL;
    const int64_t value = strtoll(text, &end, 10);
    cr_assert(*end == '\0' && value >= 0, "%s is \"%s\"; it must be a whole number", name, text);
    return value;
}

/* Often a power of two or next to one, where tiles end. */
static int64_t random_size(uint64_t *random, int most_bits)
{
    const int64_t power = INT64_C(1) << random_below(random, most_bits + 1);
    switch (random_below(random, 4)) {
    case 0:
        return power;
    case 1:
        return power + (power > 1 && random_one_in(random, 2) ? -1 : 1);
    case 2:
        return 8 * (1 + random_below(random, (power + 7) / 8));
    default:
        return power + random_below(random, power);
    }
}

static void choose_shape(recipe *r, uint64_t *random)
{
    static const struct {
        int m, n, k, batch;
    } families[] = {{9, 9, 9, 0}, {8, 8, 8, 2}, {10, 5, 11, 0}, {5, 10, 11, 0}, {7, 7, 13, 0}, {6, 6, 6, 7}};
    const int64_t family = random_below(random, COUNT(families));
    do {
        r->m = random_size(random, families[family].m);
        r->n = random_size(random, families[family].n);
        r->k = random_size(random, families[family].k);
        r->batch = families[family].batch ? random_size(random, families[family].batch) : 1;
    } while ((r->m + 16) * (r->n + 16) * (r->k + 64) * r->batch > 1 << 24);

    int64_t *sizes[] = {&r->m, &r->n, &r->k, &r->k, &r->batch};
    if (random_one_in(random, 30))
        *RANDOM_ITEM(random, sizes) = 0;
}

static layout random_layout(gms_type type, bool is_output, bool tidy, uint64_t *random)
{
    layout shape = {.type = type};
    shape.row_major = random_one_in(random, 2);
    shape.conjugate = !is_output && random_one_in(random, 2);
    shape.planar = gms_format_of(type)->parts == 2 && random_one_in(random, 3);
    shape.aligned = tidy || random_one_in(random, 3);
    shape.guarded = random_one_in(random, 2);
    shape.wild_strides = random_one_in(random, 2);
    shape.uses_offset = random_one_in(random, 2);
    if (random_one_in(random, 2))
        shape.batching = (batching)random_below(random, is_output ? BATCH_SHARED : BATCH_SHARED + 1);

    const int64_t unit = tidy ? 128 / gms_type_bits(type) : 1;
    int64_t *distances[] = {&shape.pad, &shape.batch_pad, &shape.shift};
    for (int i = 0; i < COUNT(distances); i++)
        *distances[i] = random_one_in(random, 3) ? unit * random_below(random, 9) : 0;
    if (!tidy && random_one_in(random, 8))
        shape.gap = !is_output && random_one_in(random, 3) ? -1 : 1 + random_below(random, 3);
    shape.repeats_line = !is_output && random_one_in(random, 20);
    return shape;
}

/* An s32 result gets whole factors, and small integers ones that keep the result exact. */
static gms_scalar random_factor(const recipe *r, int zero_one_in, uint64_t *random)
{
    static const double factors[] = {1, 1, 1, -1, 2, -3};
    const gms_format *output = gms_format_of(r->d.type);
    double parts[2] = {0, 0};
    if (random_one_in(random, zero_one_in))
        return gms_real(0);
    for (int i = 0; i < output->parts; i++)
        parts[i] = r->content == NORMAL_DATA && r->d.type != GMS_S32 && random_one_in(random, 2)
                       ? random_normal(random)
                       : RANDOM_ITEM(random, factors);
    return gms_complex(parts[0], parts[1]);
}

static gms_type random_c_type(type_mix types, uint64_t *random)
{
    for (;;) {
        const gms_type c = (gms_type)random_below(random, GMS_CF64 + 1);
        if (gms_accumulator_of(types.a, types.b, c) && (c == GMS_S32) == (types.d == GMS_S32))
            return c;
    }
}

static void choose_settings(recipe *r, uint64_t *random)
{
    if (random_one_in(random, 8))
        r->math = (gms_math)random_below(random, GMS_MATH_TF32 + 1);
    if (random_one_in(random, 8))
        r->invariant = random_one_in(random, 2) ? GMS_INVARIANT_ROWS : GMS_INVARIANT_COLUMNS;
    if (random_one_in(random, 3))
        r->max_sms = random_size(random, 5);
    if (random_one_in(random, 3)) {
        /* Mostly a share of what the operands' copies take, which forces panels. */
        const int64_t copies = (r->m + r->n) * r->k * r->batch * gms_type_bits(r->a.type) / 8;
        const int64_t limits[] = {0, 1000 * random_size(random, 10), copies / 3, copies * 2 / 3, copies};
        r->workspace_bytes = RANDOM_ITEM(random, limits);
        r->own_workspace = random_one_in(random, 2);
    }
}

/* For an operand of this type that has k as its columns. */
static scaling random_scaling(gms_type type, bool with_weights, uint64_t *random)
{
    static const int64_t lines[] = {1, 1, GMS_ALL, 128, 48},
                         groups[] = {GMS_ALL, GMS_ALL, 128, 128, 64, 32, 7};
    static const gms_type types[] = {GMS_F16, GMS_BF16, GMS_F32};
    const bool is_integer = gms_is_integer(gms_format_of(type)), by_block = with_weights || !is_integer;
    if ((with_weights && !is_integer) || random_one_in(random, 5))
        return (scaling){0};
    scaling how = {
        .values = random_layout(with_weights ? RANDOM_ITEM(random, types) : GMS_F32, false, false, random)};
    how.values.batching = how.values.batching == BATCH_BY_POINTER ? BATCH_STRIDED : how.values.batching;
    how.block_rows = lines[random_below(random, by_block ? COUNT(lines) : 3)];
    how.block_cols = by_block ? RANDOM_ITEM(random, groups) : GMS_ALL;
    how.has_zero_points = with_weights && random_one_in(random, 2);
    return how;
}

static void choose_scales(recipe *r, type_mix types, uint64_t *random)
{
    r->a_scales = random_scaling(types.a, is_weights_mix(types), random);
    const scaling b = random_scaling(types.b, is_weights_mix(types), random);
    r->b_scales = (scaling){b.values, b.block_cols, b.block_rows, b.has_zero_points};
}

static void choose_epilogue(recipe *r, uint64_t *random)
{
    static const gms_type bias_types[] = {GMS_F16, GMS_BF16, GMS_F32};
    fusing *fused = &r->fused;
    if (random_one_in(random, 2)) {
        const gms_type type = r->d.type == GMS_F64 ? GMS_F64 : RANDOM_ITEM(random, bias_types);
        fused->bias = (layout){.type = type, .gap = random_one_in(random, 4)};
        fused->bias.shift = random_below(random, 2);
        fused->bias.batching = random_one_in(random, 2) ? BATCH_SHARED : BATCH_STRIDED;
        fused->bias_axis = random_one_in(random, 2) ? GMS_PER_ROW : GMS_PER_COLUMN;
    }
    fused->activation = (gms_activation)random_below(random, GMS_SILU + 1);
    fused->d_scale = random_one_in(random, 3) ? -0.5 : 0;
    fused->d_scale_on_device = fused->d_scale != 0 && random_one_in(random, 2);
    fused->gates_rows = random_one_in(random, 2);
    int64_t *gated = fused->gates_rows ? &r->m : &r->n;
    if (*gated > 0 && random_one_in(random, 2)) {
        fused->gate = random_one_in(random, 2) ? GMS_GATE_HALVES : GMS_GATE_INTERLEAVED;
        *gated += *gated % 2;
        r->content = NORMAL_DATA; /* a product of two sums is not exact */
    }
}

/* The last group may end early. */
static void choose_groups(recipe *r, int32_t ends[MOST_GROUPS], uint64_t *random)
{
    const gms_axis axis = (gms_axis)(GMS_AXIS_M + random_below(random, 3));
    if (r->fused.gate && axis == (r->fused.gates_rows ? GMS_AXIS_M : GMS_AXIS_N))
        return;
    const int64_t size = axis == GMS_AXIS_M ? r->m : axis == GMS_AXIS_N ? r->n : r->k;
    for (int64_t i = 0, end = 0; i < r->batch; i++) {
        end += random_below(random, 2 + 2 * size / r->batch);
        ends[i] = (int32_t)(end < size ? end : size);
    }
    layout *layouts[] = {&r->a, &r->b, &r->c, &r->d, &r->a_scales.values, &r->b_scales.values};
    for (int i = 0; i < COUNT(layouts); i++) /* a matrix that the groups divide has a batch stride of 0 */
        layouts[i]->wild_strides = false;
    r->group_axis = axis;
    r->group_ends = ends;
}

/* The 16-bit types have the most kernels, so they get the most cases. */
static recipe random_recipe(int32_t ends[MOST_GROUPS], uint64_t *random)
{
    const bool scaled = random_one_in(random, 4);
    const type_mix types =
        scaled
            ? RANDOM_ITEM(random, scaled_mixes)
            : type_mixes[random_below(random, random_one_in(random, 3) ? TYPE_MIX_COUNT : MIXES_OF_16_BITS)];
    const bool tidy = random_one_in(random, 3);
    recipe r = recipe_of(types, "NN", 0, 0, 0);
    choose_shape(&r, random);
    r.a = random_layout(types.a, false, tidy, random);
    r.b = random_layout(types.b, false, tidy, random);
    r.d = random_layout(types.d, true, tidy, random);
    if (random_one_in(random, 3))
        r.c = random_layout(random_c_type(types, random), false, tidy, random);
    r.content = random_one_in(random, 2) ? NORMAL_DATA : SMALL_INTEGERS;
    r.seed = random_bits(random);
    r.alpha = random_factor(&r, 15, random);
    r.beta = random_factor(&r, 2, random);
    r.alpha_on_device = random_one_in(random, 4);
    r.beta_on_device = random_one_in(random, 4);
    choose_settings(&r, random);
    if (scaled)
        choose_scales(&r, types, random);
    if (types.a == GMS_B1)
        r.bit_op = (gms_bit_op)random_below(random, GMS_BIT_SIGNS + 1);
    if (types.d != GMS_S32 && gms_format_of(types.d)->parts == 1 && random_one_in(random, 4))
        choose_epilogue(&r, random);
    if (r.batch > 1 && r.batch <= MOST_GROUPS && random_one_in(random, 4))
        choose_groups(&r, ends, random);
    return r;
}

static void check_case(uint64_t seed)
{
    char replay[128];
    (void)snprintf(replay, sizeof replay,
                   "Replay: GEMMSMITH_TEST_SEED=%" PRIu64
                   " GEMMSMITH_TEST_CASES=1 gemmsmith_tests --filter 'property/*'",
                   seed);
    uint64_t random = seed;
    int32_t ends[MOST_GROUPS];
    recipe r = random_recipe(ends, &random);
    r.footnote = replay;
    trial *t = trial_create(r);
    trial_run(t, NULL);
    const variant_list kinds = variant_of_each_kind_seeded(&t->problem, &random);
    for (int64_t left = kinds.count; left > 0 && left > kinds.count - VARIANTS_PER_CASE; left--) {
        gms_variant_info *variant = &kinds.items[random_below(&random, left)];
        trial_run(t, variant->name);
        *variant = kinds.items[left - 1];
    }
    free(kinds.items);
    trial_destroy(t);
}

typedef struct seeds {
    _Atomic int64_t next;
    int64_t end;
} seeds;

static void *check_every_other_case(void *argument)
{
    seeds *left = argument;
    use_arena(sized(ARENA_BYTES, 0)); /* the simulator checks accesses against each allocation */
    for (int64_t seed; (seed = atomic_fetch_add(&left->next, 2)) < left->end;)
        check_case((uint64_t)seed);
    use_arena(0);
    return NULL;
}

/* Two tests share the cases, so that two cores can. A GPU keeps up with many threads' references. */
static void check_cases(int64_t parity)
{
    const int64_t first = number_from_environment("GEMMSMITH_TEST_SEED", 1);
    seeds left = {first + parity, first + number_from_environment("GEMMSMITH_TEST_CASES", sized(4000, 800))};
    pthread_t threads[GPU_THREADS];
    const int64_t helpers = sized(GPU_THREADS - 1, 0);
    for (int64_t i = 0; i < helpers; i++)
        cr_assert_eq(pthread_create(&threads[i], NULL, check_every_other_case, &left), 0);
    check_every_other_case(&left);
    for (int64_t i = 0; i < helpers; i++)
        cr_assert_eq(pthread_join(threads[i], NULL), 0);
}

Test(property, even_cases)
{
    check_cases(0);
}

Test(property, odd_cases)
{
    check_cases(1);
}
