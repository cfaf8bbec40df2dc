/* A made-up AMD GPU, so that a build with no AMD target still tests the HIP driver. */
#pragma once

#define TARGET_ARCH "wave64"
#define TARGET_GPU "gfx999"
#define TARGET_LANES 64
#define HAS_DEPENDENT_LAUNCH 0
#define TARGET_SHARED_BYTES_PER_BLOCK 65536
#define TARGET_SHARED_BYTES_PER_SM 65536
#define TARGET_SHARED_BYTES_RESERVED 0
#define TARGET_THREADS_PER_BLOCK 1024
#define TARGET_THREADS_PER_SM 2048
#define TARGET_BLOCKS_PER_CLUSTER 1
