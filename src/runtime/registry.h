/* The process's kernels: those built into the library, then those of packs. The generator writes the same
 * kind of table for both. A kernel is never removed, and never moves. */
#pragma once

#include "arch.h"

#include <gemmsmith/gemmsmith.h>

typedef struct gms_loop gms_loop;
typedef struct gms_kernel_table gms_kernel_table;
typedef struct gms_pack_epilogue gms_pack_epilogue;

enum { GMS_MOST_PACKS = 64, GMS_MOST_PACK_KERNELS = 1024 };

typedef struct gms_kernel {
    gms_kernel_info info;
    gms_math math;              /* that a task must ask for, unless it is the default */
    bool portable;              /* it also runs on later GPUs than its target */
    bool sized_at_launch;       /* it makes do with less shared memory than `info` gives */
    bool grouped;               /* it runs only grouped products */
    bool plain_only;            /* it has no registers for a fused epilogue */
    bool listed;                /* it runs a list of products; one alone only if it is pinned */
    const unsigned char *image; /* the compressed code object */
    /* The rest is set when its table is registered. */
    const gms_kernel_table *table;
    const gms_arch *arch;
    const gms_loop *loop; /* NULL for a support kernel */
    uint64_t pack_bit;    /* its pack's, in gms_context.packs; 0 if it is built in */
    int slot;             /* in gms_context.loaded */
} gms_kernel;

struct gms_kernel_table {
    /* Every version of the library finds these two here. */
    int32_t version[3];
    uint64_t interface; /* a hash of this header and of the kernels' arguments */

    const char *name; /* of a pack; NULL for the built-in table */
    const gms_kernel *kernels;
    int count;
    const char *costs;                 /* the text of a cost file */
    const gms_pack_epilogue *epilogue; /* that all its kernels have, or NULL */
};

extern const gms_kernel_table gms_built_in_table;
extern const gms_loop *const gms_loops[]; /* ends with NULL */

/* The GEMM kernels, and the others, such as pack and reduce. Together they never exceed the room. */
extern gms_kernel gms_kernels[], gms_support_kernels[];
extern _Atomic int gms_gemm_kernel_total, gms_support_kernel_total;
extern const int gms_kernel_room;

/* Adds the kernels whose architecture the library has. They must fit, and only one thread may add. */
void gms_register_table(const gms_kernel_table *table, uint64_t pack_bit);

/* The GEMM kernel whose name is the first `length` characters of `name`, or NULL. */
const gms_kernel *gms_find_kernel(const char *name, size_t length);
