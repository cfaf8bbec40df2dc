#include "gpu.h"

#include "checks/checks.h"
#include "checks/images.h"
#include "context.h"

#include <dlfcn.h>
#include <stdlib.h>

/* The driver's functions, by their exported names. Handles are pointers, and each returns 0 or an error. */
#define DRIVER_FUNCTIONS(X)                                                                                  \
    X(cuGetErrorName, int, const char **)                                                                    \
    X(cuStreamCreate, void **, unsigned)                                                                     \
    X(cuStreamDestroy_v2, void *)                                                                            \
    X(cuStreamBeginCapture_v2, void *, int)                                                                  \
    X(cuStreamEndCapture, void *, void **)                                                                   \
    X(cuGraphInstantiateWithFlags, void **, void *, unsigned long long)                                      \
    X(cuGraphUpload, void *, void *)                                                                         \
    X(cuGraphLaunch, void *, void *)                                                                         \
    X(cuGraphDestroy, void *)                                                                                \
    X(cuGraphExecDestroy, void *)                                                                            \
    X(cuEventCreate, void **, unsigned)                                                                      \
    X(cuEventRecord, void *, void *)                                                                         \
    X(cuEventElapsedTime, float *, void *, void *)                                                           \
    X(cuEventDestroy_v2, void *)

enum {
    CAPTURE_RELAXED = 2,
    BLOCKS_PER_SM = 16,
    HOLD_CYCLES = 60000 /* some 35 us: longer than the host takes to queue a graph or a call */
};

struct gpu {
    gms_context *gms;
    void *previous_context, *stream, *start, *stop;
    void *modules[CHECK_KERNELS], *functions[CHECK_KERNELS];
#define DECLARE(name, ...) int (*name)(__VA_ARGS__); /* NOLINT(bugprone-macro-parentheses) */
    DRIVER_FUNCTIONS(DECLARE)
};

static void require_success(const gpu *gpu, const char *function, int error)
{
    const char *name = NULL;
    if (error)
        die(EXIT_FAILED, "%s failed: %s", function,
            gpu->cuGetErrorName(error, &name) ? "unknown error" : name);
}

#define CALL(gpu, name, ...) require_success(gpu, #name, (gpu)->name(__VA_ARGS__))

static void *driver_function(const gms_device *device, const char *name)
{
    void *function = dlsym(device->library, name);
    if (!function)
        die(EXIT_FAILED, "the GPU driver has no %s", name);
    return function;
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
#define LOOK_UP(name, ...) *(void **)&gpu->name = driver_function(gms->device, #name);
    DRIVER_FUNCTIONS(LOOK_UP)
    must(gms->device->driver->enter(gms->device, &gpu->previous_context));
    /* A blocking stream, so that it is ordered with gms_upload. */
    CALL(gpu, cuStreamCreate, &gpu->stream, 0);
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
    CALL(gpu, cuStreamBeginCapture_v2, gpu->stream, CAPTURE_RELAXED);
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
