#include "gpu.h"

#include "checks/checks.h"
#include "checks/images.h"
#include "context.h"
#include "device/gpu_calls.h"

#include <stdlib.h>

enum {
    BLOCKS_PER_SM = 16,
    HOLD_CYCLES = 60000 /* some 35 us: longer than the host takes to queue a graph or a call */
};

struct gpu {
    gms_context *gms;
    void *previous_context, *stream, *start, *stop;
    void *modules[CHECK_KERNELS], *functions[CHECK_KERNELS];
    GPU_CALLER_FUNCTIONS(GMS_COMMON_FUNCTION)
};

#define CALL(gpu, member, ...)                                                                               \
    must(gms_gpu_check((gms_gpu *)(gpu)->gms->device, (gpu)->member.call(__VA_ARGS__), (gpu)->member.name))

static void find_functions(gpu *gpu)
{
    gms_gpu *device = (gms_gpu *)gpu->gms->device;
#define FIND(cuda_name, hip_name, parameters)                                                                \
    gpu->cuda_name.name = device->base.is_hip ? #hip_name : #cuda_name;                                      \
    *(void **)&gpu->cuda_name.call = gms_gpu_find(device, gpu->cuda_name.name);
    GPU_CALLER_FUNCTIONS(FIND)
    if (device->missing)
        die(EXIT_FAILED, "the GPU driver has no %s", device->missing);
}

static void load_checks(gpu *gpu)
{
    static const char *const names[CHECK_KERNELS] = {"check_fill", "check_compare",  "check_gather",
                                                     "check_hold", "check_multiply", "check_finish"};
    gms_device *device = gpu->gms->device;
    const check_image *image = check_images;
    while (image->arch && strcmp(image->arch, device->info.arch) != 0)
        image++;
    if (!image->arch)
        die(EXIT_FAILED, "this build has no checking kernels for %s", device->info.arch);
    for (int i = 0; i < CHECK_KERNELS; i++)
        must(device->driver->load(device, image->code, names[i], 0, &gpu->modules[i], &gpu->functions[i]));
}

gpu *open_gpu(gms_context *gms, void **stream)
{
    gpu *gpu = allocate(1, sizeof *gpu);
    gpu->gms = gms;
    find_functions(gpu);
    must(gms->device->driver->enter(gms->device, &gpu->previous_context));
    /* A blocking stream, so that it is ordered with gms_upload. */
    CALL(gpu, cuStreamCreate, &gpu->stream, CUDA_STREAM_BLOCKING);
    CALL(gpu, cuEventCreate, &gpu->start, 0);
    CALL(gpu, cuEventCreate, &gpu->stop, 0);
    load_checks(gpu);
    *stream = gpu->stream;
    return gpu;
}

void close_gpu(gpu *gpu)
{
    gms_device *device = gpu->gms->device;
    for (int i = 0; i < CHECK_KERNELS; i++)
        device->driver->unload(device, gpu->modules[i]);
    CALL(gpu, cuEventDestroy_v2, gpu->start);
    CALL(gpu, cuEventDestroy_v2, gpu->stop);
    CALL(gpu, cuStreamDestroy_v2, gpu->stream);
    device->driver->leave(device, gpu->previous_context);
    free(gpu);
}

void launch_check(gpu *gpu, check_kernel kernel, int64_t work, const void *args, size_t args_bytes)
{
    gms_device *device = gpu->gms->device;
    const int64_t wanted = work / CHECK_THREADS + 1, most = (int64_t)device->info.sm_count * BLOCKS_PER_SM;
    const gms_launch launch = {.function = gpu->functions[kernel],
                               .blocks = (uint32_t)(wanted < most ? wanted : most),
                               .threads = CHECK_THREADS,
                               .cluster = 1,
                               .args = args,
                               .args_bytes = args_bytes};
    must(device->driver->launch(device, &launch, gpu->stream));
}

void start_clock(gpu *gpu)
{
    /* On an idle stream the clock would start at once, and count the host's time to queue the work. */
    const int64_t cycles = HOLD_CYCLES;
    launch_check(gpu, CHECK_HOLD, 1, &cycles, sizeof cycles);
    CALL(gpu, cuEventRecord, gpu->start, gpu->stream);
}

void stop_clock(gpu *gpu)
{
    CALL(gpu, cuEventRecord, gpu->stop, gpu->stream);
}

double clock_microseconds(gpu *gpu)
{
    float milliseconds = 0;
    CALL(gpu, cuEventElapsedTime, &milliseconds, gpu->start, gpu->stop);
    return 1e3 * milliseconds;
}

void begin_graph(gpu *gpu)
{
    CALL(gpu, cuStreamBeginCapture_v2, gpu->stream, CUDA_CAPTURE_RELAXED);
}

void *end_graph(gpu *gpu)
{
    void *captured = NULL, *graph = NULL;
    CALL(gpu, cuStreamEndCapture, gpu->stream, &captured);
    CALL(gpu, cuGraphInstantiateWithFlags, &graph, captured, 0);
    CALL(gpu, cuGraphDestroy, captured);
    CALL(gpu, cuGraphUpload, graph, gpu->stream);
    return graph;
}

double time_graph(gpu *gpu, void *graph)
{
    start_clock(gpu);
    CALL(gpu, cuGraphLaunch, graph, gpu->stream);
    stop_clock(gpu);
    must(gms_synchronize(gpu->gms, gpu->stream));
    return clock_microseconds(gpu);
}

void destroy_graph(gpu *gpu, void *graph)
{
    CALL(gpu, cuGraphExecDestroy, graph);
}
