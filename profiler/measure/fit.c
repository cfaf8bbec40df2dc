/* Damped least squares on logarithms, one kernel at a time. Only the ranking matters, so variants near
 * their problem's best count most, and an error that all of a problem's variants share counts little. */
#include "fit.h"
#include "layout.h"

#include "selection/costs.h"
#include "selection/search.h"

#include <stdlib.h>

enum { N = GMS_COST_CONSTANTS, ROUNDS = 5, STEPS = 8 };

static const double PULL_TO_GUESS = 2e-3; /* holds the constants that the timings say little about */
static const double OUTLIER = 0.08;       /* larger errors count linearly */
static const double SHARED_ERROR = 0.7;   /* the part of a problem's mean error that is forgiven */

typedef struct problem {
    gms_task task;
    gms_search search;
    text name;
    double best_us, offset;
    int first, count; /* of its timings */
} problem;

typedef struct sample {
    problem *problem;
    gms_variant variant;
    double us;
} sample;

struct timings {
    gms_context *gms;
    problem **problems;
    sample *samples;
    int problem_count, sample_count;
};

timings *create_timings(gms_context *gms)
{
    timings *all = allocate(1, sizeof *all);
    all->gms = gms;
    return all;
}

void free_timings(timings *all)
{
    for (int i = 0; i < all->problem_count; i++)
        free(all->problems[i]);
    free((void *)all->problems);
    free(all->samples);
    free(all);
}

void add_problem(timings *all, const spec *spec)
{
    problem *added = allocate(1, sizeof *added);
    gms_problem placeholder;
    must(placeholder_problem(spec, &placeholder));
    must(gms_make_task(&placeholder, all->gms->device->info.sm_count, &added->task));
    gms_start_search(&added->search, all->gms, &added->task);
    added->name = spec_as_flags(spec);
    added->best_us = INFINITY;
    added->first = all->sample_count;
    all->problems = (problem **)reallocate((void *)all->problems, all->problem_count + 1, sizeof(problem *));
    all->problems[all->problem_count++] = added;
}

void add_timing(timings *all, const char *variant, double us)
{
    sample added = {.problem = all->problems[all->problem_count - 1], .us = us};
    bool has_options;
    gms_route route;
    if (gms_parse_variant(variant, &added.variant, &has_options) != GMS_OK ||
        gms_weigh_variant(&added.problem->search, &added.variant, &route))
        return;
    added.problem->best_us = fmin(added.problem->best_us, us);
    added.problem->count++;
    all->samples = reallocate(all->samples, all->sample_count + 1, sizeof added);
    all->samples[all->sample_count++] = added;
}

/* ---- Errors ---- */

static double predicted_us(const sample *sample)
{
    gms_route route;
    gms_weigh_variant(&sample->problem->search, &sample->variant, &route);
    return route.predicted_us;
}

/* A slow variant matters too, if the model takes it for a quick one. */
static double weight_of(const sample *sample, double predicted)
{
    const double nearness =
        sample->problem->best_us / fmin(sample->us, predicted / exp(sample->problem->offset));
    return pow(fmin(nearness, 1), 4) + 0.002;
}

static double error_of(const sample *sample)
{
    return log(predicted_us(sample) / sample->us) - sample->problem->offset;
}

static void update_offsets(timings *all)
{
    for (int i = 0; i < all->problem_count; i++) {
        problem *problem = all->problems[i];
        double sum = 0, weights = 0;
        for (const sample *s = all->samples + problem->first;
             s < all->samples + problem->first + problem->count; s++) {
            const double weight = weight_of(s, INFINITY);
            sum += weight * log(predicted_us(s) / s->us);
            weights += weight;
        }
        problem->offset = weights > 0 ? SHARED_ERROR * sum / weights : 0;
    }
}

model_quality judge_model(timings *all)
{
    model_quality quality = {.timings = all->sample_count};
    double weights = 0;
    for (int i = 0; i < all->problem_count; i++) {
        const problem *problem = all->problems[i];
        double lowest = INFINITY, picked_us = 0;
        for (const sample *s = all->samples + problem->first;
             s < all->samples + problem->first + problem->count; s++) {
            const double predicted = predicted_us(s), weight = weight_of(s, INFINITY);
            quality.error += weight * pow(log(predicted / s->us), 2);
            weights += weight;
            picked_us = predicted < lowest ? s->us : picked_us;
            lowest = fmin(lowest, predicted);
        }
        if (problem->count > 0)
            add_ratio(&quality.pick, problem->best_us / picked_us, problem->name.chars);
    }
    quality.error = sqrt(quality.error / weights);
    return quality;
}

/* ---- One kernel ---- */

typedef struct fitting {
    const sample **samples;
    double *weights;
    int count;
    float *costs, guesses[N];
} fitting;

static double loss_of(const fitting *f)
{
    double loss = 0;
    for (int i = 0; i < f->count; i++) {
        const double error = fabs(error_of(f->samples[i]));
        loss += f->weights[i] * (error < OUTLIER ? error * error : OUTLIER * (2 * error - OUTLIER));
    }
    for (int j = 0; j < N; j++)
        loss += f->guesses[j] > 0 ? PULL_TO_GUESS * pow(log((double)f->costs[j] / f->guesses[j]), 2) : 0;
    return loss;
}

/* The normal equations, with the right-hand side as column N. */
static void linearise(const fitting *f, double equations[N][N + 1])
{
    static const float NUDGE = 1.01F;
    for (int j = 0; j < N; j++) {
        memset(equations[j], 0, sizeof equations[j]);
        equations[j][j] = PULL_TO_GUESS;
        equations[j][N] = f->guesses[j] > 0 ? PULL_TO_GUESS * log((double)f->guesses[j] / f->costs[j]) : 0;
    }
    for (int i = 0; i < f->count; i++) {
        const double error = error_of(f->samples[i]), weight = f->weights[i] * fmin(1, OUTLIER / fabs(error));
        double slopes[N + 1] = {[N] = -error};
        for (int j = 0; j < N; j++) {
            const float cost = f->costs[j];
            f->costs[j] *= NUDGE;
            slopes[j] = cost > 0 ? (error_of(f->samples[i]) - error) / logf(NUDGE) : 0;
            f->costs[j] = cost;
        }
        for (int j = 0; j < N; j++)
            for (int l = 0; l <= N; l++)
                equations[j][l] += weight * slopes[j] * slopes[l];
    }
}

/* The matrix is positive definite, so elimination needs no pivoting. */
static void solve(double equations[N][N + 1], double damping, double step[N])
{
    double rows[N][N + 1];
    memcpy(rows, equations, sizeof rows);
    for (int j = 0; j < N; j++)
        rows[j][j] += damping;
    for (int j = 0; j < N; j++)
        for (int other = 0; other < N; other++)
            for (int l = N; other != j && l >= j; l--)
                rows[other][l] -= rows[j][l] * rows[other][j] / rows[j][j];
    for (int j = 0; j < N; j++)
        step[j] = rows[j][N] / rows[j][j];
}

static bool improve(const fitting *f)
{
    double equations[N][N + 1], step[N];
    float before[N];
    memcpy(before, f->costs, sizeof before);
    linearise(f, equations);
    const double loss = loss_of(f);
    for (int power = -3; power <= 2; power++) {
        solve(equations, pow(10, power), step);
        for (int j = 0; j < N; j++)
            f->costs[j] = before[j] * expf((float)fmax(-1, fmin(1, step[j])));
        if (loss_of(f) < loss)
            return true;
    }
    memcpy(f->costs, before, sizeof before);
    return false;
}

/* An f16 kernel runs like its bf16 twin, so the two share their timings and their constants. */
static const gms_kernel *model_for(const gms_kernel *kernel)
{
    const char *name = kernel->info.name, *type = strstr(name, "_f16_");
    if (!type)
        return kernel;
    const text twin = format_text("%.*s_b%s", (int)(type - name), name, type + 1);
    const gms_kernel *found = gms_find_kernel(twin.chars, strlen(twin.chars));
    return found ? found : kernel;
}

static void fit_kernel(timings *all, const gms_kernel *kernel)
{
    fitting f = {.samples = (const sample **)allocate(all->sample_count + 1, sizeof(sample *)),
                 .weights = allocate(all->sample_count + 1, sizeof(double)),
                 .costs = gms_costs_of(all->gms, kernel)};
    kernel->loop->guess_costs(kernel, f.guesses);
    for (const sample *s = all->samples; s < all->samples + all->sample_count; s++) {
        if (s->variant.kernel == kernel) {
            f.weights[f.count] = weight_of(s, predicted_us(s));
            f.samples[f.count++] = s;
        }
    }
    for (int step = 0; step < STEPS && f.count > 0 && improve(&f);)
        step++;
    free((void *)f.samples);
    free(f.weights);
}

/* Turns the timings of f16 problems into those of bf16 ones. */
static void pool_twins(timings *all)
{
    for (int i = 0; i < all->problem_count; i++) {
        problem *problem = all->problems[i];
        sample *first = all->samples + problem->first, *end = first + problem->count;
        bool has_twins = problem->task.gemm.a.type == GMS_F16;
        for (const sample *s = first; s < end; s++)
            has_twins &=
                s->variant.kernel->info.type != GMS_F16 || model_for(s->variant.kernel) != s->variant.kernel;
        if (!has_twins)
            continue;
        for (sample *s = first; s < end; s++)
            s->variant.kernel = model_for(s->variant.kernel);
        gms_gemm_args *gemm = &problem->task.gemm;
        gms_view *views[] = {&gemm->a, &gemm->b, &gemm->out.c, &gemm->out.d};
        for (int v = 0; v < COUNT_OF(views); v++)
            views[v]->type = views[v]->type == GMS_F16 ? GMS_BF16 : views[v]->type;
        gms_start_search(&problem->search, all->gms, &problem->task);
    }
}

void fit_costs(timings *all)
{
    pool_twins(all);
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < gms_gemm_kernel_total; i++) {
            show_progress("fitting: round %d of %d, kernel %d", round + 1, ROUNDS, i + 1);
            fit_kernel(all, &gms_kernels[i]);
        }
        update_offsets(all);
    }
    clear_progress();
    for (const gms_kernel *kernel = gms_kernels; kernel < gms_kernels + gms_gemm_kernel_total; kernel++)
        memmove(gms_costs_of(all->gms, kernel), gms_costs_of(all->gms, model_for(kernel)), N * sizeof(float));
    gms_selector_forget(all->gms->selector);
}
