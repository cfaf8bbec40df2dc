#include "expected.h"

#include "error.h"
#include "groups.h"

#include <stdlib.h>

expectation *expected_on_device(const trial *trial)
{
    return (expectation *)trial->rig->buffers[BUFFER_EXPECTED].address;
}

bool is_exact(const trial *trial)
{
    return trial->spec.data == CONTENT_INTEGERS && trial->spec.activation <= GMS_RELU && !trial->spec.gate;
}

void split_into_parts(const trial *trial, gms_expected element, expectation *parts)
{
    for (int part = 0; part < trial->regions[ROLE_D].parts; part++)
        parts[part] = (expectation){part ? element.imag : element.real, is_exact(trial) ? 0 : element.bound};
}

typedef struct collector {
    const trial *trial;
    expectation *expected;
} collector;

static void collect(void *user, int64_t batch, int64_t row, int64_t col, gms_expected element)
{
    const collector *to = user;
    const region *d = &to->trial->regions[ROLE_D];
    const int64_t rank = rank_of(d, (place){batch % d->matrices, row, col, 0, true});
    split_into_parts(to->trial, element, &to->expected[rank]);
}

/* NULL if the copy needs none. */
static uint64_t *pointer_array_of(const region *copy)
{
    if (!copy->reversed)
        return NULL;
    uint64_t *pointers = allocate(pointer_count(copy), sizeof *pointers);
    list_pointers(copy, copy->address, pointers);
    return pointers;
}

static void expect_on_host(const trial *trial, int64_t count)
{
    region copies[ALL_ROLES];
    char *pointers[ALL_ROLES];
    for (role role = 0; role < ALL_ROLES; role++) {
        copies[role] = trial->regions[role].address ? copy_on_host(trial, role) : trial->regions[role];
        pointers[role] = copies[role].address ? (char *)pointer_array_of(&copies[role]) : NULL;
    }
    gms_problem problem = problem_on(&trial->spec, copies, pointers);
    int32_t *ends = draw_group_ends(&trial->spec);
    problem.group_ends = ends;
    collector to = {trial, allocate(count, sizeof(expectation))};
    gms_reference_visit(&problem, collect, &to);
    must(gms_upload(trial->rig->gms, expected_on_device(trial), to.expected, count * sizeof(expectation)));
    free(to.expected);
    free(ends);
    for (role role = 0; role < ALL_ROLES; role++) {
        free((void *)copies[role].address);
        free(pointers[role]);
    }
}

gms_status compute_expected(const trial *trial)
{
    const region *d = &trial->regions[ROLE_D];
    const int64_t count = d->matrices * d->rows * d->cols * d->parts * (trial->spec.gate ? 2 : 1);
    GMS_TRY(reserve(trial->rig, BUFFER_EXPECTED, count * (int64_t)sizeof(expectation)));
    if (trial->rig->gpu)
        expect_on_gpu(trial, count);
    else
        expect_on_host(trial, count);
    return GMS_OK;
}
