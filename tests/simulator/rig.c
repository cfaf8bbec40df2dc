#include "rig.h"

#include "simulator/gpu/allocations.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

gms_device *rig;
const gms_sim_control *rig_control;

void rig_open(void)
{
    void *previous;
    unsetenv("GEMMSMITH_SIM_SEED");
    expect_ok(gms_cuda_open(PLANTED_SIMULATOR, 0, &rig));
    expect_ok(rig->driver->enter(rig, &previous));
    rig_control = gms_sim_control_of(rig->library);
}

uint64_t rig_buffer(const void *contents, size_t bytes)
{
    void *buffer;
    expect_ok(rig->driver->alloc(rig, &buffer, bytes));
    if (contents)
        expect_ok(rig->driver->upload(rig, buffer, contents, bytes));
    return (uintptr_t)buffer;
}

void rig_read(void *dst, uint64_t buffer, size_t bytes)
{
    expect_ok(rig->driver->download(rig, dst, sim_host_pointer(buffer), bytes));
}

gms_tensor_map rig_map(gms_tensor tensor)
{
    gms_tensor_map map;
    expect_ok(rig->driver->encode_tensor(rig, &tensor, &map));
    return map;
}

gms_launch rig_launch(const char *kernel, uint32_t threads, uint32_t shared_bytes, const planted_args *args)
{
    gms_launch launch = {NULL, 1, threads, shared_bytes, 1, true, args, sizeof *args};
    void *module;
    expect_ok(rig->driver->load(rig, "", kernel, shared_bytes, &module, &launch.function));
    return launch;
}

gms_status rig_run(const gms_launch *launch)
{
    return rig->driver->launch(rig, launch, NULL);
}

bool last_error_has(const char *pattern)
{
    char anywhere[256];
    (void)snprintf(anywhere, sizeof anywhere, "*%s*", pattern);
    return fnmatch(anywhere, gms_last_error(), 0) == 0;
}
