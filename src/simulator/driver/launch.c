/* Modules and launches. A module's image is not read: its kernels are the ones compiled into this library. */
#include "calls.h"

#include <string.h>

enum { MAX_ARGS_BYTES = 32764 };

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
                                                            kernel, sim_default_shared_bytes(), NULL});
    return sim_error(CUDA_NOT_FOUND, "kernel %s is not compiled into the simulator", name);
}

/* ---- Launches ---- */

cuda_result sim_describe_grid(const sim_handle *function, const unsigned blocks[3], const unsigned threads[3],
                              uint32_t shared_bytes, sim_grid *grid)
{
    TRY(sim_check_handle(function, SIM_FUNCTION));
    const sim_kernel *kernel = function->kernel;
    *grid = (sim_grid){.kernel = kernel,
                       .blocks = blocks[0],
                       .threads = threads[0],
                       .cluster = 1,
                       .shared_bytes = shared_bytes,
                       .device = function->device,
                       .seed = sim_driver.seed};
    if (blocks[1] != 1 || blocks[2] != 1 || threads[1] != 1 || threads[2] != 1)
        return sim_error(SIM_NOT_SUPPORTED, "kernel %s: grids and blocks have one dimension", kernel->name);
    if (grid->blocks < 1 || grid->blocks > INT32_MAX)
        return sim_error(CUDA_INVALID_VALUE, "kernel %s: %u blocks, but a grid has from 1 to %d",
                         kernel->name, grid->blocks, INT32_MAX);
    const uint32_t bound =
        kernel->threads < sim_gpu.threads_per_block ? kernel->threads : sim_gpu.threads_per_block;
    if (grid->threads < 1 || grid->threads > bound)
        return sim_error(CUDA_INVALID_VALUE, "kernel %s: %u threads, but its blocks have from 1 to %u",
                         kernel->name, grid->threads, bound);
    if (grid->shared_bytes > function->allowed_shared_bytes)
        return sim_error(CUDA_INVALID_VALUE, "kernel %s: %u bytes of shared memory, but it is allowed %u",
                         kernel->name, grid->shared_bytes, function->allowed_shared_bytes);
    return CUDA_OK;
}

cuda_result sim_launch(sim_grid *grid, void *stream, void **arguments, void **extra)
{
    static _Alignas(gms_tensor_map) uint8_t args[MAX_ARGS_BYTES];
    TRY(sim_check_stream(stream));
    const sim_kernel *kernel = grid->kernel;
    if (!arguments || extra || kernel->args_bytes > sizeof args)
        return sim_error(CUDA_INVALID_VALUE, "kernel %s: it takes one argument, of at most %zu bytes",
                         kernel->name, sizeof args);
    grid->args = memcpy(args, arguments[0], kernel->args_bytes);
    sim_driver.launches++;
    const char *report = sim_run_grid(grid);
    return report ? sim_error(CUDA_LAUNCH_FAILED, "%s", report) : CUDA_OK;
}
