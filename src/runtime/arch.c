/* Which of the library's architectures serves a GPU. */
#include "context.h"
#include "log.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* How well code for a target suits a GPU, from worst to best. */
typedef enum fit { FITS_NOT, FITS_AS_PTX, FITS_AS_BINARY, FITS_EXACTLY } fit;

const gms_arch *gms_find_arch(const char *name)
{
    const gms_arch *const *arch = gms_archs;
    while (*arch && strcmp((*arch)->name, name) != 0)
        arch++;
    return *arch;
}

/* 86 for "sm_86"; 0 for a GPU that is not NVIDIA's. */
static long capability_of(const char *target)
{
    static const char prefix[] = "sm_";
    return strncmp(target, prefix, strlen(prefix)) == 0 ? strtol(target + strlen(prefix), NULL, 10) : 0;
}

/* NVIDIA's machine code runs on later GPUs of the same major version, and its PTX on all later ones. */
static fit fit_of(const gms_arch *arch, const char *gpu)
{
    const long built = capability_of(arch->target), present = capability_of(gpu);
    if (strcmp(arch->target, gpu) == 0)
        return FITS_EXACTLY;
    if (built == 0 || built > present)
        return FITS_NOT;
    return built / 10 == present / 10 ? FITS_AS_BINARY : FITS_AS_PTX;
}

/* The best fit, then the latest target, then the first that the build lists. */
static const gms_arch *best_for(const char *gpu)
{
    const gms_arch *best = NULL;
    for (const gms_arch *const *arch = gms_archs; *arch; arch++) {
        const fit own = fit_of(*arch, gpu), rival = best ? fit_of(best, gpu) : FITS_NOT;
        if (own > rival ||
            (best && own == rival && capability_of((*arch)->target) > capability_of(best->target)))
            best = *arch;
    }
    return best;
}

#define HOW_TO_BUILD                                                                                         \
    "cmake -B build -DGEMMSMITH_ARCHS=%s && cmake --build build (if generator/archs/ has no such file, "     \
    "docs/targets.md shows how to write one)"

static gms_status take_named(gms_context *gms, const char *name)
{
    const gms_device_info *info = &gms->device->info;
    gms->arch = gms_find_arch(name);
    if (!gms->arch)
        return gms_fail(
            GMS_ERROR_INVALID,
            "GEMMSMITH_ARCH is \"%s\"; it must be one of the library's architectures, such as \"%s\"", name,
            gms_archs[0]->name);
    if (fit_of(gms->arch, info->arch) == FITS_NOT)
        return gms_fail(GMS_ERROR_NO_DEVICE,
                        "GEMMSMITH_ARCH is \"%s\", whose code is for %s; it cannot run on %s, which is %s",
                        name, gms->arch->target, info->name, info->arch);
    return GMS_OK;
}

static gms_status take_best(gms_context *gms)
{
    const gms_device_info *info = &gms->device->info;
    gms->arch = best_for(info->arch);
    if (!gms->arch)
        return gms_fail(GMS_ERROR_NO_DEVICE,
                        "the library has no kernels for %s, which is %s. Build them with: " HOW_TO_BUILD,
                        info->name, info->arch, info->arch);
    const fit found = fit_of(gms->arch, info->arch);
    if (found != FITS_EXACTLY)
        gms_log(found == FITS_AS_PTX ? GMS_LOG_WARN : GMS_LOG_INFO,
                "%s is %s, and runs the %s kernels%s. Build its own with: " HOW_TO_BUILD, info->name,
                info->arch, gms->arch->name,
                found == FITS_AS_PTX ? " from their PTX, which the driver compiles" : "", info->arch);
    return GMS_OK;
}

gms_status gms_choose_arch(gms_context *gms)
{
    gms_device *device = gms->device;
    const char *named = getenv("GEMMSMITH_ARCH");
    gms->arch = device->simulates;
    if (!gms->arch)
        GMS_TRY(named && *named ? take_named(gms, named) : take_best(gms));
    gms->is_target = strcmp(gms->arch->target, device->info.arch) == 0;
    snprintf(device->info.arch, sizeof device->info.arch, "%s", gms->arch->name);
    return GMS_OK;
}
