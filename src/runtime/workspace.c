#include "workspace.h"
#include "gemm.h"
#include "selection/search.h"

#include <math.h>

gms_status gms_set_allocator(gms_context *gms, const gms_allocator *allocator)
{
    GMS_TRY(gms_check_given(gms, "gms"));
    if (allocator && (!allocator->allocate || !allocator->release))
        return gms_fail(GMS_ERROR_INVALID, "allocator.%s is NULL; an allocator needs both of its functions",
                        allocator->allocate ? "release" : "allocate");
    gms->allocator = allocator ? *allocator : (gms_allocator){0};
    return GMS_OK;
}

static gms_status take_from_allocator(const gms_allocator *allocator, size_t bytes, void *stream,
                                      void **workspace)
{
    void *memory = allocator->allocate(allocator->user, bytes, stream);
    if (!memory)
        return gms_fail(GMS_ERROR_MEMORY, "allocator.allocate returned NULL for %zu bytes of workspace",
                        bytes);
    if ((uintptr_t)memory % GMS_WORKSPACE_ALIGNMENT != 0) {
        allocator->release(allocator->user, memory, stream);
        return gms_fail(GMS_ERROR_INVALID, "allocator.allocate returned %p; it must be aligned to %d bytes",
                        memory, GMS_WORKSPACE_ALIGNMENT);
    }
    *workspace = memory;
    return GMS_OK;
}

gms_status gms_take_workspace(gms_context *gms, size_t bytes, void *stream, void **workspace)
{
    if (gms->allocator.allocate)
        return take_from_allocator(&gms->allocator, bytes, stream, workspace);
    const gms_status status = gms->device->driver->pool_alloc(gms->device, workspace, bytes, stream);
    return status == GMS_OK
               ? GMS_OK
               : gms_fail(status, "cannot take %zu bytes of workspace: %s", bytes, gms_last_error());
}

gms_status gms_return_workspace(gms_context *gms, void *workspace, void *stream)
{
    if (!gms->allocator.release)
        return gms->device->driver->pool_free(gms->device, workspace, stream);
    gms->allocator.release(gms->allocator.user, workspace, stream);
    return GMS_OK;
}

/* ---- How much is enough ---- */

static double pieces_bound(const gms_view *view, int64_t rows, int64_t k, int count)
{
    const int64_t group_bytes = gms_lay_out_pieces(view, GMS_PIECE_GROUP_ROWS, k, 1, count, &(gms_pieces){0});
    return (double)group_bytes * (double)gms_ceil_div(rows, GMS_PIECE_GROUP_ROWS);
}

/* Either way round, with every line padded to the longest that packing makes it; or in pieces. */
static double packed_bytes_bound(const gms_view *view, int64_t rows, const gms_gemm_args *gemm)
{
    if (view->packing)
        return 0;
    const double bits = gms_packed_bits(view), padding = 128 * 8 / bits;
    double bytes = ((double)rows + padding) * ((double)gemm->k + padding) * bits / 8;
    if (gms_most_growth(view) > 1)
        bytes = fmax(bytes, fmax(pieces_bound(view, rows, gemm->k, GMS_BF16_PIECES),
                                 pieces_bound(view, rows, gemm->k, GMS_F16_PIECES)));
    return bytes * (double)gemm->batch;
}

gms_status gms_workspace_bound(gms_context *gms, const gms_problem *largest, int64_t *bytes)
{
    GMS_TRY(gms_check_given(gms, "gms"));
    GMS_TRY(gms_check_given(bytes, "bytes"));
    gms_task task;
    GMS_TRY(gms_make_task(largest, gms->device->info.sm_count, &task));
    *bytes = 0;
    if (!gms_needs_kernels(gms, &task))
        return GMS_OK;
    double slots = 0, packs = 0;
    for (const gms_kernel *kernel = gms_kernels; kernel < gms_kernels + gms_gemm_kernel_total; kernel++) {
        const gms_kernel_info *info = &kernel->info;
        if (!gms_takes_types(kernel, &task))
            continue;
        /* A split has a slot for each worker and each cut tile, and fewer cut tiles than workers. */
        const double tile_bytes = (double)info->tile[0] * info->tile[1] * gms_type_bits(task.accumulator) / 8;
        slots = fmax(slots, 2.0 * task.sms * info->blocks_per_sm * tile_bytes);
        if (kernel->loop->packs_operands || task.features & GMS_FEATURE_PACKED_WEIGHTS)
            packs = packed_bytes_bound(&task.gemm.a, task.gemm.m, &task.gemm) +
                    packed_bytes_bound(&task.gemm.b, task.gemm.n, &task.gemm);
    }
    const double rows = ((double)task.gemm.m + (double)task.gemm.n) * (double)task.gemm.batch;
    const double counts = task.bit_op == GMS_BIT_AND ? 0 : rows * sizeof(uint32_t) + GMS_WORKSPACE_ALIGNMENT;
    *bytes = (int64_t)fmin(slots + packs + counts + 3 * GMS_WORKSPACE_ALIGNMENT, 0x1p62);
    return GMS_OK;
}
