/* The steps of one call, for the members of a list. */
#pragma once

#include "launch/route.h"

/* Checks a problem, also against what the device can do. */
gms_status gms_check_call(gms_context *gms, const gms_problem *problem, gms_task *task);

static inline bool gms_needs_kernels(const gms_context *gms, const gms_task *task)
{
    return !task->empty && !gms->is_host;
}

/* `route` is read only if the task needs kernels. */
gms_status gms_run_call(gms_context *gms, const gms_problem *problem, const gms_task *task,
                        const gms_route *route, void *stream);
