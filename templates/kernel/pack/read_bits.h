/* How the pack kernels read elements of under a byte, under the names of read_bytes.h. Addresses here
 * count bits. */
#pragma once

enum { RUN_WORDS = VECTOR_ELEMENTS * SOURCE_BITS / 32 };

typedef struct reading {
    uint64_t address;
    int64_t step;
    uint32_t runs; /* that have elements */
    bool gathers;  /* aligned words cannot serve: the run has gaps, or lies at an end of the span */
    bool is_signed;
} reading;

DEVICE reading plan_reading(const gms_pack_copy *copy, const share *s)
{
    const gms_view *from = &copy->from;
    reading r = {0, s->step * SOURCE_BITS, s->length > 0 ? s->runs : 0, false, from->type == GMS_S4};
    if (r.runs == 0)
        return r;
    const uint64_t base = from->indirect ? global_load_b64(from->address + 8 * s->at.batch) : from->address;
    const uint64_t first = 8 * base + from->offset * SOURCE_BITS, span = first / 8;
    r.address = first + (s->at.batch * from->batch_stride + s->line * from->row_stride +
                         s->column * from->col_stride) *
                            SOURCE_BITS;
    const uint64_t last_bit = r.address + (r.runs - 1) * r.step + s->length * SOURCE_BITS - 1;
    r.gathers = s->stride != 1 || r.address / 32 * 4 < span || (last_bit / 8 | 3) >= span + copy->span_bytes;
    return r;
}

DEVICE void prefetch_runs(reading r)
{
    UNROLL
    for (uint32_t i = 0; i < THREAD_VECTORS; i++)
        if (i < r.runs)
            prefetch_l2((r.address + i * r.step) / 8);
}

DEVICE uint32_t gather_word(uint64_t address, int64_t step, uint32_t count)
{
    uint32_t word = 0;
    ROLLED
    for (uint32_t i = 0; i < count; i++, address += step)
        word |= (global_load_b8(address / 8) >> address % 8 & ((1U << SOURCE_BITS) - 1)) << i * SOURCE_BITS;
    return word;
}

/* The low halves of four bytes, as whole bytes. */
DEVICE uint32_t widen_nibbles(uint32_t word, bool is_signed)
{
    return (word & 0x0F0F0F0F) | (word & (is_signed ? 0x08080808 : 0)) * 0x1E;
}

DEVICE b128 vector_of(const uint32_t words[RUN_WORDS], bool is_signed)
{
    b128 v;
    UNROLL
    for (int i = 0; i < 4; i++) {
        const uint32_t word = words[i * RUN_WORDS / 4];
        v.word[i] = SOURCE_BITS == 1
                        ? word
                        : permute_bytes(widen_nibbles(word, is_signed), widen_nibbles(word >> 4, is_signed),
                                        i % 2 ? 0x7362 : 0x5140);
    }
    return v;
}

/* All loads start before the first use. What lies beyond the source's edges becomes zero. */
DEVICE void read_runs(const share *s, reading r, b128 *vectors)
{
    enum { WORD_ELEMENTS = 32 / SOURCE_BITS };
    const int bits = (int)(s->length * SOURCE_BITS);
    uint32_t words[THREAD_VECTORS][RUN_WORDS + 1];
    UNROLL
    for (uint32_t i = 0; i < THREAD_VECTORS; i++) {
        const uint64_t address = r.address + i * r.step;
        const int end = i < r.runs && !r.gathers ? (int)(address % 32) + bits : 0;
        UNROLL
        for (int w = 0; w <= RUN_WORDS; w++)
            words[i][w] = 32 * w < end ? global_load_b32(address / 32 * 4 + 4 * w) : 0;
    }
    UNROLL
    for (uint32_t i = 0; i < THREAD_VECTORS; i++) {
        const uint64_t address = r.address + i * r.step;
        UNROLL
        for (int w = 0; w < RUN_WORDS; w++) {
            const uint32_t kept = clamp_count(bits - 32 * w, 32);
            words[i][w] = funnel_shift_right(words[i][w], words[i][w + 1], (uint32_t)address) &
                          (uint32_t)((1ULL << kept) - 1);
        }
        if (r.gathers && i < r.runs) {
            const int64_t step = s->stride * SOURCE_BITS;
            UNROLL
            for (int w = 0; w < RUN_WORDS; w++)
                words[i][w] = gather_word(address + w * WORD_ELEMENTS * step, step,
                                          clamp_count(bits - 32 * w, 32) / SOURCE_BITS);
        }
        vectors[i] = vector_of(words[i], r.is_signed);
    }
}
