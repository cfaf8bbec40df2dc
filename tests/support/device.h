/* The device under test: $GEMMSMITH_DEVICE, which is the simulator unless it is set. */
#pragma once

#include "expect.h"

/* Opened on first use, and closed when the test ends. */
gms_context *test_context(void);

bool on_gpu(void);
int64_t test_sm_count(void);

/* Reports the test as skipped unless the device is a real GPU. */
void require_gpu(void);

/* Large cases shrink on the simulator. */
int64_t sized(int64_t for_gpu, int64_t for_simulator);

/* Never NULL. Host memory is zeroed. */
void *host_memory(int64_t bytes);
void *device_memory(int64_t bytes);
void *device_copy_of(const void *data, int64_t bytes);
void device_free(const void *memory);

/* From now on, this thread's device memory comes from one block while that has room. A GPU's driver takes
 * longer to allocate than a small case takes to run. 0 gives the block back. */
void use_arena(int64_t bytes);

void device_fill(void *device, int byte, int64_t bytes);
bool device_holds(const void *device, const void *expected, int64_t bytes);
