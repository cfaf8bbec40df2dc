/* Modules, functions, pools and streams. A handle is looked up before it is used, so a stale one is an
 * error and not a crash. */
#include "calls.h"

#include <stdlib.h>

static sim_handle *live;

static const char *const kind_names[] = {
    [SIM_MODULE] = "module", [SIM_FUNCTION] = "function", [SIM_POOL] = "pool", [SIM_STREAM] = "stream"};

cuda_result sim_create_handle(void **handle, sim_handle contents)
{
    sim_handle *created = malloc(sizeof *created);
    if (!created)
        return sim_error(CUDA_OUT_OF_MEMORY, "the host has no memory for a %s", kind_names[contents.kind]);
    *created = contents;
    created->next = live;
    *handle = live = created;
    return CUDA_OK;
}

static cuda_result check_live(const void *handle, sim_handle_kind kind)
{
    for (const sim_handle *at = live; at; at = at->next)
        if (at == handle && at->kind == kind)
            return CUDA_OK;
    return sim_error(CUDA_INVALID_HANDLE, "%p is not a live %s", handle, kind_names[kind]);
}

cuda_result sim_check_handle(const void *handle, sim_handle_kind kind)
{
    TRY(check_live(handle, kind));
    const int device = ((const sim_handle *)handle)->device;
    if (device != sim_current_device())
        return sim_error(CUDA_INVALID_HANDLE, "the %s belongs to device %d, but device %d is current",
                         kind_names[kind], device, sim_current_device());
    return CUDA_OK;
}

cuda_result sim_check_stream(const void *stream)
{
    enum { LAST_DEFAULT_STREAM = 2 }; /* after NULL come the legacy one and the thread's own */
    return (uintptr_t)stream <= LAST_DEFAULT_STREAM ? CUDA_OK : sim_check_handle(stream, SIM_STREAM);
}

cuda_result sim_destroy_handle(void *handle, sim_handle_kind kind)
{
    TRY(check_live(handle, kind));
    /* Newest first, so a module's functions come before it. */
    for (sim_handle **link = &live;;) {
        sim_handle *at = *link;
        const bool last = at == handle;
        if (last || at->module == handle) {
            *link = at->next;
            free(at);
        } else {
            link = &at->next;
        }
        if (last)
            return sim_requested_failure();
    }
}

int64_t sim_count_handles(sim_handle_kind kind)
{
    int64_t count = 0;
    for (const sim_handle *at = live; at; at = at->next)
        count += at->kind == kind;
    return count;
}
