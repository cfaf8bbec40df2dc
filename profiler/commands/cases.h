/* The problems on which `verify` tries a kernel. They depend only on the kernel's row in the registry, never
 * on the device. */
#pragma once

#include "input/spec.h"
#include "registry.h"

enum { MOST_MIXES = 128 };

typedef struct mix {
    gms_type a, b, d;
} mix;

/* A kernel, and the types that it takes. */
typedef struct subject {
    const gms_kernel *kernel;
    mix mixes[MOST_MIXES];
    int mix_count;
} subject;

subject subject_of(const gms_kernel_info *info);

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
int case_forms(const subject *subject);
test_case draw_case(const subject *subject, int index, int form);

/* Seeds for what must be the same on every device. */
uint64_t hash_name(const char *name);
