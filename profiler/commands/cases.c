#include "cases.h"

#include "args/weights.h"
#include "launch/route.h"
#include "measure/groups.h"
#include "problem/mixes.h"

enum {
    TMA_BITS = 128,   /* TMA addresses lines in units of 16 bytes */
    LAYOUTS = 8,      /* of A, B and D */
    MOST_SMS = 8,     /* so few that every GPU offers the same variants */
    MIX_STRIDE = 131, /* a prime above MOST_MIXES, so that a few cases meet mixes of every kind */
    WORKSPACE_BYTES = 32 << 20,
    SMALL_BATCH_ELEMENTS = 30000
};

/* How much of the last tile, or block of k, a size uses. */
typedef enum edge {
    WHOLE,
    FRIENDLY, /* a part, in multiples of 16 bytes */
    RAGGED,   /* an odd part */
    SLIVER    /* one to three elements */
} edge;

typedef enum trait {
    PADDED = 1 << 0,   /* lines and matrices have gaps, and start at multiples of 16 bytes */
    SKEWED = 1 << 1,   /* they have gaps of any length, and the addresses are shifted */
    ONE_ONLY = 1 << 2, /* just one operand is skewed; the others are padded */
    POINTERS = 1 << 3,
    SHARED = 1 << 4, /* A or B is the same for the whole batch */
    SCALED = 1 << 5, /* alpha is not 1 */
    IN_PLACE = 1 << 6,
    APART = 1 << 7, /* both read C */
    NORMAL = 1 << 8,
    WRAPS = 1 << 9,       /* k goes twice round the ring of stages, beyond the recipe's blocks */
    ONE_WORKER = 1 << 10, /* SMs for one cluster, or two, so that each takes many tiles */
    TWO_WORKERS = 1 << 11,
    GROUPS = 1 << 12, /* if the kernel can; one for groups always has them */
    PLANAR = 1 << 13, /* most complex matrices are */
    BIASED = 1 << 14, /* these three if the kernel and the types can */
    ACTIVATED = 1 << 15,
    GATED = 1 << 16
} trait;

typedef struct recipe {
    const char *purpose;
    int tiles_m, tiles_n, k_blocks, batch;
    edge edge;
    int traits, variants;
} recipe;

static const recipe recipes[] = {
    {"one whole tile", 1, 1, 1, 1, WHOLE, 0, 1},
    {"k below a block", 1, 1, 1, 1, FRIENDLY, SCALED, 1},
    {"k above a block", 2, 1, 2, 1, FRIENDLY, PADDED | IN_PLACE, 2},
    {"the stages wrap", 1, 1, 1, 1, FRIENDLY, WRAPS, 1},
    {"whole tiles", 2, 2, 2, 1, WHOLE, APART | SCALED, 1},
    {"many tiles for one worker", 3, 2, 3, 1, FRIENDLY, ONE_WORKER | PADDED, 1},
    {"many tiles for two workers", 3, 3, 1, 1, FRIENDLY, TWO_WORKERS, 1},
    {"a partial wave", 3, 1, 9, 1, FRIENDLY, TWO_WORKERS, 2},
    {"long k", 1, 1, 17, 1, FRIENDLY, 0, 3},
    {"long k, ragged", 1, 1, 13, 1, RAGGED, PADDED | SCALED | IN_PLACE, 2},
    {"long k, batched", 1, 1, 8, 2, RAGGED, SKEWED | APART, 2},
    {"ragged and packed", 2, 1, 2, 1, RAGGED, 0, 1},
    {"ragged with aligned lines", 2, 2, 2, 1, RAGGED, PADDED, 1},
    {"odd leading dimensions", 1, 2, 2, 1, RAGGED, SKEWED | SCALED | IN_PLACE, 1},
    {"one shifted operand", 2, 1, 2, 1, FRIENDLY, SKEWED | ONE_ONLY, 1},
    {"tiny sizes", 1, 1, 1, 1, SLIVER, 0, 2},
    {"just past a tile", 2, 2, 2, 1, SLIVER, PADDED, 1},
    {"a packed batch", 1, 1, 2, 5, FRIENDLY, TWO_WORKERS, 1},
    {"a ragged batch", 1, 1, 1, 3, RAGGED, IN_PLACE, 1},
    {"a padded batch", 2, 1, 1, 3, FRIENDLY, PADDED | APART, 1},
    {"pointer arrays", 1, 1, 2, 3, FRIENDLY, POINTERS | IN_PLACE, 1},
    {"a shared operand", 1, 1, 2, 3, FRIENDLY, SHARED, 1},
    {"groups", 2, 2, 2, 5, RAGGED, GROUPS | PADDED | IN_PLACE, 1},
    {"a bias", 2, 2, 1, 1, FRIENDLY, BIASED | ONE_WORKER, 1},
    {"an activation", 1, 1, 2, 2, FRIENDLY, BIASED | ACTIVATED | NORMAL | IN_PLACE, 1},
    {"a gate", 2, 2, 2, 1, FRIENDLY, BIASED | ACTIVATED | GATED | NORMAL, 1},
    {"normal data", 1, 1, 6, 1, FRIENDLY, NORMAL, 2},
    {"normal data, ragged", 1, 1, 3, 2, RAGGED, NORMAL | SKEWED | SCALED | APART, 1},
};

int cases_per_round(void)
{
    return COUNT_OF(recipes);
}

uint64_t hash_name(const char *name)
{
    uint64_t hash = 0;
    for (; *name; name++)
        hash = scramble(hash + (unsigned char)*name);
    return hash;
}

/* From 0 to count - 1. */
static int64_t draw(uint64_t *state, int64_t count)
{
    return (int64_t)(scramble(++*state) % count);
}

/* ---- Types and layouts ---- */

static bool has_feature(const gms_kernel *kernel, gms_feature feature)
{
    return kernel->loop->features & feature;
}

static bool takes_input(const gms_kernel *kernel, gms_type type)
{
    if (has_feature(kernel, GMS_FEATURE_PACKED_WEIGHTS) && gms_is_quantised(type))
        return gms_type_bits(type) * kernel->info.tile[2] == GMS_RECORD_ROW_BITS;
    return gms_serves_type(kernel, type);
}

static bool is_weights(mix types)
{
    return gms_is_quantised(types.a) != gms_is_quantised(types.b);
}

static bool takes_mix(const gms_kernel *kernel, mix types)
{
    const bool converts = kernel->info.accumulator == GMS_S32 ? types.d != GMS_S32 : gms_is_fp8(types.d);
    if (kernel->table->epilogue && types.d == GMS_S32)
        return false;
    return gms_accumulator_of(types.a, types.b, types.d) == (gms_type)kernel->info.accumulator &&
           takes_input(kernel, types.a) && takes_input(kernel, types.b) &&
           (!converts || has_feature(kernel, GMS_FEATURE_CONVERSION)) &&
           (is_weights(types) ? has_feature(kernel, GMS_FEATURE_WEIGHTS)
                              : !has_feature(kernel, GMS_FEATURE_PACKED_WEIGHTS));
}

subject subject_of(const gms_kernel_info *info)
{
    subject subject = {.kernel = gms_find_kernel(info->name, strlen(info->name))};
    for (gms_type a = GMS_F16; gms_type_name(a); a++)
        for (gms_type b = GMS_F16; gms_type_name(b); b++)
            for (gms_type d = GMS_F16; gms_type_name(d) && subject.mix_count < MOST_MIXES; d++)
                if (takes_mix(subject.kernel, (mix){a, b, d}))
                    subject.mixes[subject.mix_count++] = (mix){a, b, d};
    if (subject.mix_count == 0)
        die(EXIT_FAILED, "the library supports none of the types of %s", info->name);
    return subject;
}

/* `lines` rows of A, or columns of B, by `depth` k share a scale. */
static void draw_scales(uint64_t *state, role role, gms_type type, int64_t lines, int64_t depth, spec *to)
{
    const operand_spec scales = {.type = type,
                                 .row_major = draw(state, 2),
                                 .block_rows = role == ROLE_A ? lines : depth,
                                 .block_cols = role == ROLE_A ? depth : lines};
    set_scales(to, role, scales, type != GMS_F32 && draw(state, 2));
}

/* Scales and bit operations, where the types and the kernel's loop have them. */
static void set_features(const gms_kernel *kernel, mix types, uint64_t *state, spec *to)
{
    const bool is_fp8 = gms_is_fp8(types.a);
    if (types.a == GMS_B1 && has_feature(kernel, GMS_FEATURE_BIT_OP)) {
        to->bit_op = (gms_bit_op)draw(state, GMS_BIT_SIGNS + 1);
    } else if (is_weights(types)) {
        const role side = gms_is_quantised(types.a) ? ROLE_A : ROLE_B;
        const int64_t group = (int64_t[]){32, 64, 128, GMS_ALL}[draw(state, 4)];
        draw_scales(state, side, side == ROLE_A ? types.b : types.a, 1, group, to);
        to->packs_weights = has_feature(kernel, GMS_FEATURE_PACKED_WEIGHTS);
    } else if (is_fp8 && has_feature(kernel, GMS_FEATURE_BLOCK_SCALES) && draw(state, 3) == 0) {
        for (role role = ROLE_A; role <= ROLE_B; role++)
            draw_scales(state, role, GMS_F32, draw(state, 2) ? 1 : 128, 128, to);
    } else if (has_feature(kernel, GMS_FEATURE_LINE_SCALES) &&
               (is_fp8 ? draw(state, 2) : gms_is_quantised(types.a) && types.d != GMS_S32)) {
        for (role role = ROLE_A; role <= ROLE_B; role++)
            draw_scales(state, role, GMS_F32, draw(state, 3) ? 1 : GMS_ALL, GMS_ALL, to);
    }
}

int case_forms(const subject *subject)
{
    return subject->mix_count * LAYOUTS;
}

/* Consecutive cases stride through the mixes, and through the layouts at another pace. */
static void set_form(const subject *subject, int index, int form, spec *to)
{
    const gms_kernel *kernel = subject->kernel;
    const int round = index / cases_per_round();
    const mix mix = subject->mixes[(MIX_STRIDE * index + round / 2 + form / LAYOUTS) % subject->mix_count];
    const uint64_t layout = scramble(hash_name(kernel->info.name) + index) ^ form;
    to->operands[ROLE_A] = (operand_spec){.type = mix.a, .row_major = layout & 1};
    to->operands[ROLE_B] = (operand_spec){.type = mix.b, .row_major = layout & 2};
    to->operands[ROLE_D] = (operand_spec){.type = mix.d, .row_major = layout & 4};
    uint64_t state = scramble(layout);
    set_features(kernel, mix, &state, to);
}

/* ---- Sizes ---- */

static int64_t granule_of(gms_type type)
{
    return TMA_BITS / gms_type_bits(type);
}

static int64_t draw_size(uint64_t *state, int64_t tile, int64_t tiles, edge edge, int64_t granule)
{
    int64_t part = tile;
    if (edge == FRIENDLY && tile > granule)
        part = granule * (1 + draw(state, (tile - 1) / granule));
    else if (edge == RAGGED && tile > 1)
        part = 1 + 2 * draw(state, tile / 2);
    else if (edge == SLIVER)
        part = 1 + draw(state, tile < 3 ? tile : 3);
    return (tiles - 1) * tile + part;
}

static void set_sizes(const gms_kernel *kernel, const recipe *recipe, uint64_t *state, spec *to)
{
    const int64_t granule = granule_of(to->operands[ROLE_A].type);
    const int64_t k_blocks = recipe->k_blocks + (recipe->traits & WRAPS ? 2 * kernel->info.stages : 0);
    const int64_t tiles[3] = {recipe->tiles_m, recipe->tiles_n, k_blocks};
    int64_t *sizes[3] = {&to->m, &to->n, &to->k};
    /* The small loop's tile is the largest product that it takes, and it takes many at a time. */
    const bool small = strcmp(kernel->info.loop, "small") == 0;
    const int shrink = small && recipe->edge != WHOLE ? (int)draw(state, 3) : 0;
    for (int i = 0; i < 3; i++) {
        const int64_t tile = ((kernel->info.tile[i] - 1) >> shrink) + 1;
        *sizes[i] = draw_size(state, tile, small ? 1 : tiles[i], recipe->edge, granule);
    }
    const int64_t elements = to->m * to->k + to->k * to->n + to->m * to->n;
    to->batch = recipe->batch;
    if (small)
        to->batch +=
            draw(state, 1 + tiles[0] * tiles[1] * recipe->batch * SMALL_BATCH_ELEMENTS / (elements + 16));
}

static bool has_groups(const gms_kernel *kernel, int traits)
{
    if (kernel->loop->has_grouped_kernels)
        return kernel->grouped;
    return traits & GROUPS && has_feature(kernel, GMS_FEATURE_GROUPS);
}

/* Tensor cores take groups of k only for types of 16 bits or more. */
static void set_groups(const gms_kernel *kernel, const recipe *recipe, uint64_t *state, spec *to)
{
    const bool may_cut_k =
        kernel->info.type == GMS_NO_TYPE || gms_type_bits((gms_type)kernel->info.type) >= 16;
    to->groups = (gms_axis)(GMS_AXIS_M + draw(state, may_cut_k ? 3 : 2));
    if (to->packs_weights)
        to->groups = gms_is_quantised(to->operands[ROLE_A].type) ? GMS_AXIS_N : GMS_AXIS_M;
    to->uneven_groups = recipe->edge != WHOLE;
    to->batch += to->uneven_groups ? draw(state, 3) : 0;
}

/* The gated side is never the groups'. */
static void set_epilogue(const gms_kernel *kernel, int traits, uint64_t *state, spec *to)
{
    const gms_type output = to->operands[ROLE_D].type;
    if (!(traits & BIASED) || !has_feature(kernel, GMS_FEATURE_FUSED) || kernel->plain_only ||
        output == GMS_S32 || is_complex(output))
        return;
    set_bias(to, (role)draw(state, 2), output == GMS_F64 ? GMS_F64 : GMS_F16 + (gms_type)draw(state, 3));
    to->scales_d = (int)draw(state, 2);
    if (traits & ACTIVATED)
        to->activation = GMS_RELU + (gms_activation)draw(state, GMS_SILU);
    if (!(traits & GATED) || !has_feature(kernel, GMS_FEATURE_GATE))
        return;
    const bool rows = to->groups == GMS_AXIS_N || (to->groups != GMS_AXIS_M && draw(state, 2));
    const bool pairs_tokens = to->packs_weights && rows != gms_is_quantised(to->operands[ROLE_A].type);
    const bool interleaved = pairs_tokens || draw(state, 2);
    to->gate = (rows ? GATE_ROWS : GATE_COLUMNS) + (interleaved ? GATE_COLUMNS : 0);
    int64_t *lines = rows ? &to->m : &to->n;
    *lines += *lines % 2;
}

/* ---- Storage and scalars ---- */

static void set_spacing(int traits, uint64_t *state, role role, spec *to)
{
    operand_spec *operand = &to->operands[role];
    const int64_t rows = spec_rows(to, role), cols = spec_cols(to, role), granule = granule_of(operand->type);
    const int64_t length = operand->row_major ? cols : rows, lines = operand->row_major ? rows : cols;
    if (traits & SKEWED) {
        operand->ld = length + 1 + draw(state, 4);
        operand->stride = lines * operand->ld + draw(state, 4);
        operand->offset = 1 + draw(state, 7);
    } else if (traits & PADDED) {
        operand->ld = (length / granule + 1 + draw(state, 2)) * granule;
        operand->stride = lines * operand->ld + draw(state, 3) * granule;
        operand->offset = draw(state, 3) * granule;
    }
    if (to->batch == 1)
        operand->stride = 0;
}

static void set_storage(int traits, uint64_t *state, spec *to)
{
    if (traits & APART)
        to->operands[ROLE_C] = (operand_spec){.type = to->operands[ROLE_D].type, .row_major = draw(state, 2)};
    const role chosen = (role[]){ROLE_A, ROLE_B, ROLE_D}[draw(state, 3)];
    for (role role = 0; role < ROLES; role++) {
        operand_spec *operand = &to->operands[role];
        if (!operand->type)
            continue;
        set_spacing(traits & ONE_ONLY && role != chosen ? PADDED : traits, state, role, to);
        operand->batching = traits & POINTERS && !is_divided(to, role) ? BATCH_POINTERS : BATCH_STRIDED;
        operand->conjugate = role < ROLE_C && is_complex(operand->type) && draw(state, 3) == 0;
        operand->planar = traits & PLANAR && is_complex(operand->type) && draw(state, 3) != 0;
    }
    if (traits & SHARED)
        to->operands[draw(state, 2)].batching = BATCH_SHARED;
}

/* A small integer, which keeps integer data exact. */
static void draw_scalar(uint64_t *state, bool complex, double scalar[2])
{
    scalar[0] = (double[]){-2, -1, 2, 3}[draw(state, 4)];
    scalar[1] = complex ? (double)draw(state, 3) - 1 : 0;
}

static int64_t sms_for(const gms_kernel *kernel, int traits)
{
    const int64_t cluster = kernel->info.cluster[0] * kernel->info.cluster[1] > 1
                                ? kernel->info.cluster[0] * kernel->info.cluster[1]
                                : 1;
    const int64_t sms = traits & ONE_WORKER ? cluster : traits & TWO_WORKERS ? 2 * cluster : MOST_SMS;
    return sms < MOST_SMS ? sms : MOST_SMS;
}

test_case draw_case(const subject *subject, int index, int form)
{
    const gms_kernel *kernel = subject->kernel;
    const recipe *recipe = &recipes[index % cases_per_round()];
    uint64_t state = scramble(hash_name(kernel->info.name) - index);
    test_case drawn = {.purpose = recipe->purpose,
                       .spec = default_spec(),
                       .swapped = (index + index / cases_per_round()) % 2,
                       .variants = recipe->variants};
    spec *spec = &drawn.spec;
    set_form(subject, index, form, spec);
    set_sizes(kernel, recipe, &state, spec);
    if (drawn.swapped) {
        const int64_t m = spec->m;
        spec->m = spec->n;
        spec->n = m;
    }
    const bool in_planes = has_feature(kernel, GMS_FEATURE_PLANAR) && index % 3 == 2;
    if (has_groups(kernel, recipe->traits))
        set_groups(kernel, recipe, &state, spec);
    set_epilogue(kernel, recipe->traits, &state, spec);
    set_storage(recipe->traits | (in_planes ? PLANAR : 0), &state, spec);
    const bool complex = is_complex(spec->operands[ROLE_D].type);
    if (recipe->traits & SCALED)
        draw_scalar(&state, complex, spec->alpha);
    if (recipe->traits & (IN_PLACE | APART))
        draw_scalar(&state, complex, spec->beta);
    spec->max_sms = sms_for(kernel, recipe->traits);
    spec->math = kernel->math;
    spec->epilogue = kernel->table->epilogue;
    spec->workspace_bytes = WORKSPACE_BYTES;
    spec->data = recipe->traits & NORMAL ? CONTENT_NORMAL : CONTENT_INTEGERS;
    return drawn;
}
