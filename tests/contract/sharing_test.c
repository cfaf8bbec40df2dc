/* Sharing a GPU with other work: SM caps, SMs held by another kernel, no hidden waits, closing and exiting.
 */
#include "hold_sms.h"
#include "support/gpu.h"
#include "support/trial.h"

#include "context.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

/* ---- What a call launches ---- */

static const gms_driver *real_driver;
static struct {
    int launches;
    int64_t most_blocks;
} seen;

static gms_status record_launch(gms_device *device, const gms_launch *launch, void *stream)
{
    seen.launches++;
    if (launch->blocks > seen.most_blocks)
        seen.most_blocks = launch->blocks;
    return real_driver->launch(device, launch, stream);
}

static void watch_launches(void)
{
    static gms_driver watched;
    real_driver = test_context()->device->driver;
    watched = *real_driver;
    watched.launch = record_launch;
    test_context()->device->driver = &watched;
}

/* Blocks spread over every SM that they can, so the cap must hold for blocks. */
Test(sharing, a_call_keeps_to_its_sm_cap, .init = watch_launches)
{
    static const int64_t caps[] = {1, 3, 2, 5};
    for (int i = 0; i < COUNT(caps); i++) {
        recipe r = i < 3 ? recipe_of(type_mixes[i], blas_layouts[i], sized(1100, 300) + i, i == 1 ? 9 : 136,
                                     sized(1032, 264))
                         : recipe_of(type_mixes[i], "NN", 8, 8, 8);
        r.batch = i < 3 ? 1 : sized(10000, 200);
        r.max_sms = caps[i];
        trial *t = trial_create(r);
        const variant_list kinds = variant_of_each_kind(&t->problem);
        FOR_EACH_VARIANT (variant, kinds) {
            memset(&seen, 0, sizeof seen);
            trial_run(t, variant->name);
            cr_assert_leq(seen.most_blocks, caps[i], "%s has %d blocks", variant->name,
                          (int)seen.most_blocks);
            cr_expect_eq(seen.launches, variant->launches, "%s launched %d kernels", variant->name,
                         seen.launches);
        }
        free(kinds.items);
        trial_destroy(t);
    }
}

/* ---- Beside a kernel that holds SMs ---- */

__asm__(".pushsection .rodata\n.balign 64\nhold_sms_image:\n.incbin \"" HOLD_SMS_FILE "\"\n.popsection");
extern const unsigned char hold_sms_image[] __attribute__((visibility("hidden")));

enum { CYCLES_PER_MS = 2000000, LONG_HOLD_MS = 3000, SHORT_HOLD_MS = 3, START_SECONDS = 10 };

typedef struct holder {
    void *function, *stream;
    volatile hold_flags *flags;
} holder;

static holder new_holder(void)
{
    gms_device *device = test_context()->device;
    if (device->is_hip)
        cr_skip_test("the kernel that holds SMs is for NVIDIA's GPUs");
    holder h = {.stream = new_stream()};
    void *module = NULL;
    MUST(device->driver->load(device, hold_sms_image, "hold_sms", device->shared_bytes_per_block, &module,
                              &h.function));
    MUST_DRIVER(gpu()->cuMemAllocHost_v2((void **)&h.flags, sizeof *h.flags));
    return h;
}

/* Returns once the SMs are held. */
static void hold(const holder *h, int64_t sms, int64_t milliseconds)
{
    gms_device *device = test_context()->device;
    const hold_args args = {h->flags, milliseconds * CYCLES_PER_MS};
    const gms_launch launch = {.function = h->function,
                               .blocks = (uint32_t)sms,
                               .threads = 1,
                               .shared_bytes = device->shared_bytes_per_block,
                               .cluster = 1,
                               .args = &args,
                               .args_bytes = sizeof args};
    *h->flags = (hold_flags){0};
    MUST(device->driver->launch(device, &launch, h->stream));
    const time_t deadline = time(NULL) + START_SECONDS;
    for (int64_t sm = 0; sm < sms; sm++)
        while (h->flags->state[sm] == HOLD_QUEUED)
            cr_assert_lt(time(NULL), deadline);
}

/* Returns whether the SMs were still held. */
static bool release(const holder *h)
{
    const bool held = h->flags->state[0] == HOLD_RUNNING;
    h->flags->released = true;
    MUST(gms_synchronize(test_context(), h->stream));
    return held;
}

/* Long enough in k to split, with more work than the GPU runs at once. */
static trial *busy_trial(int turn)
{
    return trial_create(turn == 0 ? recipe_of(SAME_TYPES(GMS_BF16), "TN", 1500, 1300, 259)
                                  : recipe_of(INTO_F32(GMS_F16), "NN", 2048, 16, 4096));
}

Test(sharing, held_sms_slow_a_call_and_never_hang_it, .init = require_gpu)
{
    const holder h = new_holder();
    void *stream = new_stream();
    for (int turn = 0; turn < 2; turn++) {
        trial *t = busy_trial(turn);
        const variant_list kinds = variant_of_each_kind(&t->problem);
        FOR_EACH_VARIANT (variant, kinds) {
            const gms_problem problem = pinned_to(t->problem, variant->name);
            /* With one SM free, a cluster has to wait for the holder. This run also loads the kernels. */
            trial_reset(t);
            hold(&h, test_sm_count() - 1, SHORT_HOLD_MS);
            MUST(gms_gemm(test_context(), &problem, stream));
            MUST(gms_synchronize(test_context(), stream));
            release(&h);
            trial_check(t, variant->name);

            /* A kernel that needed all its blocks running at once would outlast this one. */
            trial_reset(t);
            hold(&h, test_sm_count() / 3, LONG_HOLD_MS);
            MUST(gms_gemm(test_context(), &problem, stream));
            MUST(gms_synchronize(test_context(), stream));
            cr_assert(release(&h), "%s waited for the held SMs", variant->name);
            trial_check(t, variant->name);
        }
        free(kinds.items);
        trial_destroy(t);
    }
}

/* Once its kernels are loaded: the driver makes a load wait for the kernels that are running. */
Test(sharing, a_call_never_waits_for_the_device, .init = require_gpu)
{
    const holder h = new_holder();
    trial *t = trial_create(recipe_of(SAME_TYPES(GMS_BF16), "TN", 301, 41, 2051));
    const variant_list kinds = variant_of_each_kind(&t->problem);
    MUST(gms_preload(test_context(), NULL));
    trial_reset(t);
    hold(&h, 1, LONG_HOLD_MS);
    FOR_EACH_VARIANT (variant, kinds) {
        const gms_problem problem = pinned_to(t->problem, variant->name);
        MUST(gms_gemm(test_context(), &problem, h.stream));
    }
    cr_expect(device_holds(t->d.device, t->d.host, t->d.bytes), "a call overtook the kernel before it");
    cr_expect(release(&h), "a call waited for the device");
    trial_check(t, "the last call");
    free(kinds.items);
    trial_destroy(t);
}

/* ---- Closing and exiting ---- */

static gms_context *second_context;

/* Leaves a call with workspace queued on the second context. */
static void queue_call(trial *t, void *stream)
{
    const gms_variant_info variant = variant_matching(&t->problem, "*mma_*:split_k=*");
    const gms_problem problem = pinned_to(t->problem, variant.name);
    MUST(gms_gemm(second_context, &problem, stream));
}

static trial *open_second_context(void)
{
    MUST(gms_open(&second_context, NULL));
    trial *t = trial_create(recipe_of(SAME_TYPES(GMS_BF16), "TN", 67, 41, 1027));
    trial_reset(t);
    return t;
}

Test(sharing, closing_waits_for_queued_work)
{
    trial *t = open_second_context();
    void *stream = NULL;
    if (on_gpu()) {
        const holder h = new_holder();
        MUST(gms_preload(second_context, NULL));
        hold(&h, 1, 100);
        stream = h.stream;
    }
    queue_call(t, stream);
    gms_close(second_context);
    if (on_gpu())
        cr_expect_eq(gpu()->cuStreamQuery(stream), 0);
    trial_check(t, "the call before gms_close");
    trial_finish(t); /* the other context lives on */
}

enum { CLEAN_EXIT = 42 };

static void exit_with_work_queued(void)
{
    static trial *volatile t; /* kept, so that a leak checker does not count it */
    t = open_second_context();
    queue_call(t, NULL);
    exit(CLEAN_EXIT);
}

Test(sharing, exiting_without_closing_is_clean, .exit_code = CLEAN_EXIT)
{
    exit_with_work_queued();
}

static void close_second_context(void)
{
    gms_close(second_context);
}

/* Exit handlers run in reverse, so this one runs after the driver's own. */
Test(sharing, closing_after_the_driver_has_shut_down_is_clean, .exit_code = CLEAN_EXIT)
{
    cr_assert_eq(atexit(close_second_context), 0);
    exit_with_work_queued();
}
