#include "gpu_calls.h"

#include <dlfcn.h>
#include <stdlib.h>

static gms_gpu *gpu_of(gms_device *device)
{
    return (gms_gpu *)device;
}

gms_status gms_gpu_check(const gms_gpu *gpu, cuda_result result, const char *function)
{
    if (result == CUDA_OK)
        return GMS_OK;
    const char *name = NULL, *text = NULL;
    gpu->cuGetErrorName.call(result, &name);
    gpu->cuGetErrorString.call(result, &text);
    if (gpu->vendor->after_error)
        gpu->vendor->after_error(gpu);
    return gms_fail(result == CUDA_OUT_OF_MEMORY ? GMS_ERROR_MEMORY : GMS_ERROR_DRIVER,
                    "%s failed with %s (%d): %s", function, name ? name : "an unknown error", result,
                    text ? text : "the driver gives no reason");
}

/* Sets `status` to `work`, done with the thread's capture mode relaxed. Otherwise the driver refuses calls
 * that a graph would not replay, and spoils the capture, while any thread captures a stream. */
#define RELAXED(gpu, status, work)                                                                           \
    do {                                                                                                     \
        int mode_ = CUDA_CAPTURE_RELAXED;                                                                    \
        const bool relaxed_ = (gpu)->cuThreadExchangeStreamCaptureMode.call(&mode_) == CUDA_OK;              \
        (status) = (work);                                                                                   \
        if (relaxed_)                                                                                        \
            (gpu)->cuThreadExchangeStreamCaptureMode.call(&mode_);                                           \
    } while (0)

/* ---- Memory ---- */

static void *pointer_to(cuda_address address)
{
    return (void *)(uintptr_t)address;
}

static gms_status alloc(gms_device *device, void **pointer, size_t bytes)
{
    cuda_address address;
    GMS_TRY(GMS_CALL(gpu_of(device), cuMemAlloc_v2, &address, bytes));
    *pointer = pointer_to(address);
    return GMS_OK;
}

static gms_status release(gms_device *device, void *pointer)
{
    return GMS_CALL(gpu_of(device), cuMemFree_v2, (uintptr_t)pointer);
}

static gms_status synchronize(gms_device *device, void *stream)
{
    return GMS_CALL(gpu_of(device), cuStreamSynchronize, stream);
}

static gms_status upload(gms_device *device, void *dst, const void *src, size_t bytes)
{
    GMS_TRY(GMS_CALL(gpu_of(device), cuMemcpyHtoD_v2, (uintptr_t)dst, src, bytes));
    return synchronize(device, NULL); /* the copy returns once pageable memory is staged, before it lands */
}

static gms_status download(gms_device *device, void *dst, const void *src, size_t bytes)
{
    return GMS_CALL(gpu_of(device), cuMemcpyDtoH_v2, dst, (uintptr_t)src, bytes);
}

static gms_status create_pool(gms_gpu *gpu)
{
    const cuda_pool_properties properties = {.allocation_type = CUDA_ALLOCATION_PINNED,
                                             .location_type = CUDA_LOCATION_DEVICE,
                                             .location_id = gpu->base.ordinal};
    void *pool;
    GMS_TRY(GMS_CALL(gpu, cuMemPoolCreate, &pool, &properties));
    uint64_t keep_all = UINT64_MAX;
    const gms_status status =
        GMS_CALL(gpu, cuMemPoolSetAttribute, pool, CUDA_POOL_RELEASE_THRESHOLD, &keep_all);
    if (status == GMS_OK)
        gpu->pool = pool;
    else
        gpu->cuMemPoolDestroy.call(pool);
    return status;
}

static gms_status take_from_pool(gms_gpu *gpu, void **pointer, size_t bytes, void *stream)
{
    if (!gpu->pool) {
        pthread_mutex_lock(&gpu->creating_pool);
        const gms_status status = gpu->pool ? GMS_OK : create_pool(gpu);
        pthread_mutex_unlock(&gpu->creating_pool);
        GMS_TRY(status);
    }
    cuda_address address;
    GMS_TRY(GMS_CALL(gpu, cuMemAllocFromPoolAsync, &address, bytes, gpu->pool, stream));
    if (!address) /* some releases of HIP report no error */
        return gms_fail(GMS_ERROR_MEMORY, "%s gave no memory", gpu->cuMemAllocFromPoolAsync.name);
    *pointer = pointer_to(address);
    return GMS_OK;
}

static gms_status pool_alloc(gms_device *device, void **pointer, size_t bytes, void *stream)
{
    gms_gpu *gpu = gpu_of(device);
    gms_status status;
    RELAXED(gpu, status, take_from_pool(gpu, pointer, bytes, stream));
    return status;
}

static gms_status pool_free(gms_device *device, void *pointer, void *stream)
{
    const gms_gpu *gpu = gpu_of(device);
    gms_status status;
    RELAXED(gpu, status, GMS_CALL(gpu, cuMemFreeAsync, (uintptr_t)pointer, stream));
    return status;
}

/* ---- Kernels ---- */

static gms_status load_module(const gms_gpu *gpu, const void *image, const char *name, uint32_t shared_bytes,
                              void **module, void **function)
{
    const cuda_result loaded = gpu->cuModuleLoadData.call(module, image);
    gms_status status = gms_gpu_check(gpu, loaded, gpu->cuModuleLoadData.name);
    if (loaded == CUDA_INVALID_IMAGE || loaded == CUDA_NO_BINARY_FOR_GPU)
        return gms_fail(status, "%s; the driver must be as new as the GPU compiler that built the library",
                        gms_last_error());
    GMS_TRY(status);
    status = GMS_CALL(gpu, cuModuleGetFunction, function, *module, name);
    if (status == GMS_OK && gpu->vendor->prepare_function)
        status = gpu->vendor->prepare_function(gpu, *function, shared_bytes);
    if (status != GMS_OK)
        gpu->cuModuleUnload.call(*module);
    return status;
}

static gms_status load(gms_device *device, const void *image, const char *name, uint32_t shared_bytes,
                       void **module, void **function)
{
    const gms_gpu *gpu = gpu_of(device);
    gms_status status;
    RELAXED(gpu, status, load_module(gpu, image, name, shared_bytes, module, function));
    return status;
}

static void unload(gms_device *device, void *module)
{
    const gms_gpu *gpu = gpu_of(device);
    gpu->cuCtxSynchronize.call(); /* any stream may still run its code */
    gpu->cuModuleUnload.call(module);
}

/* ---- Opening and closing ---- */

/* Takes a device in any state of opening. After the driver has shut down, its calls just fail. */
static void close_device(gms_device *device)
{
    gms_gpu *gpu = gpu_of(device);
    void *previous;
    if (gpu->joined && gpu->driver.enter(device, &previous) == GMS_OK) {
        gpu->cuCtxSynchronize.call();
        gpu->driver.leave(device, previous);
    }
    if (gpu->pool)
        gpu->cuMemPoolDestroy.call(gpu->pool);
    if (gpu->vendor->release)
        gpu->vendor->release(gpu);
    if (device->library)
        dlclose(device->library);
    pthread_mutex_destroy(&gpu->creating_pool);
    free(gpu);
}

void *gms_gpu_find(gms_gpu *gpu, const char *name)
{
    void *function = dlsym(gpu->base.library, name);
    if (!function)
        gpu->missing = name;
    return function;
}

static gms_status load_driver(gms_gpu *gpu, const char *path)
{
    const gms_vendor *vendor = gpu->vendor;
    /* The driver has threads and exit handlers, so it stays mapped. */
    gpu->base.library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (!gpu->base.library)
        return gms_fail(GMS_ERROR_NO_DEVICE, "no %s driver: %s", vendor->name, dlerror());
#define FIND(cuda_name, hip_name, parameters)                                                                \
    GMS_FIND(gpu, cuda_name, vendor->is_hip ? #hip_name : #cuda_name);
    GPU_FUNCTIONS(FIND)

    int version;
    if (!gpu->cuDriverGetVersion.call || gpu->cuDriverGetVersion.call(&version) != CUDA_OK)
        version = INT32_MAX; /* a later step says what is wrong */
    GMS_TRY(vendor->bind(gpu, version));
    if (gpu->missing)
        return gms_fail(GMS_ERROR_NO_DEVICE, "the %s driver is too old: %s lacks %s", vendor->name, path,
                        gpu->missing);
    if (GMS_CALL(gpu, cuInit, 0) != GMS_OK)
        return gms_fail(GMS_ERROR_NO_DEVICE, "no usable %s GPU: %s", vendor->name, gms_last_error());
    return GMS_OK;
}

gms_status gms_gpu_choose(gms_gpu *gpu, int ordinal)
{
    gms_device_info *info = &gpu->base.info;
    int count;
    GMS_TRY(GMS_CALL(gpu, cuDeviceGetCount, &count));
    if (ordinal >= count)
        return gms_fail(GMS_ERROR_NO_DEVICE, "no GPU %d: the driver shows %d, numbered from 0", ordinal,
                        count);
    gpu->base.ordinal = ordinal;
    GMS_TRY(GMS_CALL(gpu, cuDeviceGet, &gpu->handle, ordinal));
    return GMS_CALL(gpu, cuDeviceGetName, info->name, (int)sizeof info->name - 1, gpu->handle);
}

static gms_driver complete(gms_driver driver)
{
    driver.close = close_device;
    driver.alloc = alloc;
    driver.free = release;
    driver.upload = upload;
    driver.download = download;
    driver.synchronize = synchronize;
    driver.pool_alloc = pool_alloc;
    driver.pool_free = pool_free;
    driver.load = load;
    driver.unload = unload;
    return driver;
}

gms_status gms_gpu_open(const gms_vendor *vendor, const char *library, int ordinal, gms_device **device)
{
    gms_gpu *gpu = calloc(1, vendor->bytes);
    if (!gpu)
        return gms_out_of_host_memory();
    gpu->vendor = vendor;
    gpu->driver = complete(vendor->driver);
    gpu->base.driver = &gpu->driver;
    gpu->base.is_hip = vendor->is_hip;
    pthread_mutex_init(&gpu->creating_pool, NULL);
    gms_status status = load_driver(gpu, library);
    if (status == GMS_OK)
        status = vendor->join(gpu, ordinal);
    gpu->joined = status == GMS_OK;
    if (gpu->joined)
        *device = &gpu->base;
    else
        close_device(&gpu->base);
    return status;
}
