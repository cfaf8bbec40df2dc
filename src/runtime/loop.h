/* What the host knows about a main loop: when its kernels apply, what they cost, and how to launch them.
 * Swapping operands, packing and panels happen before a loop sees the task. */
#pragma once

#include "context.h"
#include "integers.h"
#include "problem/task.h"

typedef enum gms_split {
    GMS_SPLIT_NONE,
    GMS_SPLIT_CLUSTER,   /* `parts` blocks of a cluster share each tile's k */
    GMS_SPLIT_WORKSPACE, /* `parts` workers share each tile of the last wave; a second kernel adds them */
    GMS_SPLIT_STREAM     /* the same, but all the workers share those tiles evenly */
} gms_split;

/* The choices that a kernel takes at run time. All zero is always the plain way to run it. */
typedef struct gms_options {
    gms_split split;
    int32_t parts;
    int32_t band;  /* the raster order's band, in tiles; 0 derives it */
    int32_t group; /* matrices that a block takes at once; 0 derives it */
} gms_options;

enum { GMS_MAX_OPTIONS = 32, GMS_COST_CONSTANTS = 28 };

/* One kernel on one task. */
typedef struct gms_job {
    const gms_context *context;
    const gms_kernel *kernel;
    const gms_task *task;
    gms_options options;
} gms_job;

typedef struct gms_needs {
    int64_t workspace_bytes;
    int32_t launches;
} gms_needs;

/* The form in which a kernel reads its operands. The pack step copies those that lie otherwise. */
typedef enum gms_feed {
    GMS_FEED_IN_PLACE,
    GMS_FEED_TMA,         /* whatever TMA can address; along k if under 16 bits */
    GMS_FEED_B_ALONG_K,   /* likewise */
    GMS_FEED_B_ALONG_N,   /* no kernel's own: groups of k need it of both operands */
    GMS_FEED_BF16_PIECES, /* A by TMA, and B always cut into pieces */
    GMS_FEED_F16_PIECES,
    GMS_FEEDS
} gms_feed;

/* Whether a loop's sums have the same bits in every tile, and so can serve batch invariance. */
typedef enum gms_invariance {
    GMS_NOT_INVARIANT,
    GMS_INVARIANT_UNSPLIT,
    GMS_INVARIANT_IN_CLUSTERS /* also when a cluster splits the k of real sums */
} gms_invariance;

struct gms_loop {
    const char *name;
    bool packs_operands;
    bool has_grouped_kernels;                   /* then only those run groups */
    gms_feed (*feed)(const gms_kernel *kernel); /* if it packs; NULL for GMS_FEED_TMA */
    gms_invariance invariance;                  /* simt, the last resort, need not say */
    uint32_t features;                          /* the gms_feature bits that it implements */

    /* Why the job cannot run, or NULL. The types already match the kernel's row. Must be quick. */
    const char *(*refuse)(const gms_job *job);

    /* Fills `options` with the sets worth weighing, and returns their count. The selector asks for the
     * `likely` ones, on every new shape; the profiler for all. */
    int (*list_options)(const gms_job *job, bool likely, gms_options options[GMS_MAX_OPTIONS]);

    /* A rough and hopeful time for the kernel's best variant, in a few nanoseconds: the selector weighs
     * only the most promising kernels in full. NULL if `likely` options are few enough to weigh them all. */
    float (*estimate)(const gms_job *job, const float costs[GMS_COST_CONSTANTS]);

    /* Microseconds for one call among back-to-back calls on cold operands. `gemmsmith calibrate` fits the
     * kernel's constants, all positive, starting from `guess_costs`; unused ones have a NULL name. */
    float (*predict)(const gms_job *job, const float costs[GMS_COST_CONSTANTS]);
    void (*guess_costs)(const gms_kernel *kernel, float costs[GMS_COST_CONSTANTS]);
    const char *cost_names[GMS_COST_CONSTANTS];

    gms_needs (*needs)(const gms_job *job);
    /* `workspace` is aligned to 256 bytes. */
    gms_status (*launch)(gms_context *gms, const gms_job *job, uint64_t workspace, void *stream);

    /* If it has kernels for lists: one product's arguments, which start with a gms_wgmma_args. */
    size_t args_bytes;
    gms_status (*fill_args)(gms_context *gms, const gms_job *job, uint64_t workspace, void *args);
};
