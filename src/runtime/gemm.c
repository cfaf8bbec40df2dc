/* Running a problem, at once or through a plan. */
#include "gemm.h"
#include "list.h"
#include "reference.h"
#include "selection/search.h"
#include "selection/select.h"
#include "tuning/recorder.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct gms_plan {
    gms_context *context;
    gms_problem problem;
    gms_task task;
    gms_route route; /* without a kernel if the host does the work, or there is none to do */
    gms_list *list;  /* if it is for a list, in place of the above */
};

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

static gms_status run_task(gms_context *gms, const gms_problem *problem, const gms_task *task,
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
    return run_task(gms, problem, task, route, stream);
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

static gms_status prepare(gms_context *gms, const gms_problem *problem, gms_task *task, gms_route *route)
{
    GMS_TRY(gms_check_call(gms, problem, task));
    return gms_needs_kernels(gms, task) ? gms_select(gms, task, problem->kernel, route) : GMS_OK;
}

gms_status gms_gemm(gms_context *gms, const gms_problem *problem, void *stream)
{
    gms_task task;
    gms_route route;
    GMS_TRY(prepare(gms, problem, &task, &route));
    return gms_run_call(gms, problem, &task, &route, stream);
}

/* ---- Plans ---- */

gms_status gms_plan_create(gms_context *gms, const gms_problem *problem, gms_plan **plan)
{
    GMS_TRY(gms_check_given(plan, "plan"));
    *plan = NULL;
    gms_plan made = {.context = gms};
    GMS_TRY(prepare(gms, problem, &made.task, &made.route));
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

static gms_status move_data(const void **planned, const void *data, const char *field)
{
    if (data && !*planned)
        return gms_fail(GMS_ERROR_INVALID,
                        "pointers.%s is %p; it must be NULL, because the plan's problem has no %s", field,
                        data, field);
    *planned = data ? data : *planned;
    return GMS_OK;
}

static uint64_t address_alignment(const gms_view *view)
{
    const uint64_t bits = view->address | (uint64_t)view->imaginary | 16;
    return view->indirect ? 1 : bits & -bits;
}

static gms_status check_alignment(const gms_view *planned, const gms_view *moved, const char *field,
                                  const void *data)
{
    if (address_alignment(moved) >= address_alignment(planned))
        return GMS_OK;
    return gms_fail(GMS_ERROR_INVALID,
                    "pointers.%s is %p; the matrix must start on a multiple of %" PRIu64
                    " bytes%s, as the plan's does",
                    field, data, address_alignment(planned), planned->planar ? " in both planes" : "");
}

static gms_status move_scales(gms_scales *scales, const void *data, const char *field)
{
    const gms_view planned = {.address = (uintptr_t)scales->data};
    GMS_TRY(move_data(&scales->data, data, field));
    return check_alignment(&planned, &(gms_view){.address = (uintptr_t)scales->data}, field, data);
}

static gms_status move_problem(const gms_plan *plan, const gms_pointers *to, gms_problem *problem,
                               gms_task *task)
{
    static const int64_t zeros[sizeof to->reserved / sizeof *to->reserved];
    if (memcmp(to->reserved, zeros, sizeof zeros) != 0)
        return gms_fail(GMS_ERROR_INVALID, "pointers.reserved is not zero; start from a zeroed gms_pointers");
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
    GMS_TRY(move_scales(&problem->a.scales, to->a_scales, "a_scales"));
    GMS_TRY(move_scales(&problem->b.scales, to->b_scales, "b_scales"));
    GMS_TRY(move_data(&problem->a.scales.zero_points, to->a_zero_points, "a_zero_points"));
    GMS_TRY(move_data(&problem->b.scales.zero_points, to->b_zero_points, "b_zero_points"));
    const void *ends = problem->group_ends;
    GMS_TRY(move_data(&ends, to->group_ends, "group_ends"));
    problem->group_ends = ends;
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
    return run_task(plan->context, &problem, &task, &plan->route, stream);
}

/* ---- Workspace ---- */

static double pieces_bound(const gms_view *view, int64_t rows, int64_t k, int count)
{
    const int64_t group_bytes = gms_lay_out_pieces(view, GMS_PIECE_GROUP_ROWS, k, 1, count, &(gms_pieces){0});
    return (double)group_bytes * (double)gms_ceil_div(rows, GMS_PIECE_GROUP_ROWS);
}

/* Either way round, with every line padded to the longest that packing makes it; or in pieces. */
static double packed_bytes_bound(const gms_view *view, int64_t rows, const gms_gemm_args *gemm)
{
    if (view->packing)
        return 0;
    const double bits = gms_packed_bits(view), padding = 128 * 8 / bits;
    double bytes = ((double)rows + padding) * ((double)gemm->k + padding) * bits / 8;
    if (gms_most_growth(view) > 1)
        bytes = fmax(bytes, fmax(pieces_bound(view, rows, gemm->k, GMS_BF16_PIECES),
                                 pieces_bound(view, rows, gemm->k, GMS_F16_PIECES)));
    return bytes * (double)gemm->batch;
}

gms_status gms_workspace_bound(gms_context *gms, const gms_problem *largest, int64_t *bytes)
{
    GMS_TRY(gms_check_given(gms, "gms"));
    GMS_TRY(gms_check_given(bytes, "bytes"));
    gms_task task;
    GMS_TRY(gms_make_task(largest, gms->device->info.sm_count, &task));
    *bytes = 0;
    if (!gms_needs_kernels(gms, &task))
        return GMS_OK;
    double slots = 0, packs = 0;
    for (const gms_kernel *kernel = gms_kernels; kernel < gms_kernels + gms_gemm_kernel_total; kernel++) {
        const gms_kernel_info *info = &kernel->info;
        if (!gms_takes_types(kernel, &task))
            continue;
        /* A split has a slot for each worker and each cut tile, and fewer cut tiles than workers. */
        const double tile_bytes = (double)info->tile[0] * info->tile[1] * gms_type_bits(task.accumulator) / 8;
        slots = fmax(slots, 2.0 * task.sms * info->blocks_per_sm * tile_bytes);
        if (kernel->loop->packs_operands || task.features & GMS_FEATURE_PACKED_WEIGHTS)
            packs = packed_bytes_bound(&task.gemm.a, task.gemm.m, &task.gemm) +
                    packed_bytes_bound(&task.gemm.b, task.gemm.n, &task.gemm);
    }
    const double rows = ((double)task.gemm.m + (double)task.gemm.n) * (double)task.gemm.batch;
    const double counts = task.bit_op == GMS_BIT_AND ? 0 : rows * sizeof(uint32_t) + GMS_WORKSPACE_ALIGNMENT;
    *bytes = (int64_t)fmin(slots + packs + counts + 3 * GMS_WORKSPACE_ALIGNMENT, 0x1p62);
    return GMS_OK;
}
