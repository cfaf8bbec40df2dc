/* The rule that a call writes nothing that it also reads. */
#pragma once

#include "overlap.h"
#include "task.h"

/* Checks D and the workspace against each other and against every input. The task is not empty. */
gms_status gms_check_apart(const gms_problem *problem, const gms_task *task);

static inline gms_region gms_output_region(const gms_problem *problem, const gms_task *task)
{
    return (gms_region){&task->gemm.out.d, problem->d.rows, problem->d.cols, problem->batch};
}

/* `field` outlives the visit; the region's view may not. */
typedef gms_status gms_input_visitor(void *user, const char *field, gms_region input);

/* Visits all that a task reads, but for a C that is its D, until a visit fails. */
gms_status gms_visit_inputs(const gms_problem *problem, const gms_task *task, gms_input_visitor *visit,
                            void *user);
