/* The variants that a test should run a problem on. */
#pragma once

#include "device.h"

typedef struct variant_list {
    gms_variant_info *items; /* the caller frees it */
    int64_t count;
} variant_list;

#define FOR_EACH_VARIANT(variant, list)                                                                      \
    for (const gms_variant_info *(variant) = (list).items; (variant) < (list).items + (list).count;          \
         (variant)++)

variant_list all_variants(const gms_problem *problem);

/* One variant of each kind: each mix of loop, schedule, multicast, options and packing, with some
 * options that only a pin reaches. Successive calls pick different ones, so a test meets many kernels. */
variant_list variant_of_each_kind(const gms_problem *problem);
variant_list variant_of_each_kind_seeded(const gms_problem *problem, uint64_t *random);

/* The best variant whose name matches a shell pattern. There must be one. */
gms_variant_info variant_matching(const gms_problem *problem, const char *pattern);

/* What a plan for the problem would run. */
gms_variant_info planned_variant(const gms_problem *problem);

gms_kernel_info kernel_of_variant(const char *name);

/* The problem with a variant pinned. */
static inline gms_problem pinned_to(gms_problem problem, const char *variant)
{
    problem.kernel = variant;
    return problem;
}
