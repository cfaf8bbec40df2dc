#include "gpu.h"

#include "context.h"

#include <dlfcn.h>

const gpu_functions *gpu(void)
{
    static gpu_functions functions;
    if (functions.cuStreamCreate)
        return &functions;

    gms_device *device = test_context()->device;
#define LOOK_UP(name, hip_name, parameters)                                                                  \
    *(void **)&functions.name = dlsym(device->library, device->is_hip ? #hip_name : #name);
    GPU_CALLER_FUNCTIONS(LOOK_UP)
#undef LOOK_UP
    *(void **)&functions.cuCtxGetCurrent = dlsym(device->library, "cuCtxGetCurrent");
    void *previous;
    MUST(device->driver->enter(device, &previous));
    return &functions;
}

void *new_stream(void)
{
    void *stream = NULL;
    if (on_gpu())
        MUST_DRIVER(gpu()->cuStreamCreate(&stream, CUDA_STREAM_NON_BLOCKING));
    return stream;
}
