/* The "host" device: memory calls on the heap. The reference does its products, so it has no kernels. */
#include "driver.h"
#include "error.h"

#include <stdlib.h>
#include <string.h>

static void close_device(gms_device *device)
{
    free(device);
}

static gms_status enter(gms_device *device, void **previous)
{
    *previous = device;
    return GMS_OK;
}

static void leave(gms_device *device, void *previous)
{
    (void)device, (void)previous;
}

static gms_status alloc(gms_device *device, void **pointer, size_t bytes)
{
    (void)device;
    return posix_memalign(pointer, GMS_WORKSPACE_ALIGNMENT, bytes) == 0 ? GMS_OK : gms_out_of_host_memory();
}

static gms_status release(gms_device *device, void *pointer)
{
    (void)device;
    free(pointer);
    return GMS_OK;
}

static gms_status copy(gms_device *device, void *dst, const void *src, size_t bytes)
{
    (void)device;
    memmove(dst, src, bytes);
    return GMS_OK;
}

static gms_status synchronize(gms_device *device, void *stream)
{
    (void)device, (void)stream;
    return GMS_OK;
}

static const gms_driver host_driver = {
    .close = close_device,
    .enter = enter,
    .leave = leave,
    .alloc = alloc,
    .free = release,
    .upload = copy,
    .download = copy,
    .synchronize = synchronize,
};

gms_status gms_host_open(gms_device **device)
{
    *device = malloc(sizeof **device);
    if (!*device)
        return gms_out_of_host_memory();
    **device = (gms_device){.driver = &host_driver, .info = {.name = "host", .arch = "host", .sm_count = 1}};
    return GMS_OK;
}
