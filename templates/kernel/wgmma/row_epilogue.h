/* The wgmma loop's epilogue for a 16-bit D whose rows TMA cannot address. Memory is slow to merge a
 * sector that is written in pieces at different times, so each row of a tile leaves at once: as aligned
 * vectors, and the few elements on either side. A warp stages eight of its own rows at a time. */
#pragma once

#include "kernel/unaligned.h"
#include "kernel/wgmma/staging.h"

enum {
    STAGED_ROWS = 8,
    ROW_BYTES = 2 * CHUNK_BYTES / 4 / STAGED_ROWS,
    VECTOR_ELEMENTS = VECTOR_BYTES / 2,
    ROW_LANES = TILE_N > 16 * VECTOR_ELEMENTS ? 32 : 16
};

DEVICE bool stores_rows(const gms_wgmma_args *args, const factors *f)
{
    return !GROUPED && writes_reals(args) && (int)TILE_N >= GMS_WGMMA_NARROWEST_ROW &&
           args->way_out == GMS_WGMMA_BY_ROWS && f->uses_sum;
}

DEVICE uint32_t staged_element(const stager *s, uint32_t row, uint32_t col)
{
    return s->buffers + (STAGED_ROWS * s->warp + row) * ROW_BYTES + (2 * col % ROW_BYTES ^ 16 * row);
}

/* Stages the upper or the lower `half` of the warp's 16 rows, a constant. */
DEVICE void stage_rows(stager *s, const number sums[SLAB_SUMS], int half)
{
    pin_number(&s->f.alpha); /* or every pass is rounded before the first, and registers run out */
    UNROLL
    for (int col = 0; col < TILE_N; col += 32) {
        b128 matrices = zero_vector();
        UNROLL
        for (int i = 0; i < 4; i++) {
            const int index = col / 2 + 4 * i + 2 * half;
            if (index < SLAB_SUMS)
                matrices.word[i] = half_pair(s, times_alpha(s, sums[index]), times_alpha(s, sums[index + 1]));
        }
        store_matrices(staged_element(s, s->lane % 8, col + s->lane / 8 * 8), matrices, false);
    }
}

/* Copies the first `rows` and `cols` of what is staged to `first`. */
DEVICE void copy_rows(const stager *s, uint64_t first, int64_t row_bytes, int rows, uint32_t cols)
{
    const uint32_t lane = s->lane % ROW_LANES;
    UNROLL
    for (int step = 0; step < STAGED_ROWS; step += WARP_LANES / ROW_LANES) {
        const uint32_t row = step + s->lane / ROW_LANES;
        const uint64_t to = first + row * row_bytes;
        const uint32_t head = misalignment(0 - to) / 2, col = head + lane * VECTOR_ELEMENTS;
        const b128 vector =
            realign(shared_load_b128(staged_element(s, row, lane * VECTOR_ELEMENTS)),
                    shared_load_b128(staged_element(s, row, (lane + 1) * VECTOR_ELEMENTS)), 2 * head);
        /* Eight lanes take what comes before the vectors, and eight what comes after. */
        const uint32_t tail = head + (cols - head) / VECTOR_ELEMENTS * VECTOR_ELEMENTS;
        const uint32_t edge = lane < VECTOR_ELEMENTS ? lane : tail + lane - VECTOR_ELEMENTS;
        const uint16_t element = shared_load_b16(staged_element(s, row, edge));
        if ((int)row < rows && col + VECTOR_ELEMENTS <= cols)
            global_store_b128(to + 2 * col, vector);
        if ((int)row < rows && edge < cols && (lane < head || (lane >= VECTOR_ELEMENTS && head < cols)))
            global_store_b16(to + 2 * edge, element);
    }
}

DEVICE void store_rows(stager *s, number sums[SLABS][SLAB_SUMS], tile_position origin)
{
    const gms_view *d = &s->args->out.d;
    const int cols = (int)s->args->n - (int)origin.n;
    const uint64_t matrix = matrix_address(d, origin.batch);
    ROLLED
    for (uint32_t pass = 0; pass < 2 * SLABS; pass++) {
        const int row = (int)(origin.m + pass / 2 * SLAB + 16 * s->warp + pass % 2 * STAGED_ROWS);
        if (cols <= 0 || row >= s->args->m)
            break;
        UNROLL
        for (int i = 0; i < 2 * SLABS; i++)
            if (is_chunk(pass, i))
                stage_rows(s, sums[i / 2], i % 2);
        warp_sync();
        copy_rows(s, matrix + 2 * (row * d->row_stride + origin.n), 2 * d->row_stride, (int)s->args->m - row,
                  cols < TILE_N ? cols : (int)TILE_N);
        warp_sync();
    }
}
