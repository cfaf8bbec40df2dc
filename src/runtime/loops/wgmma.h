/* What the wgmma loop's launcher and its cost model share. */
#pragma once

#include "args/wgmma.h"
#include "launch/schedule.h"

gms_tiling gms_wgmma_tiling(const gms_job *job);
/* The blocks of a cluster that share each tile's k; 1 if the job does not split so. */
int32_t gms_wgmma_k_parts(const gms_job *job);
bool gms_wgmma_is_ping_pong(const gms_kernel *kernel);
bool gms_wgmma_may_split_k(const gms_kernel *kernel);
/* Whether block scales, if any, stay the same through each k block. */
bool gms_wgmma_takes_scales(const gms_task *task);
bool gms_wgmma_fuses_by_chunks(const gms_task *task);
gms_wgmma_way_out gms_wgmma_way_out_of(const gms_job *job);

/* These also serve the loop for packed weights, whose `args_bytes` start with the wgmma loop's arguments. */
const char *gms_wgmma_refuse(const gms_job *job);
gms_needs gms_wgmma_needs(const gms_job *job);
gms_status gms_wgmma_fill_args(gms_context *gms, const gms_job *job, uint64_t workspace,
                               gms_wgmma_args *args);
gms_status gms_wgmma_launch(gms_context *gms, const gms_job *job, const gms_wgmma_args *args,
                            size_t args_bytes, void *stream);

int gms_wgmma_list_options(const gms_job *job, bool likely, gms_options options[GMS_MAX_OPTIONS]);
float gms_wgmma_estimate(const gms_job *job, const float costs[GMS_COST_CONSTANTS]);
float gms_wgmma_predict(const gms_job *job, const float costs[GMS_COST_CONSTANTS]);
/* For a kernel that takes `block_us` to multiply one k block. */
void gms_wgmma_guess_from_block(const gms_kernel *kernel, float block_us, float costs[GMS_COST_CONSTANTS]);
void gms_wgmma_guess_costs(const gms_kernel *kernel, float costs[GMS_COST_CONSTANTS]);

#define GMS_WGMMA_COST_NAMES                                                                                 \
    "start", "late_start", "block", "crowding", "sm_megabyte", "l2_megabyte", "unpaired", "full_grid",       \
        "split_line", "narrow_box", "megabyte", "reread_a", "reread_b", "overlap", "latency", "tile",        \
        "store", "row_store", "general_store", "cluster_sum", "reduce", "slot_megabyte", "across_k", "fuse", \
        "with_c", "straddled_store", "zero_fill", "cluster_part"
