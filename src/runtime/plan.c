/* Plans: a problem or a list that is checked and chosen for once, and run many times. */
#include "gemm.h"
#include "list.h"
#include "problem/view.h"
#include "selection/select.h"
#include "tuning/recorder.h"

#include <stdlib.h>

struct gms_plan {
    gms_context *context;
    gms_problem problem;
    gms_task task;
    gms_route route; /* without a kernel if the host does the work, or there is none to do */
    gms_list *list;  /* if it is for a list, in place of the above */
};

gms_status gms_plan_create(gms_context *gms, const gms_problem *problem, gms_plan **plan)
{
    GMS_TRY(gms_check_given(plan, "plan"));
    *plan = NULL;
    gms_plan made = {.context = gms};
    GMS_TRY(gms_prepare_call(gms, problem, &made.task, &made.route));
    made.problem = *problem;
    made.problem.kernel = NULL; /* the caller's string need not outlive this call */
    *plan = malloc(sizeof made);
    if (!*plan)
        return gms_out_of_host_memory();
    **plan = made;
    return GMS_OK;
}

gms_status gms_plan_create_list(gms_context *gms, const gms_problem *problems, int64_t count, gms_plan **plan)
{
    GMS_TRY(gms_check_given(plan, "plan"));
    *plan = calloc(1, sizeof **plan);
    if (!*plan)
        return gms_out_of_host_memory();
    const gms_status status = gms_make_list(gms, problems, count, true, &(*plan)->list);
    if (status != GMS_OK) {
        gms_plan_destroy(*plan);
        *plan = NULL;
    }
    return status;
}

void gms_plan_destroy(gms_plan *plan)
{
    if (plan)
        gms_destroy_list(plan->list);
    free(plan);
}

gms_status gms_plan_describe(const gms_plan *plan, gms_variant_info *info)
{
    GMS_TRY(gms_check_given(plan, "plan"));
    GMS_TRY(gms_check_given(info, "info"));
    if (plan->list)
        gms_describe_list(plan->list, info);
    else if (plan->route.variant.kernel)
        gms_describe_route(&plan->route, info);
    else
        *info = plan->task.empty ? (gms_variant_info){.name = "nothing"}
                                 : (gms_variant_info){.name = "reference"};
    return GMS_OK;
}

/* ---- Running on new addresses ---- */

static gms_status move_data(const void **planned, const void *data, const char *field)
{
    if (data && !*planned)
        return gms_fail(GMS_ERROR_INVALID,
                        "pointers.%s is %p; it must be NULL, because the plan's problem has no %s", field,
                        data, field);
    *planned = data ? data : *planned;
    return GMS_OK;
}

/* The variant was chosen for where the matrices start. Kernels take all else at any alignment. */
static gms_status check_alignment(const gms_view *planned, const gms_view *moved, const char *field,
                                  const void *data)
{
    const int bits = gms_start_alignment_bits(planned);
    if (gms_start_alignment_bits(moved) >= bits)
        return GMS_OK;
    return gms_fail(
        GMS_ERROR_INVALID,
        "pointers.%s is %p; the matrix must start on a multiple of %d bytes%s, as the plan's does", field,
        data, bits / 8, planned->planar ? " in both planes" : "");
}

static gms_status move_operands(const gms_pointers *to, gms_problem *problem)
{
    GMS_TRY(GMS_CHECK_RESERVED(to, "pointers"));
    GMS_TRY(move_data(&problem->a.data, to->a, "a"));
    GMS_TRY(move_data(&problem->b.data, to->b, "b"));
    GMS_TRY(move_data(&problem->c.data, to->c, "c"));
    GMS_TRY(move_data(&problem->d.data, to->d, "d"));
    GMS_TRY(move_data(&problem->a.imaginary, to->a_imaginary, "a_imaginary"));
    GMS_TRY(move_data(&problem->b.imaginary, to->b_imaginary, "b_imaginary"));
    GMS_TRY(move_data(&problem->c.imaginary, to->c_imaginary, "c_imaginary"));
    GMS_TRY(move_data(&problem->d.imaginary, to->d_imaginary, "d_imaginary"));
    GMS_TRY(move_data(&problem->bias.data, to->bias, "bias"));
    for (int i = 0; i < GMS_MOST_VECTORS; i++)
        GMS_TRY(move_data(&problem->epilogue.vectors[i].data, to->vectors[i], "vectors"));
    GMS_TRY(move_data(&problem->a.scales.data, to->a_scales, "a_scales"));
    GMS_TRY(move_data(&problem->b.scales.data, to->b_scales, "b_scales"));
    GMS_TRY(move_data(&problem->a.scales.zero_points, to->a_zero_points, "a_zero_points"));
    GMS_TRY(move_data(&problem->b.scales.zero_points, to->b_zero_points, "b_zero_points"));
    const void *ends = problem->group_ends;
    GMS_TRY(move_data(&ends, to->group_ends, "group_ends"));
    problem->group_ends = ends;
    return GMS_OK;
}

static gms_status move_problem(const gms_plan *plan, const gms_pointers *to, gms_problem *problem,
                               gms_task *task)
{
    GMS_TRY(move_operands(to, problem));
    if (to->workspace) {
        problem->workspace = to->workspace;
        if (!plan->problem.workspace) /* it then holds what gms_plan_describe reports */
            problem->workspace_bytes = plan->route.needs.workspace_bytes;
    }
    GMS_TRY(gms_make_task(problem, plan->context->device->info.sm_count, task));
    if (task->workspace_limit < plan->route.needs.workspace_bytes)
        return gms_fail(GMS_ERROR_INVALID, "pointers.workspace is %p; it must be aligned to %d bytes",
                        to->workspace, GMS_WORKSPACE_ALIGNMENT);
    const gms_gemm_args *planned = &plan->task.gemm, *moved = &task->gemm;
    GMS_TRY(check_alignment(&planned->a, &moved->a, "a", to->a));
    GMS_TRY(check_alignment(&planned->b, &moved->b, "b", to->b));
    GMS_TRY(check_alignment(&planned->out.d, &moved->out.d, "d", to->d));
    return check_alignment(&planned->out.c, &moved->out.c, "c", to->c);
}

gms_status gms_plan_run(const gms_plan *plan, const gms_pointers *pointers, void *stream)
{
    GMS_TRY(gms_check_given(plan, "plan"));
    if (plan->list && pointers)
        return gms_fail(GMS_ERROR_INVALID, "pointers is %p; it must be NULL for a plan of a list",
                        (const void *)pointers);
    if (plan->list)
        return gms_run_list(plan->list, stream);
    if (!pointers)
        return gms_run_call(plan->context, &plan->problem, &plan->task, &plan->route, stream);
    gms_problem problem = plan->problem;
    gms_task task = plan->task;
    GMS_TRY(move_problem(plan, pointers, &problem, &task));
    /* The plan's own task is the one that was looked up; the new addresses may be better aligned. */
    gms_record(&plan->task, plan->context->device->info.sm_count);
    return gms_run_task(plan->context, &problem, &task, &plan->route, stream);
}
