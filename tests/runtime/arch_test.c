/* Which kernels a GPU gets if the library was built for another. */
#include "context.h"
#include "fixtures.h"
#include "support/trial.h"

#include <dlfcn.h>
#include <stdlib.h>

static void pose_as(int capability)
{
    gms_device *device;
    MUST(gms_device_open("sim:mock", &device));
    *(int *)dlsym(device->library, "mock_capability") = capability;
    device->driver->close(device);
    setenv("GEMMSMITH_DEVICE", "sim:mock", true);
}

static void run_portably(trial *t)
{
    const variant_list variants = all_variants(&t->problem);
    FOR_EACH_VARIANT (variant, variants) {
        const gms_kernel *kernel = gms_find_kernel(variant->name, strcspn(variant->name, ":"));
        cr_expect(kernel->portable, "%s has no PTX", variant->name);
    }
    free(variants.items);
    trial_run(t, NULL);
    trial_destroy(t);
}

Test(arch, a_later_gpu_with_less_shared_memory_runs_every_type_from_ptx)
{
    pose_as(130);
    const char *log = capture_log(GMS_LOG_WARN);
    FOR_EACH_MIX (mix)
        run_portably(trial_create(recipe_of(*mix, "TN", 70, 33, 130)));
    cr_expect(strstr(log, "runs the sm_90a kernels from their PTX"), "%s", log);
    cr_expect(strstr(log, "cmake -B build -DGEMMSMITH_ARCHS=sm_130a"), "%s", log);

    recipe r = recipe_of((type_mix){GMS_U4, GMS_F16, GMS_F16}, "TN", 130, 5, 256);
    r.a_scales = (scaling){{.type = GMS_F16}, 1, 128, true};
    trial *t = trial_create(r);
    trial_reset(t);
    int64_t bytes;
    MUST(gms_packed_bytes(&t->problem.a, 1, &bytes));
    MUST(gms_pack(test_context(), &t->problem.a, 1, device_memory(bytes), &t->problem.a, NULL));
    run_portably(t);
}

Test(arch, a_named_architecture_must_exist_and_fit)
{
    gms_context *gms;
    pose_as(80);
    setenv("GEMMSMITH_ARCH", "sm_9", true);
    EXPECT_FAILURE(gms_open(&gms, NULL), GMS_ERROR_INVALID, "must be one of the library's architectures");
    setenv("GEMMSMITH_ARCH", "sm_90a", true);
    EXPECT_FAILURE(gms_open(&gms, NULL), GMS_ERROR_NO_DEVICE, "it cannot run on");
    pose_as(100);
    const char *log = capture_log(GMS_LOG_WARN);
    MUST(gms_open(&gms, NULL));
    cr_expect_str_empty(log);
    gms_close(gms);
}
