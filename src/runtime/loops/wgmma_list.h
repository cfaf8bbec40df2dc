/* Launches of the kernels for lists, which the wgmma loop and the loop for packed weights have. */
#pragma once

#include "loop.h"

/* The most products that fit in the kernel's own arguments. */
int64_t gms_inline_products(const gms_kernel *kernel);

typedef struct gms_table {
    const gms_kernel *kernel;
    uint32_t count, tiles, workers;
    size_t bytes;
    void *on_host;
    void *on_device; /* if the caller has put a copy there; it must if the count is too large to go inline */
} gms_table;

/* The jobs have one kernel, and under 2^30 tiles together. The caller frees `on_host`, also after a failure.
 * Both need the device entered. */
gms_status gms_make_table(gms_context *gms, const gms_job *jobs, int64_t count, gms_table *table);
gms_status gms_launch_table(gms_context *gms, const gms_table *table, void *stream);

/* Runs a job as a list of one. */
gms_status gms_launch_alone(gms_context *gms, const gms_job *job, void *stream);
