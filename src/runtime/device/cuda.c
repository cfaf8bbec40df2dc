/* The CUDA driver, loaded at run time. A simulator takes the same path. */
#include "cuda_api.h"
#include "gpu_calls.h"
#include "log.h"

#include <stdio.h>

typedef struct cuda_device {
    gms_gpu gpu;
    CUDA_FUNCTIONS(GMS_DRIVER_FUNCTION)
    void *context;
    bool retained; /* `context` is the primary one, and we hold a reference to it */
} cuda_device;

static cuda_device *cuda_of(gms_device *device)
{
    return (cuda_device *)device;
}

/* ---- The current context ---- */

static gms_status enter(gms_device *device, void **previous)
{
    const cuda_device *cuda = cuda_of(device);
    GMS_TRY(GMS_CALL(cuda, cuCtxGetCurrent, previous));
    return *previous == cuda->context ? GMS_OK : GMS_CALL(cuda, cuCtxSetCurrent, cuda->context);
}

static void leave(gms_device *device, void *previous)
{
    const cuda_device *cuda = cuda_of(device);
    if (previous != cuda->context && cuda->cuCtxSetCurrent.call(previous) != CUDA_OK)
        gms_log(GMS_LOG_ERROR, "cuCtxSetCurrent could not restore the thread's CUDA context");
}

/* ---- Kernels ---- */

/* Every kernel asks for the same split of L1 and shared memory, so an SM need not drain to change it. */
static gms_status prepare_function(const gms_gpu *gpu, void *function, uint32_t shared_bytes)
{
    const cuda_device *cuda = (const cuda_device *)gpu;
    GMS_TRY(GMS_CALL(cuda, cuFuncSetAttribute, function, CUDA_FUNCTION_MAX_DYNAMIC_SHARED_BYTES,
                     (int)shared_bytes));
    return GMS_CALL(cuda, cuFuncSetAttribute, function, CUDA_FUNCTION_SHARED_CARVEOUT, 100);
}

static cuda_launch_attribute cluster_of(uint32_t blocks)
{
    return (cuda_launch_attribute){.id = CUDA_LAUNCH_CLUSTER, .value.cluster = {blocks, 1, 1}};
}

static cuda_launch_config config_of(const gms_launch *launch, cuda_launch_attribute *attributes,
                                    unsigned count, void *stream)
{
    return (cuda_launch_config){.grid = {launch->blocks, 1, 1},
                                .block = {launch->threads, 1, 1},
                                .shared_bytes = launch->shared_bytes,
                                .stream = stream,
                                .attributes = attributes,
                                .attribute_count = count};
}

static gms_status launch_kernel(gms_device *device, const gms_launch *launch, void *stream)
{
    cuda_launch_attribute attributes[2];
    unsigned count = 0;
    if (launch->cluster > 1)
        attributes[count++] = cluster_of(launch->cluster);
    if (launch->dependent)
        attributes[count++] = (cuda_launch_attribute){.id = CUDA_LAUNCH_DEPENDENT, .value.dependent = 1};
    const cuda_launch_config config = config_of(launch, attributes, count, stream);
    void *arguments[] = {(void *)launch->args};
    return GMS_CALL(cuda_of(device), cuLaunchKernelEx, &config, launch->function, arguments, NULL);
}

static gms_status resident_clusters(gms_device *device, const gms_launch *launch, int *count)
{
    cuda_launch_attribute cluster = cluster_of(launch->cluster);
    const cuda_launch_config config = config_of(launch, &cluster, 1, NULL);
    return GMS_CALL(cuda_of(device), cuOccupancyMaxActiveClusters, count, launch->function, &config);
}

static gms_status encode_tensor(gms_device *device, const gms_tensor *tensor, gms_tensor_map *map)
{
    static const int types[] = {
        [1] = CUDA_TENSOR_U8, [2] = CUDA_TENSOR_U16, [4] = CUDA_TENSOR_U32, [8] = CUDA_TENSOR_U64};
    static const int swizzles[] = {[0] = CUDA_SWIZZLE_NONE,
                                   [32 / 32] = CUDA_SWIZZLE_32,
                                   [64 / 32] = CUDA_SWIZZLE_64,
                                   [128 / 32] = CUDA_SWIZZLE_128};
    const int type = tensor->as_tf32 ? CUDA_TENSOR_TF32 : types[tensor->element_bytes];
    const uint32_t box[3] = {tensor->box[0], tensor->box[1], tensor->box[2] ? tensor->box[2] : 1};
    const uint32_t every_element[3] = {1, 1, 1};
    return GMS_CALL(cuda_of(device), cuTensorMapEncodeTiled, map, type, 3, (void *)(uintptr_t)tensor->address,
                    tensor->extent, tensor->byte_stride, box, every_element, CUDA_INTERLEAVE_NONE,
                    swizzles[tensor->swizzle_bytes / 32],
                    tensor->fetches_pairs ? CUDA_L2_PROMOTION_256 : CUDA_L2_PROMOTION_128, CUDA_FILL_ZEROS);
}

/* ---- Opening and closing ---- */

static gms_status bind(gms_gpu *gpu, int version)
{
    cuda_device *cuda = cuda_of(&gpu->base);
#define FIND(name, parameters) GMS_FIND(cuda, name, #name);
    CUDA_FUNCTIONS(FIND)
    if (version >= CUDA_OLDEST_DRIVER)
        return GMS_OK;
    return gms_fail(GMS_ERROR_NO_DEVICE,
                    "the NVIDIA driver is too old: it supports CUDA %d.%d, and must support %d.%d or later",
                    version / 1000, version % 1000 / 10, CUDA_OLDEST_DRIVER / 1000,
                    CUDA_OLDEST_DRIVER % 1000 / 10);
}

static gms_status describe(const cuda_device *cuda, gms_device *device)
{
    gms_device_info *info = &device->info;
    const int handle = cuda->gpu.handle;
    int major, minor, shared_bytes, l2_bytes;
    GMS_TRY(GMS_CALL(cuda, cuDeviceGetAttribute, &info->sm_count, CUDA_DEVICE_SM_COUNT, handle));
    GMS_TRY(GMS_CALL(cuda, cuDeviceGetAttribute, &major, CUDA_DEVICE_CAPABILITY_MAJOR, handle));
    GMS_TRY(GMS_CALL(cuda, cuDeviceGetAttribute, &minor, CUDA_DEVICE_CAPABILITY_MINOR, handle));
    GMS_TRY(GMS_CALL(cuda, cuDeviceGetAttribute, &shared_bytes, CUDA_DEVICE_SHARED_BYTES_PER_BLOCK, handle));
    GMS_TRY(GMS_CALL(cuda, cuDeviceGetAttribute, &l2_bytes, CUDA_DEVICE_L2_BYTES, handle));
    /* From Hopper on, the tensor cores need the architecture-specific target. */
    snprintf(info->arch, sizeof info->arch, "sm_%d%d%s", major, minor, major >= 9 ? "a" : "");
    device->shared_bytes_per_block = (uint32_t)shared_bytes;
    device->l2_bytes = (uint32_t)l2_bytes;
    device->most_blocks = INT32_MAX;
    return GMS_OK;
}

/* Sharing the caller's context makes its pointers and streams valid here. */
static gms_status join_context(gms_gpu *gpu, int ordinal)
{
    cuda_device *cuda = cuda_of(&gpu->base);
    int current_device = 0;
    GMS_TRY(GMS_CALL(cuda, cuCtxGetCurrent, &cuda->context));
    if (cuda->context)
        GMS_TRY(GMS_CALL(cuda, cuCtxGetDevice, &current_device));
    GMS_TRY(gms_gpu_choose(gpu, ordinal < 0 ? current_device : ordinal));
    if (!cuda->context || current_device != gpu->handle) {
        GMS_TRY(GMS_CALL(cuda, cuDevicePrimaryCtxRetain, &cuda->context, gpu->handle));
        cuda->retained = true;
    }
    return describe(cuda, &gpu->base);
}

static void release_context(gms_gpu *gpu)
{
    const cuda_device *cuda = cuda_of(&gpu->base);
    if (cuda->retained)
        cuda->cuDevicePrimaryCtxRelease_v2.call(gpu->handle);
}

gms_status gms_cuda_open(const char *library, int ordinal, gms_device **device)
{
    static const gms_vendor nvidia = {
        .driver = {.enter = enter,
                   .leave = leave,
                   .launch = launch_kernel,
                   .resident_clusters = resident_clusters,
                   .encode_tensor = encode_tensor},
        .bytes = sizeof(cuda_device),
        .name = "NVIDIA",
        .bind = bind,
        .join = join_context,
        .prepare_function = prepare_function,
        .release = release_context,
    };
    return gms_gpu_open(&nvidia, library ? library : "libcuda.so.1", ordinal, device);
}
