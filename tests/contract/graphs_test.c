/* Calls can be captured in graphs, and replayed anywhere. */
#include "support/gpu.h"
#include "support/trial.h"

#include "device/cuda_api.h"

#include <stdlib.h>

TestSuite(graphs, .init = require_gpu);

/* In the strictest mode, where any call that might synchronise ruins the capture. */
static void *capture(const gms_problem *problem, int calls, void *stream)
{
    void *graph = NULL;
    void *executable = NULL;
    MUST_DRIVER(gpu()->cuStreamBeginCapture_v2(stream, CUDA_CAPTURE_GLOBAL));
    for (int i = 0; i < calls; i++)
        MUST(gms_gemm(test_context(), problem, stream));
    MUST_DRIVER(gpu()->cuStreamEndCapture(stream, &graph));
    MUST_DRIVER(gpu()->cuGraphInstantiateWithFlags(&executable, graph, 0));
    MUST_DRIVER(gpu()->cuGraphDestroy(graph));
    return executable;
}

static void check_replays(trial *t, const char *variant, void *const streams[2])
{
    const gms_problem problem = pinned_to(t->problem, variant);
    trial_reset(t);
    void *executable = capture(&problem, 1, streams[0]);
    cr_expect(device_holds(t->d.device, t->d.host, t->d.bytes), "capturing %s ran it", variant);
    for (int i = 0; i < 2; i++) {
        trial_reset(t);
        MUST_DRIVER(gpu()->cuGraphLaunch(executable, streams[1 - i]));
        MUST(gms_synchronize(test_context(), streams[1 - i]));
        trial_check(t, variant);
    }
    MUST_DRIVER(gpu()->cuGraphExecDestroy(executable));
}

/* The very first call loads three kernels and takes workspace from the pool, all while it is captured. */
Test(graphs, any_call_can_be_captured_even_the_first)
{
    void *const streams[] = {new_stream(), new_stream()};
    for (int i = 0; i < 3; i++) {
        recipe r = i < 2 ? recipe_of(type_mixes[i], blas_layouts[i], 301, 41, 2051)
                         : recipe_of(type_mixes[i], "NN", 9, 8, 7);
        r.batch = i < 2 ? 1 : 500;
        r.beta = gms_real(1);
        r.beta_on_device = true;
        r.own_workspace = i == 1;
        r.workspace_bytes = r.own_workspace ? 8 << 20 : GMS_DEFAULT_WORKSPACE;
        trial *t = trial_create(r);
        if (i == 0)
            check_replays(t, variant_matching(&t->problem, "*wgmma*:split_k=*").name, streams);
        const variant_list kinds = variant_of_each_kind(&t->problem);
        FOR_EACH_VARIANT (variant, kinds)
            check_replays(t, variant->name, streams);
        free(kinds.items);
        trial_destroy(t);
    }
}

/* All are captured on one stream, so graphs that kept one piece of pool memory would collide. */
Test(graphs, replay_beside_other_graphs_and_calls)
{
    enum { GRAPHS = 4, LANES = 6, CALLS = 3, ROUNDS = 10 };
    trial *trials[LANES];
    void *streams[LANES];
    void *executables[GRAPHS];
    gms_variant_info variants[LANES];
    for (int i = 0; i < LANES; i++) {
        recipe r = recipe_of(INTO_F32(GMS_BF16), "TN", 129, 65, 4099);
        r.seed = (uint64_t)i;
        r.alpha = gms_real(CALLS * ROUNDS);
        r.beta = gms_real(1);
        trials[i] = trial_create(r);
        trial_reset(trials[i]);
        streams[i] = new_stream();
        variants[i] = variant_matching(&trials[i]->problem, "*wgmma*:split_k=*");
        trials[i]->problem.kernel = variants[i].name;
        trials[i]->problem.alpha = gms_real(1);
    }
    for (int i = 0; i < GRAPHS; i++)
        executables[i] = capture(&trials[i]->problem, CALLS, streams[LANES - 1]);
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < GRAPHS; i++)
            MUST_DRIVER(gpu()->cuGraphLaunch(executables[i], streams[i]));
        for (int i = GRAPHS; i < LANES; i++)
            for (int call = 0; call < CALLS; call++)
                MUST(gms_gemm(test_context(), &trials[i]->problem, streams[i]));
    }
    for (int i = 0; i < LANES; i++) {
        MUST(gms_synchronize(test_context(), streams[i]));
        trial_check(trials[i], i < GRAPHS ? "a graph" : "calls beside graphs");
        if (i < GRAPHS)
            MUST_DRIVER(gpu()->cuGraphExecDestroy(executables[i]));
        trial_destroy(trials[i]);
    }
}

Test(graphs, each_replay_reads_the_groups_anew)
{
    static const int32_t captured[] = {5, 5, 275}, replayed[] = {200, 201, 300};
    recipe r = aligned_recipe(recipe_of(SAME_TYPES(GMS_BF16), "TN", 136, 300, 200));
    r.batch = COUNT(replayed);
    r.group_axis = GMS_AXIS_N;
    r.group_ends = replayed;
    trial *t = trial_create(r);
    void *stream = new_stream(), *ends = (void *)t->problem.group_ends;
    MUST(gms_upload(test_context(), ends, captured, sizeof captured));
    void *executable = capture(&t->problem, 1, stream);
    MUST_DRIVER(gpu()->cuGraphLaunch(executable, stream));
    MUST(gms_synchronize(test_context(), stream));

    trial_reset(t);
    MUST(gms_upload(test_context(), ends, replayed, sizeof replayed));
    MUST_DRIVER(gpu()->cuGraphLaunch(executable, stream));
    MUST(gms_synchronize(test_context(), stream));
    trial_check(t, "a replay");
    MUST_DRIVER(gpu()->cuGraphExecDestroy(executable));
    trial_destroy(t);
}
