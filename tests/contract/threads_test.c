/* One context serves many threads and streams at once. */
#include "support/gpu.h"
#include "support/trial.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { STREAMS = 8 };

typedef struct worker {
    pthread_t thread;
    pthread_barrier_t *start;
    trial *trial;
    variant_list kinds;
    const gms_plan *plan; /* shared; NULL calls gms_gemm */
    void *stream;
    int calls;
    char error[512];
} worker;

static gms_status make_call(const worker *w, int call)
{
    const gms_problem *p = &w->trial->problem;
    if (w->plan)
        return gms_plan_run(w->plan, &(gms_pointers){.a = p->a.data, .b = p->b.data, .d = (void *)p->d.data},
                            w->stream);
    const gms_problem problem =
        pinned_to(*p, call % 2 ? w->kinds.items[call / 2 % w->kinds.count].name : NULL);
    return gms_gemm(test_context(), &problem, w->stream);
}

/* A new thread has no current GPU, and must be left so. */
static void *work(void *argument)
{
    worker *w = argument;
    gms_status status = GMS_OK;
    void *current = NULL;
    pthread_barrier_wait(w->start);
    for (int call = 0; call < w->calls && status == GMS_OK; call++)
        status = make_call(w, call);
    if (status != GMS_OK || gms_synchronize(test_context(), w->stream) != GMS_OK)
        (void)snprintf(w->error, sizeof w->error, "%s", gms_last_error());
    else if (gpu()->cuCtxGetCurrent && (gpu()->cuCtxGetCurrent(&current) != 0 || current))
        (void)snprintf(w->error, sizeof w->error, "the calls left a GPU current");
    return NULL;
}

/* Each call adds A B to D, so the result shows a lost, repeated or wrong call. */
static void check_workers(bool share_a_plan)
{
    const int calls = (int)sized(100, 8);
    worker workers[STREAMS] = {0};
    pthread_barrier_t start;
    gms_plan *plan = NULL;
    gpu();
    cr_assert_eq(pthread_barrier_init(&start, NULL, STREAMS), 0);
    for (int i = 0; i < STREAMS; i++) {
        recipe r = recipe_of(INTO_F32(GMS_F16), "TN", share_a_plan ? 40 : 33 + 8 * i, 24,
                             share_a_plan ? 515 : 512 + i % 2);
        r.seed = (uint64_t)i;
        r.alpha = gms_real(calls);
        r.beta = gms_real(1);
        trial *t = trial_create(r);
        trial_reset(t);
        t->problem.alpha = gms_real(1);
        if (share_a_plan && !plan) {
            const gms_variant_info split = variant_matching(&t->problem, "*:split_k=*");
            const gms_problem problem = pinned_to(t->problem, split.name);
            MUST(gms_plan_create(test_context(), &problem, &plan));
        }
        workers[i] = (worker){.start = &start,
                              .trial = t,
                              .kinds = variant_of_each_kind(&t->problem),
                              .plan = plan,
                              .stream = new_stream(),
                              .calls = calls};
    }
    for (worker *w = workers; w < workers + STREAMS; w++)
        cr_assert_eq(pthread_create(&w->thread, NULL, work, w), 0);
    for (worker *w = workers; w < workers + STREAMS; w++)
        cr_assert_eq(pthread_join(w->thread, NULL), 0);
    for (worker *w = workers; w < workers + STREAMS; w++) {
        cr_assert_str_empty(w->error, "%s", w->error);
        trial_check(w->trial, "a thread's calls");
        trial_destroy(w->trial);
        free(w->kinds.items);
    }
    gms_plan_destroy(plan);
    pthread_barrier_destroy(&start);
}

Test(threads, share_a_context_from_its_first_call)
{
    check_workers(false);
}

Test(threads, share_a_plan)
{
    check_workers(true);
}

Test(threads, eight_streams_of_split_k_match_their_lone_results)
{
    static const char *const splits[] = {"*:split_k=*", "*:split_k=*", "*:stream_k*", "*:cluster_k=*"};
    require_gpu();
    trial *trials[STREAMS];
    void *streams[STREAMS];
    gms_variant_info variants[STREAMS];
    for (int i = 0; i < STREAMS; i++) {
        recipe r = recipe_of(INTO_F32(GMS_BF16), blas_layouts[i % 4], 128 + i / 4, 64, 8192);
        r.content = NORMAL_DATA;
        r.seed = (uint64_t)i;
        trials[i] = trial_create(r);
        streams[i] = new_stream();
        variants[i] = variant_matching(&trials[i]->problem, splits[i % COUNT(splits)]);
        trial_run(trials[i], variants[i].name);
    }
    for (int round = 0; round < 20; round++) {
        for (int i = 0; i < STREAMS; i++)
            trial_reset(trials[i]);
        for (int call = 0; call < 5 * STREAMS; call++) {
            const int i = call % STREAMS;
            const gms_problem problem = pinned_to(trials[i]->problem, variants[i].name);
            MUST(gms_gemm(test_context(), &problem, streams[i]));
        }
        for (int i = 0; i < STREAMS; i++) {
            MUST(gms_synchronize(test_context(), streams[i]));
            cr_assert(device_holds(trials[i]->d.device, trials[i]->result, trials[i]->d.bytes), "%s",
                      variants[i].name);
        }
    }
    for (int i = 0; i < STREAMS; i++)
        trial_destroy(trials[i]);
}
