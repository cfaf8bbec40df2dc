/* The entry points that only CUDA has. */
#pragma once

#include "cuda_api.h"
#include "driver/calls.h"

CUDA_FUNCTIONS(DECLARE_EXPORT)
