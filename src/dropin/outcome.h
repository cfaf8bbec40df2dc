/* What became of a call, and the counts of each. */
#pragma once

#include "blas_api.h"

#include <stdbool.h>

typedef enum outcome {
    SERVED,
    FAILED, /* the output may be partly written, so cuBLAS cannot start again */
    /* Why a call is passed on to cuBLAS. */
    PASS_ARGUMENTS,
    PASS_EMPTY,
    PASS_TYPES,
    PASS_EXCLUDED,
    PASS_MODE,
    PASS_SCALARS,
    PASS_ATTRIBUTE,
    PASS_LAYOUT,
    PASS_EPILOGUE,
    PASS_SCALES,
    PASS_NO_CONTEXT,
    PASS_NO_DEVICE,
    PASS_SLOWER,
    PASS_REFUSED,
    PASS_RUN,
    OUTCOMES
} outcome;

/* Sets gms_last_error to the details of a reason, and returns the reason. Every one but SERVED has them. */
#define BECAUSE(reason, ...) (gms_fail(GMS_ERROR_UNSUPPORTED, __VA_ARGS__), (reason))

#define UNLESS_PASSED(step)                                                                                  \
    do {                                                                                                     \
        const outcome outcome_ = (step);                                                                     \
        if (outcome_ != SERVED)                                                                              \
            return outcome_;                                                                                 \
    } while (0)

/* Counts a call of `function`, which is a literal. True if cuBLAS must run it; otherwise sets `status`. */
bool passes_on(const char *function, outcome result, blas_status *status);
