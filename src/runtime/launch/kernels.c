/* A context's kernels: each is loaded on first use, and launched. */
#include "context.h"
#include "log.h"

#include <fnmatch.h>
#include <string.h>

const gms_kernel *gms_find_support_kernel_in(const gms_context *gms, const gms_kernel_table *table,
                                             const char *loop, gms_type type)
{
    for (const gms_kernel *kernel = gms_support_kernels;
         kernel < gms_support_kernels + gms_support_kernel_total; kernel++) {
        const gms_kernel_info *info = &kernel->info;
        const bool fits = info->type ? gms_type_bits((gms_type)info->type) == gms_type_bits(type)
                                     : info->accumulator == (int32_t)type;
        if (fits && kernel->table == table && gms_runs_here(gms, kernel) && strcmp(info->loop, loop) == 0)
            return kernel;
    }
    return NULL;
}

static gms_status load(const gms_context *gms, const gms_kernel *kernel, gms_loaded_kernel *loaded)
{
    const gms_kernel_info *info = &kernel->info;
    void *function;
    const gms_status status =
        gms->device->driver->load(gms->device, kernel->image, info->name, gms->device->shared_bytes_per_block,
                                  &loaded->module, &function);
    if (status != GMS_OK)
        return gms_fail(status, "cannot load %s: %s", info->name, gms_last_error());
    loaded->function = function;
    return GMS_OK;
}

static gms_status load_once(gms_context *gms, const gms_kernel *kernel, void **function)
{
    gms_loaded_kernel *loaded = &gms->loaded[kernel->slot];
    *function = loaded->function;
    if (*function)
        return GMS_OK;
    pthread_mutex_lock(&gms->loading);
    const gms_status status = loaded->function ? GMS_OK : load(gms, kernel, loaded);
    pthread_mutex_unlock(&gms->loading);
    *function = loaded->function;
    return status;
}

gms_status gms_launch_kernel(gms_context *gms, const gms_kernel *kernel, gms_grid grid, const void *args,
                             size_t args_bytes, void *stream)
{
    gms_launch launch = {.blocks = grid.blocks,
                         .threads = (uint32_t)kernel->info.threads,
                         .shared_bytes = grid.shared_bytes,
                         .cluster = grid.cluster,
                         .dependent = kernel->arch->has.dependent_launch,
                         .args = args,
                         .args_bytes = args_bytes};
    GMS_TRY(load_once(gms, kernel, &launch.function));
    if (gms_log_enabled(GMS_LOG_TRACE))
        gms_log(
            GMS_LOG_TRACE, "launch %s: %u blocks of %u threads, clusters of %u, %u shared bytes, stream %p",
            kernel->info.name, launch.blocks, launch.threads, launch.cluster, launch.shared_bytes, stream);
    const gms_status status = gms->device->driver->launch(gms->device, &launch, stream);
    return status == GMS_OK ? GMS_OK
                            : gms_fail(status, "cannot launch %s: %s", kernel->info.name, gms_last_error());
}

/* Any GEMM kernel may need the pack and reduce kernels, so those load whatever the pattern. */
static gms_status load_matching(gms_context *gms, const char *pattern)
{
    const char *arch = gms->device->info.arch;
    const int gemm_count = gms_gemm_kernel_total;
    bool matched = false;
    for (int i = 0; i < gemm_count + gms_support_kernel_total; i++) {
        const gms_kernel *kernel = i < gemm_count ? &gms_kernels[i] : &gms_support_kernels[i - gemm_count];
        if (!gms_runs_here(gms, kernel))
            continue;
        const bool matches = fnmatch(pattern, kernel->info.name, 0) == 0;
        matched |= matches;
        void *function;
        if (matches || (matched && !kernel->loop))
            GMS_TRY(load_once(gms, kernel, &function));
    }
    if (!matched)
        return gms_fail(GMS_ERROR_INVALID,
                        "pattern is \"%s\"; it must match a kernel for %s: `gemmsmith list` shows them",
                        pattern, arch);
    return GMS_OK;
}

gms_status gms_preload(gms_context *gms, const char *pattern)
{
    GMS_TRY(gms_check_given(gms, "gms"));
    gms_status status = GMS_OK;
    if (!gms->is_host)
        GMS_ENTERED(gms, status, load_matching(gms, pattern ? pattern : "*"));
    return status;
}

/* Any kernel will do for the question, given the shared memory that makes it fill an SM. */
gms_status gms_measure_clusters(gms_context *gms)
{
    gms_device *device = gms->device;
    gms->cluster_sms[1] = device->info.sm_count;
    const gms_kernel *kernel = gms_find_support_kernel(gms, "reduce", GMS_F32);
    if (!kernel || gms->arch->limits.blocks_per_cluster == 1)
        return GMS_OK;
    gms_launch launch = {.threads = (uint32_t)kernel->info.threads,
                         .shared_bytes = device->shared_bytes_per_block};
    GMS_TRY(load_once(gms, kernel, &launch.function));
    for (int size = 2; size <= GMS_MAX_CLUSTER; size++) {
        int clusters;
        launch.blocks = launch.cluster = (uint32_t)size;
        GMS_TRY(device->driver->resident_clusters(device, &launch, &clusters));
        gms->cluster_sms[size] = clusters * size;
    }
    return GMS_OK;
}
