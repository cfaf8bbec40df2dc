/* CUDA's launches: attributes, clusters and occupancy. */
#include "calls.h"

enum {
    DEFAULT_SHARED_BYTES = 48 << 10,
    GROUP_SMS = 18 /* a cluster stays inside one group of SMs */
};

uint32_t sim_default_shared_bytes(void)
{
    return DEFAULT_SHARED_BYTES;
}

cuda_result cuFuncSetAttribute(void *function, int attribute, int value)
{
    ENTER(NEEDS_CONTEXT);
    TRY(sim_check_handle(function, SIM_FUNCTION));
    sim_handle *handle = function;
    if (attribute == CUDA_FUNCTION_SHARED_CARVEOUT && value >= -1 && value <= 100)
        return CUDA_OK;
    if (attribute != CUDA_FUNCTION_MAX_DYNAMIC_SHARED_BYTES || value < 0 ||
        (uint32_t)value > sim_gpu.shared_bytes_per_block)
        return sim_error(CUDA_INVALID_VALUE, "kernel %s: attribute %d cannot be %d", handle->kernel->name,
                         attribute, value);
    handle->allowed_shared_bytes = (uint32_t)value;
    return CUDA_OK;
}

static cuda_result read_attribute(const cuda_launch_attribute *attribute, sim_grid *grid)
{
    const unsigned *cluster = attribute->value.cluster;
    if (attribute->id == CUDA_LAUNCH_CLUSTER && cluster[1] == 1 && cluster[2] == 1)
        grid->cluster = cluster[0];
    else if (attribute->id == CUDA_LAUNCH_DEPENDENT && sim_gpu.has_dependent_launch)
        grid->dependent = attribute->value.dependent;
    else
        return sim_error(SIM_NOT_SUPPORTED, "kernel %s: launch attribute %d is not modelled as given",
                         grid->kernel->name, attribute->id);
    return CUDA_OK;
}

static cuda_result read_launch(const cuda_launch_config *config, const sim_handle *function, sim_grid *grid)
{
    TRY(sim_describe_grid(function, config->grid, config->block, config->shared_bytes, grid));
    for (unsigned i = 0; i < config->attribute_count; i++)
        TRY(read_attribute(&config->attributes[i], grid));
    if (grid->cluster < 1 || grid->cluster > sim_gpu.blocks_per_cluster || grid->blocks % grid->cluster)
        return sim_error(SIM_BAD_CLUSTER,
                         "kernel %s: clusters of %u, but the size is from 1 to %u and divides the %u blocks",
                         grid->kernel->name, grid->cluster, sim_gpu.blocks_per_cluster, grid->blocks);
    return CUDA_OK;
}

static uint32_t smaller(uint32_t a, uint32_t b)
{
    return a < b ? a : b;
}

/* Takes a kernel to use all the registers that its launch bounds allow. */
static uint32_t resident_clusters(const sim_grid *grid)
{
    const uint32_t shared_bytes = grid->shared_bytes + sim_gpu.shared_bytes_reserved;
    const uint32_t by_shared = shared_bytes ? sim_gpu.shared_bytes_per_sm / shared_bytes : UINT32_MAX;
    const uint32_t per_sm =
        smaller(grid->kernel->blocks_per_sm, smaller(by_shared, sim_gpu.threads_per_sm / grid->threads));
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
    ENTER(NEEDS_CONTEXT);
    sim_grid grid;
    TRY(read_launch(config, function, &grid));
    if (!resident_clusters(&grid))
        return sim_error(SIM_BAD_CLUSTER, "kernel %s: a cluster of %u does not fit on %u SMs",
                         grid.kernel->name, grid.cluster, sim_driver.sm_count);
    return sim_launch(&grid, config->stream, arguments, extra);
}
