/* Grouped products: their rules, and what the host can say of them without their sizes. */
#pragma once

#include "task.h"

/* Checks the groups of a problem whose operands have passed, and puts them in its task. */
gms_status gms_place_groups(const gms_problem *problem, gms_task *task);

/* The size of the groups' axis. */
int64_t gms_grouped_size(const gms_task *task);

/* Whether the groups share one D, each with its own rows or columns. */
static inline bool gms_groups_share_d(const gms_task *task)
{
    return task->groups.axis == GMS_AXIS_M || task->groups.axis == GMS_AXIS_N;
}

/* The same groups in D^T = B^T A^T. */
void gms_transpose_groups(gms_groups *groups);

/* For a panel that starts at this row, column and group. */
void gms_advance_groups(gms_groups *groups, int64_t row, int64_t col, int64_t batch);

/* A plain batch of the groups that are likely not to be empty, each `scale` times as large as their mean.
 * Only for cost models: its views do not describe memory. */
gms_task gms_typical_batch(const gms_task *task, double scale);
