/* The host's time for one gms_gemm beyond that of as many empty launches, and the time to a first result.
 * Needs a GPU; docs/performance.md has the method. */
#include <cuda.h>
#include <gemmsmith/gemmsmith.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { CALLS = 100, ROUNDS = 21, SIDE = 4096, WORKSPACE_BYTES = 1 << 28 };

static const char EMPTY_KERNEL[] = ".version 7.0\n.target sm_70\n.address_size 64\n.entry empty() { ret; }\n";

typedef struct bench {
    gms_context *gms;
    CUstream stream;
    CUfunction empty;
    void *a, *b, *d, *workspace;
} bench;

static void must(int status)
{
    if (status != 0) {
        fprintf(stderr, "a call failed with status %d: %s\n", status, gms_last_error());
        exit(1);
    }
}

static double now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static gms_problem product(const bench *b, int64_t m, int64_t n)
{
    gms_problem problem =
        gms_product(gms_row_major(b->a, GMS_BF16, m, SIDE, SIDE),
                    gms_col_major(b->b, GMS_BF16, SIDE, n, SIDE), gms_col_major(b->d, GMS_BF16, m, n, m));
    problem.workspace = b->workspace;
    problem.workspace_bytes = WORKSPACE_BYTES;
    return problem;
}

/* Queues too few calls to fill the driver's queue, so that the GPU's speed plays no part. */
static double extra_us(const bench *b, const gms_problem problems[CALLS])
{
    double start = now_us();
    for (int i = 0; i < CALLS; i++)
        must(gms_gemm(b->gms, &problems[i], b->stream));
    const double gemm_us = now_us() - start;
    must(cuStreamSynchronize(b->stream));

    int launches = 0;
    for (int i = 0; i < CALLS; i++) {
        gms_plan *plan;
        gms_variant_info variant;
        must(gms_plan_create(b->gms, &problems[i], &plan));
        must(gms_plan_describe(plan, &variant));
        gms_plan_destroy(plan);
        launches += variant.launches;
    }
    start = now_us();
    for (int i = 0; i < launches; i++)
        must(cuLaunchKernel(b->empty, 1, 1, 1, 1, 1, 1, 0, b->stream, NULL, NULL));
    const double empty_us = now_us() - start;
    must(cuStreamSynchronize(b->stream));
    return (gemm_us - empty_us) / CALLS;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* `shapes` of 1 repeats a product; more make every call's shape new, with n up to that many. */
static void report(const bench *b, const char *what, int64_t n, int shapes)
{
    static gms_problem problems[CALLS];
    double us[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < CALLS; i++)
            problems[i] = shapes == 1 ? product(b, SIDE, n)
                                      : product(b, SIDE - 8 * round, n + (int64_t)i * shapes / CALLS);
        us[round] = extra_us(b, problems);
    }
    qsort(us, ROUNDS, sizeof *us, ascending);
    printf("%-40s %6.2f us a call\n", what, us[ROUNDS / 2]);
}

int main(void)
{
    bench b;
    CUcontext context;
    CUmodule module;
    must(cuInit(0));
    must(cuDevicePrimaryCtxRetain(&context, 0));
    must(cuCtxSetCurrent(context));
    must(cuStreamCreate(&b.stream, CU_STREAM_NON_BLOCKING));
    must(cuModuleLoadData(&module, EMPTY_KERNEL));
    must(cuModuleGetFunction(&b.empty, module, "empty"));
    void **buffers[] = {&b.a, &b.b, &b.d, &b.workspace};
    for (size_t i = 0; i < sizeof buffers / sizeof *buffers; i++)
        must(cuMemAlloc((CUdeviceptr *)buffers[i], WORKSPACE_BYTES));

    const gms_problem first = product(&b, SIDE, SIDE);
    const double start = now_us();
    must(gms_open(&b.gms, NULL));
    must(gms_gemm(b.gms, &first, b.stream));
    must(cuStreamSynchronize(b.stream));
    printf("%-40s %6.2f ms\n", "gms_open and the first GEMM", (now_us() - start) / 1e3);

    must(gms_preload(b.gms, NULL));
    report(&b, "repeated 4096x16x4096", 16, 1);
    report(&b, "repeated 4096x1000x4096", 1000, 1);
    report(&b, "every shape new, n from 1 to 100", 1, CALLS);
    report(&b, "every shape new, n from 101 to 4100", 101, 4000);
    gms_close(b.gms);
    return 0;
}
