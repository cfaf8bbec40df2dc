/* The kernels built into the library. The generator writes the table. */
#pragma once

#include "arch.h"

#include <gemmsmith/gemmsmith.h>

typedef struct gms_loop gms_loop;

typedef struct gms_kernel {
    gms_kernel_info info;
    const gms_arch *arch;
    const gms_loop *loop;
    gms_math math;              /* that a task must ask for, unless it is the default */
    bool portable;              /* it also runs on later GPUs than its target */
    bool sized_at_launch;       /* it makes do with less shared memory than `info` gives */
    const unsigned char *image; /* the compressed code object */
} gms_kernel;

/* GEMM kernels come first; pack and reduce kernels follow. */
extern const gms_kernel gms_kernels[];
extern const int gms_kernel_total, gms_gemm_kernel_total;

/* The GEMM kernel whose name is the first `length` characters of `name`, or NULL. */
const gms_kernel *gms_find_kernel(const char *name, size_t length);

/* The text of the architectures' cost files. */
extern const char gms_built_in_costs[];
