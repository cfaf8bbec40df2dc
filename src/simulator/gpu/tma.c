/* TMA: boxes of a tensor to and from shared memory. */
#include "machine.h"

#include <string.h>

enum { SHARED_ALIGNMENT = 128, MAP_ALIGNMENT = 64 };

/* A box at its place in a tensor, with x in bytes. */
typedef struct box {
    const char *primitive;
    const sim_tensor *tensor;
    int64_t x, y, z;
} box;

static box locate(const char *primitive, const gms_tensor_map *map, int x, int y, int z)
{
    const uintptr_t address = (uintptr_t)map;
    const bool acquired = sim.self->acquired_maps <= address && address < sim.self->acquired_maps_end;
    if ((address - (uintptr_t)sim.grid.args >= sim.grid.kernel->args_bytes && !acquired) ||
        address % MAP_ALIGNMENT)
        sim_fault("%s with a map that is not an aligned part of the kernel's arguments, or just acquired",
                  primitive);
    const sim_tensor *tensor = (const sim_tensor *)map;
    if (tensor->signature != SIM_TENSOR_SIGNATURE)
        sim_fault("%s with a map that the driver has not encoded", primitive);
    const box at = {primitive, tensor, (int64_t)x * tensor->element_bytes, y, z};
    if (at.x % SIM_CHUNK)
        sim_fault("%s at x = %d: the inner coordinate must be a multiple of 16 bytes", primitive, x);
    return at;
}

static sim_region region_of(const box *at, uint32_t shared)
{
    if (shared % SHARED_ALIGNMENT)
        sim_fault("%s at shared offset %u is not aligned to %d bytes", at->primitive, shared - shared_base(),
                  SHARED_ALIGNMENT);
    if (!sim.self->may_access_global)
        sim_fault("%s before this thread's wait_for_predecessor", at->primitive);
    const sim_tensor *tensor = at->tensor;
    sim_global(at->primitive, tensor->address, 1, 1); /* a GPU reads there for what a box has outside */
    return (sim_region){shared, tensor->box[1] * tensor->box[2], tensor->box[0], tensor->swizzle, 0};
}

/* The bytes from `begin` to `end` of a box's row are inside the tensor, and start at `memory`. */
typedef struct row_part {
    int64_t begin, end;
    uint8_t *memory;
} row_part;

static row_part clip_row(const box *at, uint32_t row)
{
    const sim_tensor *tensor = at->tensor;
    const uint64_t y = (uint64_t)(at->y + row % tensor->box[1]);
    const uint64_t z = (uint64_t)(at->z + row / tensor->box[1]);
    const int64_t begin = at->x < 0 ? -at->x : 0;
    const int64_t rest = (int64_t)tensor->extent[0] - at->x;
    const int64_t end = rest < tensor->box[0] ? rest : tensor->box[0];
    if (y >= tensor->extent[1] || z >= tensor->extent[2] || begin >= end)
        return (row_part){0, 0, NULL};
    const uint64_t address =
        tensor->address + z * tensor->stride[2] + y * tensor->stride[1] + (uint64_t)(at->x + begin);
    return (row_part){begin, end, sim_global(at->primitive, address, (uint64_t)(end - begin), 1)};
}

/* How much of the chunk at `byte` is inside the tensor. */
static size_t bytes_inside(const row_part *part, uint32_t byte)
{
    if (byte < part->begin || byte >= part->end)
        return 0;
    return part->end - byte < SIM_CHUNK ? (size_t)(part->end - byte) : SIM_CHUNK;
}

static void round_to_tf32(void *chunk)
{
    enum { DROPPED = 0x1FFF, INFINITE = 0x7F800000, QUIET = 0x400000 };
    uint32_t words[SIM_CHUNK / 4];
    memcpy(words, chunk, sizeof words);
    for (uint32_t *word = words; word < words + SIM_CHUNK / 4; word++) {
        const bool is_nan = (*word & INT32_MAX) > INFINITE;
        *word = (is_nan ? *word | QUIET : *word + DROPPED / 2 + (*word >> 13 & 1)) & ~(uint32_t)DROPPED;
    }
    memcpy(chunk, words, sizeof words);
}

static void load_into(sim_block *block, const box *at, uint32_t shared, uint32_t barrier)
{
    const sim_region region = region_of(at, shared);
    for (uint32_t row = 0; row < region.rows; row++) {
        const row_part part = clip_row(at, row);
        for (uint32_t byte = 0; byte < region.row_bytes; byte += SIM_CHUNK) {
            void *chunk = sim_begin_async_write(at->primitive, block, sim_chunk_address(&region, row, byte),
                                                SIM_CHUNK, region.swizzle);
            const size_t inside = bytes_inside(&part, byte);
            memset(chunk, 0, SIM_CHUNK);
            if (inside)
                memcpy(chunk, part.memory + (byte - part.begin), inside);
            if (at->tensor->as_tf32)
                round_to_tf32(chunk);
        }
    }
    sim_count_on_barrier(at->primitive, block, barrier, region);
}

void tma_acquire_map(const gms_tensor_map *map)
{
    sim_global(__func__, (uintptr_t)map, sizeof *map, MAP_ALIGNMENT);
    if ((uintptr_t)map != sim.self->acquired_maps_end)
        sim.self->acquired_maps = (uintptr_t)map;
    sim.self->acquired_maps_end = (uintptr_t)(map + 1);
}

const void *constant_at(uint64_t address)
{
    return sim_global(__func__, address, 1, 1);
}

void tma_prefetch(const gms_tensor_map *map, int x, int y, int z)
{
    locate(__func__, map, x, y, z);
}

void tma_load(uint32_t shared, const gms_tensor_map *map, int x, int y, int z, uint32_t barrier,
              uint64_t policy)
{
    (void)policy;
    const box at = locate(__func__, map, x, y, z);
    load_into(sim.self->block, &at, shared, barrier);
}

void tma_multicast(uint32_t shared, const gms_tensor_map *map, int x, int y, int z, uint32_t barrier,
                   uint16_t ranks, uint64_t policy)
{
    (void)policy;
    const box at = locate(__func__, map, x, y, z);
    if (!ranks)
        sim_fault("tma_multicast to no block");
    for (uint32_t rank = 0; ranks >> rank; rank++)
        if (ranks >> rank & 1)
            load_into(sim_peer(__func__, rank), &at, address_in_peer(shared, rank),
                      address_in_peer(barrier, rank));
}

void bulk_load(uint32_t shared, uint64_t global, uint32_t bytes, uint32_t barrier, uint64_t policy)
{
    (void)policy;
    if ((shared | global | bytes) % SIM_CHUNK)
        sim_fault("bulk_load with an address or a size that is no multiple of 16 bytes");
    if (!sim.self->may_access_global)
        sim_fault("bulk_load before this thread's wait_for_predecessor");
    const uint8_t *from = sim_global(__func__, global, bytes, 1);
    for (uint32_t byte = 0; byte < bytes; byte += SIM_CHUNK)
        memcpy(sim_begin_async_write(__func__, sim.self->block, shared + byte, SIM_CHUNK, 0), from + byte,
               SIM_CHUNK);
    sim_count_on_barrier(__func__, sim.self->block, barrier, (sim_region){shared, 1, bytes, 0, 0});
}

void tma_store(const gms_tensor_map *map, int x, int y, int z, uint32_t shared, uint64_t policy)
{
    (void)policy;
    const box at = locate(__func__, map, x, y, z);
    if (x < 0 || y < 0 || z < 0)
        sim_fault("tma_store at (%d, %d, %d): a store's coordinates may not be negative", x, y, z);
    const sim_region region = region_of(&at, shared);
    for (uint32_t row = 0; row < region.rows; row++) {
        const row_part part = clip_row(&at, row);
        for (uint32_t byte = 0; byte < region.row_bytes; byte += SIM_CHUNK) {
            const void *chunk =
                sim_begin_async_read(__func__, sim_chunk_address(&region, row, byte), region.swizzle);
            const size_t inside = bytes_inside(&part, byte);
            if (inside)
                memcpy(part.memory + byte, chunk, inside);
        }
    }
    sim_queue_push(&sim.self->stores, region);
}

void tma_store_commit(void)
{
    sim.self->stores.commits++;
}

void tma_store_wait(uint32_t pending)
{
    for (const sim_region *region; (region = sim_queue_pop_group(&sim.self->stores, pending));)
        for (uint32_t row = 0; row < region->rows; row++)
            for (uint32_t byte = 0; byte < region->row_bytes; byte += SIM_CHUNK)
                sim_end_async_read(sim_chunk_address(region, row, byte));
}
