/* From a device's name to its driver. */
#include "driver.h"
#include "error.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ORDINAL_DIGITS = 6, MAX_ARCH_BYTES = 31, REASON_BYTES = 256 };

static const char simulator_prefix[] = "sim:";

/* Reads the end of a name: nothing, for the current GPU, or ":N". */
static bool parse_ordinal(const char *text, int *ordinal)
{
    *ordinal = -1;
    if (*text != ':')
        return *text == '\0';
    const size_t digits = strspn(text + 1, "0123456789");
    if (digits == 0 || digits > MAX_ORDINAL_DIGITS || text[1 + digits] != '\0')
        return false;
    *ordinal = (int)strtol(text + 1, NULL, 10);
    return true;
}

static bool can_load(const char *path)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    return library && dlclose(library) == 0;
}

/* The folder of the library or program that holds this code. */
static bool find_own_folder(char folder[PATH_MAX])
{
    Dl_info symbol;
    struct link_map *self;
    if (!dladdr1(simulator_prefix, &symbol, (void **)&self, RTLD_DL_LINKMAP) ||
        !realpath(*self->l_name ? self->l_name : "/proc/self/exe", folder))
        return false;
    *strrchr(folder, '/') = '\0';
    return true;
}

/* The run path names the same places, but sanitizers, which wrap dlopen, hide it. */
static bool can_load_nearby(const char *place, const char *file, char path[PATH_MAX])
{
    char folder[PATH_MAX];
    return find_own_folder(folder) && snprintf(path, PATH_MAX, "%s/%s/%s", folder, place, file) < PATH_MAX &&
           can_load(path);
}

typedef gms_status opener(const char *library, int ordinal, gms_device **device);

static opener *opener_of_simulator(const char *path)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    const bool is_hip = library && dlsym(library, "hipInit");
    if (library)
        dlclose(library);
    return is_hip ? gms_hip_open : gms_cuda_open;
}

static gms_status open_simulator(const char *arch, int arch_bytes, int ordinal, gms_device **device)
{
    char file[NAME_MAX], path[PATH_MAX], reason[REASON_BYTES];
    snprintf(file, sizeof file, "libgemmsmith_sim_%.*s.so", arch_bytes, arch);
    const char *library = file;
    if (!can_load(file)) {
        snprintf(reason, sizeof reason, "%s", dlerror());
        if (!can_load_nearby(".", file, path) && !can_load_nearby("../lib", file, path))
            return gms_fail(GMS_ERROR_NO_DEVICE,
                            "no simulator for %.*s: %s. A build with cmake -DGEMMSMITH_ARCHS=%.*s makes it, "
                            "beside the library.",
                            arch_bytes, arch, reason, arch_bytes, arch);
        library = path;
    }
    GMS_TRY(opener_of_simulator(library)(library, ordinal, device));
    (*device)->info.simulated = true;
    char name[MAX_ARCH_BYTES + 1];
    snprintf(name, sizeof name, "%.*s", arch_bytes, arch);
    (*device)->simulates = gms_find_arch(name);
    return GMS_OK;
}

/* Adds advice to the message of a GPU that is not there. */
static gms_status advised(gms_status status)
{
    if (status != GMS_ERROR_NO_DEVICE)
        return status;
    return gms_fail(status, "%s. Without a GPU, open the device \"sim:%s\" or \"host\".", gms_last_error(),
                    gms_archs[0]->name);
}

static bool has_kernels_for(const char *target_prefix)
{
    for (const gms_arch *const *arch = gms_archs; *arch; arch++)
        if (strncmp((*arch)->target, target_prefix, strlen(target_prefix)) == 0)
            return true;
    return false;
}

/* A machine may have both vendors' GPUs. A program that has loaded HIP means AMD's. */
static gms_status open_current_gpu(gms_device **device)
{
    const bool hip_first = has_kernels_for("gfx") && (!has_kernels_for("sm_") || gms_hip_is_loaded());
    gms_status status = (hip_first ? gms_hip_open : gms_cuda_open)(NULL, -1, device);
    if (status != GMS_ERROR_NO_DEVICE)
        return status;
    char first_reason[REASON_BYTES];
    snprintf(first_reason, sizeof first_reason, "%s", gms_last_error());
    status = (hip_first ? gms_cuda_open : gms_hip_open)(NULL, -1, device);
    return status == GMS_OK ? GMS_OK : gms_fail(status, "%s; %s", first_reason, gms_last_error());
}

static bool names_gpu(const char *name, const char *driver, int *ordinal)
{
    return strncmp(name, driver, strlen(driver)) == 0 && parse_ordinal(name + strlen(driver), ordinal);
}

gms_status gms_device_open(const char *name, gms_device **device)
{
    const char *field = name ? "device" : "GEMMSMITH_DEVICE";
    if (!name) {
        name = getenv(field);
        if (!name || !*name)
            return advised(open_current_gpu(device));
    }
    int ordinal;
    if (strcmp(name, "host") == 0)
        return gms_host_open(device);
    if (names_gpu(name, "cuda", &ordinal))
        return advised(gms_cuda_open(NULL, ordinal, device));
    if (names_gpu(name, "hip", &ordinal))
        return advised(gms_hip_open(NULL, ordinal, device));
    if (strncmp(name, simulator_prefix, strlen(simulator_prefix)) == 0) {
        const char *arch = name + strlen(simulator_prefix);
        const size_t bytes = strspn(arch, "abcdefghijklmnopqrstuvwxyz0123456789_");
        if (bytes > 0 && bytes <= MAX_ARCH_BYTES && parse_ordinal(arch + bytes, &ordinal))
            return open_simulator(arch, (int)bytes, ordinal, device);
    }
    return gms_fail(GMS_ERROR_INVALID,
                    "%s is \"%s\"; it must be \"cuda\", \"cuda:N\", \"hip\", \"hip:N\", \"sim:ARCH\" (such "
                    "as \"sim:sm_90a\"), \"sim:ARCH:N\" or \"host\"",
                    field, name);
}
