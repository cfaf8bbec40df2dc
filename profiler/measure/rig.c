#include "rig.h"

#include "context.h"
#include "gpu.h"
#include "peer.h"

enum { SMALLEST_BUFFER = 16 << 20 };

rig open_rig(const char *device)
{
    rig rig = {0};
    must(gms_open(&rig.gms, device));
    must(gms_describe_device(rig.gms, &rig.info));
    rig.exact_buffers = rig.gms->is_host || rig.info.simulated;
    if (!rig.exact_buffers)
        rig.gpu = open_gpu(rig.gms, &rig.stream);
    return rig;
}

static void release(rig *rig, buffer *buffer)
{
    must(gms_synchronize(rig->gms, rig->stream));
    if (buffer->address)
        must(gms_free(rig->gms, buffer->address));
    *buffer = (struct buffer){0};
}

void close_rig(rig *rig)
{
    for (int i = 0; i < BUFFERS; i++)
        release(rig, &rig->buffers[i]);
    close_peer(rig->peer);
    if (rig->gpu)
        close_gpu(rig->gpu);
    gms_close(rig->gms);
}

static gms_status take(rig *rig, buffer *buffer, int64_t bytes)
{
    GMS_TRY(gms_alloc(rig->gms, (void **)&buffer->address, bytes ? bytes : 1));
    buffer->bytes = bytes;
    return GMS_OK;
}

gms_status reserve(rig *rig, int index, int64_t bytes)
{
    buffer *buffer = &rig->buffers[index];
    if (buffer->address && (rig->exact_buffers ? buffer->bytes == bytes : buffer->bytes >= bytes))
        return GMS_OK;
    release(rig, buffer);
    /* Room to spare keeps a rising sweep from allocating at every step. */
    if (!rig->exact_buffers && take(rig, buffer, bytes + bytes / 4 + SMALLEST_BUFFER) == GMS_OK)
        return GMS_OK;
    return take(rig, buffer, bytes);
}

void download(const rig *rig, void *to, const void *from, size_t bytes)
{
    must(gms_synchronize(rig->gms, rig->stream));
    must(gms_download(rig->gms, to, from, bytes));
}

text device_title(const gms_device_info *info)
{
    return format_text("%s (%s, %d SMs)", info->name, info->arch, info->sm_count);
}
