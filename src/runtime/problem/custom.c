#include "custom.h"
#include "factors.h"
#include "kernel_packs.h"
#include "view.h"

#include <string.h>

enum { LIST_BYTES = 256 };

/* ---- The caller's side ---- */

static gms_status find_name(const char *name, const char *const names[], int count, const char *what,
                            int *index)
{
    GMS_TRY(gms_check_given(name, "name"));
    for (*index = 0; *index < count; ++*index)
        if (strcmp(names[*index], name) == 0)
            return GMS_OK;
    char list[LIST_BYTES] = "";
    for (int i = 0; i < count; i++)
        gms_append(list, sizeof list, "%s%s", i ? ", " : "", names[i]);
    return gms_fail(GMS_ERROR_INVALID, "name is \"%s\"; it must be one of %s: %s", name, what,
                    count ? list : "there are none");
}

gms_status gms_use_epilogue(gms_problem *problem, const char *name)
{
    GMS_TRY(gms_check_given(problem, "problem"));
    gms_custom_epilogue made = {0};
    if (name) {
        const gms_pack_epilogue *loaded[GMS_MOST_PACKS];
        const char *names[GMS_MOST_PACKS];
        int count = 0, index = 0;
        for (int i = 0; gms_pack_at(i); i++) {
            loaded[count] = gms_pack_at(i)->epilogue;
            names[count] = gms_pack_at(i)->name;
            count += loaded[count] != NULL;
        }
        GMS_TRY(find_name(name, names, count, "the loaded packs that have an epilogue", &index));
        made.definition = loaded[index];
        memcpy(made.scalars, loaded[index]->first_scalars, sizeof made.scalars);
    }
    problem->epilogue = made;
    return GMS_OK;
}

static gms_status check_definition(const gms_problem *problem)
{
    GMS_TRY(gms_check_given(problem, "problem"));
    const void *definition = problem->epilogue.definition;
    for (int i = 0; definition && gms_pack_at(i); i++)
        if (gms_pack_at(i)->epilogue == definition)
            return GMS_OK;
    return gms_fail(GMS_ERROR_INVALID, "epilogue.definition is %p; it must be set by gms_use_epilogue",
                    definition);
}

gms_status gms_set_scalar(gms_problem *problem, const char *name, double value)
{
    GMS_TRY(check_definition(problem));
    const gms_pack_epilogue *known = problem->epilogue.definition;
    int index = 0;
    GMS_TRY(find_name(name, known->scalar_names, known->scalar_count, "the epilogue's scalars", &index));
    problem->epilogue.scalars[index] = value;
    return GMS_OK;
}

gms_status gms_set_vector(gms_problem *problem, const char *name, const void *data, int64_t batch_stride)
{
    GMS_TRY(check_definition(problem));
    const gms_pack_epilogue *known = problem->epilogue.definition;
    int index = 0;
    GMS_TRY(find_name(name, known->vector_names, known->vector_count, "the epilogue's vectors", &index));
    problem->epilogue.vectors[index] = (gms_vector){data, batch_stride};
    return GMS_OK;
}

/* ---- The task's ---- */

gms_matrix gms_matrix_of_vector(const gms_problem *problem, int index)
{
    const gms_pack_epilogue *known = problem->epilogue.definition;
    const gms_vector *vector = &problem->epilogue.vectors[index];
    const int64_t lengths[] = {
        [GMS_EACH_ROW] = problem->d.rows, [GMS_EACH_COLUMN] = problem->d.cols, [GMS_EACH_MATRIX] = 1};
    return gms_batched(gms_col_major(vector->data, known->types[index], lengths[known->axes[index]], 1, 0),
                       vector->batch_stride);
}

static gms_status place_scalar(const char *name, double value, gms_type type, uint64_t *bits)
{
    if (type == GMS_F64) {
        memcpy(bits, &value, sizeof value);
        return GMS_OK;
    }
    float narrow;
    GMS_TRY(gms_narrow_scalar(value, name, &narrow));
    memcpy(bits, &narrow, sizeof narrow);
    return GMS_OK;
}

static gms_status place_vector(const gms_problem *problem, int index, const char *name, gms_task *task)
{
    const gms_matrix matrix = gms_matrix_of_vector(problem, index);
    if (!matrix.data)
        return gms_fail(GMS_ERROR_INVALID, "the vector %s is NULL; gms_set_vector must give it an address",
                        name);
    gms_view view;
    GMS_TRY(gms_make_view(&matrix, name, task->gemm.batch, &view));
    task->gemm.out.fused.custom.vectors[index] =
        (gms_custom_vector){view.address, view.batch_stride * (view.bits / 8)};
    return GMS_OK;
}

gms_status gms_place_custom(const gms_problem *problem, gms_task *task)
{
    GMS_TRY(check_definition(problem));
    const gms_pack_epilogue *known = problem->epilogue.definition;
    if (problem->activation || problem->gate)
        return gms_fail(GMS_ERROR_UNSUPPORTED,
                        "%s is set; it must be 0, because the epilogue %s takes its place",
                        problem->gate ? "gate" : "activation", known->name);
    gms_custom_args *custom = &task->gemm.out.fused.custom;
    custom->definition = known;
    for (int i = 0; i < known->scalar_count; i++)
        GMS_TRY(place_scalar(known->scalar_names[i], problem->epilogue.scalars[i], task->factor_type,
                             &custom->scalars[i]));
    for (int i = 0; i < known->vector_count && !task->empty; i++)
        GMS_TRY(place_vector(problem, i, known->vector_names[i], task));
    return GMS_OK;
}
