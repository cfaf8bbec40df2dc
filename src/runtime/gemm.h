/* The steps of a call: check it, choose its route, run it. Plans and lists take them one by one. */
#pragma once

#include "launch/route.h"

static inline bool gms_needs_kernels(const gms_context *gms, const gms_task *task)
{
    return !task->empty && !gms->is_host;
}

/* Checks a problem, also against what the device can do. */
gms_status gms_check_call(gms_context *gms, const gms_problem *problem, gms_task *task);

/* The same, and then chooses a route if the task needs kernels. */
gms_status gms_prepare_call(gms_context *gms, const gms_problem *problem, gms_task *task, gms_route *route);

/* `route` is read only if the task needs kernels. */
gms_status gms_run_task(gms_context *gms, const gms_problem *problem, const gms_task *task,
                        const gms_route *route, void *stream);

/* The same, counted for $GEMMSMITH_RECORD. */
gms_status gms_run_call(gms_context *gms, const gms_problem *problem, const gms_task *task,
                        const gms_route *route, void *stream);
