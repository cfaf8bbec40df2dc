/* Where a call without workspace of its own gets some. */
#pragma once

#include "context.h"

/* Stream-ordered workspace from the caller's allocator or the pool, aligned to 256 bytes. The device
 * must be entered. */
gms_status gms_take_workspace(gms_context *gms, size_t bytes, void *stream, void **workspace);
gms_status gms_return_workspace(gms_context *gms, void *workspace, void *stream);
