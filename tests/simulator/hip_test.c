/* The runtime's HIP driver, on a simulator of a GPU with 64 lanes. */
#include "device/hip_api.h"
#include "rig.h"

#include <stdlib.h>

#define DECLARE(name, parameters) cuda_result name parameters;
HIP_FUNCTIONS(DECLARE)
#define HIP(name) ((__typeof__(name) *)dlsym(rig->library, #name))

static void open_wave64(void)
{
    unsetenv("GEMMSMITH_SIM_SEED");
    expect_ok(gms_hip_open(WAVE64_SIMULATOR, 0, &rig));
    rig_control = gms_sim_control_of(rig->library);
}

TestSuite(hip, .init = open_wave64);

static int current_device(void)
{
    int ordinal = -1;
    cr_assert_eq(HIP(hipGetDevice)(&ordinal), CUDA_OK);
    return ordinal;
}

Test(hip, describes_the_gpu_without_its_features)
{
    cr_expect_str_eq(rig->info.arch, "gfx999");
    cr_expect(rig->is_hip && rig->shared_bytes_per_block == 65536 && rig->info.sm_count > 0);
    cr_expect_null(dlsym(rig->library, "cuInit"));
}

Test(hip, takes_the_current_device_and_restores_it)
{
    gms_device *second;
    cr_assert_eq(HIP(hipSetDevice)(1), CUDA_OK);
    expect_ok(gms_hip_open(WAVE64_SIMULATOR, -1, &second));
    cr_expect_eq(second->ordinal, 1);
    second->driver->close(second);

    void *previous;
    expect_ok(rig->driver->enter(rig, &previous));
    cr_expect_eq(current_device(), 0);
    rig->driver->leave(rig, previous);
    cr_expect_eq(current_device(), 1);

    cr_expect_eq(gms_hip_open(WAVE64_SIMULATOR, 2, &second), GMS_ERROR_NO_DEVICE);
    cr_expect(last_error_has("no GPU 2: the driver shows 2"));
}

Test(hip, an_error_is_reported_once_and_not_left_for_the_caller)
{
    void *memory;
    rig_control->fail_allocations_above(100);
    cr_expect_eq(rig->driver->pool_alloc(rig, &memory, 101, NULL), GMS_ERROR_MEMORY);
    cr_expect(last_error_has("hipMallocFromPoolAsync failed with hipErrorOutOfMemory"));
    cr_expect_eq(HIP(hipGetLastError)(), CUDA_OK);
}

Test(hip, a_wave_has_64_lanes)
{
    enum { THREADS = 128, VOTER = 101 };
    uint32_t seen[THREADS][2];
    const planted_args args = {.out = rig_buffer(NULL, sizeof seen), .count = VOTER};
    const gms_launch launch = rig_launch("mirror_lanes", THREADS, 0, &args);
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        rig_control->set_seed(seed);
        expect_ok(rig_run(&launch));
        rig_read(seen, args.out, sizeof seen);
        for (uint32_t thread = 0; thread < THREADS; thread++)
            cr_assert(seen[thread][0] == (thread ^ 63) && seen[thread][1] == (thread >= 64), "%u", thread);
    }
}

Test(hip, the_cap_on_blocks_keeps_a_grid_under_its_limit)
{
    const planted_args args = {0};
    gms_launch launch = rig_launch("mirror_lanes", 1024, 0, &args);
    launch.blocks = rig->most_blocks;
    expect_report(rig_run(&launch), "block 0, * is outside every allocation");
    launch.blocks++;
    expect_report(rig_run(&launch), "a grid has fewer than 2^32");
}

Test(hip, a_failed_open_leaks_nothing)
{
    gms_device *device;
    const int64_t before = rig_control->counts().calls;
    expect_ok(gms_hip_open(WAVE64_SIMULATOR, 1, &device));
    const int64_t calls = rig_control->counts().calls - before;
    device->driver->close(device);
    for (int64_t nth = 2; nth <= calls; nth++) { /* the first asks for the version, and may fail */
        rig_control->fail_call(nth);
        cr_expect_neq(gms_hip_open(WAVE64_SIMULATOR, 1, &device), GMS_OK);
        cr_expect(last_error_has("hip* failed on request") && current_device() == 0, "%s", gms_last_error());
    }
}

Test(hip, libraries_that_cannot_serve)
{
    static const char *const cases[][2] = {{"libabsent.so", "no AMD driver: libabsent.so"},
                                           {"libm.so.6", "too old: libm.so.6 lacks hip"},
                                           {MOCK_DRIVER, "too old: it is ROCm 5, and must be 6 or later"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        gms_device *device;
        cr_expect_eq(gms_hip_open(cases[i][0], 0, &device), GMS_ERROR_NO_DEVICE);
        cr_expect(last_error_has(cases[i][1]), "%s", gms_last_error());
    }
}
