/* Registering kernels, finding them by name, and describing them. */
#include "loop.h"

#include <inttypes.h>
#include <string.h>

_Atomic int gms_gemm_kernel_total, gms_support_kernel_total;

static const gms_loop *find_loop(const char *name)
{
    const gms_loop *const *loop = gms_loops;
    while (*loop && strcmp((*loop)->name, name) != 0)
        loop++;
    return *loop;
}

/* A row is complete before its count lets other threads see it. */
void gms_register_table(const gms_kernel_table *table, uint64_t pack_bit)
{
    for (int i = 0; i < table->count; i++) {
        gms_kernel kernel = table->kernels[i];
        kernel.table = table;
        kernel.arch = gms_find_arch(kernel.info.arch);
        kernel.loop = find_loop(kernel.info.loop);
        kernel.pack_bit = pack_bit;
        kernel.slot = gms_gemm_kernel_total + gms_support_kernel_total;
        if (!kernel.arch)
            continue;
        _Atomic int *total = kernel.loop ? &gms_gemm_kernel_total : &gms_support_kernel_total;
        (kernel.loop ? gms_kernels : gms_support_kernels)[*total] = kernel;
        ++*total;
    }
}

/* Ahead of a program's own constructors, which may call the library. */
__attribute__((constructor(101))) static void register_built_in_table(void)
{
    gms_register_table(&gms_built_in_table, 0);
}

int64_t gms_kernel_count(void)
{
    return gms_gemm_kernel_total;
}

gms_status gms_describe_kernel(int64_t index, gms_kernel_info *info)
{
    GMS_TRY(gms_check_given(info, "info"));
    if (index < 0 || index >= gms_gemm_kernel_total)
        return gms_fail(GMS_ERROR_INVALID,
                        "index is %" PRId64
                        "; it must be at least 0 and under gms_kernel_count(), which is %d",
                        index, gms_gemm_kernel_total);
    *info = gms_kernels[index].info;
    return GMS_OK;
}

const gms_kernel *gms_find_kernel(const char *name, size_t length)
{
    for (int i = 0; i < gms_gemm_kernel_total; i++) {
        const char *known = gms_kernels[i].info.name;
        if (strncmp(known, name, length) == 0 && known[length] == '\0')
            return &gms_kernels[i];
    }
    return NULL;
}
