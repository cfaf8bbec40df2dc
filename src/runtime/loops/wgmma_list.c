#include "loops/wgmma_list.h"
#include "args/list.h"
#include "loops/wgmma.h"

#include <stdlib.h>
#include <string.h>

int64_t gms_inline_products(const gms_kernel *kernel)
{
    return (GMS_INLINE_TABLE_BYTES - GMS_TABLE_ALIGNMENT) /
           (int64_t)(kernel->loop->args_bytes + sizeof(uint32_t));
}

static gms_wgmma_args *product_in(const gms_table *table, int64_t index)
{
    const uint64_t offset = gms_table_offset(table->count, (uint64_t)index, table->kernel->loop->args_bytes);
    return (gms_wgmma_args *)((char *)table->on_host + offset);
}

gms_status gms_make_table(gms_context *gms, const gms_job *jobs, int64_t count, gms_table *table)
{
    const gms_loop *loop = jobs->kernel->loop;
    *table = (gms_table){.kernel = jobs->kernel,
                         .count = (uint32_t)count,
                         .bytes = gms_table_offset((uint64_t)count, (uint64_t)count, loop->args_bytes)};
    table->on_host = aligned_alloc(GMS_TABLE_ALIGNMENT, table->bytes);
    if (!table->on_host)
        return gms_out_of_host_memory();
    uint32_t *ends = memset(table->on_host, 0, gms_table_offset((uint64_t)count, 0, 0));
    int64_t workers = INT32_MAX;
    for (int64_t i = 0; i < count; i++) {
        GMS_TRY(loop->fill_args(gms, &jobs[i], 0, product_in(table, i)));
        ends[i] = table->tiles += product_in(table, i)->schedule.tiles;
        workers = gms_min(workers, gms_wgmma_tiling(&jobs[i]).workers);
    }
    table->workers = (uint32_t)gms_min(workers, table->tiles);
    for (int64_t i = 0; i < count; i++) {
        gms_wgmma_args *args = product_in(table, i);
        args->schedule.workers = table->workers;
        args->first_block = (ends[i] - args->schedule.tiles) % table->workers;
        args->keeps_prefetching = false;
    }
    return GMS_OK;
}

gms_status gms_launch_table(gms_context *gms, const gms_table *table, void *stream)
{
    gms_list_args args = {.count = table->count, .tiles = table->tiles, .table = (uintptr_t)table->on_device};
    if (!table->on_device)
        memcpy(args.inline_table, table->on_host, table->bytes);
    const gms_grid grid = {table->workers, 1, (uint32_t)table->kernel->info.shared_bytes};
    return gms_launch_kernel(gms, table->kernel, grid, &args, sizeof args, stream);
}

gms_status gms_launch_alone(gms_context *gms, const gms_job *job, void *stream)
{
    gms_table table;
    gms_status status = gms_make_table(gms, job, 1, &table);
    if (status == GMS_OK)
        status = gms_launch_table(gms, &table, stream);
    free(table.on_host);
    return status;
}
