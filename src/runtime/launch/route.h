/* A route is all that one call does to run a variant: swap, cut into panels, pack, multiply. */
#pragma once

#include "pack.h"
#include "selection/variant.h"

/* The part of a task that is computed at a time. */
typedef struct gms_panel {
    int64_t m, n, batch;
} gms_panel;

/* A task as a loop sees it: swapped or not, at most one panel, and with packed operands in place. */
typedef struct gms_staged {
    gms_task task;
    gms_feed feed;
    bool packs[2]; /* A, B */
    gms_packing packings[2];
    int64_t pack_bytes;
    float pack_us;
} gms_staged;

typedef struct gms_route {
    gms_variant variant;
    bool packs[2];
    gms_panel panel;
    gms_needs needs;
    float predicted_us;
    gms_choice chosen_by;
} gms_route;

/* A task swapped or not, for one feed, cut to fit its workspace. It is
 * worked out once, for all the variants that share it. */
typedef struct gms_approach {
    gms_staged first; /* the first panel, which is the largest */
    int64_t panels;
    bool reads_halves;
    const char *refusal;
} gms_approach;

/* A kernel that TMA feeds is listed under one type, and serves all that mix with it or are widened to it. */
static inline bool gms_serves_type(const gms_kernel *kernel, gms_type type)
{
    const gms_type listed = (gms_type)kernel->info.type;
    if (listed == type || listed == GMS_NO_TYPE)
        return true;
    return kernel->loop->packs_operands &&
           ((listed == GMS_S8 && (type == GMS_U8 || type == GMS_S4 || type == GMS_U4)) ||
            (listed == GMS_S4 && type == GMS_U4) || (listed == GMS_E4M3 && type == GMS_E5M2) ||
            (listed == GMS_E4M3FNUZ && type == GMS_E5M2FNUZ));
}

/* The pack step widens 4-bit types, so a kernel for them takes only operands that need none. */
static inline gms_feed gms_feed_of(const gms_kernel *kernel)
{
    if (!kernel->loop->packs_operands || kernel->info.type == GMS_S4)
        return GMS_FEED_IN_PLACE;
    return kernel->loop->feed ? kernel->loop->feed(kernel) : GMS_FEED_TMA;
}

/* A gated operand in halves is packed too, unless the loop `reads_halves` and TMA can. */
void gms_plan_approach(const gms_context *gms, const gms_task *task, bool swap, gms_feed feed,
                       bool reads_halves, gms_approach *approach);

/* Why a job that can run the approach's first panel cannot run a later one, or NULL. */
const char *gms_refuse_later_panels(const gms_task *task, bool swap, const gms_approach *approach,
                                    gms_job job);

/* The workspace with which the smallest panels can be packed, whatever the other sizes and the layout. */
int64_t gms_least_pack_bytes(const gms_task *task);

/* Queues the route's kernels. The device must be entered. */
gms_status gms_run_route(gms_context *gms, const gms_task *task, const gms_route *route, uint64_t workspace,
                         void *stream);
