#include "search.h"
#include "costs.h"
#include "loops/wgmma.h"
#include "problem/groups.h"
#include "weights/records.h"

#include <math.h>
#include <string.h>

bool gms_takes_types(const gms_kernel *kernel, const gms_task *task)
{
    if (kernel->loop->features & GMS_FEATURE_PACKED_WEIGHTS) {
        const uint32_t packing = task->gemm.a.packing | task->gemm.b.packing;
        return packing && kernel->info.type == (int32_t)gms_activations_of(packing);
    }
    return kernel->info.accumulator == (int32_t)task->accumulator &&
           gms_serves_type(kernel, (gms_type)task->gemm.a.type) &&
           gms_serves_type(kernel, (gms_type)task->gemm.b.type);
}

static const char *refuse_kernel(const gms_search *search, const gms_kernel *kernel)
{
    if (!gms_takes_types(kernel, search->task))
        return "it is for other types";
    if (!gms_runs_here(search->context, kernel))
        return kernel->pack_bit & ~search->context->packs ? "this context has not loaded its pack"
                                                          : "it is for another architecture";
    if (kernel->table->epilogue != search->task->gemm.out.fused.custom.definition)
        return kernel->table->epilogue ? "it is only for its pack's epilogue"
                                       : "it lacks the pack's epilogue";
    const uint32_t by_packing = kernel->loop->packs_operands ? GMS_FEATURE_HALVES : 0;
    if (search->task->features & ~(kernel->loop->features | by_packing))
        return "its loop lacks the problem's scales, output type, bit operation, quantised weights, "
               "epilogue or groups";
    if (kernel->plain_only && search->task->features & GMS_FEATURE_FUSED)
        return "it has no registers for a fused epilogue";
    if (kernel->loop->has_grouped_kernels && kernel->grouped != (search->task->groups.axis != GMS_NO_AXIS))
        return kernel->grouped ? "it runs only grouped products" : "it does not run grouped products";
    if (kernel->math != GMS_MATH_DEFAULT && kernel->math != search->task->math)
        return kernel->math == GMS_MATH_FAST ? "it needs FAST math" : "it needs TF32 math";
    if (search->invariant_loop &&
        (strcmp(kernel->info.loop, search->invariant_loop) != 0 || kernel->math != search->invariant_math))
        return "batch invariance keeps this problem on another loop or method";
    return NULL;
}

/* ---- Batch invariance ----
 * Some loops add k in ascending order whatever their tile or the order of their operands. The order of a sum
 * is therefore fixed by the loop and the split, and both are chosen here from the types, k and the size that
 * the caller holds fixed. */

enum { SHORTEST_INVARIANT_PART = 512, LONGEST_INVARIANT_K = 1 << 30 };

/* Splitting slows large batches, so only a k far longer than the fixed side is split. */
static int32_t invariant_parts(const gms_task *task)
{
    const int64_t fixed = task->invariant == GMS_INVARIANT_COLUMNS ? task->gemm.m : task->gemm.n;
    const int64_t part = gms_max(2 * fixed, SHORTEST_INVARIANT_PART);
    int32_t parts = 1;
    while (2 * parts <= gms_min(GMS_MAX_CLUSTER, task->sms) && task->gemm.k / part >= 2 * (int64_t)parts)
        parts *= 2;
    return parts;
}

/* One of the kernels that can keep the order. FAST allows several methods, so it gets the default one. */
static const gms_kernel *invariant_kernel(const gms_search *search)
{
    const gms_kernel *found = NULL;
    for (const gms_kernel *kernel = gms_kernels; kernel < gms_kernels + gms_gemm_kernel_total; kernel++)
        if (kernel->loop->invariance && !kernel->listed && kernel->math != GMS_MATH_FAST &&
            !refuse_kernel(search, kernel) && (!found || kernel->math == GMS_MATH_TF32))
            found = kernel;
    return found;
}

static bool can_be_laid_out(const gms_task *task)
{
    const gms_side free_side = task->invariant == GMS_INVARIANT_ROWS ? GMS_SIDE_M : GMS_SIDE_N;
    /* That operand of f32 is the one that is cut into pieces, which halves cannot be. */
    if (task->gemm.a.type == GMS_F32 && gms_lies_in_halves(&task->gemm.out.fused, free_side))
        return false;
    /* Groups of k need operands that lie across k, and narrow types and halves must lie along it. */
    return task->groups.axis != GMS_AXIS_K ||
           (task->gemm.a.bits >= 16 && !(task->features & GMS_FEATURE_HALVES));
}

/* Whether operands need packing changes with the batch, so tensor cores serve only if they always could be.
 */
static void fix_summation_order(gms_search *search)
{
    const gms_task *task = search->task;
    const bool on_tensor_cores =
        task->features & GMS_FEATURE_PACKED_WEIGHTS ||
        (task->math != GMS_MATH_STRICT && task->gemm.k > 0 && task->gemm.k <= LONGEST_INVARIANT_K &&
         task->workspace_limit >= gms_least_pack_bytes(task) && gms_wgmma_takes_scales(task) &&
         can_be_laid_out(task));
    const gms_kernel *kernel = on_tensor_cores ? invariant_kernel(search) : NULL;
    const bool splits =
        kernel && kernel->loop->invariance == GMS_INVARIANT_IN_CLUSTERS && task->accumulator == GMS_F32;
    search->invariant_loop = kernel ? kernel->info.loop : "simt";
    search->invariant_math = kernel ? kernel->math : GMS_MATH_DEFAULT;
    search->invariant_parts = splits && !task->groups.axis ? invariant_parts(task) : 1;
}

static gms_options invariant_options(const gms_search *search)
{
    return search->invariant_parts > 1
               ? (gms_options){.split = GMS_SPLIT_CLUSTER, .parts = search->invariant_parts}
               : (gms_options){0};
}

/* ---- Weighing ---- */

void gms_start_search(gms_search *search, const gms_context *gms, const gms_task *task)
{
    search->context = gms;
    search->task = task;
    search->invariant_loop = NULL;
    memset(search->planned, 0, sizeof search->planned);
    if (task->invariant != GMS_INVARIANT_NONE && task->accumulator != GMS_S32) /* integer sums are exact */
        fix_summation_order(search);
}

static bool never_splits(const gms_search *search, const gms_kernel *kernel)
{
    return search->task->groups.axis || kernel->listed;
}

static const gms_approach *approach_of(gms_search *search, const gms_kernel *kernel, bool swap)
{
    const gms_feed feed = gms_feed_of(kernel);
    gms_approach *approach = &search->approaches[swap][feed];
    const bool reads_halves = search->task->features & kernel->loop->features & GMS_FEATURE_HALVES;
    if (!search->planned[swap][feed] || approach->reads_halves != reads_halves)
        gms_plan_approach(search->context, search->task, swap, feed, reads_halves, approach);
    search->planned[swap][feed] = true;
    return approach;
}

static const char *refuse_options(const gms_search *search, const gms_approach *approach,
                                  const gms_variant *variant)
{
    const gms_options options = variant->options;
    if (options.split != GMS_SPLIT_NONE && never_splits(search, variant->kernel))
        return "grouped products and lists do not split k";
    if (search->invariant_loop) {
        const gms_options fixed = invariant_options(search);
        if (options.split != fixed.split || options.parts != fixed.parts)
            return "batch invariance fixes another split of k";
    }
    if (options.split != GMS_SPLIT_NONE && search->task->math == GMS_MATH_STRICT)
        return "STRICT math does not split k";
    if (approach->panels > 1 && (options.split == GMS_SPLIT_WORKSPACE || options.split == GMS_SPLIT_STREAM))
        return "the workspace is too small to split k through it";
    return approach->refusal;
}

/* No cost model knows of groups, whose sizes only the device has. Real ones are uneven, so they are priced as
 * a mix of sizes, which also shows what a tile wastes. */
static float predict(const gms_job *job)
{
    static const double scales[] = {0.27, 0.71, 1.13, 1.89};
    enum { SCALES = sizeof scales / sizeof *scales };
    const gms_loop *loop = job->kernel->loop;
    const float *costs = gms_costs_of(job->context, job->kernel);
    if (!job->task->groups.axis)
        return loop->predict(job, costs);
    float total_us = 0;
    for (int i = 0; i < SCALES; i++) {
        const gms_task typical = gms_typical_batch(job->task, scales[i]);
        total_us += loop->predict(&(gms_job){job->context, job->kernel, &typical, job->options}, costs);
    }
    return total_us / SCALES;
}

static const char *weigh(gms_search *search, const gms_variant *variant, gms_route *route)
{
    const gms_loop *loop = variant->kernel->loop;
    const gms_approach *approach = approach_of(search, variant->kernel, variant->swap);
    const gms_staged *first = &approach->first;
    const gms_job job = {search->context, variant->kernel, &first->task, variant->options};
    const char *refusal = refuse_options(search, approach, variant);
    if (!refusal)
        refusal = loop->refuse(&job);
    if (!refusal && approach->panels > 1)
        refusal = gms_refuse_later_panels(search->task, variant->swap, approach, job);
    if (refusal)
        return refusal;
    const gms_needs needs = loop->needs(&job);
    if (first->pack_bytes + needs.workspace_bytes > search->task->workspace_limit)
        return "it needs more workspace than the call has";
    const int64_t launches = approach->panels * (needs.launches + (first->pack_bytes > 0));
    const float panel_us = first->pack_us + predict(&job);
    *route = (gms_route){
        .variant = *variant,
        .packs = {first->packs[0], first->packs[1]},
        .panel = {first->task.gemm.m, first->task.gemm.n, first->task.gemm.batch},
        .needs = {first->pack_bytes + needs.workspace_bytes, (int32_t)gms_min(launches, INT32_MAX)},
        .predicted_us = (float)approach->panels * panel_us};
    return NULL;
}

const char *gms_weigh_variant(gms_search *search, const gms_variant *variant, gms_route *route)
{
    const char *refusal = refuse_kernel(search, variant->kernel);
    return refusal ? refusal : weigh(search, variant, route);
}

/* Visits a kernel's variants that apply in one orientation. If none does, says why. */
static const char *weigh_oriented(gms_search *search, const gms_kernel *kernel, bool swap, bool likely,
                                  gms_route_visitor *visit, void *user)
{
    const gms_job job = {search->context, kernel, &approach_of(search, kernel, swap)->first.task, {0}};
    gms_options options[GMS_MAX_OPTIONS];
    int count = 1;
    if (search->invariant_loop)
        options[0] = invariant_options(search);
    else if (never_splits(search, kernel))
        options[0] = (gms_options){0};
    else
        count = kernel->loop->list_options(&job, likely, options);
    const char *refusal = "it has no variant for this problem";
    for (int i = count - 1; i >= 0; i--) {
        gms_route route;
        const char *why = weigh(search, &(gms_variant){kernel, swap, options[i]}, &route);
        if (!why)
            visit(user, &route);
        refusal = refusal ? why : NULL;
    }
    return refusal;
}

const char *gms_weigh_kernel(gms_search *search, const gms_kernel *kernel, gms_route_visitor *visit,
                             void *user)
{
    const char *refusal = refuse_kernel(search, kernel);
    if (refusal)
        return refusal;
    refusal = weigh_oriented(search, kernel, false, false, visit, user);
    return weigh_oriented(search, kernel, true, false, visit, user) ? refusal : NULL;
}

/* ---- The quick search ---- */

enum { SHORTLIST = 16 };

typedef struct candidate {
    const gms_kernel *kernel;
    bool swap;
    float estimate_us;
} candidate;

/* A split through workspace costs the host a second launch, so it must win clearly. */
static float handicapped_us(const gms_route *route)
{
    const gms_split split = route->variant.options.split;
    const float margin_us = fminf(0.02F * route->predicted_us, 20);
    return route->predicted_us + (split == GMS_SPLIT_WORKSPACE || split == GMS_SPLIT_STREAM ? margin_us : 0);
}

void gms_keep_best(void *best, const gms_route *route)
{
    gms_route *kept = best;
    if (!kept->variant.kernel || handicapped_us(route) < handicapped_us(kept))
        *kept = *route;
}

static void shortlist(gms_search *search, const gms_kernel *kernel, bool swap, candidate list[SHORTLIST])
{
    const gms_approach *approach = approach_of(search, kernel, swap);
    if (approach->refusal)
        return;
    const gms_job job = {search->context, kernel, &approach->first.task, {0}};
    const float panel_us =
        approach->first.pack_us + kernel->loop->estimate(&job, gms_costs_of(search->context, kernel));
    const candidate next = {kernel, swap, (float)approach->panels * panel_us};
    int place = SHORTLIST;
    for (; place > 0 && next.estimate_us < list[place - 1].estimate_us; place--)
        if (place < SHORTLIST)
            list[place] = list[place - 1];
    if (place < SHORTLIST)
        list[place] = next;
}

void gms_find_best(gms_search *search, gms_route *best)
{
    candidate list[SHORTLIST];
    for (int i = 0; i < SHORTLIST; i++)
        list[i] = (candidate){.estimate_us = INFINITY};
    for (const gms_kernel *kernel = gms_kernels; kernel < gms_kernels + gms_gemm_kernel_total; kernel++) {
        if (kernel->listed || refuse_kernel(search, kernel))
            continue;
        for (int swap = 0; swap < 2; swap++) {
            /* An estimate assumes that k may be split at will. */
            if (kernel->loop->estimate && !search->invariant_loop && !search->task->groups.axis)
                shortlist(search, kernel, swap, list);
            else
                weigh_oriented(search, kernel, swap, true, gms_keep_best, best);
        }
    }
    for (const candidate *next = list; next < list + SHORTLIST && next->kernel; next++)
        if (!best->variant.kernel || next->estimate_us < handicapped_us(best))
            weigh_oriented(search, next->kernel, next->swap, true, gms_keep_best, best);
}
