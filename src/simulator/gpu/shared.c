/* Shared memory, and the hazards between ordinary and asynchronous accesses to it. Reports give addresses
 * as offsets from shared_base(). */
#include "machine.h"

#include <string.h>

uint32_t shared_base(void)
{
    return sim.self->block->shared_base;
}

static inline uint32_t checked_offset(const char *primitive, const sim_block *block, uint32_t address,
                                      uint32_t bytes)
{
    const uint32_t offset = address - block->shared_base;
    if ((uint64_t)offset + bytes > sim.grid.shared_bytes)
        sim_fault("%s at shared offset %d is outside the block's %u bytes", primitive, (int32_t)offset,
                  sim.grid.shared_bytes);
    if (offset & (bytes - 1))
        sim_fault("%s at shared offset %u is not aligned to %u bytes", primitive, offset, bytes);
    return offset;
}

static uint16_t byte_mask(uint32_t offset, uint32_t bytes)
{
    return (uint16_t)(((1U << bytes) - 1) << offset % SIM_CHUNK);
}

static inline uint32_t readable_offset(const char *primitive, const sim_block *block, uint32_t address,
                                       uint32_t bytes)
{
    const uint32_t offset = checked_offset(primitive, block, address, bytes);
    if (block->chunks[offset / SIM_CHUNK].incoming & byte_mask(offset, bytes))
        sim_fault("%s at shared offset %u of block %u races with a copy to there that was not waited for",
                  primitive, offset, block->index);
    return offset;
}

static inline uint32_t writable_offset(const char *primitive, const sim_block *block, uint32_t address,
                                       uint32_t bytes)
{
    const uint32_t offset = readable_offset(primitive, block, address, bytes);
    if (block->chunks[offset / SIM_CHUNK].readers)
        sim_fault("%s at shared offset %u of block %u overwrites the source of a wgmma or TMA store that was "
                  "not waited for",
                  primitive, offset, block->index);
    return offset;
}

/* ---- Ordinary accesses ---- */

const void *sim_shared_read(const char *primitive, sim_block *block, uint32_t address, uint32_t bytes)
{
    return block->shared + readable_offset(primitive, block, address, bytes);
}

void *sim_shared_write(const char *primitive, uint32_t address, uint32_t bytes)
{
    sim_block *block = sim.self->block;
    const uint32_t offset = writable_offset(primitive, block, address, bytes);
    sim_chunk_state *chunk = &block->chunks[offset / SIM_CHUNK];
    chunk->writer = (uint16_t)(sim.self->index + 1);
    chunk->written_at = sim.clock;
    chunk->swizzle = 0;
    return block->shared + offset;
}

#define SHARED_ACCESS(space, address_type, width, type)                                                      \
    type shared_load_##width(address_type address)                                                           \
    {                                                                                                        \
        return *(const type *)sim_shared_read(__func__, sim.self->block, address, sizeof(type));             \
    }                                                                                                        \
    void shared_store_##width(address_type address, type value)                                              \
    {                                                                                                        \
        *(type *)sim_shared_write(__func__, address, sizeof(type)) = value;                                  \
    }
FOR_EACH_WIDTH(SHARED_ACCESS, shared, uint32_t)

/* ---- Asynchronous accesses ---- */

void *sim_begin_async_write(const char *primitive, sim_block *block, uint32_t address, uint32_t bytes,
                            uint32_t swizzle)
{
    const uint32_t offset = writable_offset(primitive, block, address, bytes);
    sim_chunk_state *chunk = &block->chunks[offset / SIM_CHUNK];
    chunk->incoming |= byte_mask(offset, bytes);
    chunk->writer = 0;
    chunk->swizzle = (uint16_t)swizzle;
    return block->shared + offset;
}

void sim_end_async_write(sim_block *block, uint32_t address, uint32_t bytes)
{
    const uint32_t offset = address - block->shared_base;
    block->chunks[offset / SIM_CHUNK].incoming &= (uint16_t)~byte_mask(offset, bytes);
}

void fence_async_reads(void)
{
    sim.self->fenced_at = ++sim.clock;
}

/* The fence may be on either side of the barrier between the writer and the reader. */
static bool is_fenced(const sim_chunk_state *chunk)
{
    return !chunk->writer || sim.self->fenced_at > chunk->written_at ||
           sim.self->block->threads[chunk->writer - 1].fenced_at > chunk->written_at;
}

const void *sim_begin_async_read(const char *primitive, uint32_t address, uint32_t swizzle)
{
    sim_block *block = sim.self->block;
    const uint32_t offset = readable_offset(primitive, block, address, SIM_CHUNK);
    sim_chunk_state *chunk = &block->chunks[offset / SIM_CHUNK];
    if (!is_fenced(chunk))
        sim_fault("%s reads shared offset %u, which thread %d wrote with no fence_async_reads since",
                  primitive, offset, chunk->writer - 1);
    if (chunk->swizzle && chunk->swizzle != swizzle)
        sim_fault("%s reads shared offset %u with a swizzle of %u bytes, but TMA wrote it with one of %u",
                  primitive, offset, swizzle, chunk->swizzle);
    chunk->readers++;
    return block->shared + offset;
}

const void *sim_end_async_read(uint32_t address)
{
    sim_block *block = sim.self->block;
    const uint32_t offset = address - block->shared_base;
    block->chunks[offset / SIM_CHUNK].readers--;
    return block->shared + offset;
}

/* ---- Other blocks of the cluster ---- */

sim_block *sim_peer(const char *primitive, uint32_t rank)
{
    if (rank >= sim.grid.cluster)
        sim_fault("%s names rank %u in a cluster of %u", primitive, rank, sim.grid.cluster);
    if (!sim.blocks[rank].alive)
        sim_fault("%s reaches the shared memory of block %u, which has exited", primitive,
                  sim.blocks[rank].index);
    return &sim.blocks[rank];
}

uint32_t address_in_peer(uint32_t address, uint32_t rank)
{
    return rank << SIM_RANK_SHIFT | address % (1U << SIM_RANK_SHIFT);
}

b128 peer_load_b128(uint32_t address, uint32_t rank)
{
    sim_block *peer = sim_peer(__func__, rank);
    return *(const b128 *)sim_shared_read(__func__, peer, address_in_peer(address, rank), sizeof(b128));
}

void peer_send_b128(uint32_t address, b128 v, uint32_t barrier, uint32_t rank)
{
    sim_block *peer = sim_peer(__func__, rank);
    const sim_region region = {.address = address_in_peer(address, rank), .rows = 1, .row_bytes = sizeof v};
    *(b128 *)sim_begin_async_write(__func__, peer, region.address, sizeof v, 0) = v;
    sim_count_on_barrier(__func__, peer, address_in_peer(barrier, rank), region);
}

/* ---- ldmatrix and stmatrix ---- */

typedef struct matrix_operands {
    uint32_t address;
    bool transposed;
    uint16_t elements[4][2]; /* of each matrix */
} matrix_operands;

/* Where the lanes hold element `col` of the row whose address lane `row_lane` gave. */
static uint16_t *element_in_lanes(void *const lanes[WARP_LANES], int row_lane, int col)
{
    const bool transposed = ((const matrix_operands *)lanes[0])->transposed;
    const int line = transposed ? col : row_lane % 8;
    const int along = transposed ? row_lane % 8 : col;
    return &((matrix_operands *)lanes[4 * line + along / 2])->elements[row_lane / 8][along % 2];
}

static void ldmatrix(void *const lanes[WARP_LANES])
{
    for (int lane = 0; lane < WARP_LANES; lane++) {
        const matrix_operands *own = lanes[lane];
        const uint16_t *row = sim_shared_read("load_matrices", sim.self->block, own->address, SIM_CHUNK);
        for (int col = 0; col < 8; col++)
            *element_in_lanes(lanes, lane, col) = row[col];
    }
}

static void stmatrix(void *const lanes[WARP_LANES])
{
    for (int lane = 0; lane < WARP_LANES; lane++) {
        const matrix_operands *own = lanes[lane];
        uint16_t *row = sim_shared_write("store_matrices", own->address, SIM_CHUNK);
        for (int col = 0; col < 8; col++)
            row[col] = *element_in_lanes(lanes, lane, col);
    }
}

b128 load_matrices(uint32_t address, bool transposed)
{
    matrix_operands own = {.address = address, .transposed = transposed};
    simulate_warp(__func__, ldmatrix, &own);
    b128 v;
    memcpy(&v, own.elements, sizeof v);
    return v;
}

void store_matrices(uint32_t address, b128 v, bool transposed)
{
    matrix_operands own = {.address = address, .transposed = transposed};
    memcpy(own.elements, &v, sizeof v);
    simulate_warp(__func__, stmatrix, &own);
}
