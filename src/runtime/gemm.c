#include "gemm.h"
#include "reference.h"
#include "selection/select.h"
#include "tuning/recorder.h"
#include "workspace.h"

#include <inttypes.h>

/* The same variant in smaller panels, which gives the same bits. */
static bool shrink_route(gms_context *gms, gms_task *task, gms_route *route)
{
    char name[GMS_NAME_BYTES];
    gms_name_variant(&route->variant, name);
    task->workspace_limit = route->needs.workspace_bytes - 1;
    task->invariant = GMS_INVARIANT_NONE; /* the variant already has its order */
    return gms_select(gms, task, name, route) == GMS_OK;
}

static gms_status run_in_pool(gms_context *gms, gms_task task, gms_route route, void *stream)
{
    void *workspace;
    gms_status status;
    while ((status = gms_take_workspace(gms, (size_t)route.needs.workspace_bytes, stream, &workspace)) ==
           GMS_ERROR_MEMORY) {
        const int64_t bytes = route.needs.workspace_bytes;
        if (!shrink_route(gms, &task, &route))
            return gms_fail(status,
                            "cannot allocate %" PRId64
                            " bytes of workspace; a lower workspace_bytes selects a variant that needs less",
                            bytes);
    }
    GMS_TRY(status);
    status = gms_run_route(gms, &task, &route, (uintptr_t)workspace, stream);
    const gms_status returned = gms_return_workspace(gms, workspace, stream);
    return status != GMS_OK ? status : returned;
}

gms_status gms_run_task(gms_context *gms, const gms_problem *problem, const gms_task *task,
                        const gms_route *route, void *stream)
{
    if (!gms_needs_kernels(gms, task)) {
        if (!task->empty)
            gms_reference_gemm(problem);
        return GMS_OK;
    }
    const uint64_t workspace =
        (uint64_t)gms_round_up((int64_t)(uintptr_t)problem->workspace, GMS_WORKSPACE_ALIGNMENT);
    const bool from_pool = !problem->workspace && route->needs.workspace_bytes > 0;
    gms_status status;
    GMS_ENTERED(gms, status,
                from_pool ? run_in_pool(gms, *task, *route, stream)
                          : gms_run_route(gms, task, route, workspace, stream));
    return status;
}

gms_status gms_run_call(gms_context *gms, const gms_problem *problem, const gms_task *task,
                        const gms_route *route, void *stream)
{
    gms_record(task, gms->device->info.sm_count);
    return gms_run_task(gms, problem, task, route, stream);
}

gms_status gms_check_call(gms_context *gms, const gms_problem *problem, gms_task *task)
{
    GMS_TRY(gms_check_given(gms, "gms"));
    GMS_TRY(gms_make_task(problem, gms->device->info.sm_count, task));
    if (problem->kernel && gms->is_host)
        return gms_fail(GMS_ERROR_UNSUPPORTED,
                        "kernel is \"%s\"; it does not apply: the host runs the reference", problem->kernel);
    if (task->features & GMS_FEATURE_PACKED_WEIGHTS && (gms->is_host || task->math == GMS_MATH_STRICT))
        return gms_fail(GMS_ERROR_UNSUPPORTED,
                        "an operand is packed weights, which only tensor cores read; %s needs them unpacked",
                        gms->is_host ? "the host device" : "STRICT math");
    return GMS_OK;
}

gms_status gms_prepare_call(gms_context *gms, const gms_problem *problem, gms_task *task, gms_route *route)
{
    GMS_TRY(gms_check_call(gms, problem, task));
    return gms_needs_kernels(gms, task) ? gms_select(gms, task, problem->kernel, route) : GMS_OK;
}

gms_status gms_gemm(gms_context *gms, const gms_problem *problem, void *stream)
{
    gms_task task;
    gms_route route;
    GMS_TRY(gms_prepare_call(gms, problem, &task, &route));
    return gms_run_call(gms, problem, &task, &route, stream);
}
