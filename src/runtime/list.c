#include "list.h"
#include "gemm.h"
#include "loops/wgmma.h"
#include "loops/wgmma_list.h"
#include "problem/list_apart.h"
#include "selection/search.h"
#include "selection/select.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { MOST_TILES = 1 << 30 }; /* of a launch */

/* No launch of its own is quicker than the first, and one must win by the second. */
static const float LONE_LAUNCH_US = 3, CLEAR_GAIN = 1.4F;

typedef struct member {
    gms_problem problem;
    int64_t index;
    gms_route own;    /* how it would run alone; without a kernel until that is asked */
    gms_route listed; /* without a kernel if it runs alone */
    int64_t tiles;
    float tile_us, share_us; /* in a list: of one tile, and what all add to a busy GPU */
} member;

struct gms_list {
    gms_context *context;
    int64_t count, table_count;
    gms_task *tasks;
    member *members;
    member **order; /* those that run alone, then each kernel's, with the longest tiles first */
    gms_table *tables;
    float tables_us;
};

static gms_status blame(gms_status status, int64_t index)
{
    return status == GMS_OK ? GMS_OK : gms_fail(status, "problems[%" PRId64 "]: %s", index, gms_last_error());
}

/* ---- Who can join a list ---- */

static bool is_one_launch(const gms_route *route)
{
    return route->variant.kernel->listed && route->needs.launches == 1;
}

static void keep_if_one_launch(void *best, const gms_route *route)
{
    if (is_one_launch(route))
        gms_keep_best(best, route);
}

static gms_status choose_own(const gms_list *list, member *one)
{
    const gms_task *task = &list->tasks[one->index];
    if (one->own.variant.kernel || !gms_needs_kernels(list->context, task))
        return GMS_OK;
    return blame(gms_select(list->context, task, one->problem.kernel, &one->own), one->index);
}

static gms_task oriented_task(const gms_list *list, const member *one)
{
    return one->listed.variant.swap ? gms_swapped_task(&list->tasks[one->index]) : list->tasks[one->index];
}

static void measure(const gms_list *list, member *one)
{
    const gms_task task = oriented_task(list, one);
    const gms_job job = {list->context, one->listed.variant.kernel, &task, {0}};
    const gms_tiling tiling = gms_wgmma_tiling(&job);
    one->tiles = gms_deal_tiles(&job, tiling).tiles;
    one->tile_us = one->listed.predicted_us / (float)gms_ceil_div(one->tiles, tiling.workers);
    one->share_us = one->tile_us * (float)one->tiles / (float)tiling.workers;
}

static gms_status find_listed(const gms_list *list, member *one)
{
    const gms_task *task = &list->tasks[one->index];
    if (!gms_needs_kernels(list->context, task))
        return GMS_OK;
    if (one->problem.kernel) {
        GMS_TRY(choose_own(list, one));
        keep_if_one_launch(&one->listed, &one->own);
    } else {
        gms_search search;
        gms_start_search(&search, list->context, task);
        for (const gms_kernel *kernel = gms_kernels; kernel < gms_kernels + gms_gemm_kernel_total; kernel++)
            if (kernel->listed)
                gms_weigh_kernel(&search, kernel, keep_if_one_launch, &one->listed);
    }
    if (one->listed.variant.kernel)
        measure(list, one);
    return GMS_OK;
}

/* ---- Who is better off alone ---- */

static int by_kernel_and_length(const void *first, const void *second)
{
    const member *a = *(member *const *)first, *b = *(member *const *)second;
    const uintptr_t a_kernel = (uintptr_t)a->listed.variant.kernel,
                    b_kernel = (uintptr_t)b->listed.variant.kernel;
    if (a_kernel != b_kernel)
        return a_kernel < b_kernel ? -1 : 1;
    if (a_kernel && a->tile_us != b->tile_us)
        return a->tile_us > b->tile_us ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static void sort_members(const gms_list *list)
{
    qsort(list->order, (size_t)list->count, sizeof(member *), by_kernel_and_length);
}

/* How many members from `first` on have its kernel. */
static int64_t run_length(const gms_list *list, int64_t first)
{
    int64_t last = first;
    while (last < list->count &&
           list->order[last]->listed.variant.kernel == list->order[first]->listed.variant.kernel)
        last++;
    return last - first;
}

static void send_alone(member *one)
{
    if (!one->problem.kernel)
        one->listed.variant.kernel = NULL;
}

/* Some members fill the GPU by themselves, and have better kernels: a large batch of tiny matrices, say. */
static gms_status send_off_if_wasteful(const gms_list *list, member *one)
{
    if (!one->listed.variant.kernel || one->share_us < fmaxf(CLEAR_GAIN * LONE_LAUNCH_US, 2 * one->tile_us))
        return GMS_OK;
    GMS_TRY(choose_own(list, one));
    if (CLEAR_GAIN * one->own.predicted_us < one->share_us)
        send_alone(one);
    return GMS_OK;
}

/* A list cannot split k, so it takes at least as long as its longest tile. Finds how many of the longest
 * members should leave. */
static gms_status send_off_stragglers(const gms_list *list, member *const *run, int64_t count)
{
    float shares = 0, alone = 0;
    for (int64_t i = 0; i < count; i++)
        shares += run[i]->share_us;
    float best = fmaxf(shares, run[0]->tile_us);
    int64_t leaving = count == 1;
    for (int64_t i = 0; i < count && run[i]->tile_us > shares && alone + CLEAR_GAIN * LONE_LAUNCH_US < best;
         i++) {
        GMS_TRY(choose_own(list, run[i]));
        alone += CLEAR_GAIN * fmaxf(run[i]->own.predicted_us, LONE_LAUNCH_US);
        shares -= run[i]->share_us;
        const float total = alone + (i + 1 < count ? fmaxf(shares, run[i + 1]->tile_us) : 0);
        leaving = total < best ? i + 1 : leaving;
        best = fminf(best, total);
    }
    for (int64_t i = 0; i < leaving; i++)
        send_alone(run[i]);
    return GMS_OK;
}

static gms_status divide_members(const gms_list *list)
{
    for (member *one = list->members; one < list->members + list->count; one++) {
        GMS_TRY(find_listed(list, one));
        GMS_TRY(send_off_if_wasteful(list, one));
    }
    sort_members(list);
    for (int64_t first = 0, length; first < list->count; first += length) {
        length = run_length(list, first);
        if (list->order[first]->listed.variant.kernel)
            GMS_TRY(send_off_stragglers(list, list->order + first, length));
    }
    sort_members(list);
    for (member *one = list->members; one < list->members + list->count; one++)
        if (!one->listed.variant.kernel)
            GMS_TRY(choose_own(list, one));
    return GMS_OK;
}

/* ---- Tables ---- */

static gms_status add_table(gms_list *list, member *const *run, int64_t count)
{
    gms_task *tasks = calloc((size_t)count, sizeof *tasks);
    gms_job *jobs = calloc((size_t)count, sizeof *jobs);
    float shares = 0;
    for (int64_t i = 0; tasks && jobs && i < count; i++) {
        const gms_variant *variant = &run[i]->listed.variant;
        tasks[i] = oriented_task(list, run[i]);
        jobs[i] = (gms_job){list->context, variant->kernel, &tasks[i], variant->options};
        shares += run[i]->share_us;
    }
    list->tables_us += fmaxf(shares, run[0]->tile_us);
    const gms_status status =
        tasks && jobs ? gms_make_table(list->context, jobs, count, &list->tables[list->table_count++])
                      : gms_out_of_host_memory();
    free(jobs);
    free(tasks);
    return status;
}

/* Members that do not fit one launch fill several about equally. */
static gms_status add_tables(gms_list *list, bool kept)
{
    for (int64_t first = 0, taken; first < list->count; first += taken) {
        member *const *run = list->order + first;
        const gms_kernel *kernel = run[0]->listed.variant.kernel;
        const int64_t length = run_length(list, first);
        taken = length;
        if (!kernel)
            continue;
        const int64_t most =
            kept ? length : gms_ceil_div(length, gms_ceil_div(length, gms_inline_products(kernel)));
        int64_t tiles = run[0]->tiles;
        for (taken = 1; taken < most && tiles + run[taken]->tiles <= MOST_TILES; taken++)
            tiles += run[taken]->tiles;
        GMS_TRY(add_table(list, run, taken));
    }
    return GMS_OK;
}

static gms_status upload_long_tables(const gms_list *list)
{
    for (gms_table *table = list->tables; table < list->tables + list->table_count; table++) {
        if (table->count <= gms_inline_products(table->kernel))
            continue;
        GMS_TRY(gms_alloc(list->context, &table->on_device, table->bytes));
        GMS_TRY(gms_upload(list->context, table->on_device, table->on_host, table->bytes));
    }
    return GMS_OK;
}

/* ---- The whole list ---- */

static gms_status allocate_list(gms_context *gms, int64_t count, gms_list **made)
{
    gms_list *list = *made = malloc(sizeof *list);
    if (!list)
        return gms_out_of_host_memory();
    const size_t room = (size_t)count + 1;
    *list = (gms_list){.context = gms,
                       .count = count,
                       .tasks = calloc(room, sizeof *list->tasks),
                       .members = calloc(room, sizeof *list->members),
                       .order = calloc(room, sizeof(member *)),
                       .tables = calloc(room, sizeof *list->tables)};
    return list->tasks && list->members && list->order && list->tables ? GMS_OK : gms_out_of_host_memory();
}

gms_status gms_make_list(gms_context *gms, const gms_problem *problems, int64_t count, bool kept,
                         gms_list **made)
{
    *made = NULL;
    GMS_TRY(gms_check_given(gms, "gms"));
    GMS_TRY(gms_check_not_negative(count, "count", ""));
    if (count > 0)
        GMS_TRY(gms_check_given(problems, "problems"));
    GMS_TRY(allocate_list(gms, count, made));
    gms_list *list = *made;
    for (int64_t i = 0; i < count; i++) {
        GMS_TRY(blame(gms_check_call(gms, &problems[i], &list->tasks[i]), i));
        list->order[i] = &list->members[i];
        list->members[i].problem = problems[i];
        list->members[i].index = i;
    }
    GMS_TRY(gms_check_list_apart(problems, list->tasks, count));
    GMS_TRY(divide_members(list));
    gms_status status;
    GMS_ENTERED(gms, status, add_tables(list, kept));
    return status == GMS_OK ? upload_long_tables(list) : status;
}

gms_status gms_run_list(const gms_list *list, void *stream)
{
    gms_context *gms = list->context;
    for (const member *one = list->members; one < list->members + list->count; one++)
        if (!one->listed.variant.kernel)
            GMS_TRY(blame(gms_run_call(gms, &one->problem, &list->tasks[one->index], &one->own, stream),
                          one->index));
    gms_status status = GMS_OK;
    for (int64_t i = 0; i < list->table_count && status == GMS_OK; i++)
        GMS_ENTERED(gms, status, gms_launch_table(gms, &list->tables[i], stream));
    return status;
}

void gms_describe_list(const gms_list *list, gms_variant_info *info)
{
    *info = (gms_variant_info){
        .name = "list", .predicted_us = list->tables_us, .launches = (int32_t)list->table_count};
    for (const member *one = list->members; one < list->members + list->count; one++) {
        if (one->listed.variant.kernel)
            continue;
        info->predicted_us += one->own.predicted_us;
        info->workspace_bytes = gms_max(info->workspace_bytes, one->own.needs.workspace_bytes);
        info->launches += one->own.needs.launches;
    }
}

void gms_destroy_list(gms_list *list)
{
    if (!list)
        return;
    for (int64_t i = 0; i < list->table_count; i++) {
        gms_free(list->context, list->tables[i].on_device);
        free(list->tables[i].on_host);
    }
    free(list->tables);
    free(list->order);
    free(list->members);
    free(list->tasks);
    free(list);
}

gms_status gms_gemm_list(gms_context *gms, const gms_problem *problems, int64_t count, void *stream)
{
    gms_list *list;
    gms_status status = gms_make_list(gms, problems, count, false, &list);
    if (status == GMS_OK)
        status = gms_run_list(list, stream);
    gms_destroy_list(list);
    return status;
}
