/* What the skinny loop's launch and its cost model share. */
#pragma once

#include "args/skinny.h"
#include "launch/schedule.h"

enum { GMS_SKINNY_ELEMENT_BYTES = 2 };

/* A direct kernel loads registers from global memory; a staged one goes through shared memory. */
static inline bool gms_skinny_is_direct(const gms_kernel *kernel)
{
    return kernel->info.schedule[0] == 'd';
}

gms_skinny_order gms_skinny_order_of(const gms_view *view, int64_t rows, int64_t k);
bool gms_skinny_loads_directly(const gms_gemm_args *gemm);
gms_tiling gms_skinny_tiling(const gms_job *job);

int gms_skinny_list_options(const gms_job *job, bool likely, gms_options options[GMS_MAX_OPTIONS]);
float gms_skinny_predict(const gms_job *job, const float costs[GMS_COST_CONSTANTS]);
void gms_skinny_guess_costs(const gms_kernel *kernel, float costs[GMS_COST_CONSTANTS]);
