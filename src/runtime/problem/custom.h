/* A pack's epilogue in a problem: its checks, and what the pack's kernels get. */
#pragma once

#include "error.h"
#include "task.h"

/* Checks `problem->epilogue`, and fills the task's `custom`. The task has its sizes and types. */
gms_status gms_place_custom(const gms_problem *problem, gms_task *task);

/* One of its vectors as a column. */
gms_matrix gms_matrix_of_vector(const gms_problem *problem, int index);

/* Moves it to a panel that starts at this row, column and matrix of the task, which may be swapped. */
static inline void gms_advance_custom(gms_custom_args *custom, int64_t row, int64_t col, int64_t batch)
{
    custom->first_row += custom->swapped ? col : row;
    custom->first_col += custom->swapped ? row : col;
    custom->first_batch += batch;
}
