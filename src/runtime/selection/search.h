/* The search over a task's variants: which apply, and what each is predicted to cost. */
#pragma once

#include "launch/route.h"

typedef struct gms_search {
    const gms_context *context;
    const gms_task *task;
    /* Under batch invariance, the one loop and math that may run, and the parts in which clusters split k. */
    const char *invariant_loop;
    gms_math invariant_math;
    int32_t invariant_parts;
    gms_approach approaches[2][GMS_FEEDS]; /* by swap, then by feed */
    bool planned[2][GMS_FEEDS];
} gms_search;

bool gms_takes_types(const gms_kernel *kernel, const gms_task *task);

void gms_start_search(gms_search *search, const gms_context *gms, const gms_task *task);

/* Fills `route` and returns NULL, or says why the variant cannot run the task. */
const char *gms_weigh_variant(gms_search *search, const gms_variant *variant, gms_route *route);

typedef void gms_route_visitor(void *user, const gms_route *route);

/* A visitor that keeps the best prediction in a gms_route, which starts zeroed. */
void gms_keep_best(void *best, const gms_route *route);

/* Visits all of the kernel's variants that apply. If none does, says why. */
const char *gms_weigh_kernel(gms_search *search, const gms_kernel *kernel, gms_route_visitor *visit,
                             void *user);

/* Weighs only the variants that are likely to win, in a few microseconds. It may find none. */
void gms_find_best(gms_search *search, gms_route *best);
