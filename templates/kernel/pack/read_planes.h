/* How the pack kernels interleave a planar source: half of each vector comes from each plane. */
#pragma once

enum { PART_BYTES = ELEMENT_BYTES / 2, HALF_BYTES = VECTOR_BYTES / 2 };

/* Eight bytes of parts, `step` bytes apart. Those from `length` on are zero, and are not read. */
DEVICE uint64_t read_parts(uint64_t address, int64_t step, uint32_t length)
{
    if (length == VECTOR_ELEMENTS && (VECTOR_ELEMENTS == 1 || step == PART_BYTES) &&
        address % HALF_BYTES == 0)
        return global_load_b64(address);
    const b128 parts =
        gather_vector(address, step, 0, length < VECTOR_ELEMENTS ? length : VECTOR_ELEMENTS, PART_BYTES);
    return parts.word[0] | (uint64_t)parts.word[1] << 32;
}

DEVICE b128 interleave(uint64_t real, uint64_t imaginary)
{
    const uint32_t x[2] = {(uint32_t)real, (uint32_t)(real >> 32)};
    const uint32_t y[2] = {(uint32_t)imaginary, (uint32_t)(imaginary >> 32)};
    b128 v;
    UNROLL
    for (int i = 0; i < 4; i++)
        v.word[i] = PART_BYTES == 2   ? permute_bytes(x[i / 2], y[i / 2], i % 2 ? 0x7632 : 0x5410)
                    : PART_BYTES == 4 ? (i % 2 ? y : x)[i / 2]
                                      : (i / 2 ? y : x)[i % 2];
    return v;
}

DEVICE void read_planes(const share *s, reading r, b128 *vectors)
{
    uint64_t real[THREAD_VECTORS], imaginary[THREAD_VECTORS];
    UNROLL
    for (uint32_t i = 0; i < THREAD_VECTORS; i++) {
        const uint64_t address = r.address + i * r.step;
        const uint32_t length = i < r.runs ? s->length : 0;
        real[i] = read_parts(address, s->stride * PART_BYTES, length);
        imaginary[i] = read_parts(address + r.distance, s->stride * PART_BYTES, length);
    }
    UNROLL
    for (uint32_t i = 0; i < THREAD_VECTORS; i++)
        vectors[i] = interleave(real[i], imaginary[i]);
}
