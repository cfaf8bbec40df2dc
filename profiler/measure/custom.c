#include "custom.h"
#include "error.h"
#include "expected.h"
#include "groups.h"

#include <stdlib.h>

/* Each matrix of a batch has its own. */
static int64_t vector_length(const spec *spec, int index)
{
    const gms_vector_axis axis = spec->epilogue->axes[index];
    return axis == GMS_EACH_ROW ? spec->m : axis == GMS_EACH_COLUMN ? spec->n : 1;
}

/* An index past the last gives the bytes of all. */
static int64_t vector_offset(const spec *spec, int index)
{
    int64_t elements = 0;
    for (int i = 0; i < index; i++)
        elements += spec->batch * vector_length(spec, i);
    return elements * (int64_t)sizeof(double);
}

void add_custom_epilogue(const spec *spec, const char *vectors, gms_problem *problem)
{
    const gms_pack_epilogue *known = spec->epilogue;
    must(gms_use_epilogue(problem, known->name));
    for (int i = 0; i < known->vector_count; i++)
        problem->epilogue.vectors[i] = (gms_vector){vectors + vector_offset(spec, i), vector_length(spec, i)};
}

/* Positive, so that roots and logarithms have values; and few integers, so that some are equal. */
static char *draw_vectors(const spec *spec)
{
    const gms_pack_epilogue *known = spec->epilogue;
    char *vectors = allocate(vector_offset(spec, known->vector_count) + 1, 1);
    for (int i = 0; i < known->vector_count; i++) {
        for (int64_t at = 0; at < spec->batch * vector_length(spec, i); at++) {
            const uint32_t random = (uint32_t)scramble((uint64_t)at * GMS_MOST_VECTORS + i);
            const double value[2] = {known->types[i] == GMS_S32 ? 1 + random % 4 : 0.5 + random * 0x1p-30};
            gms_write_element(vectors + vector_offset(spec, i), known->types[i], at, value);
        }
    }
    return vectors;
}

/* The same trial up to the expression's `acc`, which no narrow D has rounded. */
static trial before_expression(const trial *custom)
{
    trial plain = *custom;
    operand_spec *operands = plain.spec.operands;
    plain.spec.epilogue = NULL;
    plain.spec.scales_d = false;
    operands[ROLE_C] = operands[operands[ROLE_C].type ? ROLE_C : ROLE_D];
    operands[ROLE_C].batching = operands[ROLE_D].batching = BATCH_STRIDED;
    operands[ROLE_D].type = operands[ROLE_D].type == GMS_F64 ? GMS_F64 : GMS_F32;
    plain.regions[ROLE_D].format = format_of(operands[ROLE_D].type);
    plain.regions[ROLE_D].address = 0;
    return plain;
}

static void apply_expression(const trial *trial, const char *vectors, expectation *expected)
{
    const spec *spec = &trial->spec;
    const region *d = &trial->regions[ROLE_D];
    gms_problem problem = trial_problem(trial, 0);
    add_custom_epilogue(spec, vectors, &problem);
    const gms_tolerance tolerance = gms_reference_tolerance(&problem);
    int32_t *ends = draw_group_ends(spec);
    const grouping groups = grouping_of(spec, ends);
    const int64_t length = d->row_major ? d->cols : d->rows, lines = d->row_major ? d->rows : d->cols;
    for (int64_t line = 0; line < d->matrices * lines; line++) {
        for (int64_t along = 0; along < length; along++, expected++) {
            const place at = {line / lines, d->row_major ? line % lines : along,
                              d->row_major ? along : line % lines, 0, true};
            const gms_expected acc = {.real = expected->value, .bound = expected->bound};
            const gms_expected result =
                gms_reference_custom(&problem, &tolerance, product_at(&groups, at), at.row, at.col, acc);
            *expected = (expectation){result.real, isnan(result.real) ? INFINITY : result.bound};
        }
    }
    free(ends);
}

gms_status compute_custom_expected(const trial *trial)
{
    rig *rig = trial->rig;
    const region *d = &trial->regions[ROLE_D];
    const int64_t vector_bytes = vector_offset(&trial->spec, trial->spec.epilogue->vector_count);
    const int64_t count = d->matrices * d->rows * d->cols;
    const struct trial plain = before_expression(trial);
    GMS_TRY(compute_expected(&plain));
    GMS_TRY(reserve(rig, BUFFER_VECTORS, vector_bytes));

    char *vectors = draw_vectors(&trial->spec), *on_device = rig->buffers[BUFFER_EXPECTED].address;
    expectation *expected = allocate(count, sizeof *expected);
    download(rig, expected, on_device, count * sizeof *expected);
    apply_expression(trial, vectors, expected);
    must(gms_upload(rig->gms, on_device, expected, count * sizeof *expected));
    must(gms_upload(rig->gms, rig->buffers[BUFFER_VECTORS].address, vectors, vector_bytes));
    free(expected);
    free(vectors);
    return GMS_OK;
}
