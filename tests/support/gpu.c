#include "gpu.h"

#include "context.h"

#include <dlfcn.h>

enum { STREAM_NON_BLOCKING = 1 };

const gpu_functions *gpu(void)
{
    static gpu_functions functions;
    if (functions.cuCtxSetCurrent)
        return &functions;

    const gms_device *device = test_context()->device;
#define LOOK_UP(name, parameters) *(void **)&functions.name = dlsym(device->library, #name);
    GPU_FUNCTIONS(LOOK_UP)
#undef LOOK_UP
    void *primary = NULL;
    MUST_DRIVER(functions.cuDevicePrimaryCtxRetain(&primary, device->ordinal));
    MUST_DRIVER(functions.cuCtxSetCurrent(primary));
    MUST_DRIVER(functions.cuDevicePrimaryCtxRelease_v2(device->ordinal));
    return &functions;
}

void *new_stream(void)
{
    void *stream = NULL;
    if (on_gpu())
        MUST_DRIVER(gpu()->cuStreamCreate(&stream, STREAM_NON_BLOCKING));
    return stream;
}
