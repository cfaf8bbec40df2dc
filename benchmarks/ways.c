/* Times a table's problems through each way into the library, beside cuBLAS's default call, and writes CSV.
 * Under `gemmsmith run` the last column is the drop-in; otherwise it is cuBLAS again.
 * Needs a GPU; docs/performance.md has the method. */
#include "input/sweep.h"
#include "measure/gpu.h"
#include "measure/peer.h"

#include <stdlib.h>
#include <time.h>

enum { SAMPLE_US = 600, MOST_CALLS = 100, SAMPLES = 3 };

static gms_plan *plan;

static gms_status call_with_pool(const contender *contender, const trial *trial, int set)
{
    (void)contender;
    gms_problem problem = trial_problem(trial, set);
    problem.workspace = NULL;
    return gms_gemm(trial->rig->gms, &problem, trial->rig->stream);
}

static gms_status call_plan(const contender *contender, const trial *trial, int set)
{
    (void)contender;
    const gms_problem problem = trial_problem(trial, set);
    const gms_pointers pointers = {.a = problem.a.data, .b = problem.b.data, .d = (void *)problem.d.data};
    return gms_plan_run(plan, &pointers, trial->rig->stream);
}

/* The least of a few samples, each of back-to-back calls on a stream or in a graph. */
static double time_calls(trial *trial, const contender *way, int calls, bool in_graph)
{
    gpu *gpu = trial->rig->gpu;
    double least_us = INFINITY;
    for (int sample = 0; sample < SAMPLES; sample++) {
        (in_graph ? begin_graph : start_clock)(gpu);
        for (int i = 0; i < calls; i++)
            must(way->call(way, trial, trial->next_set = (trial->next_set + 1) % trial->sets));
        if (in_graph) {
            void *graph = end_graph(gpu);
            time_graph(gpu, graph);
            destroy_graph(gpu, graph);
        } else {
            stop_clock(gpu);
            must(gms_synchronize(trial->rig->gms, trial->rig->stream));
        }
        const double us = clock_microseconds(gpu);
        least_us = fmin(least_us, us);
        nanosleep(&(struct timespec){.tv_nsec = (long)fmin(us * 1e3, 1e8)}, NULL);
    }
    return least_us / calls;
}

static void print_time(trial *trial, contender way, int calls, bool in_graph)
{
    const bool is_right = way.call && check_contender(trial, &way).outcome == OUTCOME_RIGHT;
    printf(is_right ? ",%.2f" : ",", is_right ? time_calls(trial, &way, calls, in_graph) : 0);
}

static void print_peer_time(trial *trial, struct peer **peer, bool preloaded, int calls)
{
    trial->rig->peer = *peer;
    trial->rig->method.preloaded_peer = preloaded;
    const peer_calls peers = list_peer_calls(trial);
    *peer = trial->rig->peer;
    print_time(trial, peers.planar ? (contender){0} : peers.at[0], calls, false);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        die(EXIT_USAGE, "usage: ways SUITE.csv");
    csv_table table = read_csv(argv[1]);
    rig rig = open_rig("cuda");
    must(gms_preload(rig.gms, NULL));
    struct peer *cublas = NULL, *preloaded = NULL;
    puts("name,graph_us,workspace_us,pool_us,plan_us,cublas_us,dropin_us");
    for (int row = 0; row < table.row_count; row++) {
        const spec spec = spec_of_row(&table, row);
        trial trial;
        gms_variant_info pick;
        must(set_up_trial(&rig, &spec, true, &trial));
        const gms_problem problem = trial_problem(&trial, 0);
        must(gms_plan_create(rig.gms, &problem, &plan));
        must(gms_plan_describe(plan, &pick));
        const int calls = (int)fmin(MOST_CALLS, 1 + ceil(SAMPLE_US / pick.predicted_us));

        printf("%s", csv_cell_or(&table, row, "name", "-"));
        print_time(&trial, unpinned_contender(&pick), calls, true);
        print_time(&trial, unpinned_contender(&pick), calls, false);
        print_time(&trial, (contender){.call = call_with_pool}, calls, false);
        print_time(&trial, (contender){.call = call_plan}, calls, false);
        print_peer_time(&trial, &cublas, false, calls);
        print_peer_time(&trial, &preloaded, true, calls);
        puts("");
        gms_plan_destroy(plan);
    }
    close_peer(cublas);
    close_rig(&rig);
    free_csv(&table);
    return EXIT_DONE;
}
