#include "pieces.h"

#include <math.h>

enum { VECTOR_NUMBERS = 4 };

/* A stage of f16 pieces takes two lines. */
static int64_t lines_of(const gms_view *from, int64_t k, int count)
{
    const int64_t lines = gms_ceil_div(k * (gms_element_bits(from) / 32), GMS_PIECE_LINE_NUMBERS);
    return count == GMS_F16_PIECES ? gms_round_up(lines, 2) : lines;
}

int64_t gms_piece_vectors(const gms_view *from, int64_t k, int count)
{
    return lines_of(from, k, count) * (GMS_PIECE_LINE_NUMBERS / VECTOR_NUMBERS);
}

int64_t gms_lay_out_ranges(int64_t rows, int64_t batch, uint64_t address, gms_ranges *ranges)
{
    *ranges = (gms_ranges){address, batch > 1 ? rows : 0};
    return gms_round_up(rows * batch * (int64_t)sizeof(int32_t), GMS_WORKSPACE_ALIGNMENT);
}

int64_t gms_lay_out_pieces(const gms_view *from, int64_t rows, int64_t k, int64_t batch, int count,
                           gms_pieces *pieces)
{
    const int64_t line_bytes = gms_ceil_div(rows, GMS_PIECE_GROUP_ROWS) * count * GMS_PIECE_ATOM_BYTES;
    const int64_t matrix_bytes = lines_of(from, k, count) * line_bytes, bytes = matrix_bytes * batch;
    *pieces = (gms_pieces){.line_bytes = (uint64_t)line_bytes,
                           .matrix_bytes = batch > 1 ? (uint64_t)matrix_bytes : 0,
                           .count = (uint64_t)count};
    return count == GMS_F16_PIECES ? bytes + gms_lay_out_ranges(rows, batch, (uint64_t)bytes, &pieces->ranges)
                                   : bytes;
}

gms_status gms_launch_ranges(gms_context *gms, const gms_range_args *args, int sms, void *stream)
{
    const gms_kernel *kernel = gms_find_support_kernel(gms, "range", GMS_F32);
    if (!kernel)
        return gms_fail(GMS_ERROR_UNSUPPORTED, "%s has no range kernel", gms->device->info.arch);
    const int64_t blocks = gms_ceil_div(args->rows, GMS_RANGE_SIDE) * args->batch;
    const gms_grid grid = {.blocks = (uint32_t)gms_min(blocks, gms_most_blocks(gms, sms)),
                           .cluster = 1,
                           .shared_bytes = (uint32_t)kernel->info.shared_bytes};
    return gms_launch_kernel(gms, kernel, grid, args, sizeof *args, stream);
}

float gms_predict_ranges(int64_t rows, int64_t k, int64_t batch, int sms)
{
    const float launch_us = 1.5F, block_us = 1.0F, numbers_per_us = 650 * 1e3F, block_k_per_us = 350;
    const float waves = (float)gms_ceil_div(gms_ceil_div(rows, GMS_RANGE_SIDE) * batch, sms);
    return launch_us + fmaxf(waves * (block_us + (float)k / block_k_per_us),
                             (float)rows * (float)k * (float)batch / numbers_per_us);
}
