#include "apart.h"
#include "custom.h"
#include "fused.h"
#include "groups.h"
#include "scales.h"
#include "view.h"

#include <inttypes.h>
#include <string.h>

/* ---- What a call reads ---- */

typedef struct tour {
    const gms_problem *problem;
    const gms_task *task;
    gms_input_visitor *visit;
    void *user;
} tour;

static gms_status visit_matrix(const tour *t, const char *field, gms_matrix matrix)
{
    gms_view view;
    GMS_TRY(gms_make_view(&matrix, field, t->problem->batch, &view));
    return t->visit(t->user, field, (gms_region){&view, matrix.rows, matrix.cols, t->problem->batch});
}

static gms_status visit_array(const tour *t, const char *field, uint64_t address, gms_type type,
                              int64_t count)
{
    if (!address)
        return GMS_OK;
    const gms_view view = {.address = address, .row_stride = count > 1, .bits = (uint8_t)gms_type_bits(type)};
    return t->visit(t->user, field, (gms_region){&view, count, 1, 1});
}

static gms_status visit_scales(const tour *t, const char *field, const gms_matrix *matrix)
{
    if (!gms_has_scales(matrix))
        return GMS_OK;
    gms_matrix values = gms_matrix_of_scales(matrix);
    GMS_TRY(visit_matrix(t, field, values));
    values.data = matrix->scales.zero_points;
    return values.data ? visit_matrix(t, field, values) : GMS_OK;
}

static gms_status visit_fused(const tour *t)
{
    const gms_problem *problem = t->problem;
    GMS_TRY(visit_array(t, "d_scale", t->task->gemm.out.fused.d_scale.address, t->task->factor_type, 1));
    const gms_pack_epilogue *custom = problem->epilogue.definition;
    for (int i = 0; custom && i < custom->vector_count; i++)
        GMS_TRY(visit_matrix(t, custom->vector_names[i], gms_matrix_of_vector(problem, i)));
    return gms_has_bias(problem) ? visit_matrix(t, "bias", gms_matrix_of_bias(problem)) : GMS_OK;
}

static bool same_elements(const gms_view *c, const gms_view *d)
{
    return c->address == d->address && c->offset == d->offset && c->row_stride == d->row_stride &&
           c->col_stride == d->col_stride && c->batch_stride == d->batch_stride && c->type == d->type &&
           c->indirect == d->indirect && c->planar == d->planar && c->imaginary == d->imaginary;
}

gms_status gms_visit_inputs(const gms_problem *problem, const gms_task *task, gms_input_visitor *visit,
                            void *user)
{
    const tour t = {problem, task, visit, user};
    const gms_gemm_args *gemm = &task->gemm;
    const gms_epilogue_args *out = &gemm->out;
    if (gemm->k > 0) {
        GMS_TRY(visit(user, "a", (gms_region){&gemm->a, gemm->m, gemm->k, gemm->batch}));
        GMS_TRY(visit(user, "b", (gms_region){&gemm->b, gemm->n, gemm->k, gemm->batch}));
        GMS_TRY(visit_scales(&t, "a.scales", &problem->a));
        GMS_TRY(visit_scales(&t, "b.scales", &problem->b));
    }
    if (!same_elements(&out->c, &out->d))
        GMS_TRY(visit(user, "c", (gms_region){&out->c, problem->d.rows, problem->d.cols, gemm->batch}));
    GMS_TRY(visit_array(&t, "alpha", out->alpha.address, task->factor_type, 1));
    GMS_TRY(visit_array(&t, "beta", out->beta.address, task->factor_type, 1));
    if (task->features & GMS_FEATURE_FUSED)
        GMS_TRY(visit_fused(&t));
    return visit_array(&t, "group_ends", task->groups.ends, GMS_S32, gemm->batch);
}

/* ---- Against what it writes ---- */

typedef struct outputs {
    const gms_problem *problem; /* for its workspace */
    gms_region d;
} outputs;

static gms_status check_workspace(const gms_problem *problem, const char *field, const gms_region *region)
{
    if (!problem->workspace || problem->workspace_bytes == 0 ||
        !gms_overlaps_bytes(region, (uintptr_t)problem->workspace, problem->workspace_bytes))
        return GMS_OK;
    return gms_fail(GMS_ERROR_INVALID,
                    "workspace (%" PRId64 " bytes at %p) overlaps %s (at %#" PRIx64
                    "); it must be apart from every operand",
                    problem->workspace_bytes, problem->workspace, field, region->view->address);
}

static gms_status check_input(void *user, const char *field, gms_region input)
{
    const outputs *written = user;
    if (!gms_regions_overlap(&written->d, &input))
        return check_workspace(written->problem, field, &input);
    const char *rule = strcmp(field, "c") == 0
                           ? "c must be apart from d, or be d itself with the same type and strides"
                           : "the output must be apart from what the call reads";
    return gms_fail(GMS_ERROR_INVALID, "d (at %#" PRIx64 ") overlaps %s (at %#" PRIx64 "); %s",
                    written->d.view->address, field, input.view->address, rule);
}

gms_status gms_check_apart(const gms_problem *problem, const gms_task *task)
{
    const gms_region d = gms_output_region(problem, task);
    if (gms_overlaps_itself(&(gms_region){d.view, d.rows, d.cols, gms_groups_share_d(task) ? 1 : d.batch}))
        return gms_fail(GMS_ERROR_INVALID,
                        "d overlaps itself, with rows %" PRId64 ", cols %" PRId64 ", batch %" PRId64
                        ", row_stride %" PRId64 ", col_stride %" PRId64 " and batch_stride %" PRId64
                        "; each element of the output needs its own address",
                        d.rows, d.cols, d.batch, problem->d.row_stride, problem->d.col_stride,
                        problem->d.batch_stride);
    GMS_TRY(gms_visit_inputs(problem, task, check_input, &(outputs){problem, d}));
    return check_workspace(problem, "d", &d);
}
