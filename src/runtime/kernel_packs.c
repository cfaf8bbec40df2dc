#include "kernel_packs.h"
#include "log.h"
#include "selection/costs.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ARCH_LIST_BYTES = 256 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic(const gms_kernel_table *) packs[GMS_MOST_PACKS];

const gms_kernel_table *gms_pack_at(int index)
{
    return index < GMS_MOST_PACKS ? packs[index] : NULL;
}

static gms_status check_version(const gms_kernel_table *table, const char *path)
{
    if (!table)
        return gms_fail(GMS_ERROR_FILE, "%s is not a kernel pack; gemmsmith-pack makes those", path);
    const int32_t *version = table->version;
    if (memcmp(version, gms_built_in_table.version, sizeof table->version) != 0)
        return gms_fail(GMS_ERROR_UNSUPPORTED,
                        "%s is a pack for Gemmsmith %d.%d.%d, and this is %s; build it again with this "
                        "version's gemmsmith-pack",
                        path, version[0], version[1], version[2], gms_version());
    if (table->interface != gms_built_in_table.interface)
        return gms_fail(GMS_ERROR_UNSUPPORTED,
                        "%s is a pack for another revision of Gemmsmith %s, whose kernels take other "
                        "arguments; build it again with this library's gemmsmith-pack",
                        path, gms_version());
    return GMS_OK;
}

static gms_status check_arch(const gms_context *gms, const gms_kernel_table *table, const char *path)
{
    const char *arch = gms->arch->name;
    char others[ARCH_LIST_BYTES] = "";
    bool has_arch = false;
    for (const gms_kernel *row = table->kernels; row < table->kernels + table->count; row++) {
        gms_kernel kernel = *row;
        kernel.arch = gms_find_arch(row->info.arch);
        if (gms_runs_here(gms, &kernel))
            return GMS_OK;
        has_arch |= kernel.arch == gms->arch;
        if (!strstr(others, row->info.arch))
            gms_append(others, sizeof others, "%s%s", *others ? ", " : "", row->info.arch);
    }
    if (has_arch)
        return gms_fail(GMS_ERROR_UNSUPPORTED,
                        "%s has no kernel that %s can run; they need the GPU that %s is for", path,
                        gms->device->info.name, arch);
    return gms_fail(GMS_ERROR_UNSUPPORTED,
                    "%s is a pack for %s, and %s runs the %s kernels; build it with --arch=%s", path, others,
                    gms->device->info.name, arch, arch);
}

/* The same kernels as C, which register themselves with the simulator. */
static gms_status load_twin(const gms_context *gms, const gms_kernel_table *table, const char *path)
{
    char twin[PATH_MAX + GMS_NAME_BYTES];
    snprintf(twin, sizeof twin, "%.*s/%s.sim_%s.so", (int)(strrchr(path, '/') - path), path, table->name,
             gms->arch->name);
    if (dlopen(twin, RTLD_NOW | RTLD_LOCAL))
        return GMS_OK;
    return gms_fail(GMS_ERROR_FILE,
                    "cannot load the simulator's kernels of %s: %s; build it with --simulator", path,
                    dlerror());
}

/* Finds the pack's place among the process's, or the first free one. */
static gms_status find_place(const gms_kernel_table *table, const char *path, int *place)
{
    int kernels = table->count;
    for (*place = 0; gms_pack_at(*place); ++*place) {
        const gms_kernel_table *other = gms_pack_at(*place);
        if (other == table)
            return GMS_OK;
        if (strcmp(other->name, table->name) == 0)
            return gms_fail(GMS_ERROR_INVALID,
                            "%s is a pack named \"%s\", and so is another that this process has loaded; give "
                            "one another `name`",
                            path, table->name);
        kernels += other->count;
    }
    if (*place < GMS_MOST_PACKS && kernels <= GMS_MOST_PACK_KERNELS)
        return GMS_OK;
    return gms_fail(GMS_ERROR_UNSUPPORTED,
                    "%s does not fit: a process can load %d packs, with %d kernels in all", path,
                    GMS_MOST_PACKS, GMS_MOST_PACK_KERNELS);
}

/* All that can refuse a pack comes before it is registered. */
static gms_status register_pack(const gms_context *gms, const gms_kernel_table *table, const char *path,
                                int *place)
{
    GMS_TRY(check_version(table, path));
    GMS_TRY(find_place(table, path, place));
    if (gms && !gms->is_host)
        GMS_TRY(check_arch(gms, table, path));
    if (gms && gms->device->simulates)
        GMS_TRY(load_twin(gms, table, path));
    if (!packs[*place])
        gms_register_table(table, UINT64_C(1) << *place);
    packs[*place] = table;
    return GMS_OK;
}

static gms_status adopt(gms_context *gms, int place)
{
    const uint64_t bit = UINT64_C(1) << place;
    if (gms->packs & bit)
        return GMS_OK;
    const gms_kernel_table *table = packs[place];
    GMS_TRY(gms_set_costs(gms, table));
    gms->packs |= bit;
    gms_selector_forget(gms->selector);
    gms_log(GMS_LOG_INFO, "loaded the pack %s, of %d kernels", table->name, table->count);
    return GMS_OK;
}

/* The full path keeps dlopen from searching elsewhere. */
static gms_status load_file(gms_context *gms, const char *given)
{
    char path[PATH_MAX];
    if (!realpath(given, path))
        return gms_fail(GMS_ERROR_FILE, "cannot load the pack \"%s\": %s", given, strerror(errno));
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return gms_fail(GMS_ERROR_FILE, "cannot load %s; a pack is the .so file that gemmsmith-pack writes",
                        dlerror());
    int place = 0;
    pthread_mutex_lock(&lock);
    gms_status status = register_pack(gms, dlsym(library, "gms_pack_table"), path, &place);
    if (status != GMS_OK)
        dlclose(library);
    else if (gms)
        status = adopt(gms, place);
    pthread_mutex_unlock(&lock);
    return status;
}

gms_status gms_load_pack(gms_context *gms, const char *path)
{
    GMS_TRY(gms_check_given(gms, "gms"));
    GMS_TRY(gms_check_given(path, "path"));
    return load_file(gms, path);
}

gms_status gms_load_listed_packs(gms_context *gms)
{
    const char *list = getenv(GMS_PACKS_VARIABLE);
    if (!list)
        return GMS_OK;
    char *paths = strdup(list), *rest;
    if (!paths)
        return gms_out_of_host_memory();
    gms_status status = GMS_OK;
    for (char *path = strtok_r(paths, ":", &rest); path && status == GMS_OK;
         path = strtok_r(NULL, ":", &rest))
        status = load_file(gms, path);
    free(paths);
    return status == GMS_OK ? GMS_OK : gms_fail(status, GMS_PACKS_VARIABLE ": %s", gms_last_error());
}
