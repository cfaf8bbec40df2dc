/* Flags that narrow a problem's variants by their parameters. */
#pragma once

#include "flags.h"

/* clang-format off */
#define FILTER_FLAGS                                                                                         \
    {"ignore-kernels", "PATTERN", "leave out the kernels or variants that match"},                           \
    {"op_class", "LIST", "only kernels without (simt) or with (tensorop) matrix instructions"},              \
    {"accum", "LIST", "only kernels that sum in this type"},                                                 \
    {"cta_m", "LIST", "only kernels with such a tile"}, {"cta_n", "LIST", NULL}, {"cta_k", "LIST", NULL},    \
    {"cluster_m", "LIST", "only variants with so many blocks in a cluster"},                                 \
    {"cluster_n", "LIST", NULL}, {"cluster_k", "LIST", NULL},                                                \
    {"warps_m", "LIST", "only kernels with so many warps (for wgmma, warpgroups) along the tile"},           \
    {"warps_n", "LIST", NULL}, {"warps_k", "LIST", NULL},                                                    \
    {"inst_m", "LIST", "only kernels with such an instruction"},                                             \
    {"inst_n", "LIST", NULL}, {"inst_k", "LIST", NULL},                                                      \
    {"stages", "LIST", "only kernels with so many stages"},                                                  \
    {"split_k_slices", "LIST", "only variants that split k in so many parts"},                               \
    {"split_k_mode", "LIST", "only variants that add their parts in a cluster (serial) or later (parallel)"}
/* clang-format on */

/* Keeps the variants that pass all these flags. If none does, fails and says which flag is the cause. */
gms_status filter_variants(const arguments *arguments, gms_variant_info *variants, int *count);
