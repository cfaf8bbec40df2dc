/* What the driver's side of the simulator asks of the GPU's side. One call at a time. */
#pragma once

#include "primitives.h"

enum {
    SIM_MAX_THREADS = 1024,
    SIM_MAX_LANES = 64,
    SIM_MAX_CLUSTER = 8,
    SIM_MAX_SHARED_BYTES = 232448,
    SIM_RESERVED_SHARED_BYTES = 1024, /* the system's, in front of each block's own */
    SIM_REGISTERS = 65536,
    SIM_MESSAGE_BYTES = 768,
    SIM_POISON = 0xFF /* repeated, it is a NaN in every floating type */
};

typedef struct sim_grid {
    const sim_kernel *kernel;
    const void *args;
    uint32_t blocks, threads, cluster, shared_bytes;
    bool dependent;
    int device;
    uint64_t seed; /* of the order of blocks and warps; 0 runs them in turn */
} sim_grid;

/* Runs a legal launch to its end and returns NULL, or to its first fault and returns the report. */
const char *sim_run_grid(const sim_grid *grid);

/* The contents of a gms_tensor_map. Sizes along x are in bytes. */
typedef struct sim_tensor {
    uint64_t signature;
    uint64_t address;
    uint64_t extent[3], stride[3];
    uint32_t box[3];
    uint32_t element_bytes, swizzle;
    bool as_tf32;
} sim_tensor;

#define SIM_TENSOR_SIGNATURE 0x726F736E65546D53ULL
