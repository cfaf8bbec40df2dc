/* The problems on which `verify` tries a kernel. They depend only on the kernel's row in the registry, never
 * on the device. */
#pragma once

#include "input/spec.h"

typedef struct test_case {
    const char *purpose;
    spec spec;
    bool swapped; /* it is sized for the kernel's ":swap" variants */
    int variants; /* to try on it */
} test_case;

/* Each round has the same purposes, with other sizes, types and layouts. */
int cases_per_round(void);

/* A kernel may serve only some layouts and types, so a case has many forms: the same sizes with another mix
 * of those. Try them in order until one applies. */
int case_forms(const gms_kernel_info *kernel);
test_case draw_case(const gms_kernel_info *kernel, int index, int form);

/* Seeds for what must be the same on every device. */
uint64_t hash_name(const char *name);
