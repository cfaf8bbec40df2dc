/* The rules for scales and zero points, and their normal form. */
#pragma once

#include "error.h"
#include "task.h"

/* Kernels divide in 31 bits. In a task, a block of this size stands for GMS_ALL. */
enum { GMS_LONGEST_BLOCK = 1 << 30 };

static inline bool gms_has_scales(const gms_matrix *matrix)
{
    return matrix->scales.type || matrix->scales.data || matrix->scales.zero_points;
}

/* Checks the scales of a problem whose operands passed, and puts them in a task whose sizes are set. */
gms_status gms_place_scales(const gms_problem *problem, gms_task *task);

/* The scales of A or B as a matrix, for checks of overlap. */
gms_matrix gms_matrix_of_scales(const gms_matrix *matrix);

/* Moves a task's scales to the panel that starts at this row, column and matrix of D. */
void gms_advance_scales(gms_task *task, int64_t row, int64_t col, int64_t batch);
