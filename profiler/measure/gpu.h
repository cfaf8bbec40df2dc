/* What the profiler needs of a real GPU beyond the library: a stream, its own kernels, graphs and a clock.
 * Every function dies if the driver fails. */
#pragma once

#include "cli.h"

typedef struct gpu gpu;

/* Makes the context's GPU current on this thread until it is closed. */
gpu *open_gpu(gms_context *gms, void **stream);
void close_gpu(gpu *gpu);

typedef enum check_kernel {
    CHECK_FILL,
    CHECK_COMPARE,
    CHECK_GATHER,
    CHECK_HOLD,
    CHECK_MULTIPLY,
    CHECK_FINISH,
    CHECK_KERNELS
} check_kernel;

/* The kernel's threads share out `work` items. */
void launch_check(gpu *gpu, check_kernel kernel, int64_t work, const void *args, size_t args_bytes);

/* The clock times what is queued between its start and stop. Read it once the stream is idle. */
void start_clock(gpu *gpu);
void stop_clock(gpu *gpu);
double clock_microseconds(gpu *gpu);

/* What is queued between these two becomes a graph. */
void begin_graph(gpu *gpu);
void *end_graph(gpu *gpu);
/* Runs a graph, waits for it, and returns its microseconds. */
double time_graph(gpu *gpu, void *graph);
void destroy_graph(gpu *gpu, void *graph);
