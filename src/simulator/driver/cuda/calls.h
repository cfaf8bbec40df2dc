/* The entry points that only CUDA has. */
#pragma once

#include "device/cuda_api.h"
#include "driver/calls.h"

CUDA_FUNCTIONS(DECLARE_EXPORT)
