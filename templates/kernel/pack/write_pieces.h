/* How the pack kernels write f32 numbers as pieces. */
#pragma once

#include "kernel/numbers/halves.h"
#include "kernel/pieces.h"

/* `count` is a constant. Eight neighbouring threads fill a row of each atom. */
DEVICE void write_pieces_of(const gms_pieces *to, int count, int64_t batch, int64_t row, int64_t vector,
                            b128 v)
{
    enum { LINE_VECTORS = GMS_PIECE_LINE_NUMBERS / 4 };
    const float scale = scale_of(load_range(&to->ranges, count, batch, row));
    uint32_t low[GMS_BF16_PIECES], high[GMS_BF16_PIECES];
    cut_pair(vector_half(v, 0), scale, count, low);
    cut_pair(vector_half(v, 1), scale, count, high);
    const uint32_t row_in_group = (uint32_t)row % GMS_PIECE_GROUP_ROWS;
    const uint32_t in_atom = row_in_group * GMS_PIECE_ROW_BYTES +
                             (place_of_vector((uint32_t)vector % LINE_VECTORS) ^ row_in_group / 2 * 16);
    const uint64_t atoms = to->address + batch * to->matrix_bytes +
                           (uint64_t)vector / LINE_VECTORS * to->line_bytes +
                           (uint64_t)row / GMS_PIECE_GROUP_ROWS * (count * GMS_PIECE_ATOM_BYTES);
    UNROLL
    for (int i = 0; i < count; i++)
        global_store_b64(atoms + in_atom + i * GMS_PIECE_ATOM_BYTES, (uint64_t)high[i] << 32 | low[i]);
}

DEVICE void write_pieces(const gms_pieces *to, int64_t batch, int64_t row, int64_t vector, b128 v)
{
    if (SOURCE_BITS == 32 && to->count == GMS_F16_PIECES)
        write_pieces_of(to, GMS_F16_PIECES, batch, row, vector, v);
    else
        write_pieces_of(to, GMS_BF16_PIECES, batch, row, vector, v);
}
