/* The thin interface to a GPU driver. All but `enter` and `close` need the device entered. */
#pragma once

#include "arch.h"
#include "args/common.h"

typedef struct gms_device gms_device;

typedef struct gms_launch {
    void *function;
    uint32_t blocks, threads, shared_bytes;
    uint32_t cluster; /* blocks in a cluster; 1 for none */
    bool dependent;   /* may start before its predecessor on the stream ends */
    const void *args;
    size_t args_bytes;
} gms_launch;

/* A tensor of three dimensions, the first contiguous. Loads outside it give zeros. */
typedef struct gms_tensor {
    uint64_t address;
    uint32_t element_bytes;
    uint64_t extent[3];      /* in elements */
    uint64_t byte_stride[2]; /* of dimensions 1 and 2 */
    uint32_t box[3];         /* in elements; the last may be 0 for 1 */
    uint32_t swizzle_bytes;  /* 0, 32, 64 or 128 */
    bool as_tf32;            /* loads round f32 elements to the nearest tf32 */
    bool fetches_pairs;      /* a load brings two cache lines to L2 at a time */
} gms_tensor;

typedef struct gms_driver {
    void (*close)(gms_device *device); /* waits for queued work first */
    /* Makes the device current on this thread; `leave` restores what was. */
    gms_status (*enter)(gms_device *device, void **previous);
    void (*leave)(gms_device *device, void *previous);

    gms_status (*alloc)(gms_device *device, void **pointer, size_t bytes);
    gms_status (*free)(gms_device *device, void *pointer);
    gms_status (*upload)(gms_device *device, void *dst, const void *src, size_t bytes);
    gms_status (*download)(gms_device *device, void *dst, const void *src, size_t bytes);
    gms_status (*synchronize)(gms_device *device, void *stream);
    /* The private stream-ordered pool. Both may be captured in a graph. */
    gms_status (*pool_alloc)(gms_device *device, void **pointer, size_t bytes, void *stream);
    gms_status (*pool_free)(gms_device *device, void *pointer, void *stream);

    /* Loads one kernel and allows it `shared_bytes`. May be called while a stream is being captured. */
    gms_status (*load)(gms_device *device, const void *image, const char *name, uint32_t shared_bytes,
                       void **module, void **function);
    void (*unload)(gms_device *device, void *module);
    gms_status (*launch)(gms_device *device, const gms_launch *launch, void *stream);
    /* These two are NULL under HIP. How many clusters of this launch the GPU holds at once. */
    gms_status (*resident_clusters)(gms_device *device, const gms_launch *launch, int *count);
    gms_status (*encode_tensor)(gms_device *device, const gms_tensor *tensor, gms_tensor_map *map);
} gms_driver;

struct gms_device {
    const gms_driver *driver;
    gms_device_info info;
    void *library; /* the driver's dlopen handle, where the profiler and tests find its other functions */
    int ordinal;
    bool is_hip;
    const gms_arch *simulates; /* NULL for a real GPU */
    uint32_t shared_bytes_per_block, l2_bytes;
    uint32_t most_blocks; /* in a grid */
};

enum { GMS_WORKSPACE_ALIGNMENT = 256 };

/* Opens the device that gms_open's argument names. */
gms_status gms_device_open(const char *name, gms_device **device);

gms_status gms_host_open(gms_device **device);

/* These open GPU `ordinal` (-1: the current one) of the driver in `library`: a simulator, or NULL for the
 * real one. */
gms_status gms_cuda_open(const char *library, int ordinal, gms_device **device);
gms_status gms_hip_open(const char *library, int ordinal, gms_device **device);

/* Whether the process has loaded HIP already. */
bool gms_hip_is_loaded(void);
