/* AMD's HIP runtime, loaded at run time. A simulator takes the same path. */
#include "gpu_calls.h"
#include "hip_api.h"
#include "log.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

typedef struct hip_device {
    gms_gpu gpu;
    HIP_FUNCTIONS(GMS_DRIVER_FUNCTION)
} hip_device;

static hip_device *hip_of(gms_device *device)
{
    return (hip_device *)device;
}

/* HIP has no contexts: a thread just has a current device. */
static gms_status enter(gms_device *device, void **previous)
{
    int current;
    GMS_TRY(GMS_CALL(hip_of(device), hipGetDevice, &current));
    *previous = (void *)(intptr_t)current;
    return current == device->ordinal ? GMS_OK : GMS_CALL(hip_of(device), hipSetDevice, device->ordinal);
}

static void leave(gms_device *device, void *previous)
{
    const int ordinal = (int)(intptr_t)previous;
    if (ordinal != device->ordinal && hip_of(device)->hipSetDevice.call(ordinal) != CUDA_OK)
        gms_log(GMS_LOG_ERROR, "hipSetDevice could not restore the thread's device");
}

/* No launch starts before its predecessor ends, so a dependent one needs nothing more. */
static gms_status launch_kernel(gms_device *device, const gms_launch *launch, void *stream)
{
    void *arguments[] = {(void *)launch->args};
    return GMS_CALL(hip_of(device), hipModuleLaunchKernel, launch->function, launch->blocks, 1, 1,
                    launch->threads, 1, 1, launch->shared_bytes, stream, arguments, NULL);
}

/* HIP keeps an error until it is asked for. The caller would blame its own next launch for one that we have
 * reported, or have got over. */
static void forget_error(const gms_gpu *gpu)
{
    ((const hip_device *)gpu)->hipGetLastError.call();
}

/* ---- Opening ---- */

static gms_status bind(gms_gpu *gpu, int version)
{
    hip_device *hip = hip_of(&gpu->base);
#define FIND(name, parameters) GMS_FIND(hip, name, #name);
    HIP_FUNCTIONS(FIND)
    if (version >= HIP_OLDEST_RUNTIME)
        return GMS_OK;
    return gms_fail(GMS_ERROR_NO_DEVICE, "the AMD driver is too old: it is ROCm %d, and must be %d or later",
                    version / HIP_MAJOR_VERSION, HIP_OLDEST_RUNTIME / HIP_MAJOR_VERSION);
}

static gms_status describe(const hip_device *hip, gms_device *device)
{
    gms_device_info *info = &device->info;
    const int ordinal = device->ordinal;
    int shared_bytes, l2_bytes;
    hip_properties properties = {0};
    GMS_TRY(GMS_CALL(hip, hipDeviceGetAttribute, &info->sm_count, HIP_DEVICE_SM_COUNT, ordinal));
    GMS_TRY(GMS_CALL(hip, hipDeviceGetAttribute, &shared_bytes, HIP_DEVICE_SHARED_BYTES_PER_BLOCK, ordinal));
    GMS_TRY(GMS_CALL(hip, hipDeviceGetAttribute, &l2_bytes, HIP_DEVICE_L2_BYTES, ordinal));
    GMS_TRY(GMS_CALL(hip, hipGetDevicePropertiesR0600, &properties, ordinal));
    /* Our code objects run with any setting of the features that follow the name. */
    snprintf(info->arch, sizeof info->arch, "%.*s", (int)strcspn(properties.arch, ":"), properties.arch);
    device->shared_bytes_per_block = (uint32_t)shared_bytes;
    device->l2_bytes = (uint32_t)l2_bytes;
    device->most_blocks = HIP_MOST_BLOCKS;
    return GMS_OK;
}

static gms_status join(gms_gpu *gpu, int ordinal)
{
    const hip_device *hip = hip_of(&gpu->base);
    if (ordinal < 0)
        GMS_TRY(GMS_CALL(hip, hipGetDevice, &ordinal));
    GMS_TRY(gms_gpu_choose(gpu, ordinal));
    return describe(hip, &gpu->base);
}

/* The first that loads with these flags, or NULL. */
static const char *first_library(int flags)
{
    static const char *const names[] = {"libamdhip64.so.7", "libamdhip64.so.6",
                                        "/opt/rocm/lib/libamdhip64.so", "libamdhip64.so"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        void *library = dlopen(names[i], RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE | flags);
        if (library && dlclose(library) == 0)
            return names[i];
    }
    return NULL;
}

bool gms_hip_is_loaded(void)
{
    return first_library(RTLD_NOLOAD) != NULL;
}

gms_status gms_hip_open(const char *library, int ordinal, gms_device **device)
{
    static const gms_vendor amd = {
        .driver = {.enter = enter, .leave = leave, .launch = launch_kernel},
        .bytes = sizeof(hip_device),
        .is_hip = true,
        .name = "AMD",
        .bind = bind,
        .join = join,
        .after_error = forget_error,
    };
    /* Pointers and streams are valid only in the copy of HIP that made them, so the caller's comes first. */
    if (!library)
        library = first_library(RTLD_NOLOAD);
    if (!library)
        library = first_library(0);
    return gms_gpu_open(&amd, library ? library : "libamdhip64.so", ordinal, device);
}
