/* What the short examples share. */
#pragma once

#include <gemmsmith/gemmsmith.h>
#include <stdio.h>
#include <stdlib.h>

enum { LARGEST_ARRAY_BYTES = 256 };

static inline void check(gms_status status)
{
    if (status != GMS_OK) {
        fprintf(stderr, "%s\n", gms_last_error());
        exit(EXIT_FAILURE);
    }
}

/* A few numbers, converted to `type`, in device memory. */
static inline void *on_device(gms_context *gms, gms_type type, const double *values, int count)
{
    unsigned char staged[LARGEST_ARRAY_BYTES] = {0};
    void *device;
    check(gms_from_doubles(staged, type, values, count));
    check(gms_alloc(gms, &device, sizeof staged));
    check(gms_upload(gms, device, staged, sizeof staged));
    return device;
}

/* Runs a problem whose D is compact and came from on_device, and prints D. Returns whether it is as expected.
 */
static inline int run(gms_context *gms, const char *title, const gms_problem *problem, const double *expected,
                      int count)
{
    unsigned char staged[LARGEST_ARRAY_BYTES];
    double results[LARGEST_ARRAY_BYTES];
    check(gms_gemm(gms, problem, NULL));
    check(gms_download(gms, staged, problem->d.data, sizeof staged));
    check(gms_to_doubles(results, staged, (gms_type)problem->d.type, count));
    int right = 1;
    printf("%s:", title);
    for (int i = 0; i < count; i++) {
        printf(" %g", results[i]);
        right &= results[i] == expected[i];
    }
    puts(right ? "" : " (wrong)");
    return right;
}
