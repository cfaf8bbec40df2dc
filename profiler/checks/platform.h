/* Lets the checks be written once, in CUDA's words, for NVIDIA's compiler, AMD's and the host's. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifndef __HIP__
#include <math.h>
#include <string.h>
#endif

#if defined(__CUDACC__) || defined(__HIP__)
#define ANYWHERE static __device__ inline
#else
#define ANYWHERE static inline
#endif

#ifdef __CUDACC__
#define COSINE __cosf /* cosf needs a stack, for large angles */
#else
#define COSINE cosf
#endif

#ifdef __HIP__ /* with neither ROCm's headers nor its libraries */
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#define __grid_constant__
#define __launch_bounds__(threads, blocks) __attribute__((amdgpu_flat_work_group_size(threads, threads)))

typedef struct grid_index {
    uint32_t x;
} grid_index;

#define threadIdx (grid_index{__builtin_amdgcn_workitem_id_x()})
#define blockIdx (grid_index{__builtin_amdgcn_workgroup_id_x()})
#define gridDim (grid_index{__builtin_amdgcn_grid_size_x() / CHECK_THREADS})

#define __syncthreads()                                                                                      \
    (__builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"), __builtin_amdgcn_s_barrier(),                    \
     __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup"))
#define atomicAdd(to, value) __hip_atomic_fetch_add(to, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT)
#define atomicMin(to, value) __hip_atomic_fetch_min(to, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT)

#define NAN __builtin_nan("")
#define INFINITY __builtin_inf()
#define memcpy __builtin_memcpy
#define min __builtin_elementwise_min
#define isnan __builtin_isnan
#define fabs __builtin_fabs
#define fmin __builtin_fmin
#define copysign __builtin_copysign
#define fmax __builtin_fmax
#define rint __builtin_rint
#define sqrtf __builtin_sqrtf
#define logf __builtin_logf
#define cosf __builtin_cosf

#define UNROLL_STEPS _Pragma("unroll 1") /* more would spill */
#else
#define UNROLL_STEPS _Pragma("unroll 4")
#endif
