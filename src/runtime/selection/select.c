#include "select.h"
#include "log.h"
#include "tuning/tuning.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* ---- Choosing ---- */

gms_status gms_weigh_named(gms_search *search, const char *name, gms_route_visitor *visit, void *user)
{
    gms_variant variant;
    bool has_options;
    GMS_TRY(gms_parse_variant(name, &variant, &has_options));
    gms_route route;
    const char *refusal = has_options ? gms_weigh_variant(search, &variant, &route)
                                      : gms_weigh_kernel(search, variant.kernel, visit, user);
    if (refusal)
        return gms_fail(GMS_ERROR_UNSUPPORTED, "kernel is \"%s\"; it does not apply to this problem: %s",
                        name, refusal);
    if (has_options)
        visit(user, &route);
    return GMS_OK;
}

void gms_weigh_all(gms_search *search, gms_route_visitor *visit, void *user)
{
    for (int i = 0; i < gms_gemm_kernel_total; i++)
        gms_weigh_kernel(search, &gms_kernels[i], visit, user);
}

static gms_status choose(gms_context *gms, const gms_task *task, const char *pinned, gms_route *route)
{
    gms_search search;
    gms_start_search(&search, gms, task);
    *route = (gms_route){0};
    char tuned[GMS_NAME_BYTES];
    if (pinned) {
        GMS_TRY(gms_weigh_named(&search, pinned, gms_keep_best, route));
        route->chosen_by = GMS_CHOICE_PINNED;
    } else if (gms_tuning_find(gms, task, tuned)) {
        if (gms_weigh_named(&search, tuned, gms_keep_best, route) == GMS_OK)
            route->chosen_by = GMS_CHOICE_TUNED;
        else
            gms_log(GMS_LOG_WARN, "skipping a tuning entry: %s", gms_last_error());
    }
    if (!route->variant.kernel)
        gms_find_best(&search, route);
    /* The quick search knows less of a cut-down build, and a kernel for any type is the last resort. */
    if (!route->variant.kernel ||
        (route->chosen_by == GMS_CHOICE_MODEL && route->variant.kernel->info.type == GMS_NO_TYPE &&
         task->gemm.a.bits <= 16))
        gms_weigh_all(&search, gms_keep_best, route);
    const gms_pack_epilogue *custom = task->gemm.out.fused.custom.definition;
    if (!route->variant.kernel && custom)
        return gms_fail(
            GMS_ERROR_UNSUPPORTED,
            "no kernel of the pack %s runs this %s problem; the context must have loaded the pack, "
            "and its file must list the type",
            custom->name, gms_type_name((gms_type)task->gemm.a.type));
    if (!route->variant.kernel)
        return gms_fail(
            GMS_ERROR_UNSUPPORTED,
            "no kernel of this build runs this %s problem; `gemmsmith explain` says why each does not",
            gms_type_name((gms_type)task->gemm.a.type));
    return GMS_OK;
}

static void log_choice(const gms_task *task, const gms_route *route)
{
    static const char *const sources[] = {[GMS_CHOICE_MODEL] = "the cost model",
                                          [GMS_CHOICE_TUNED] = "the tuning file",
                                          [GMS_CHOICE_PINNED] = "the caller"};
    char name[GMS_NAME_BYTES];
    gms_name_variant(&route->variant, name);
    const gms_gemm_args *gemm = &task->gemm;
    gms_log(GMS_LOG_INFO, "%s %" PRId64 "x%" PRId64 "x%" PRId64 ", batch %" PRId64 ": %s, chosen by %s",
            gms_type_name((gms_type)gemm->a.type), gemm->m, gemm->n, gemm->k, gemm->batch, name,
            sources[route->chosen_by]);
}

/* ---- Remembered choices ---- */

enum { REMEMBERED_BITS = 9, ALIGNMENT_MASK = 15 };

typedef struct remembered {
    gms_task key;
    gms_route route;
    uint64_t epoch;
} remembered;

struct gms_selector {
    pthread_mutex_t lock;
    uint64_t epoch; /* entries of earlier ones are forgotten */
    remembered choices[1 << REMEMBERED_BITS];
};

static void keep_only_alignment(gms_view *view)
{
    view->address &= ALIGNMENT_MASK;
    view->imaginary &= ALIGNMENT_MASK;
}

/* The task, less what cannot bear on the choice. */
static void make_key(const gms_task *task, gms_task *key)
{
    memcpy(key, task, sizeof *key);
    gms_epilogue_args *out = &key->gemm.out;
    keep_only_alignment(&key->gemm.a);
    keep_only_alignment(&key->gemm.b);
    keep_only_alignment(&out->c);
    keep_only_alignment(&out->d);
    if (key->features) {
        uint64_t *const arrays[] = {&out->row_scales.address,   &out->col_scales.address,
                                    &key->a_scales.address,     &key->b_scales.address,
                                    &key->a_scales.zero_points, &key->b_scales.zero_points,
                                    &out->fused.bias.address};
        for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) /* an absent one stays zero */
            *arrays[i] = *arrays[i] ? *arrays[i] | ~(uint64_t)ALIGNMENT_MASK : 0;
        memset(&out->fused.d_scale, 0, sizeof out->fused.d_scale);
        out->fused.custom = (gms_custom_args){.definition = out->fused.custom.definition};
    }
    key->groups.ends = 0;
    memset(&out->alpha, 0, sizeof out->alpha);
    memset(&out->beta, 0, sizeof out->beta);
}

static remembered *place_of(gms_selector *selector, const gms_task *key)
{
    const gms_gemm_args *gemm = &key->gemm;
    const int64_t parts[] = {gemm->m,
                             gemm->n,
                             gemm->k,
                             gemm->batch,
                             gemm->a.row_stride,
                             gemm->b.row_stride,
                             gemm->out.d.row_stride,
                             gemm->a.type << 8 | gemm->out.d.type << 1 | key->may_read_c};
    uint64_t hash = 0;
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        hash = (hash + (uint64_t)parts[i]) * 0x9E3779B97F4A7C15U;
    return &selector->choices[hash >> (64 - REMEMBERED_BITS)];
}

gms_status gms_select(gms_context *gms, const gms_task *task, const char *pinned, gms_route *route)
{
    gms_selector *selector = gms->selector;
    gms_task key;
    make_key(task, &key);
    remembered *place = place_of(selector, &key);
    pthread_mutex_lock(&selector->lock);
    const uint64_t epoch = selector->epoch;
    /* A task's padding is zero, so its bytes compare. */
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-exp42-c,cert-flp37-c) */
    const bool known = !pinned && place->epoch == epoch && memcmp(&place->key, &key, sizeof key) == 0;
    if (known)
        *route = place->route;
    pthread_mutex_unlock(&selector->lock);
    if (known)
        return GMS_OK;

    GMS_TRY(choose(gms, task, pinned, route));
    if (gms_log_enabled(GMS_LOG_INFO))
        log_choice(task, route);
    if (!pinned) {
        pthread_mutex_lock(&selector->lock);
        memcpy(&place->key, &key, sizeof key);
        place->route = *route;
        place->epoch = epoch;
        pthread_mutex_unlock(&selector->lock);
    }
    return GMS_OK;
}

void gms_selector_forget(gms_selector *selector)
{
    pthread_mutex_lock(&selector->lock);
    selector->epoch++;
    pthread_mutex_unlock(&selector->lock);
}

gms_status gms_selector_create(gms_context *gms)
{
    gms->selector = calloc(1, sizeof *gms->selector);
    if (!gms->selector)
        return gms_out_of_host_memory();
    pthread_mutex_init(&gms->selector->lock, NULL);
    gms->selector->epoch = 1;
    return GMS_OK;
}

void gms_selector_destroy(gms_selector *selector)
{
    if (!selector)
        return;
    pthread_mutex_destroy(&selector->lock);
    free(selector);
}
