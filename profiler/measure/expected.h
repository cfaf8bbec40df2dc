/* The expected result of a trial: a value and a bound for each scalar of D. */
#pragma once

#include "reference.h"
#include "trial.h"

/* Fills the rig's BUFFER_EXPECTED: by the host's reference, or on a GPU by expect_on_gpu. */
gms_status compute_expected(const trial *trial);
void expect_on_gpu(const trial *trial, int64_t count);

expectation *expected_on_device(const trial *trial);
/* Whether the result must equal the expected one. */
bool is_exact(const trial *trial);
void split_into_parts(const trial *trial, gms_expected element, expectation *parts);
