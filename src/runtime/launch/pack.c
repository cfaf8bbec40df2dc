#include "pack.h"
#include "args/pack.h"
#include "problem/view.h"
#include "weights/reorder.h"

#include <math.h>
#include <string.h>

enum { VECTOR_BYTES = 16, SECTOR_BYTES = 32, CACHE_LINE_BYTES = 128 };

/* ---- The layout of a copy ---- */

/* Lines that start on a cache line load fastest, but not by enough to pay for an eighth more bytes. */
static int64_t padded_line_bytes(int64_t bytes)
{
    const int64_t least = gms_round_up(bytes, VECTOR_BYTES);
    const int64_t in_lines = gms_round_up(bytes, CACHE_LINE_BYTES);
    const int64_t in_sectors = gms_round_up(bytes, SECTOR_BYTES);
    const int64_t most = least + least / 8;
    return in_lines <= most ? in_lines : in_sectors <= most ? in_sectors : least;
}

static uint8_t packed_type(const gms_view *from)
{
    return from->type == GMS_S4 ? GMS_S8 : from->type == GMS_U4 ? GMS_U8 : from->type;
}

static gms_packing packing_of(const gms_view *from, int64_t rows, int64_t cols, int64_t batch)
{
    const bool is_shared = !from->indirect && from->batch_stride == 0;
    return (gms_packing){.from = *from, .rows = rows, .cols = cols, .batch = is_shared ? 1 : batch};
}

static gms_packing lay_out(const gms_view *from, int64_t rows, int64_t cols, int64_t batch, bool by_columns)
{
    const int64_t lines = by_columns ? cols : rows, width = by_columns ? rows : cols;
    const uint8_t bits = gms_packed_bits(from);
    const int64_t line_bytes = padded_line_bytes(gms_ceil_div(width * bits, 8));
    const int64_t line_stride = 8 * line_bytes >> __builtin_ctz(bits);

    gms_packing packing = packing_of(from, rows, cols, batch);
    packing.to = (gms_view){.row_stride = lines > 1 ? line_stride : 0,
                            .col_stride = width > 1 ? 1 : 0,
                            .batch_stride = packing.batch > 1 ? lines * line_stride : 0,
                            .type = packed_type(from),
                            .bits = bits,
                            .conjugate = from->conjugate};
    if (by_columns)
        gms_transpose_view(&packing.to);
    packing.bytes = line_bytes * lines * packing.batch;
    return packing;
}

gms_packing gms_lay_out_packing(const gms_view *from, int64_t rows, int64_t cols, int64_t batch)
{
    const bool by_columns = (from->row_stride == 1 && from->col_stride != 1) || (cols == 1 && rows > 1);
    return lay_out(from, rows, cols, batch, by_columns);
}

gms_packing gms_lay_out_operand(const gms_view *from, int64_t rows, int64_t k, int64_t batch, gms_feed feed)
{
    const int count = gms_pieces_in(feed);
    if (feed == GMS_FEED_B_ALONG_N)
        return lay_out(from, rows, k, batch, true);
    if (count == 0)
        return gms_must_be_k_major(from) || feed == GMS_FEED_B_ALONG_K
                   ? lay_out(from, rows, k, batch, false)
                   : gms_lay_out_packing(from, rows, k, batch);
    gms_packing packing = packing_of(from, rows, k, batch);
    packing.bytes = gms_lay_out_pieces(from, rows, k, packing.batch, count, &packing.pieces);
    return packing;
}

void gms_place_packing(gms_packing *packing, uint64_t address)
{
    packing->to.address = packing->pieces.address = address;
    packing->pieces.ranges.address += address;
}

/* ---- The launch ---- */

static gms_wide_divisor wide_divisor_of(int64_t value)
{
    return (gms_wide_divisor){(uint64_t)value, UINT64_MAX / (uint64_t)value};
}

/* Reading across the lines pays when the source is denser that way, and fills a fair part of each tile. */
static bool should_transpose(const gms_pack_copy *copy)
{
    const gms_view *from = &copy->from;
    return from->row_stride != 0 && from->row_stride < from->col_stride &&
           copy->lines >= GMS_PACK_TILE_LINES / 8 && copy->line_vectors >= GMS_PACK_TILE_VECTORS / 4;
}

static gms_pack_copy copy_of(const gms_packing *packing)
{
    gms_pack_copy copy = {.from = packing->from,
                          .to = packing->to.address,
                          .pieces = packing->pieces,
                          .lines = packing->rows,
                          .width = packing->cols,
                          .batch = packing->batch};
    if (packing->to.row_stride == 1 || packing->to.col_stride > 1) {
        gms_transpose_view(&copy.from);
        copy.lines = packing->cols;
        copy.width = packing->rows;
    }
    const int64_t line_vectors = copy.pieces.count
                                     ? gms_piece_vectors(&copy.from, copy.width, (int)copy.pieces.count)
                                     : packing->bytes / VECTOR_BYTES / (copy.lines * copy.batch);
    copy.line_vectors = copy.line_pitch = (uint64_t)line_vectors;
    copy.span_bytes = gms_span_bytes(&packing->from, packing->rows, packing->cols, packing->batch);
    copy.transposes = should_transpose(&copy);

    const int64_t across = copy.transposes ? gms_ceil_div(line_vectors, GMS_PACK_TILE_VECTORS) : line_vectors;
    const int64_t down =
        gms_ceil_div(copy.lines, copy.transposes ? GMS_PACK_TILE_LINES : GMS_PACK_THREAD_VECTORS);
    copy.across = wide_divisor_of(across);
    copy.down = wide_divisor_of(down);
    copy.units = (uint64_t)gms_ceil_div(across * down * copy.batch, copy.transposes ? 1 : GMS_PACK_THREADS);
    return copy;
}

/* The even rows of a copy of halves, or its odd ones. */
static gms_pack_copy copy_of_half(const gms_packing *packing, int half)
{
    gms_packing part = *packing;
    const int64_t elements = half * packing->second_half * packing->from.row_stride;
    if (part.from.indirect || part.from.bits < 8)
        part.from.offset += elements;
    else
        part.from.address += (uint64_t)elements * (part.from.bits / 8U);
    part.rows /= 2;
    part.bytes /= 2;
    gms_pack_copy copy = copy_of(&part);
    copy.to += (uint64_t)half * copy.line_vectors * VECTOR_BYTES;
    copy.line_pitch *= 2;
    return copy;
}

/* The packings have elements of one size. One of halves is alone, and makes two copies. */
static gms_status launch_together(gms_context *gms, const gms_packing *packings, int count, int sms,
                                  void *stream)
{
    const gms_kernel *kernel = gms_find_support_kernel(gms, "pack", (gms_type)packings->from.type);
    if (!kernel)
        return gms_fail(GMS_ERROR_UNSUPPORTED, "%s has no pack kernel for elements of %d bits",
                        gms->device->info.arch, packings->from.bits);
    gms_pack_args args = {.prefetching_blocks = (uint32_t)(sms * kernel->info.blocks_per_sm)};
    bool transposes = false;
    for (int i = 0; i < (packings->second_half ? 2 : count); i++) {
        args.copies[i] = packings->second_half ? copy_of_half(packings, i) : copy_of(&packings[i]);
        args.units += args.copies[i].units;
        transposes |= args.copies[i].transposes;
        if (args.copies[i].from.indirect)
            args.prefetching_blocks = 0;
    }
    const gms_grid grid = {.blocks = (uint32_t)gms_min((int64_t)args.units, gms_most_blocks(gms, sms)),
                           .cluster = 1,
                           .shared_bytes = transposes ? (uint32_t)kernel->info.shared_bytes : 0};
    return gms_launch_kernel(gms, kernel, grid, &args, sizeof args, stream);
}

gms_status gms_launch_pack(gms_context *gms, const gms_packing *packings, int count, int sms, void *stream)
{
    const gms_packing *last = &packings[count - 1];
    if (last->order) /* the other operand is packed weights */
        return gms_launch_reorder(gms, last, sms, stream);
    if (last->pieces.count == GMS_F16_PIECES) {
        const gms_range_args ranges = {last->from, last->pieces.ranges, last->rows, last->cols, last->batch};
        GMS_TRY(gms_launch_ranges(gms, &ranges, sms, stream));
    }
    if (count == 2 && (packings[0].second_half || packings[1].second_half ||
                       gms_element_bits(&packings[0].from) != gms_element_bits(&packings[1].from))) {
        GMS_TRY(launch_together(gms, packings, 1, sms, stream));
        return launch_together(gms, packings + 1, 1, sms, stream);
    }
    return launch_together(gms, packings, count, sms, stream);
}

/* ---- The cost ---- */

static const float LAUNCH_US = 1.1F;
static const float MEMORY_SHARE = 0.91F; /* of its nominal speed */
static const float FULL_SM_BYTES_PER_US = 4.0e4F;
static const float LONE_BLOCK_BYTES_PER_US = 2.0e4F; /* under a cap on SMs, each has one block */
static const float GATHER_SLOWDOWN = 2.0F;

/* Memory delivers whole sectors, so a source with gaps costs more than its elements. */
static float bytes_read(const gms_packing *packing)
{
    const int64_t rows = packing->from.row_stride, cols = packing->from.col_stride;
    const int64_t nearest = rows == 0 || cols == 0 ? rows + cols : gms_min(rows, cols);
    const int64_t most = SECTOR_BYTES * 8 / packing->from.bits;
    const float elements = (float)packing->rows * (float)packing->cols * (float)packing->batch;
    const float gaps = nearest > 1 ? GATHER_SLOWDOWN * (float)gms_min(nearest, most) : (float)nearest;
    return elements * (float)gms_element_bits(&packing->from) / 8 * gaps;
}

float gms_predict_pack(const gms_context *gms, const gms_packing *packings, int count, int sms)
{
    float read = 0, written = 0, ranges_us = 0;
    for (const gms_packing *packing = packings; packing < packings + count; packing++) {
        read += bytes_read(packing);
        written += (float)packing->bytes;
        if (packing->pieces.count == GMS_F16_PIECES)
            ranges_us = gms_predict_ranges(packing->rows, packing->cols, packing->batch, sms);
    }
    const float per_sm = sms < gms->device->info.sm_count ? LONE_BLOCK_BYTES_PER_US : FULL_SM_BYTES_PER_US;
    const float memory = MEMORY_SHARE * 1e6F / gms_memory_us_per_megabyte(gms->arch);
    return ranges_us + LAUNCH_US + (read + written) / fminf(memory, (float)sms * per_sm);
}
