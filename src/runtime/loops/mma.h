/* What the mma loop's launcher and its cost model share. */
#pragma once

#include "args/mma.h"
#include "tiled.h"

#include <string.h>

#define GMS_MMA_COST_NAMES GMS_TILED_COST_NAMES, "staged_ns", "read_c_ns", "across_k_ns"

/* generator/loops/mma.py says what each schedule means. */
static inline bool gms_mma_has_schedule(const gms_kernel *kernel, const char *schedule)
{
    return strcmp(kernel->info.schedule, schedule) == 0;
}

/* How A or B lies, without the steps and the prefetch that a launch adds. */
gms_mma_operand gms_mma_operand_of(const gms_job *job, gms_side side);

bool gms_mma_stores_directly(const gms_task *task);

float gms_mma_predict(const gms_job *job, const float costs[GMS_COST_CONSTANTS]);
void gms_mma_guess_costs(const gms_kernel *kernel, float costs[GMS_COST_CONSTANTS]);
