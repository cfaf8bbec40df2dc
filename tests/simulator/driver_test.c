/* The simulated driver refuses what a real one does, and obeys its controls. */
#include "rig.h"
#include "simulator/gpu/allocations.h"
#include "support/random.h"

#include <stdlib.h>

TestSuite(simulated_driver, .init = rig_open);

static gms_launch roll_call(planted_args *args)
{
    static const uint32_t zeros[64];
    *args = (planted_args){.out = rig_buffer(zeros, sizeof zeros)};
    return rig_launch("planted_roll_call", 128, 0, args);
}

Test(simulated_driver, illegal_launches_are_refused)
{
    static const struct {
        uint32_t blocks, threads, shared_bytes, cluster;
        const char *pattern;
    } cases[] = {{0, 128, 0, 1, "0 blocks"},
                 {1U << 31, 128, 0, 1, "2147483648 blocks"},
                 {1, 160, 0, 1, "kernel planted_roll_call: 160 threads"},
                 {1, 128, 16, 1, "16 bytes of shared memory, but it is allowed 0"},
                 {3, 128, 0, 2, "clusters of 2, * divides the 3 blocks"},
                 {9, 128, 0, 9, "clusters of 9"}};
    planted_args args;
    gms_launch launch = roll_call(&args);
    expect_ok(rig_run(&launch));
    expect_report(rig->driver->launch(rig, &launch, &args), "is not a live stream");
    for (int i = 0; i < COUNT(cases); i++) {
        launch.blocks = cases[i].blocks;
        launch.threads = cases[i].threads;
        launch.shared_bytes = cases[i].shared_bytes;
        launch.cluster = cases[i].cluster;
        expect_report(rig_run(&launch), cases[i].pattern);
    }
    cr_expect_eq(rig_control->counts().launches, 1);
}

Test(simulated_driver, a_function_lives_as_long_as_its_module)
{
    planted_args args;
    gms_launch launch = roll_call(&args);
    void *module;
    expect_report(rig->driver->load(rig, "", "absent", 0, &module, &launch.function),
                  "absent is not compiled");
    expect_report(rig->driver->load(rig, "", "planted_ring", 232449, &module, &launch.function), "232449");
    expect_ok(rig->driver->load(rig, "", "planted_roll_call", 232448, &module, &launch.function));
    cr_expect_eq(rig_control->counts().modules, 2);
    expect_ok(rig_run(&launch));
    rig->driver->unload(rig, module);
    expect_report(rig_run(&launch), "is not a live function");
}

Test(simulated_driver, tensor_maps_follow_the_rules)
{
    static const struct {
        gms_tensor tensor;
        const char *pattern;
    } cases[] = {
        {{264, 2, {64, 8, 1}, {128, 0}, {64, 8}, 128, false, false}, "address 0x108 is not aligned"},
        {{256, 2, {64, 0, 1}, {128, 0}, {64, 8}, 128, false, false}, "extent 1 is 0"},
        {{256, 2, {(1ULL << 32) + 1, 8, 1}, {128, 0}, {64, 8}, 128, false, false}, "extent 0 is 4294967297"},
        {{256, 2, {64, 8, 1}, {136, 0}, {64, 8}, 128, false, false}, "stride 1 is 136"},
        {{256, 2, {64, 8, 2}, {128, 1ULL << 40}, {64, 8}, 128, false, false}, "stride 2 is 1099511627776"},
        {{256, 2, {64, 8, 1}, {128, 0}, {64, 257}, 128, false, false}, "box size 1 is 257"},
        {{256, 2, {64, 8, 1}, {128, 0}, {12, 8}, 0, false, false}, "24 bytes, which is not a multiple of 16"},
        {{256, 2, {64, 8, 1}, {128, 0}, {64, 8}, 64, false, false}, "128 bytes, more than the swizzle's 64"},
        {{256, 4, {64, 8, 1}, {256, 0}, {256, 256}, 0, false, false}, "larger than shared memory"}};
    gms_tensor_map map;
    for (int i = 0; i < COUNT(cases); i++)
        expect_report(rig->driver->encode_tensor(rig, &cases[i].tensor, &map), cases[i].pattern);
    rig_map((gms_tensor){272, 2, {1ULL << 32, 1, 1}, {(1ULL << 40) - 16, 0}, {64, 256}, 128, false, false});
}

Test(simulated_driver, tma_stays_inside_allocations)
{
    planted_args args = {.out = rig_buffer(NULL, DUMP_SHARED_BYTES), .count = 32 * 8};
    const gms_launch launch = rig_launch("planted_dump", 1, DUMP_SHARED_BYTES + 8, &args);
    expect_report(rig_run(&launch), "a map that the driver has not encoded");
    args.a = rig_map((gms_tensor){rig_buffer(NULL, 31), 1, {16, 2, 1}, {16, 0}, {32, 8}, 0, false, false});
    expect_report(rig_run(&launch), "tma_load of 16 bytes * at offset 16 of one of 31 bytes");
}

Test(simulated_driver, memory_starts_poisoned_and_ends_with_its_release)
{
    const gms_driver *driver = rig->driver;
    for (int round = 0; round < 2; round++) {
        void *memory;
        uint64_t word = 0;
        expect_ok(driver->pool_alloc(rig, &memory, sizeof word, NULL));
        rig_read(&word, (uintptr_t)memory, sizeof word);
        cr_expect_eq(word, UINT64_MAX);
        expect_ok(driver->upload(rig, memory, "written", sizeof word));
        expect_report(driver->upload(rig, memory, "too long", sizeof word + 1), "not inside one allocation");
        expect_ok(driver->pool_free(rig, memory, NULL));
        expect_report(driver->free(rig, memory), "not the start of a live allocation");
    }
    planted_args args;
    const gms_launch launch = roll_call(&args);
    expect_ok(driver->free(rig, sim_host_pointer(args.out)));
    expect_report(rig_run(&launch), "global_load_b32 * outside every allocation");
}

Test(simulated_driver, devices_keep_their_memory_and_kernels_apart)
{
    planted_args first_args;
    const gms_launch first = roll_call(&first_args);
    static gms_device *devices[2];
    devices[0] = rig;
    expect_ok(gms_cuda_open(PLANTED_SIMULATOR, 1, &devices[1]));
    rig = devices[1];
    void *previous;
    expect_ok(rig->driver->enter(rig, &previous));
    expect_report(rig_run(&first), "the function belongs to device 0, but device 1 is current");
    const gms_launch second = rig_launch("planted_roll_call", 128, 0, &first_args);
    expect_report(rig_run(&second), "memory of device 0, but the kernel runs on device 1");
    rig = devices[0];
    devices[1]->driver->close(devices[1]);
}

Test(simulated_driver, calls_and_allocations_fail_on_request)
{
    void *memory;
    rig_control->fail_call(2);
    expect_ok(rig->driver->alloc(rig, &memory, 1));
    cr_expect_eq(rig->driver->alloc(rig, &memory, 1), GMS_ERROR_MEMORY);
    rig_control->fail_allocations_above(100);
    cr_expect_eq(rig->driver->alloc(rig, &memory, 101), GMS_ERROR_MEMORY);
    cr_expect_eq(rig->driver->pool_alloc(rig, &memory, 101, NULL), GMS_ERROR_MEMORY);
    expect_ok(rig->driver->alloc(rig, &memory, 100));
    const gms_sim_counts counts = rig_control->counts();
    cr_expect(counts.allocations == 2 && counts.pools == 1 && counts.context_retains == 1);
}

Test(simulated_gpu, the_environment_sets_its_size)
{
    setenv("GEMMSMITH_SIM_SMS", "many", true);
    cr_expect_eq(gms_cuda_open(PLANTED_SIMULATOR, 0, &rig), GMS_ERROR_NO_DEVICE);
    cr_expect(last_error_has("GEMMSMITH_SIM_SMS is 'many', but must be a number from 1 to"));
    setenv("GEMMSMITH_SIM_SMS", "22", true);
    rig_open();
    cr_expect_eq(rig->info.sm_count, 22);
    cr_expect_str_eq(rig->info.name, "Simulated sm_90a");

    planted_args args;
    gms_launch launch = roll_call(&args);
    launch.blocks = launch.cluster = 5;
    int clusters;
    expect_ok(rig->driver->resident_clusters(rig, &launch, &clusters));
    cr_expect_eq(clusters, 3, "groups of 18 and 4 SMs hold 3 clusters of 5, not %d", clusters);
}
