/* Compiled once for each architecture, with its target.h. */
#include "calls.h"

_Static_assert(TARGET_SHARED_BYTES_PER_BLOCK <= SIM_MAX_SHARED_BYTES &&
                   TARGET_THREADS_PER_BLOCK <= SIM_MAX_THREADS &&
                   TARGET_BLOCKS_PER_CLUSTER <= SIM_MAX_CLUSTER,
               "the architecture's limits exceed the simulator's: raise those in gpu/grid.h");

const sim_target sim_gpu = {.arch = TARGET_ARCH,
                            .gpu = TARGET_GPU,
                            .shared_bytes_per_block = TARGET_SHARED_BYTES_PER_BLOCK,
                            .shared_bytes_per_sm = TARGET_SHARED_BYTES_PER_SM,
                            .shared_bytes_reserved = TARGET_SHARED_BYTES_RESERVED,
                            .threads_per_block = TARGET_THREADS_PER_BLOCK,
                            .threads_per_sm = TARGET_THREADS_PER_SM,
                            .blocks_per_cluster = TARGET_BLOCKS_PER_CLUSTER,
                            .has_dependent_launch = HAS_DEPENDENT_LAUNCH};
