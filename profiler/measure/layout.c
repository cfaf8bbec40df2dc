#include "layout.h"

#include "custom.h"
#include "error.h"
#include "groups.h"
#include "input/patterns.h"
#include "weights/packer.h"

#include <float.h>
#include <inttypes.h>
#include <stdlib.h>

enum { LOG_LARGEST_OPERAND = 42, USUAL_VARIANTS = 1024 };

number_format format_of(gms_type type)
{
    static const number_format formats[] = {
        [GMS_F16] = {16, 5, true, false, 65504},     [GMS_BF16] = {16, 8, true, false, 0x1.FEp127},
        [GMS_F32] = {32, 8, true, false, FLT_MAX},   [GMS_F64] = {64, 11, true, false, DBL_MAX},
        [GMS_E4M3] = {8, 4, true, false, 448},       [GMS_E5M2] = {8, 5, true, false, 57344},
        [GMS_S8] = {8, 0, true, false, INT8_MAX},    [GMS_U8] = {8, 0, false, false, UINT8_MAX},
        [GMS_S4] = {4, 0, true, false, 7},           [GMS_U4] = {4, 0, false, false, 15},
        [GMS_B1] = {1, 0, false, false, 1},          [GMS_S32] = {32, 0, true, false, INT32_MAX},
        [GMS_CF16] = {16, 5, true, false, 65504},    [GMS_CF32] = {32, 8, true, false, FLT_MAX},
        [GMS_CF64] = {64, 11, true, false, DBL_MAX}, [GMS_E4M3FNUZ] = {8, 4, true, true, 240},
        [GMS_E5M2FNUZ] = {8, 5, true, true, 57344},
    };
    return formats[type];
}

static int64_t element_bits(const region *region)
{
    return (int64_t)region->parts * region->format.bits;
}

int64_t bytes_of(const region *region, int64_t elements)
{
    return (elements * element_bits(region) + 7) / 8;
}

int64_t region_bytes(const region *region)
{
    return bytes_of(region, region->scalars / region->parts);
}

static int64_t line_count(const region *region)
{
    return region->row_major ? region->rows : region->cols;
}

static int64_t line_length(const region *region)
{
    const int64_t elements = region->row_major ? region->cols : region->rows;
    return elements ? (elements - 1) * region->step + 1 : 0;
}

static int64_t matrix_span(const region *region)
{
    return region->rows && region->cols ? (line_count(region) - 1) * region->ld + line_length(region) : 0;
}

int64_t region_span(const region *region)
{
    return (region->matrices - 1) * region->stride + matrix_span(region);
}

static int64_t at_least_one(int64_t count)
{
    return count > 0 ? count : 1;
}

static gms_status too_large(char letter)
{
    return gms_fail(GMS_ERROR_INVALID, "operand %c would take over 2^%d bytes", letter, LOG_LARGEST_OPERAND);
}

static gms_status set_strides(const operand_spec *operand, char letter, region *to)
{
    to->step = at_least_one(operand->step);
    if ((double)(to->row_major ? to->cols : to->rows) * (double)to->step > 0x1p62)
        return too_large(letter);
    to->ld = operand->ld ? operand->ld : at_least_one(line_length(to));
    if (to->ld < line_length(to))
        return gms_fail(GMS_ERROR_INVALID, "ld%c is %" PRId64 ", but a %s has %" PRId64 " elements", letter,
                        to->ld, to->row_major ? "row" : "column", line_length(to));
    const double one = fmax((double)line_count(to) * (double)to->ld, (double)operand->stride);
    if ((one * (double)to->matrices + (double)operand->offset) * (double)element_bits(to) / 8 >
        ldexp(1, LOG_LARGEST_OPERAND))
        return too_large(letter);

    to->stride = operand->stride ? operand->stride : at_least_one(line_count(to) * to->ld);
    if (to->stride < matrix_span(to))
        return gms_fail(GMS_ERROR_INVALID,
                        "stride-%c is %" PRId64 ", but a matrix spans %" PRId64 " elements", letter,
                        to->stride, matrix_span(to));
    /* A pointer cannot point inside a byte. */
    while (operand->batching == BATCH_POINTERS && to->stride * element_bits(to) % 8)
        to->stride++;
    return GMS_OK;
}

static gms_status lay_out_operand(const spec *spec, role role, bool exact, region *to)
{
    const operand_spec *operand = &spec->operands[role];
    const enum role owner = owner_of(role);
    const bool shared = spec->operands[owner].batching == BATCH_SHARED || is_divided(spec, owner);
    *to = (region){.format = format_of(operand->type),
                   .parts = is_complex(operand->type) ? 2 : 1,
                   .rows = spec_rows(spec, role),
                   .cols = spec_cols(spec, role),
                   .matrices = shared ? 1 : spec->batch,
                   .row_major = operand->row_major,
                   .conjugate = operand->conjugate,
                   .reversed = operand->batching == BATCH_POINTERS};
    GMS_TRY(set_strides(operand, (char)('a' + owner), to));
    const int64_t guard = (int64_t)GUARD_BYTES * 8 / gms_type_bits(operand->type);
    to->offset = guard + operand->offset;
    if (operand->planar && to->parts != 2)
        return gms_fail(GMS_ERROR_INVALID, "%s is planar; only complex types can be",
                        gms_type_name(operand->type));
    /* An offset moves the real plane by whole elements, and the imaginary one by as many parts again. */
    to->plane = operand->planar ? (region_span(to) / guard + 1) * guard + operand->offset : 0;
    const int64_t span = to->plane ? to->plane : region_span(to);
    const int64_t elements = to->offset + span + (exact && role != ROLE_D ? 0 : guard);
    to->scalars = bytes_of(to, elements) * 8 * to->parts / gms_type_bits(operand->type);
    return GMS_OK;
}

gms_status lay_out(const spec *spec, bool exact, region regions[ALL_ROLES])
{
    for (role role = 0; role < ALL_ROLES; role++)
        if (spec->operands[role].type)
            GMS_TRY(lay_out_operand(spec, role, exact, &regions[role]));
    if (!spec->operands[ROLE_C].type)
        regions[ROLE_C] = regions[ROLE_D];
    return GMS_OK;
}

static int64_t plane_bytes(const region *region)
{
    return region->plane * region->format.bits / 8;
}

int64_t pointer_count(const region *region)
{
    return region->plane ? 2 * region->matrices : region->matrices;
}

void list_pointers(const region *region, uint64_t address, uint64_t *pointers)
{
    for (int64_t i = 0; i < pointer_count(region); i++) {
        const int64_t bytes = bytes_of(region, start_of(region, i % region->matrices) - region->offset);
        pointers[i] = address + GUARD_BYTES + (region->plane ? bytes / 2 : bytes) +
                      i / region->matrices * plane_bytes(region);
    }
}

static gms_matrix matrix_on(const operand_spec *operand, const region *region, const char *pointers)
{
    gms_matrix matrix = (region->row_major ? gms_row_major : gms_col_major)(
        (char *)region->address + GUARD_BYTES, operand->type, region->rows, region->cols, region->ld);
    *(region->row_major ? &matrix.col_stride : &matrix.row_stride) = region->step;
    matrix.offset = operand->planar ? 2 * operand->offset : operand->offset;
    matrix.conjugate = operand->conjugate;
    matrix = pointers ? gms_pointer_array(matrix, pointers)
                      : gms_batched(matrix, region->matrices > 1 ? region->stride : 0);
    const int64_t to_imaginary = pointers ? region->matrices * (int64_t)sizeof(void *) : plane_bytes(region);
    return operand->planar ? gms_planar(matrix, (const char *)matrix.data + to_imaginary) : matrix;
}

gms_bias bias_of(gms_matrix line, role side)
{
    gms_bias bias = (side == ROLE_A ? gms_bias_per_row : gms_bias_per_column)(line.data, line.type);
    bias.stride = side == ROLE_A ? line.row_stride : line.col_stride;
    bias.batch_stride = line.batch_stride;
    return bias;
}

gms_problem problem_on(const spec *spec, const region regions[ALL_ROLES], char *const pointers[ALL_ROLES])
{
    gms_matrix matrices[ALL_ROLES] = {0};
    for (role role = 0; role < ALL_ROLES; role++)
        if (spec->operands[role].type)
            matrices[role] = matrix_on(&spec->operands[role], &regions[role], pointers[role]);
    for (role role = ROLE_A; role <= ROLE_B; role++) {
        const operand_spec *scales = &spec->operands[ROLE_A_SCALES + role];
        if (scales->type)
            matrices[role] = gms_with_zero_points(gms_scaled(matrices[role], matrices[ROLE_A_SCALES + role],
                                                             scales->block_rows, scales->block_cols),
                                                  matrices[ROLE_A_ZERO_POINTS + role].data);
    }
    gms_problem problem = gms_product(matrices[ROLE_A], matrices[ROLE_B], matrices[ROLE_D]);
    problem.c = matrices[ROLE_C];
    problem.alpha = gms_complex(spec->alpha[0], spec->alpha[1]);
    problem.beta = gms_complex(spec->beta[0], spec->beta[1]);
    problem.batch = spec->batch;
    problem.group_axis = spec->groups;
    problem.bit_op = spec->bit_op;
    for (role side = ROLE_A; side <= ROLE_B; side++)
        if (spec->operands[ROLE_A_BIAS + side].type)
            problem.bias = bias_of(matrices[ROLE_A_BIAS + side], side);
    problem.activation = spec->activation;
    problem.gate = gate_layout(spec);
    problem.d_scale = gms_real(spec->scales_d ? 0.5 : 1);
    problem.math = spec->math;
    problem.invariant = spec->invariant;
    problem.max_sms = spec->max_sms;
    problem.workspace_bytes = spec->workspace_bytes;
    return problem;
}

spec spec_for(const gms_context *gms, const spec *spec)
{
    struct spec here = *spec;
    here.packs_weights &= !gms->is_host;
    return here;
}

gms_matrix *weights_of(gms_problem *problem)
{
    return gms_is_for_packer(&problem->b) ? &problem->b : &problem->a;
}

gms_status placeholder_problem(const spec *spec, gms_problem *problem)
{
    region regions[ALL_ROLES] = {0};
    char *pointers[ALL_ROLES] = {0};
    GMS_TRY(lay_out(spec, true, regions));
    for (role role = 0; role < ALL_ROLES; role++) {
        regions[role].address = (role + 1ULL) << (LOG_LARGEST_OPERAND + 1);
        if (spec->operands[role].batching == BATCH_POINTERS)
            pointers[role] = (char *)regions[role].address;
    }
    *problem = problem_on(spec, regions, pointers);
    problem->group_ends = spec->groups ? (int32_t *)(1ULL << LOG_LARGEST_OPERAND) : NULL;
    if (spec->epilogue)
        add_custom_epilogue(spec, (char *)((ALL_ROLES + 2ULL) << (LOG_LARGEST_OPERAND + 1)), problem);
    if (!spec->packs_weights)
        return GMS_OK;
    gms_matrix *weights = weights_of(problem);
    if (!gms_is_for_packer(weights))
        return gms_fail(GMS_ERROR_INVALID,
                        "--pack=yes needs an int4 or int8 operand with f16 or bf16 scales");
    return gms_describe_packed_weights(weights, spec->batch, gate_layout(spec) == GMS_GATE_HALVES,
                                       weights->data, weights);
}

gms_status list_variants(gms_context *gms, const spec *spec, const char *kernel, const char *filter,
                         variant_list *list)
{
    *list = (variant_list){0};
    gms_problem problem;
    const struct spec here = spec_for(gms, spec);
    GMS_TRY(placeholder_problem(&here, &problem));
    problem.kernel = kernel;
    int64_t count = USUAL_VARIANTS;
    for (int64_t capacity = 0; capacity < count;) {
        capacity = count;
        list->at = reallocate(list->at, capacity, sizeof *list->at);
        GMS_TRY(gms_list_variants(gms, &problem, list->at, capacity, &count));
    }
    list->count = (int)count;
    keep_variants(filter, list);
    return GMS_OK;
}

void keep_variants(const char *filter, variant_list *list)
{
    const int count = list->count;
    list->count = 0;
    for (int i = 0; i < count; i++)
        if (variant_passes(filter, list->at[i].name))
            list->at[list->count++] = list->at[i];
}

gms_status library_pick(gms_context *gms, const spec *spec, gms_variant_info *pick)
{
    gms_problem problem;
    gms_plan *plan = NULL;
    const struct spec here = spec_for(gms, spec);
    GMS_TRY(placeholder_problem(&here, &problem));
    GMS_TRY(gms_plan_create(gms, &problem, &plan));
    const gms_status status = gms_plan_describe(plan, pick);
    gms_plan_destroy(plan);
    return status;
}
