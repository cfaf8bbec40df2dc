/* A mock GEMM computes nothing. It prints its name and arguments, and returns MOCK_STATUS. */
#pragma once

#include "blas_api.h"

#include <gemmsmith/gemmsmith.h>
#include <stdio.h>

enum { MOCK_STATUS = 77, MOCK_INVALID_VALUE = 7 };

/* An attribute of a matmul descriptor that only a later cuBLASLt has. */
enum { MOCK_FUTURE_ATTRIBUTE = 60 };

#define PRINT_ARGUMENT(type, name) printf(" %lld", (long long)(name));
