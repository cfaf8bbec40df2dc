/* The cost model's constants: one set for each kernel, guessed by its loop or read from a cost file. */
#pragma once

#include "loop.h"

#include <stdio.h>

/* Makes gms->costs, and sets those of the built-in kernels. */
gms_status gms_create_costs(gms_context *gms);

/* Sets those of a table's kernels to the guesses, replaced by its measurements and then by $GEMMSMITH_COSTS.
 */
gms_status gms_set_costs(gms_context *gms, const gms_kernel_table *table);

static inline float *gms_costs_of(const gms_context *gms, const gms_kernel *kernel)
{
    return gms->costs + (kernel - gms_kernels) * GMS_COST_CONSTANTS;
}

/* Writes a cost file with the constants of every kernel for this device. */
gms_status gms_save_costs(const gms_context *gms, const char *path);
