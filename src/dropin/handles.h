/* cuBLAS has no call that tells a handle's workspace, so the drop-in watches those that change it. */
#pragma once

#include "serve.h"

workspace workspace_of(const void *handle);
