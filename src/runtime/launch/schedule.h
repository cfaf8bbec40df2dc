/* The host's half of the tile scheduler: deals tiles to workers, and adds up what they split. */
#pragma once

#include "args/scheduler.h"
#include "loop.h"

/* What one worker computes at a time, and how many workers the GPU runs at once. */
typedef struct gms_tiling {
    int32_t tile_m, tile_n, tile_k;
    int32_t workers;
} gms_tiling;

/* The counts of a schedule: enough for a prediction, and quick to find. */
typedef struct gms_deal {
    int64_t tiles_m, tiles_n, tiles, k_blocks; /* with groups, the most that there can be */
    int64_t workers;                           /* to launch */
    int64_t whole_tiles;                       /* the rest are cut along k into `shares` runs */
    int64_t shares;
} gms_deal;

gms_deal gms_deal_tiles(const gms_job *job, gms_tiling tiling);

/* Why the deal cannot run (too many tiles, more parts than k blocks, nothing to stream), or NULL. */
const char *gms_refuse_deal(const gms_job *job, const gms_deal *deal);

/* What the busiest worker does, if `parts` blocks share each of its tiles, and what passes through slots. */
typedef struct gms_load {
    float whole_tiles, k_blocks;
    float slot_megabytes;
} gms_load;

gms_load gms_load_of(const gms_job *job, gms_tiling tiling, const gms_deal *deal, int32_t parts);

/* The raster band that a job without one gets. */
int64_t gms_default_band(gms_tiling tiling, const gms_deal *deal);

/* Whether neighbours in memory are neighbours in a row of D, rather than in a column. */
bool gms_runs_along_n(const gms_gemm_args *gemm);

gms_needs gms_deal_needs(const gms_job *job, gms_tiling tiling, const gms_deal *deal);
gms_schedule_args gms_schedule_of(const gms_job *job, gms_tiling tiling, const gms_deal *deal,
                                  uint64_t workspace);

/* Finishes the tiles that went to workspace slots; does nothing if none did. */
gms_status gms_launch_reduce(gms_context *gms, const gms_job *job, const gms_schedule_args *schedule,
                             void *stream);
