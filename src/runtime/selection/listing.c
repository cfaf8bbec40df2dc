/* Telling a caller what can run a problem, and what cannot. */
#include "gemm.h"
#include "select.h"

void gms_describe_route(const gms_route *route, gms_variant_info *info)
{
    *info = (gms_variant_info){.predicted_us = route->predicted_us,
                               .workspace_bytes = route->needs.workspace_bytes,
                               .launches = route->needs.launches,
                               .chosen_by = (int32_t)route->chosen_by};
    gms_name_variant(&route->variant, info->name);
}

typedef struct listing {
    gms_variant_info *variants;
    int64_t capacity, count;
} listing;

static void insert_in_order(void *user, const gms_route *route)
{
    listing *list = user;
    int64_t place = gms_min(list->count++, list->capacity);
    for (; place > 0 && route->predicted_us < list->variants[place - 1].predicted_us; place--)
        if (place < list->capacity)
            list->variants[place] = list->variants[place - 1];
    if (place < list->capacity)
        gms_describe_route(route, &list->variants[place]);
}

gms_status gms_list_variants(gms_context *gms, const gms_problem *problem, gms_variant_info *variants,
                             int64_t capacity, int64_t *count)
{
    GMS_TRY(gms_check_given(count, "count"));
    *count = 0;
    if (capacity > 0)
        GMS_TRY(gms_check_given(variants, "variants"));
    gms_task task;
    GMS_TRY(gms_check_call(gms, problem, &task));
    if (!gms_needs_kernels(gms, &task))
        return GMS_OK;
    gms_search search;
    gms_start_search(&search, gms, &task);
    listing list = {variants, gms_max(capacity, 0), 0};
    if (problem->kernel)
        GMS_TRY(gms_weigh_named(&search, problem->kernel, insert_in_order, &list));
    else
        gms_weigh_all(&search, insert_in_order, &list);
    *count = list.count;
    return GMS_OK;
}

const char *gms_explain_kernel(gms_context *gms, const gms_problem *problem, int64_t kernel_index)
{
    gms_task task;
    if (gms_check_call(gms, problem, &task) != GMS_OK)
        return gms_last_error();
    if (!gms_needs_kernels(gms, &task))
        return task.empty ? "there is nothing to compute" : "the host runs the reference";
    gms_search search;
    gms_start_search(&search, gms, &task);
    gms_route best = {0};
    return gms_weigh_kernel(&search, &gms_kernels[kernel_index], gms_keep_best, &best);
}
