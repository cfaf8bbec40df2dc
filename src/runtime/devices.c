/* From a device's name to its driver. */
#include "driver.h"
#include "error.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ORDINAL_DIGITS = 6, MAX_ARCH_BYTES = 31 };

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

static gms_status open_simulator(const char *arch, int arch_bytes, int ordinal, gms_device **device)
{
    char file[NAME_MAX], path[PATH_MAX], reason[256];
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
    GMS_TRY(gms_cuda_open(library, ordinal, device));
    (*device)->info.simulated = true;
    char name[MAX_ARCH_BYTES + 1];
    snprintf(name, sizeof name, "%.*s", arch_bytes, arch);
    (*device)->simulates = gms_find_arch(name);
    return GMS_OK;
}

gms_status gms_device_open(const char *name, gms_device **device)
{
    const char *field = name ? "device" : "GEMMSMITH_DEVICE";
    if (!name) {
        name = getenv(field);
        name = name && *name ? name : "cuda";
    }
    int ordinal;
    if (strcmp(name, "host") == 0)
        return gms_host_open(device);
    if (strncmp(name, "cuda", strlen("cuda")) == 0 && parse_ordinal(name + strlen("cuda"), &ordinal))
        return gms_cuda_open("libcuda.so.1", ordinal, device);
    if (strncmp(name, simulator_prefix, strlen(simulator_prefix)) == 0) {
        const char *arch = name + strlen(simulator_prefix);
        const size_t bytes = strspn(arch, "abcdefghijklmnopqrstuvwxyz0123456789_");
        if (bytes > 0 && bytes <= MAX_ARCH_BYTES && parse_ordinal(arch + bytes, &ordinal))
            return open_simulator(arch, (int)bytes, ordinal, device);
    }
    return gms_fail(GMS_ERROR_INVALID,
                    "%s is \"%s\"; it must be \"cuda\", \"cuda:N\", \"sim:ARCH\" (such as \"sim:sm_90a\"), "
                    "\"sim:ARCH:N\" or \"host\"",
                    field, name);
}
