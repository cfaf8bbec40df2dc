/* The CUDA driver, loaded at run time. A simulator takes the same path. */
#include "cuda_api.h"
#include "driver.h"
#include "error.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct cuda_device {
    gms_device base;
#define DECLARE(name, parameters) cuda_result(*name) parameters; // NOLINT(bugprone-macro-parentheses)
    CUDA_FUNCTIONS(DECLARE)
    int handle;
    void *context;
    bool retained; /* `context` is the primary one, and we hold a reference to it */
    pthread_mutex_t creating_pool;
    _Atomic(void *) pool; /* made on first use */
} cuda_device;

#define WITHOUT_GPU "Without a GPU, open the device \"sim:sm_90a\" or \"host\"."

static cuda_device *cuda_of(gms_device *device)
{
    return (cuda_device *)device;
}

static gms_status check(const cuda_device *cuda, cuda_result result, const char *function)
{
    if (result == CUDA_OK)
        return GMS_OK;
    const char *name = NULL, *text = NULL;
    cuda->cuGetErrorName(result, &name);
    cuda->cuGetErrorString(result, &text);
    return gms_fail(result == CUDA_OUT_OF_MEMORY ? GMS_ERROR_MEMORY : GMS_ERROR_DRIVER,
                    "%s failed with %s (%d): %s", function, name ? name : "an unknown error", result,
                    text ? text : "the driver gives no reason");
}

#define CALL(cuda, function, ...) check(cuda, (cuda)->function(__VA_ARGS__), #function)

/* Sets `status` to `work`, done with the thread's capture mode relaxed. Otherwise the driver refuses calls
 * that a graph would not replay, and spoils the capture, while any thread captures a stream. */
#define RELAXED(cuda, status, work)                                                                          \
    do {                                                                                                     \
        int mode_ = CUDA_CAPTURE_RELAXED;                                                                    \
        const bool relaxed_ = (cuda)->cuThreadExchangeStreamCaptureMode(&mode_) == CUDA_OK;                  \
        (status) = (work);                                                                                   \
        if (relaxed_)                                                                                        \
            (cuda)->cuThreadExchangeStreamCaptureMode(&mode_);                                               \
    } while (0)

/* ---- The current context ---- */

static gms_status enter(gms_device *device, void **previous)
{
    const cuda_device *cuda = cuda_of(device);
    GMS_TRY(CALL(cuda, cuCtxGetCurrent, previous));
    return *previous == cuda->context ? GMS_OK : CALL(cuda, cuCtxSetCurrent, cuda->context);
}

static void leave(gms_device *device, void *previous)
{
    const cuda_device *cuda = cuda_of(device);
    if (previous != cuda->context && cuda->cuCtxSetCurrent(previous) != CUDA_OK)
        gms_log(GMS_LOG_ERROR, "cuCtxSetCurrent could not restore the thread's CUDA context");
}

/* ---- Memory ---- */

static void *pointer_to(cuda_address address)
{
    return (void *)(uintptr_t)address;
}

static gms_status alloc(gms_device *device, void **pointer, size_t bytes)
{
    cuda_address address;
    GMS_TRY(CALL(cuda_of(device), cuMemAlloc_v2, &address, bytes));
    *pointer = pointer_to(address);
    return GMS_OK;
}

static gms_status release(gms_device *device, void *pointer)
{
    return CALL(cuda_of(device), cuMemFree_v2, (uintptr_t)pointer);
}

static gms_status synchronize(gms_device *device, void *stream)
{
    return CALL(cuda_of(device), cuStreamSynchronize, stream);
}

static gms_status upload(gms_device *device, void *dst, const void *src, size_t bytes)
{
    GMS_TRY(CALL(cuda_of(device), cuMemcpyHtoD_v2, (uintptr_t)dst, src, bytes));
    return synchronize(device, NULL); /* the copy returns once pageable memory is staged, before it lands */
}

static gms_status download(gms_device *device, void *dst, const void *src, size_t bytes)
{
    return CALL(cuda_of(device), cuMemcpyDtoH_v2, dst, (uintptr_t)src, bytes);
}

static gms_status create_pool(cuda_device *cuda)
{
    const cuda_pool_properties properties = {.allocation_type = CUDA_ALLOCATION_PINNED,
                                             .location_type = CUDA_LOCATION_DEVICE,
                                             .location_id = cuda->base.ordinal};
    void *pool;
    GMS_TRY(CALL(cuda, cuMemPoolCreate, &pool, &properties));
    uint64_t keep_all = UINT64_MAX;
    const gms_status status = CALL(cuda, cuMemPoolSetAttribute, pool, CUDA_POOL_RELEASE_THRESHOLD, &keep_all);
    if (status == GMS_OK)
        cuda->pool = pool;
    else
        cuda->cuMemPoolDestroy(pool);
    return status;
}

static gms_status take_from_pool(cuda_device *cuda, void **pointer, size_t bytes, void *stream)
{
    if (!cuda->pool) {
        pthread_mutex_lock(&cuda->creating_pool);
        const gms_status status = cuda->pool ? GMS_OK : create_pool(cuda);
        pthread_mutex_unlock(&cuda->creating_pool);
        GMS_TRY(status);
    }
    cuda_address address;
    GMS_TRY(CALL(cuda, cuMemAllocFromPoolAsync, &address, bytes, cuda->pool, stream));
    *pointer = pointer_to(address);
    return GMS_OK;
}

static gms_status pool_alloc(gms_device *device, void **pointer, size_t bytes, void *stream)
{
    cuda_device *cuda = cuda_of(device);
    gms_status status;
    RELAXED(cuda, status, take_from_pool(cuda, pointer, bytes, stream));
    return status;
}

static gms_status pool_free(gms_device *device, void *pointer, void *stream)
{
    const cuda_device *cuda = cuda_of(device);
    gms_status status;
    RELAXED(cuda, status, CALL(cuda, cuMemFreeAsync, (uintptr_t)pointer, stream));
    return status;
}

/* ---- Kernels ---- */

/* Every kernel asks for the same split of L1 and shared memory, so an SM need not drain to change it. */
static gms_status prepare_function(const cuda_device *cuda, void *module, const char *name,
                                   uint32_t shared_bytes, void **function)
{
    GMS_TRY(CALL(cuda, cuModuleGetFunction, function, module, name));
    GMS_TRY(
        CALL(cuda, cuFuncSetAttribute, *function, CUDA_FUNCTION_MAX_DYNAMIC_SHARED_BYTES, (int)shared_bytes));
    return CALL(cuda, cuFuncSetAttribute, *function, CUDA_FUNCTION_SHARED_CARVEOUT, 100);
}

static gms_status load_module(const cuda_device *cuda, const void *image, const char *name,
                              uint32_t shared_bytes, void **module, void **function)
{
    const cuda_result loaded = cuda->cuModuleLoadData(module, image);
    gms_status status = check(cuda, loaded, "cuModuleLoadData");
    if (loaded == CUDA_INVALID_IMAGE || loaded == CUDA_NO_BINARY_FOR_GPU)
        return gms_fail(status, "%s; the driver must be as new as the CUDA toolkit that built the library",
                        gms_last_error());
    GMS_TRY(status);
    status = prepare_function(cuda, *module, name, shared_bytes, function);
    if (status != GMS_OK)
        cuda->cuModuleUnload(*module);
    return status;
}

static gms_status load(gms_device *device, const void *image, const char *name, uint32_t shared_bytes,
                       void **module, void **function)
{
    const cuda_device *cuda = cuda_of(device);
    gms_status status;
    RELAXED(cuda, status, load_module(cuda, image, name, shared_bytes, module, function));
    return status;
}

static void unload(gms_device *device, void *module)
{
    const cuda_device *cuda = cuda_of(device);
    cuda->cuCtxSynchronize(); /* any stream may still run its code */
    cuda->cuModuleUnload(module);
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
    return CALL(cuda_of(device), cuLaunchKernelEx, &config, launch->function, arguments, NULL);
}

static gms_status resident_clusters(gms_device *device, const gms_launch *launch, int *count)
{
    cuda_launch_attribute cluster = cluster_of(launch->cluster);
    const cuda_launch_config config = config_of(launch, &cluster, 1, NULL);
    return CALL(cuda_of(device), cuOccupancyMaxActiveClusters, count, launch->function, &config);
}

static gms_status encode_tensor(gms_device *device, const gms_tensor *tensor, gms_tensor_map *map)
{
    static const int types[] = {
        [1] = CUDA_TENSOR_U8, [2] = CUDA_TENSOR_U16, [4] = CUDA_TENSOR_U32, [8] = CUDA_TENSOR_U64};
    static const int swizzles[] = {[0] = CUDA_SWIZZLE_NONE,
                                   [32 / 32] = CUDA_SWIZZLE_32,
                                   [64 / 32] = CUDA_SWIZZLE_64,
                                   [128 / 32] = CUDA_SWIZZLE_128};
    const uint32_t box[3] = {tensor->box[0], tensor->box[1], 1}, every_element[3] = {1, 1, 1};
    return CALL(cuda_of(device), cuTensorMapEncodeTiled, map, types[tensor->element_bytes], 3,
                pointer_to(tensor->address), tensor->extent, tensor->byte_stride, box, every_element,
                CUDA_INTERLEAVE_NONE, swizzles[tensor->swizzle_bytes / 32], CUDA_L2_PROMOTION_128,
                CUDA_FILL_ZEROS);
}

/* ---- Opening and closing ---- */

/* Takes a device in any state of opening. After the driver has shut down, its calls just fail. */
static void close_device(gms_device *device)
{
    cuda_device *cuda = cuda_of(device);
    void *previous;
    if (cuda->context && enter(device, &previous) == GMS_OK) {
        cuda->cuCtxSynchronize();
        leave(device, previous);
    }
    if (cuda->pool)
        cuda->cuMemPoolDestroy(cuda->pool);
    if (cuda->retained)
        cuda->cuDevicePrimaryCtxRelease_v2(cuda->handle);
    if (device->library)
        dlclose(device->library);
    pthread_mutex_destroy(&cuda->creating_pool);
    free(cuda);
}

static void *find_function(void *library, const char *name, const char **missing)
{
    void *function = dlsym(library, name);
    if (!function)
        *missing = name;
    return function;
}

static gms_status load_driver(cuda_device *cuda, const char *path)
{
    /* The driver has threads and exit handlers, so it stays mapped. */
    void *library = cuda->base.library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (!library)
        return gms_fail(GMS_ERROR_NO_DEVICE, "no NVIDIA driver: %s. " WITHOUT_GPU, dlerror());
    const char *missing = NULL;
#define FIND(name, parameters) *(void **)&cuda->name = find_function(library, #name, &missing);
    CUDA_FUNCTIONS(FIND)

    int version = 0;
    if (cuda->cuDriverGetVersion && cuda->cuDriverGetVersion(&version) == CUDA_OK &&
        version < CUDA_OLDEST_DRIVER)
        return gms_fail(
            GMS_ERROR_NO_DEVICE,
            "the NVIDIA driver is too old: it supports CUDA %d.%d, and must support %d.%d or later",
            version / 1000, version % 1000 / 10, CUDA_OLDEST_DRIVER / 1000, CUDA_OLDEST_DRIVER % 1000 / 10);
    if (missing)
        return gms_fail(GMS_ERROR_NO_DEVICE, "the NVIDIA driver is too old: %s lacks %s", path, missing);
    if (CALL(cuda, cuInit, 0) != GMS_OK)
        return gms_fail(GMS_ERROR_NO_DEVICE, "no usable GPU: %s. " WITHOUT_GPU, gms_last_error());
    return GMS_OK;
}

/* Sharing the caller's context makes its pointers and streams valid here. */
static gms_status join_context(cuda_device *cuda, int ordinal)
{
    void *current;
    int current_device = 0, count;
    GMS_TRY(CALL(cuda, cuCtxGetCurrent, &current));
    if (current)
        GMS_TRY(CALL(cuda, cuCtxGetDevice, &current_device));
    cuda->base.ordinal = ordinal < 0 ? current_device : ordinal;
    GMS_TRY(CALL(cuda, cuDeviceGetCount, &count));
    if (cuda->base.ordinal >= count)
        return gms_fail(GMS_ERROR_NO_DEVICE, "no GPU %d: the driver shows %d, numbered from 0",
                        cuda->base.ordinal, count);
    GMS_TRY(CALL(cuda, cuDeviceGet, &cuda->handle, cuda->base.ordinal));
    if (!current || current_device != cuda->handle) {
        GMS_TRY(CALL(cuda, cuDevicePrimaryCtxRetain, &current, cuda->handle));
        cuda->retained = true;
    }
    cuda->context = current;
    return GMS_OK;
}

static gms_status describe(cuda_device *cuda)
{
    gms_device_info *info = &cuda->base.info;
    int major, minor, shared_bytes, l2_bytes;
    GMS_TRY(CALL(cuda, cuDeviceGetName, info->name, (int)sizeof info->name - 1, cuda->handle));
    GMS_TRY(CALL(cuda, cuDeviceGetAttribute, &info->sm_count, CUDA_DEVICE_SM_COUNT, cuda->handle));
    GMS_TRY(CALL(cuda, cuDeviceGetAttribute, &major, CUDA_DEVICE_CAPABILITY_MAJOR, cuda->handle));
    GMS_TRY(CALL(cuda, cuDeviceGetAttribute, &minor, CUDA_DEVICE_CAPABILITY_MINOR, cuda->handle));
    GMS_TRY(
        CALL(cuda, cuDeviceGetAttribute, &shared_bytes, CUDA_DEVICE_SHARED_BYTES_PER_BLOCK, cuda->handle));
    GMS_TRY(CALL(cuda, cuDeviceGetAttribute, &l2_bytes, CUDA_DEVICE_L2_BYTES, cuda->handle));
    /* From Hopper on, the tensor cores need the architecture-specific target. */
    snprintf(info->arch, sizeof info->arch, "sm_%d%d%s", major, minor, major >= 9 ? "a" : "");
    cuda->base.shared_bytes_per_block = (uint32_t)shared_bytes;
    cuda->base.l2_bytes = (uint32_t)l2_bytes;
    return GMS_OK;
}

static gms_status open_device(cuda_device *cuda, const char *library, int ordinal)
{
    GMS_TRY(load_driver(cuda, library));
    GMS_TRY(join_context(cuda, ordinal));
    return describe(cuda);
}

static const gms_driver cuda_driver = {
    .close = close_device,
    .enter = enter,
    .leave = leave,
    .alloc = alloc,
    .free = release,
    .upload = upload,
    .download = download,
    .synchronize = synchronize,
    .pool_alloc = pool_alloc,
    .pool_free = pool_free,
    .load = load,
    .unload = unload,
    .launch = launch_kernel,
    .resident_clusters = resident_clusters,
    .encode_tensor = encode_tensor,
};

gms_status gms_cuda_open(const char *library, int ordinal, gms_device **device)
{
    cuda_device *cuda = calloc(1, sizeof *cuda);
    if (!cuda)
        return gms_out_of_host_memory();
    cuda->base.driver = &cuda_driver;
    pthread_mutex_init(&cuda->creating_pool, NULL);
    const gms_status status = open_device(cuda, library, ordinal);
    if (status == GMS_OK)
        *device = &cuda->base;
    else
        close_device(&cuda->base);
    return status;
}
