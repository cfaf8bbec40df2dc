/* Modules and launches. A module's image is not read: its kernels are the ones compiled into this library. */
#include "calls.h"

#include <string.h>

enum {
    DEFAULT_SHARED_BYTES = 48 << 10,
    MAX_ARGS_BYTES = 4096,
    SM_THREADS = 2048,
    SM_SHARED_BYTES = SIM_MAX_SHARED_BYTES + SIM_RESERVED_SHARED_BYTES,
    GROUP_SMS = 18 /* a cluster stays inside one group of SMs */
};

static sim_kernel *kernels;

void sim_register_kernel(sim_kernel *kernel)
{
    kernel->next = kernels;
    kernels = kernel;
}

cuda_result cuModuleLoadData(void **module, const void *image)
{
    (void)image;
    ENTER(NEEDS_CONTEXT);
    return sim_create_handle(module, (sim_handle){.kind = SIM_MODULE, .device = sim_current_device()});
}

cuda_result cuModuleUnload(void *module)
{
    ENTER(NEEDS_CONTEXT | RELEASES);
    TRY(sim_check_handle(module, SIM_MODULE));
    return sim_destroy_handle(module, SIM_MODULE);
}

cuda_result cuModuleGetFunction(void **function, void *module, const char *name)
{
    ENTER(NEEDS_CONTEXT);
    TRY(sim_check_handle(module, SIM_MODULE));
    for (const sim_kernel *kernel = kernels; kernel; kernel = kernel->next)
        if (strcmp(kernel->name, name) == 0)
            return sim_create_handle(function, (sim_handle){SIM_FUNCTION, sim_current_device(), module,
                                                            kernel, DEFAULT_SHARED_BYTES, NULL});
    return sim_error(CUDA_NOT_FOUND, "kernel %s is not compiled into the simulator", name);
}

cuda_result cuFuncSetAttribute(void *function, int attribute, int value)
{
    ENTER(NEEDS_CONTEXT);
    TRY(sim_check_handle(function, SIM_FUNCTION));
    sim_handle *handle = function;
    if (attribute == CUDA_FUNCTION_SHARED_CARVEOUT && value >= -1 && value <= 100)
        return CUDA_OK;
    if (attribute != CUDA_FUNCTION_MAX_DYNAMIC_SHARED_BYTES || value < 0 || value > SIM_MAX_SHARED_BYTES)
        return sim_error(CUDA_INVALID_VALUE, "kernel %s: attribute %d cannot be %d", handle->kernel->name,
                         attribute, value);
    handle->allowed_shared_bytes = (uint32_t)value;
    return CUDA_OK;
}

/* ---- Launches ---- */

static bool is_one_dimensional(const unsigned sizes[3])
{
    return sizes[1] == 1 && sizes[2] == 1;
}

static cuda_result read_attributes(const cuda_launch_config *config, sim_grid *grid)
{
    for (unsigned i = 0; i < config->attribute_count; i++) {
        const cuda_launch_attribute *attribute = &config->attributes[i];
        if (attribute->id == CUDA_LAUNCH_CLUSTER && is_one_dimensional(attribute->value.cluster))
            grid->cluster = attribute->value.cluster[0];
        else if (attribute->id == CUDA_LAUNCH_DEPENDENT)
            grid->dependent = attribute->value.dependent;
        else
            return sim_error(SIM_NOT_SUPPORTED, "kernel %s: launch attribute %d is not modelled as given",
                             grid->kernel->name, attribute->id);
    }
    return CUDA_OK;
}

static cuda_result read_launch(const cuda_launch_config *config, const sim_handle *function, sim_grid *grid)
{
    TRY(sim_check_handle(function, SIM_FUNCTION));
    const sim_kernel *kernel = function->kernel;
    *grid = (sim_grid){.kernel = kernel,
                       .blocks = config->grid[0],
                       .threads = config->block[0],
                       .cluster = 1,
                       .shared_bytes = config->shared_bytes,
                       .device = function->device,
                       .seed = sim_driver.seed};
    TRY(read_attributes(config, grid));
    if (!is_one_dimensional(config->grid) || !is_one_dimensional(config->block))
        return sim_error(SIM_NOT_SUPPORTED, "kernel %s: grids and blocks have one dimension", kernel->name);
    if (grid->blocks < 1 || grid->blocks > INT32_MAX)
        return sim_error(CUDA_INVALID_VALUE, "kernel %s: %u blocks, but a grid has from 1 to %d",
                         kernel->name, grid->blocks, INT32_MAX);
    const uint32_t bound = kernel->threads < SIM_MAX_THREADS ? kernel->threads : SIM_MAX_THREADS;
    if (grid->threads < 1 || grid->threads > bound)
        return sim_error(CUDA_INVALID_VALUE, "kernel %s: %u threads, but its blocks have from 1 to %u",
                         kernel->name, grid->threads, bound);
    if (grid->shared_bytes > function->allowed_shared_bytes)
        return sim_error(CUDA_INVALID_VALUE, "kernel %s: %u bytes of shared memory, but it is allowed %u",
                         kernel->name, grid->shared_bytes, function->allowed_shared_bytes);
    if (grid->cluster < 1 || grid->cluster > SIM_MAX_CLUSTER || grid->blocks % grid->cluster)
        return sim_error(SIM_BAD_CLUSTER,
                         "kernel %s: clusters of %u, but the size is from 1 to %d and divides the %u blocks",
                         kernel->name, grid->cluster, SIM_MAX_CLUSTER, grid->blocks);
    return CUDA_OK;
}

static uint32_t smaller(uint32_t a, uint32_t b)
{
    return a < b ? a : b;
}

/* Takes a kernel to use all the registers that its launch bounds allow. */
static uint32_t resident_clusters(const sim_grid *grid)
{
    const uint32_t by_shared = SM_SHARED_BYTES / (grid->shared_bytes + SIM_RESERVED_SHARED_BYTES);
    const uint32_t per_sm =
        smaller(grid->kernel->blocks_per_sm, smaller(by_shared, SM_THREADS / grid->threads));
    uint32_t count = 0;
    for (uint32_t first = 0; first < sim_driver.sm_count; first += GROUP_SMS)
        count += smaller(GROUP_SMS, sim_driver.sm_count - first) * per_sm / grid->cluster;
    return count;
}

cuda_result cuOccupancyMaxActiveClusters(int *count, void *function, const cuda_launch_config *config)
{
    ENTER(NEEDS_CONTEXT);
    sim_grid grid;
    TRY(read_launch(config, function, &grid));
    *count = (int)resident_clusters(&grid);
    return CUDA_OK;
}

cuda_result cuLaunchKernelEx(const cuda_launch_config *config, void *function, void **arguments, void **extra)
{
    static _Alignas(gms_tensor_map) uint8_t args[MAX_ARGS_BYTES];
    ENTER(NEEDS_CONTEXT);
    sim_grid grid;
    TRY(read_launch(config, function, &grid));
    TRY(sim_check_stream(config->stream));
    const sim_kernel *kernel = grid.kernel;
    if (!arguments || extra || kernel->args_bytes > sizeof args)
        return sim_error(CUDA_INVALID_VALUE, "kernel %s: it takes one argument, of at most %zu bytes",
                         kernel->name, sizeof args);
    if (!resident_clusters(&grid))
        return sim_error(SIM_BAD_CLUSTER, "kernel %s: a cluster of %u does not fit on %u SMs", kernel->name,
                         grid.cluster, sim_driver.sm_count);
    grid.args = memcpy(args, arguments[0], kernel->args_bytes);
    sim_driver.launches++;
    const char *report = sim_run_grid(&grid);
    return report ? sim_error(CUDA_LAUNCH_FAILED, "%s", report) : CUDA_OK;
}
