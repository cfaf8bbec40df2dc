/* gemmsmith_user STEP...: a program that links the library. A step is MxCALLS, "kill", or "fork", after which
 * only a child in another folder goes on. */
#include <gemmsmith/gemmsmith.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void multiply(gms_context *gms, const char *step)
{
    static _Alignas(16) float a[64], b[16], d[64];
    char *end;
    const int64_t m = strtol(step, &end, 10);
    const gms_problem problem =
        gms_product(gms_row_major(a, GMS_F32, m, 4, 4), gms_row_major(b, GMS_F32, 4, 4, 4),
                    gms_row_major(d, GMS_F32, m, 4, 4));
    for (long calls = strtol(end + 1, NULL, 10); calls > 0; calls--)
        if ((gms_gemm(gms, &problem, NULL) == GMS_OK) != (m >= 0))
            abort();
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
