/* The library on a driver that fails, and on two devices. */
#include "context.h"
#include "device/cuda_api.h"
#include "rig.h"
#include "support/random.h"

#include <pthread.h>
#include <string.h>

#define FIRST_DEVICE "sim:sm_90a"
#define SECOND_DEVICE "sim:sm_90a:1"

enum { M = 64, N = 64, K = 1024, BF16_ONE = 0x3F80 };

typedef enum route { PLAIN, SPLIT, PACKED, ROUTES } route;

static char variants[ROUTES][GMS_NAME_BYTES];
static void *library;
static const gms_sim_control *control;

/* A user's program. Its operands are all ones, so each element of D is K. */
typedef struct program {
    gms_context *gms;
    void *ones, *d;
} program;

static uint16_t ones[M * (K + 1)];

static gms_problem problem_of(const program *user, route by)
{
    gms_problem problem =
        gms_product(gms_row_major(user->ones, GMS_BF16, M, K, K + (by == PACKED)),
                    gms_col_major(user->ones, GMS_BF16, K, N, K), gms_row_major(user->d, GMS_F32, M, N, N));
    problem.kernel = *variants[by] ? variants[by] : NULL;
    return problem;
}

static _Thread_local int failures;

/* The one failure that was asked for may show; the same call must then work. */
static bool failed_on_request(gms_status status)
{
    if (status == GMS_OK)
        return false;
    cr_assert(status == GMS_ERROR_MEMORY || last_error_has("failed on request"), "%s", gms_last_error());
    failures++;
    return true;
}

#define RETRY(call) expect_ok(failed_on_request(call) ? (call) : GMS_OK)

static program start(const char *device)
{
    program user;
    RETRY(gms_open(&user.gms, device));
    RETRY(gms_alloc(user.gms, &user.ones, sizeof ones));
    RETRY(gms_alloc(user.gms, &user.d, sizeof(float[M * N])));
    RETRY(gms_upload(user.gms, user.ones, ones, sizeof ones));
    return user;
}

static void multiply(const program *user, route by)
{
    float d[M * N] = {0};
    const gms_problem problem = problem_of(user, by);
    RETRY(gms_upload(user->gms, user->d, d, sizeof d));
    RETRY(gms_gemm(user->gms, &problem, NULL));
    RETRY(gms_synchronize(user->gms, NULL));
    RETRY(gms_download(user->gms, d, user->d, sizeof d));
    int wrong = 0;
    for (int i = 0; i < M * N; i++)
        wrong += d[i] != K;
    cr_assert_eq(wrong, 0, "%s gave %d wrong elements", variants[by], wrong);
}

/* As with a real driver, memory is gone even if freeing it reports an error; not so if it was not tried. */
static void release(const program *user, void *memory)
{
    if (gms_free(user->gms, memory) != GMS_OK && !last_error_has("cuMemFree"))
        expect_ok(gms_free(user->gms, memory));
}

static void finish(const program *user)
{
    release(user, user->ones);
    release(user, user->d);
    gms_close(user->gms);
}

static void run_program(const char *device)
{
    const program user = start(device);
    for (route by = PLAIN; by < ROUTES; by++)
        multiply(&user, by);
    finish(&user);
}

static bool takes_route(const gms_variant_info *variant, route by)
{
    if (by == SPLIT)
        return strstr(variant->name, ":split_k=");
    return strstr(variant->name, ":plain") && (variant->workspace_bytes > 0) == (by == PACKED);
}

static void find_variant(const program *user, route by)
{
    static gms_variant_info all[4096];
    const gms_problem problem = problem_of(user, by);
    int64_t count;
    expect_ok(gms_list_variants(user->gms, &problem, all, COUNT(all), &count));
    for (int64_t i = 0; i < count && i < COUNT(all); i++) {
        if (takes_route(&all[i], by)) {
            memcpy(variants[by], all[i].name, sizeof *variants);
            return;
        }
    }
    cr_assert_fail("the build has no bf16 kernel for route %d", by);
}

static void set_up(void)
{
    for (int i = 0; i < COUNT(ones); i++)
        ones[i] = BF16_ONE;
    const program user = start(FIRST_DEVICE);
    library = user.gms->device->library; /* it stays loaded */
    control = gms_sim_control_of(library);
    for (route by = PLAIN; by < ROUTES; by++)
        find_variant(&user, by);
    finish(&user);
}

TestSuite(resilience, .init = set_up);

#define DRIVER_CALL(name, ...) cr_assert_eq(((__typeof__(name) *)dlsym(library, #name))(__VA_ARGS__), CUDA_OK)
#define DECLARE(name, parameters) cuda_result name parameters;
CUDA_FUNCTIONS(DECLARE)

static void expect_nothing_live(int64_t failed_call)
{
    const gms_sim_counts live = control->counts();
    cr_expect(!live.allocations && !live.modules && !live.pools && !live.context_retains,
              "with call %d failing: %d allocations, %d modules, %d pools and %d contexts are left",
              (int)failed_call, (int)live.allocations, (int)live.modules, (int)live.pools,
              (int)live.context_retains);
}

static void ignore_message(void *user, gms_log_level level, const char *message)
{
    (void)user, (void)level, (void)message;
}

Test(resilience, any_driver_call_may_fail)
{
    gms_set_log(ignore_message, NULL, GMS_LOG_ERROR);
    const int64_t before = control->counts().calls;
    run_program(FIRST_DEVICE);
    const int64_t calls = control->counts().calls - before;
    expect_nothing_live(0);

    int64_t reported = 0;
    for (int64_t nth = 1; nth <= calls; nth++) {
        failures = 0;
        control->fail_call(nth);
        run_program(FIRST_DEVICE);
        control->fail_call(0);
        cr_assert_leq(failures, 1);
        reported += failures;
        expect_nothing_live(nth);
        DRIVER_CALL(cuCtxSetCurrent, NULL); /* the failed call may have been the one that restores it */
    }
    cr_expect_gt(reported, calls / 3);
}

Test(resilience, a_call_without_workspace_fails_cleanly)
{
    const program user = start(FIRST_DEVICE);
    for (route by = SPLIT; by < ROUTES; by++) {
        const gms_problem problem = problem_of(&user, by);
        const int64_t launches = control->counts().launches;
        control->fail_allocations_above(0);
        cr_expect_eq(gms_gemm(user.gms, &problem, NULL), GMS_ERROR_MEMORY, "%s", gms_last_error());
        cr_expect_eq(control->counts().launches, launches);
        control->fail_allocations_above(UINT64_MAX);
        multiply(&user, by);
    }
    finish(&user);
    expect_nothing_live(0);
}

static void expect_current(const void *context)
{
    void *current;
    DRIVER_CALL(cuCtxGetCurrent, &current);
    cr_expect_eq(current, context);
}

Test(resilience, calls_leave_the_current_device_as_it_was)
{
    void *contexts[3] = {NULL};
    DRIVER_CALL(cuDevicePrimaryCtxRetain, &contexts[0], 0);
    DRIVER_CALL(cuDevicePrimaryCtxRetain, &contexts[1], 1);
    for (int opened_in = 0; opened_in < 2; opened_in++) {
        DRIVER_CALL(cuCtxSetCurrent, contexts[opened_in]);
        const program users[2] = {start(FIRST_DEVICE ":0"), start(SECOND_DEVICE)};
        expect_current(contexts[opened_in]);
        for (int i = 0; i < COUNT(contexts) * 2 * ROUTES; i++) {
            DRIVER_CALL(cuCtxSetCurrent, contexts[i % 3]);
            cr_assert_eq(users[i / 3 % 2].gms->device->ordinal, i / 3 % 2);
            multiply(&users[i / 3 % 2], (route)(i / 6));
            expect_current(contexts[i % 3]);
        }
        DRIVER_CALL(cuCtxSetCurrent, contexts[opened_in]);
        finish(&users[0]);
        finish(&users[1]);
        expect_current(contexts[opened_in]);
    }
    DRIVER_CALL(cuDevicePrimaryCtxRelease_v2, 0);
    DRIVER_CALL(cuDevicePrimaryCtxRelease_v2, 1);
    expect_nothing_live(0);
}

static void *run_on_thread(void *device)
{
    run_program(device);
    cr_expect_eq(failures, 0);
    expect_current(NULL);
    return NULL;
}

Test(resilience, threads_use_both_devices_at_once)
{
    pthread_t threads[6];
    for (int i = 0; i < COUNT(threads); i++)
        cr_assert_eq(pthread_create(&threads[i], NULL, run_on_thread, i % 2 ? SECOND_DEVICE : FIRST_DEVICE),
                     0);
    for (int i = 0; i < COUNT(threads); i++)
        pthread_join(threads[i], NULL);
    expect_nothing_live(0);
}
