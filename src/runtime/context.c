/* Opening and closing a context, and its memory calls. */
#include "context.h"
#include "kernel_packs.h"
#include "log.h"
#include "selection/costs.h"
#include "tuning/tuning.h"

#include <stdlib.h>

static gms_status fill_context(gms_context *gms, const char *device)
{
    GMS_TRY(gms_device_open(device, &gms->device));
    const gms_device_info *info = &gms->device->info;
    gms->is_host = !gms->device->driver->launch;
    if (!gms->is_host)
        GMS_TRY(gms_choose_arch(gms));
    gms_log(GMS_LOG_INFO, "opened %s: %s, %d SMs", info->name, info->arch, info->sm_count);
    gms->loaded = calloc((size_t)gms_kernel_room, sizeof *gms->loaded);
    if (!gms->loaded)
        return gms_out_of_host_memory();
    GMS_TRY(gms_tuning_create(gms));
    GMS_TRY(gms_selector_create(gms));
    GMS_TRY(gms_create_costs(gms));
    gms_status status = GMS_OK;
    if (!gms->is_host)
        GMS_ENTERED(gms, status, gms_measure_clusters(gms));
    return status == GMS_OK ? gms_load_listed_packs(gms) : status;
}

gms_status gms_open(gms_context **gms, const char *device)
{
    GMS_TRY(gms_check_given(gms, "gms"));
    *gms = NULL;
    gms_context *opened = calloc(1, sizeof *opened);
    if (!opened)
        return gms_out_of_host_memory();
    pthread_mutex_init(&opened->loading, NULL);
    const gms_status status = fill_context(opened, device);
    if (status == GMS_OK)
        *gms = opened;
    else
        gms_close(opened);
    return status;
}

static gms_status unload_kernels(gms_context *gms)
{
    for (int i = 0; i < gms_kernel_room; i++)
        if (gms->loaded[i].function)
            gms->device->driver->unload(gms->device, gms->loaded[i].module);
    return GMS_OK;
}

/* Takes a context in any state of opening. */
void gms_close(gms_context *gms)
{
    if (!gms)
        return;
    gms_status status = GMS_OK;
    if (gms->loaded)
        GMS_ENTERED(gms, status, unload_kernels(gms));
    if (status != GMS_OK) /* the caller cannot try again, so one failure must not leak the kernels */
        GMS_ENTERED(gms, status, unload_kernels(gms));
    if (status != GMS_OK) /* as when the driver has shut down, and taken the kernels with it */
        gms_log(GMS_LOG_INFO, "closing without the driver: %s", gms_last_error());
    if (gms->device)
        gms->device->driver->close(gms->device);
    gms_selector_destroy(gms->selector);
    gms_tuning_destroy(gms->tuning);
    pthread_mutex_destroy(&gms->loading);
    free(gms->costs);
    free(gms->loaded);
    free(gms);
}

gms_status gms_describe_device(const gms_context *gms, gms_device_info *info)
{
    GMS_TRY(gms_check_given(gms, "gms"));
    GMS_TRY(gms_check_given(info, "info"));
    *info = gms->device->info;
    return GMS_OK;
}

gms_status gms_alloc(gms_context *gms, void **pointer, size_t bytes)
{
    GMS_TRY(gms_check_given(pointer, "pointer"));
    *pointer = NULL;
    GMS_TRY(gms_check_given(gms, "gms"));
    gms_status status = GMS_OK;
    if (bytes > 0)
        GMS_ENTERED(gms, status, gms->device->driver->alloc(gms->device, pointer, bytes));
    return status == GMS_OK ? GMS_OK
                            : gms_fail(status, "cannot allocate %zu bytes: %s", bytes, gms_last_error());
}

gms_status gms_free(gms_context *gms, void *pointer)
{
    GMS_TRY(gms_check_given(gms, "gms"));
    gms_status status = GMS_OK;
    if (pointer)
        GMS_ENTERED(gms, status, gms->device->driver->free(gms->device, pointer));
    return status;
}

static gms_status copy(gms_context *gms, void *dst, const void *src, size_t bytes, bool to_device)
{
    GMS_TRY(gms_check_given(gms, "gms"));
    if (bytes == 0)
        return GMS_OK;
    GMS_TRY(gms_check_given(dst, "dst"));
    GMS_TRY(gms_check_given(src, "src"));
    const gms_driver *driver = gms->device->driver;
    gms_status status;
    GMS_ENTERED(gms, status, (to_device ? driver->upload : driver->download)(gms->device, dst, src, bytes));
    return status;
}

gms_status gms_upload(gms_context *gms, void *dst, const void *src, size_t bytes)
{
    return copy(gms, dst, src, bytes, true);
}

gms_status gms_download(gms_context *gms, void *dst, const void *src, size_t bytes)
{
    return copy(gms, dst, src, bytes, false);
}

gms_status gms_synchronize(gms_context *gms, void *stream)
{
    GMS_TRY(gms_check_given(gms, "gms"));
    gms_status status;
    GMS_ENTERED(gms, status, gms->device->driver->synchronize(gms->device, stream));
    return status;
}
