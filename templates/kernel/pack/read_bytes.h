/* How the pack kernels read elements of whole bytes. read_bits.h gives the same names. */
#pragma once

enum { ELEMENT_BYTES = SOURCE_BITS / 8 };

typedef struct reading {
    uint64_t address;
    int64_t step;
    uint32_t runs; /* that have elements */
    bool gathers;  /* aligned vectors cannot serve: the run has gaps, or lies at an end of the span */
    bool planar;
    int64_t distance; /* between the planes */
} reading;

#include "kernel/pack/read_planes.h"

DEVICE reading plan_reading(const gms_pack_copy *copy, const share *s)
{
    const gms_view *from = &copy->from;
    const bool planar = SOURCE_BITS >= 32 && from->planar;
    const int64_t stored_bytes = planar ? PART_BYTES : (int)ELEMENT_BYTES;
    reading r = {0, s->step * stored_bytes, s->length > 0 ? s->runs : 0, false, planar, 0};
    if (r.runs == 0)
        return r;
    const uint64_t matrix = matrix_address(from, s->at.batch);
    const uint64_t span = from->indirect ? matrix : from->address;
    r.address = matrix + (s->line * from->row_stride + s->column * from->col_stride) * stored_bytes;
    r.distance = planar ? part_distance(from, s->at.batch) : 0;
    const uint64_t last_byte = r.address + (r.runs - 1) * r.step + s->length * ELEMENT_BYTES - 1;
    r.gathers = s->stride != 1 || r.address - misalignment(r.address) < span ||
                (last_byte | (VECTOR_BYTES - 1)) >= span + copy->span_bytes;
    return r;
}

DEVICE void prefetch_runs(reading r)
{
    UNROLL
    for (uint32_t i = 0; i < THREAD_VECTORS; i++)
        if (i < r.runs)
            prefetch_l2(r.address + i * r.step);
}

/* All loads start before the first use. What lies beyond the source's edges becomes zero. */
DEVICE void read_runs(const share *s, reading r, b128 *vectors)
{
    if (r.planar) {
        read_planes(s, r, vectors);
        return;
    }
    if (r.gathers) {
        UNROLL
        for (uint32_t i = 0; i < THREAD_VECTORS; i++)
            vectors[i] = gather_vector(r.address + i * r.step, s->stride * ELEMENT_BYTES, 0,
                                       i < r.runs ? s->length : 0, ELEMENT_BYTES);
        return;
    }
    const uint32_t bytes = s->length * ELEMENT_BYTES;
    b128 high[THREAD_VECTORS];
    UNROLL
    for (uint32_t i = 0; i < THREAD_VECTORS; i++) {
        const uint64_t address = r.address + i * r.step, aligned = address - misalignment(address);
        vectors[i] = high[i] = zero_vector();
        if (i < r.runs)
            vectors[i] = global_load_b128(aligned);
        if (i < r.runs && misalignment(address) + bytes > VECTOR_BYTES)
            high[i] = global_load_b128(aligned + VECTOR_BYTES);
    }
    UNROLL
    for (uint32_t i = 0; i < THREAD_VECTORS; i++)
        vectors[i] = keep_bytes(realign(vectors[i], high[i], misalignment(r.address + i * r.step)), bytes);
}
