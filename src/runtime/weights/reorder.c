#include "reorder.h"
#include "args/reorder.h"
#include "problem/matrix.h"
#include "records.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

int64_t gms_order_bytes(int64_t k)
{
    return gms_round_up(k, GMS_REORDER_RUN) * (int64_t)sizeof(uint32_t);
}

/* A counting sort. No group may overflow its places, so each ends up exactly full. */
static gms_status sort_by_group(const int32_t *groups, int64_t k, int64_t size, uint32_t *taken,
                                uint32_t *order, bool *moved)
{
    const int64_t count = gms_ceil_div(k, size);
    for (int64_t input = 0; input < k; input++) {
        const int32_t group = groups[input];
        if (group < 0 || group >= count)
            return gms_fail(GMS_ERROR_INVALID,
                            "layer.g_idx[%" PRId64 "] is %" PRId32 "; it must be an int32 from 0 to %" PRId64
                            ", the last row of the scales",
                            input, group, count - 1);
        const int64_t room = gms_min(size, k - group * size), place = group * size + taken[group];
        if (taken[group]++ == room)
            return gms_fail(GMS_ERROR_INVALID,
                            "layer.g_idx gives group %" PRId32 " more than %" PRId64
                            " inputs; each group but the last must have group_size of them",
                            group, room);
        order[place] = (uint32_t)input;
        *moved |= place != input;
    }
    return GMS_OK;
}

gms_status gms_sort_inputs(gms_context *gms, const gms_checkpoint *layer, void *order, void *stream,
                           bool *moved)
{
    const int64_t k = layer->inputs, size = layer->group_size == GMS_ALL ? k : gms_min(layer->group_size, k);
    const size_t bytes = (size_t)gms_order_bytes(k), words = bytes / sizeof(uint32_t);
    uint32_t *sorted = calloc(3, bytes);
    if (!sorted)
        return gms_out_of_host_memory();
    uint32_t *taken = sorted + words;
    int32_t *groups = (int32_t *)(taken + words);
    memset(sorted, 0xFF, bytes); /* the padding names no input */
    *moved = false;
    gms_status status = gms_synchronize(gms, stream);
    if (status == GMS_OK)
        status = gms_download(gms, groups, layer->g_idx, (size_t)k * sizeof *groups);
    if (status == GMS_OK)
        status = sort_by_group(groups, k, size, taken, sorted, moved);
    if (status == GMS_OK && *moved)
        status = gms_upload(gms, order, sorted, bytes);
    free(sorted);
    return status;
}

uint64_t gms_order_of(const gms_gemm_args *gemm)
{
    const gms_view *a = &gemm->a;
    if (!(a->packing & GMS_PACKING_ORDERED))
        return 0;
    return a->address + gms_lay_out_records((gms_type)a->type, a->packing, gemm->m, gemm->k).matrix_bytes;
}

gms_status gms_launch_reorder(gms_context *gms, const gms_packing *packing, int sms, void *stream)
{
    const gms_kernel *kernel = gms_find_support_kernel(gms, "reorder", GMS_F16);
    if (!kernel)
        return gms_fail(GMS_ERROR_UNSUPPORTED, "%s has no kernel that reorders activations",
                        gms->device->info.arch);
    /* Rows are shared out only while there are too few to fill the GPU. */
    const int64_t lines = packing->rows * packing->batch, runs = gms_ceil_div(packing->cols, GMS_REORDER_RUN);
    const int64_t shares = gms_ceil_div((int64_t)sms * kernel->info.blocks_per_sm, lines);
    const int64_t unit_runs = gms_round_up(gms_ceil_div(runs, shares), GMS_REORDER_THREADS);
    const int64_t row_units = gms_ceil_div(runs, unit_runs);
    const gms_reorder_args args = {.from = packing->from,
                                   .to = packing->to,
                                   .order = packing->order,
                                   .rows = (uint64_t)packing->rows,
                                   .units = (uint64_t)(lines * row_units),
                                   .k = (uint32_t)packing->cols,
                                   .row_runs = (uint32_t)runs,
                                   .unit_runs = (uint32_t)unit_runs,
                                   .row_units = (uint32_t)row_units};
    const gms_grid grid = {.blocks = (uint32_t)gms_min(lines * row_units, gms_most_blocks(gms, sms)),
                           .cluster = 1};
    return gms_launch_kernel(gms, kernel, grid, &args, sizeof args, stream);
}
