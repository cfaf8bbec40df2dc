/* gemmsmith_user STEP...: a program that links the library. A step is MxCALLS, "plan", "kill", or "fork",
 * after which only a child in another folder goes on. */
#include <gemmsmith/gemmsmith.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static _Alignas(16) float a[64], b[16], d[64];

static gms_problem product_at(const float *first, int64_t m)
{
    return gms_product(gms_row_major(first, GMS_F32, m, 4, 4), gms_row_major(b, GMS_F32, 4, 4, 4),
                       gms_row_major(d, GMS_F32, m, 4, 4));
}

static void multiply(gms_context *gms, const char *step)
{
    char *end;
    const int64_t m = strtol(step, &end, 10);
    const gms_problem problem = product_at(a, m);
    for (long calls = strtol(end + 1, NULL, 10); calls > 0; calls--)
        if ((gms_gemm(gms, &problem, NULL) == GMS_OK) != (m >= 0))
            abort();
}

/* Runs a plan, which has little workspace, on a better address than it was made for. */
static bool run_moved_plan(gms_context *gms)
{
    gms_problem problem = product_at(a + 1, 2);
    problem.workspace_bytes = 4096;
    gms_plan *plan;
    const bool ran = gms_plan_create(gms, &problem, &plan) == GMS_OK &&
                     gms_plan_run(plan, &(gms_pointers){.a = a}, NULL) == GMS_OK;
    gms_plan_destroy(plan);
    return ran;
}

int main(int count, char **steps)
{
    gms_context *gms;
    if (gms_open(&gms, "host") != GMS_OK)
        return EXIT_FAILURE;
    int status = 0;
    for (int i = 1; i < count && status == 0; i++) {
        if (strcmp(steps[i], "kill") == 0)
            status = raise(SIGKILL);
        else if (strcmp(steps[i], "plan") == 0)
            status = !run_moved_plan(gms);
        else if (strcmp(steps[i], "fork") != 0)
            multiply(gms, steps[i]);
        else if (fork() == 0)
            status = chdir("/");
        else if (wait(&status) > 0)
            break;
    }
    gms_close(gms);
    return status != 0;
}
