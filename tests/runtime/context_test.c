/* Devices, contexts, memory and the registry, on the host and the simulator. */
#include "context.h"
#include "fixtures.h"
#include "simulator/control.h"
#include "support/random.h"
#include "workspace.h"

#include <stdlib.h>

#define SIMULATOR "sim:sm_90a"

static gms_context *open_device(const char *device)
{
    gms_context *gms;
    MUST(gms_open(&gms, device));
    return gms;
}

static void expect_open_fails(const char *device, gms_status status, const char *text)
{
    gms_context *gms = address(1);
    EXPECT_FAILURE(gms_open(&gms, device), status, text);
    cr_expect_null(gms);
}

/* The library of a simulated device. It stays loaded after its contexts close. */
static void *library_of(const char *name)
{
    gms_device *device;
    MUST(gms_device_open(name, &device));
    void *library = device->library;
    device->driver->close(device);
    return library;
}

static void *current_context(void *library)
{
    int (*get)(void **);
    *(void **)&get = dlsym(library, "cuCtxGetCurrent");
    void *context;
    cr_assert_eq(get(&context), 0);
    return context;
}

static bool holds_nothing(gms_sim_counts live)
{
    return live.allocations == 0 && live.modules == 0 && live.pools == 0 && live.context_retains == 0;
}

Test(context, device_names)
{
    static const char *const bad[] = {
        "",     "gpu",  "cuda:",      "cuda:-1", "cuda:1x",     "cuda0",           "hip:",
        "hip0", "sim:", "sim:../lib", "host:0",  "sim:sm_90a:", "cuda:99999999999"};
    for (int i = 0; i < COUNT(bad); i++)
        expect_open_fails(bad[i], GMS_ERROR_INVALID, "it must be \"cuda\", \"cuda:N\", \"hip\", \"hip:N\"");
    expect_open_fails("sim:sm_1", GMS_ERROR_NO_DEVICE, "no simulator for sm_1");
    expect_open_fails(SIMULATOR ":2", GMS_ERROR_NO_DEVICE, "no GPU 2: the driver shows 2");
    setenv("GEMMSMITH_DEVICE", "tpu", true);
    expect_open_fails(NULL, GMS_ERROR_INVALID, "GEMMSMITH_DEVICE is \"tpu\"");

    setenv("GEMMSMITH_DEVICE", SIMULATOR ":1", true);
    gms_context *gms = open_device(NULL);
    gms_device_info info;
    MUST(gms_describe_device(gms, &info));
    cr_expect(info.simulated && strcmp(info.arch, "sm_90a") == 0 && gms->device->ordinal == 1);
    gms_close(gms);
}

Test(context, the_simulator_is_never_chosen_silently)
{
    unsetenv("GEMMSMITH_DEVICE");
    gms_context *gms;
    const gms_status status = gms_open(&gms, NULL);
    cr_expect(status == GMS_ERROR_NO_DEVICE ||
              (status == GMS_OK && !gms->device->info.simulated && !gms->is_host));
    gms_close(gms);
}

Test(context, drivers_and_gpus_that_cannot_serve)
{
    gms_device *device;
    EXPECT_FAILURE(gms_cuda_open("libabsent.so", 0, &device), GMS_ERROR_NO_DEVICE,
                   "no NVIDIA driver: libabsent.so");
    EXPECT_FAILURE(gms_cuda_open("libm.so.6", 0, &device), GMS_ERROR_NO_DEVICE,
                   "too old: libm.so.6 lacks cu");
    gms_sim_control_of(library_of(SIMULATOR))->fail_call(2);
    expect_open_fails(SIMULATOR, GMS_ERROR_NO_DEVICE, "no usable NVIDIA GPU: cuInit failed");
    expect_open_fails("sim:mock", GMS_ERROR_NO_DEVICE,
                      "Build them with: cmake -B build -DGEMMSMITH_ARCHS=sm_35");
    *(int *)dlsym(library_of("sim:mock"), "mock_driver_version") = 11080;
    expect_open_fails("sim:mock", GMS_ERROR_NO_DEVICE,
                      "too old: it supports CUDA 11.8, and must support 12.4");
}

Test(context, shares_the_callers_context_and_restores_it)
{
    gms_context *caller = open_device(SIMULATOR ":1");
    void *library = caller->device->library, *previous, *memory;
    const gms_sim_control *simulator = gms_sim_control_of(library);
    cr_expect_null(current_context(library));
    MUST(caller->device->driver->enter(caller->device, &previous));
    void *callers = current_context(library);

    gms_context *same = open_device(SIMULATOR);
    cr_expect(same->device->ordinal == 1 && simulator->counts().context_retains == 1);
    gms_context *other = open_device(SIMULATOR ":0");
    cr_expect_eq(simulator->counts().context_retains, 2);
    MUST(gms_alloc(other, &memory, 64));
    MUST(gms_free(other, memory));
    gms_close(other);
    gms_close(same);
    cr_expect_eq(current_context(library), callers);

    caller->device->driver->leave(caller->device, previous);
    gms_close(caller);
    cr_expect(!current_context(library) && holds_nothing(simulator->counts()));
}

Test(context, a_failed_open_leaks_nothing)
{
    void *library = library_of(SIMULATOR);
    const gms_sim_control *simulator = gms_sim_control_of(library);
    const int64_t before = simulator->counts().calls;
    gms_context *gms = open_device(SIMULATOR);
    const int64_t calls = simulator->counts().calls - before;
    gms_close(gms);
    capture_log(GMS_LOG_WARN);
    for (int64_t nth = 1; nth < calls; nth++) { /* the last call is the one that restores the context */
        simulator->fail_call(nth);
        const gms_status status = gms_open(&gms, SIMULATOR);
        simulator->fail_call(0);
        cr_expect((status == GMS_OK) == (gms != NULL));
        gms_close(gms);
        cr_assert(!current_context(library) && holds_nothing(simulator->counts()), "call %d", (int)nth);
    }
}

Test(context, closing_after_the_driver_has_gone_is_quiet)
{
    gms_context *gms = open_device(SIMULATOR);
    const char *log = capture_log(GMS_LOG_WARN);
    gms_sim_control_of(gms->device->library)->fail_call(1);
    gms_close(gms);
    cr_expect_str_empty(log);
}

Test(context, memory_calls)
{
    static const char *const devices[] = {"host", SIMULATOR};
    for (int i = 0; i < COUNT(devices); i++) {
        gms_context *gms = open_device(devices[i]);
        void *memory;
        char text[6];
        MUST(gms_alloc(gms, &memory, sizeof text));
        cr_expect_eq((uintptr_t)memory % 256, 0);
        MUST(gms_upload(gms, memory, "hello", sizeof text));
        MUST(gms_synchronize(gms, NULL));
        MUST(gms_download(gms, text, memory, sizeof text));
        cr_expect_str_eq(text, "hello");
        EXPECT_FAILURE(gms_upload(gms, NULL, text, 1), GMS_ERROR_INVALID, "dst is NULL");
        EXPECT_FAILURE(gms_download(gms, text, NULL, 1), GMS_ERROR_INVALID, "src is NULL");
        MUST(gms_free(gms, memory));

        MUST(gms_alloc(gms, &memory, 0));
        cr_expect(!memory && gms_upload(gms, memory, NULL, 0) == GMS_OK && gms_free(gms, memory) == GMS_OK);
        gms_close(gms);
    }
    EXPECT_FAILURE(gms_open(NULL, "host"), GMS_ERROR_INVALID, "gms is NULL");
    EXPECT_FAILURE(gms_synchronize(NULL, NULL), GMS_ERROR_INVALID, "gms is NULL");
}

static gms_status borrow_workspace(gms_context *gms, size_t bytes)
{
    void *workspace;
    GMS_TRY(gms_take_workspace(gms, bytes, NULL, &workspace));
    return gms_return_workspace(gms, workspace, NULL);
}

static gms_status borrow(gms_context *gms, size_t bytes)
{
    gms_status status;
    GMS_ENTERED(gms, status, borrow_workspace(gms, bytes));
    return status;
}

Test(context, the_pool_is_made_once_and_when_needed)
{
    gms_context *gms = open_device(SIMULATOR);
    const gms_sim_control *simulator = gms_sim_control_of(gms->device->library);
    cr_expect_eq(simulator->counts().pools, 0);
    simulator->fail_allocations_above(1000);
    void *memory;
    EXPECT_FAILURE(gms_alloc(gms, &memory, 1001), GMS_ERROR_MEMORY, "cannot allocate 1001 bytes");
    EXPECT_FAILURE(borrow(gms, 1001), GMS_ERROR_MEMORY, "cannot take 1001 bytes of workspace");
    MUST(borrow(gms, 1000));
    cr_expect_eq(simulator->counts().pools, 1);
    gms_close(gms);
    cr_expect(holds_nothing(simulator->counts()));
}

/* It lends the address that equals the size asked for, but has nothing to give for one byte. */
static void *lend(void *loans, size_t bytes, void *stream)
{
    (void)stream;
    *(int *)loans += bytes > 1;
    return bytes > 1 ? address(bytes) : NULL;
}

static void take_back(void *loans, void *pointer, void *stream)
{
    (void)pointer, (void)stream;
    --*(int *)loans;
}

Test(context, an_allocator_replaces_the_pool)
{
    gms_context *gms = open_device(SIMULATOR);
    const gms_sim_control *simulator = gms_sim_control_of(gms->device->library);
    int loans = 0;
    EXPECT_FAILURE(gms_set_allocator(gms, &(gms_allocator){.allocate = lend}), GMS_ERROR_INVALID,
                   "allocator.release is NULL");
    MUST(gms_set_allocator(gms, &(gms_allocator){lend, take_back, &loans}));
    MUST(borrow(gms, 512));
    EXPECT_FAILURE(borrow(gms, 1), GMS_ERROR_MEMORY, "allocator.allocate returned NULL for 1 bytes");
    EXPECT_FAILURE(borrow(gms, 16), GMS_ERROR_INVALID, "returned 0x10; it must be aligned to 256 bytes");
    cr_expect(loans == 0 && simulator->counts().pools == 0);
    MUST(gms_set_allocator(gms, NULL));
    MUST(borrow(gms, 1));
    gms_close(gms);
}

static void *preload_all(void *gms)
{
    return gms_preload(gms, NULL) == GMS_OK ? gms : NULL;
}

Test(context, each_kernel_loads_once_from_any_thread)
{
    gms_context *gms = open_device(SIMULATOR);
    const gms_sim_control *simulator = gms_sim_control_of(gms->device->library);
    EXPECT_FAILURE(gms_preload(gms, "absent*"), GMS_ERROR_INVALID, "pattern is \"absent*\"; it must match");
    pthread_t threads[4];
    for (int i = 0; i < COUNT(threads); i++)
        cr_assert_eq(pthread_create(&threads[i], NULL, preload_all, gms), 0);
    for (int i = 0; i < COUNT(threads); i++) {
        void *result;
        cr_expect(pthread_join(threads[i], &result) == 0 && result);
    }
    int64_t built = 0;
    for (int i = 0; i < gms_built_in_table.count; i++)
        built += strcmp(gms_built_in_table.kernels[i].info.arch, "sm_90a") == 0;
    cr_expect_eq(simulator->counts().modules, built);
    gms_close(gms);
    cr_expect(holds_nothing(simulator->counts()));
}

Test(context, the_registry_checks_its_index)
{
    gms_kernel_info info;
    MUST(gms_describe_kernel(gms_kernel_count() - 1, &info));
    cr_expect(*info.name && info.threads > 0);
    EXPECT_FAILURE(gms_describe_kernel(-1, &info), GMS_ERROR_INVALID, "index is -1; it must be at least 0");
    EXPECT_FAILURE(gms_describe_kernel(gms_kernel_count(), &info), GMS_ERROR_INVALID, "gms_kernel_count()");
}
