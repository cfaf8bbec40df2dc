#include "small_layout.h"

#include "loop.h"

#include <stdlib.h>

enum {
    BANK_BYTES = 4,
    LARGEST_THRIFTY_TEAM = 32,
    LONGEST_ALIGNED_STRIDE = UINT32_MAX / 2 / GMS_SMALL_LARGEST_GROUP,
};

/* A matrix as lines along its shorter stride. Strides are in bytes. */
typedef struct lines {
    bool are_columns;
    int32_t length, count;
    int32_t touched_along, touched_across; /* by one access of a warp */
    int64_t element_stride, stride;
} lines;

static lines lines_of(const gms_small_matrices *matrices)
{
    const gms_view *view = matrices->view;
    const int64_t element = view->bits / 8;
    /* A vector with gaps is lines of one element. */
    const int64_t down = matrices->rows > 1 ? view->row_stride * element : element;
    const int64_t across = matrices->cols > 1 ? view->col_stride * element : element;
    const int32_t rows = (int32_t)gms_min(matrices->access.rows, matrices->rows);
    const int32_t cols = (int32_t)gms_min(matrices->access.cols, matrices->cols);
    if (down == element ? matrices->rows > 1 || across != element : across != element && down < across)
        return (lines){true, matrices->rows, matrices->cols, rows, cols, down, across};
    return (lines){false, matrices->cols, matrices->rows, cols, rows, across, down};
}

/* Gaps are worth copying along while they add no more than half. */
static bool is_compact(const gms_small_matrices *matrices, int64_t extent, int64_t needed)
{
    return extent <= (matrices->written ? needed : needed + needed / 2);
}

/* The largest power of two, up to `most`, that divides all the sizes whose bitwise OR is given. */
static int32_t common_power(uint64_t bits, int32_t most)
{
    bits |= (uint64_t)most;
    return (int32_t)(bits & -bits);
}

static int32_t power_of_two_from(int32_t least)
{
    return least <= 1 ? 1 : 1 << (32 - __builtin_clz((uint32_t)least - 1));
}

/* The banks that `bytes` cover, rounded to a width by which copies can pad. */
static int32_t bank_width(int32_t bytes)
{
    return (int32_t)gms_min(power_of_two_from((int32_t)gms_max(bytes, GMS_SMALL_CHUNK)), GMS_SMALL_LINE);
}

/* The turns that the banks take to serve `places` that are multiples of `step` apart, at best. */
static int32_t bank_turns(int32_t places, int32_t step)
{
    return (places * step + GMS_SMALL_LINE - 1) / GMS_SMALL_LINE;
}

/* Whether `places` of `width` bytes, `pitch` apart, collide in the banks enough to pad them. Padding slows
 * the copies of runs of a sector, and of those that it takes out of step with global memory. */
static bool needs_padding(int64_t pitch, int32_t places, int32_t width, int32_t alignment)
{
    const int32_t tolerance = alignment == GMS_SMALL_CHUNK ? 1 : alignment >= BANK_BYTES ? 2 : 4;
    const int32_t turns = bank_turns(places, common_power(pitch, GMS_SMALL_LINE));
    return pitch > GMS_SMALL_SECTOR && turns > tolerance * bank_turns(places, width);
}

static int32_t padded_pitch(int32_t bytes, int32_t places, int32_t width)
{
    const int32_t pitch = (int32_t)gms_round_up(bytes, GMS_SMALL_CHUNK);
    return needs_padding(pitch, places, width, GMS_SMALL_CHUNK) ? pitch + width : pitch;
}

/* Makes the whole matrix a run, or else each line. Returns the lines' pitch, or -1 if neither can be. */
static int64_t choose_runs(const gms_small_matrices *matrices, const lines *l, gms_small_layout *layout)
{
    const int32_t element = matrices->view->bits / 8;
    const int32_t line_bytes = l->length * element;
    const int32_t width = bank_width(l->touched_along * element);
    const int64_t extent = (l->length - 1) * l->element_stride + (l->count - 1) * l->stride + element;
    const bool compact = is_compact(matrices, extent, (int64_t)line_bytes * l->count);
    const bool contiguous = l->element_stride == element;
    gms_small_operand *operand = &layout->operand;

    operand->prefetch_bytes = compact ? (uint32_t)extent : 0;
    if (compact && !(contiguous && needs_padding(l->stride, l->touched_across, width, layout->alignment))) {
        operand->runs = 1;
        operand->run_bytes = (uint32_t)extent;
        layout->matrix_bytes = (int32_t)extent;
        return l->stride;
    }
    if (!contiguous || extent > GMS_SMALL_LONGEST_SPAN)
        return -1;
    operand->runs = l->count;
    operand->run_bytes = line_bytes;
    operand->run_stride = (uint32_t)l->stride;
    operand->run_pitch = padded_pitch(line_bytes, l->touched_across, width);
    layout->matrix_bytes = l->count * (int32_t)operand->run_pitch;
    layout->alignment = common_power(l->stride, layout->alignment);
    return operand->run_pitch;
}

/* Joins a group's matrices into one run, or else spaces them so that each has `width` of the banks. */
static void space_matrices(const gms_small_matrices *matrices, int32_t width, gms_small_layout *layout)
{
    const bool indirect = matrices->view->indirect;
    gms_small_operand *operand = &layout->operand;
    const int64_t stride = operand->matrix_stride;
    const int32_t places = stride ? matrices->access.matrices : 1;
    const bool compact =
        !indirect && operand->prefetch_bytes && is_compact(matrices, stride, operand->prefetch_bytes);

    if (!compact)
        operand->prefetch_bytes = indirect ? sizeof(uint64_t) : 0;
    if (compact && operand->runs == 1 && !needs_padding(stride, places, width, layout->alignment)) {
        operand->copy = GMS_SMALL_ONE_RUN;
        operand->matrix_pitch = (uint32_t)stride;
        return;
    }
    const bool whole_chunks = (layout->alignment | operand->run_bytes) % GMS_SMALL_CHUNK == 0;
    const bool aligned = !indirect && whole_chunks && stride <= LONGEST_ALIGNED_STRIDE;
    operand->copy = aligned ? GMS_SMALL_ALIGNED_RUNS : GMS_SMALL_ANY_RUNS;
    layout->matrix_bytes = padded_pitch(layout->matrix_bytes, places, width);
    operand->matrix_pitch = stride ? layout->matrix_bytes : 0;
}

/* The turns for `places` of `bytes` each, `pitch` apart. They also pile up if a pitch, or two, comes within
 * their own size of a whole number of lines. */
static int32_t turns_at(int32_t places, uint32_t pitch, int32_t bytes)
{
    if (places == 1 || pitch <= (uint32_t)bytes)
        return 1;
    const int32_t turns = bank_turns(places, common_power(pitch, GMS_SMALL_LINE));
    for (int32_t apart = 1; apart <= 2; apart++) {
        const int32_t drift =
            abs((int32_t)((apart * pitch + GMS_SMALL_LINE / 2) % GMS_SMALL_LINE) - GMS_SMALL_LINE / 2);
        if (drift > 0 && drift < bytes)
            return (int32_t)gms_max(turns, gms_min(places / apart, (bytes + drift - 1) / drift));
    }
    return turns;
}

static int32_t count_turns(const gms_small_matrices *matrices, const lines *l, uint32_t line_pitch,
                           uint32_t matrix_pitch)
{
    const int32_t bytes = (int32_t)gms_max(l->touched_along * (matrices->view->bits / 8), BANK_BYTES);
    const int32_t count = matrix_pitch ? matrices->access.matrices : 1;
    const uint32_t pitches = (l->touched_across > 1 ? line_pitch : 0) | (count > 1 ? matrix_pitch : 0);
    const int32_t step = (int32_t)gms_max(bytes, common_power(pitches, GMS_SMALL_LINE));
    const int32_t alone = (int32_t)gms_max(turns_at(l->touched_across, line_pitch, bytes),
                                           turns_at(count, matrix_pitch, bytes));
    return (int32_t)gms_max(alone, bank_turns(l->touched_across * count, step));
}

bool gms_small_lay_out(const gms_small_matrices *matrices, gms_small_layout *layout)
{
    const gms_view *view = matrices->view;
    const int32_t element = view->bits / 8;
    const lines l = lines_of(matrices);
    gms_small_operand *operand = &layout->operand;

    *layout = (gms_small_layout){.written = matrices->written, .indirect = view->indirect};
    operand->matrix_stride = view->indirect ? (int64_t)sizeof(uint64_t) : view->batch_stride * element;
    /* The kernel checks each pointer of an array; they are likely to be a whole number of matrices apart. */
    const int64_t dense_bytes = (int64_t)matrices->rows * matrices->cols * element;
    const uint64_t addresses = view->indirect ? (uint64_t)(view->offset * element | dense_bytes)
                                              : view->address | operand->matrix_stride;
    layout->alignment = common_power(addresses, GMS_SMALL_CHUNK);

    const int64_t line_pitch = choose_runs(matrices, &l, layout);
    if (line_pitch < 0)
        return false;
    operand->row_pitch = (uint32_t)(l.are_columns ? l.element_stride : line_pitch);
    operand->col_pitch = (uint32_t)(l.are_columns ? line_pitch : l.element_stride);

    /* A warp's other matrices can use the banks between its lines, if there are any, or those after them. */
    const int32_t width = bank_width(l.touched_along * element);
    const int32_t all_lines = bank_width(l.touched_across * (int32_t)gms_min(line_pitch, width));
    const bool interleaves = common_power(line_pitch, GMS_SMALL_LINE) > width;
    space_matrices(matrices, interleaves ? width : (int32_t)gms_max(width, all_lines), layout);
    layout->turns = count_turns(matrices, &l, (uint32_t)line_pitch, operand->matrix_pitch);
    return true;
}

/* The threads that share a run: enough that none idle and that whole chunks fill sectors, and otherwise
 * so few that each makes several copies for the work of finding the run. */
static uint32_t team_shift(const gms_small_layout *layout, int32_t group, int32_t threads)
{
    const gms_small_operand *operand = &layout->operand;
    const int32_t runs = (operand->matrix_pitch ? group : 1) * (int32_t)operand->runs;
    const int32_t copies = ((int32_t)operand->run_bytes + layout->alignment - 1) / layout->alignment;
    const int32_t least = layout->alignment == GMS_SMALL_CHUNK ? GMS_SMALL_SECTOR / GMS_SMALL_CHUNK : 1;
    const int32_t thrifty = (int32_t)gms_min(copies / (layout->written ? 2 : 4), LARGEST_THRIFTY_TEAM);
    const int64_t size = gms_min(gms_max(gms_max(threads / runs, thrifty), least), copies);
    return 31 - (uint32_t)__builtin_clz((uint32_t)size);
}

/* A sector of D that is written in part has to be read first, which is quicker ahead of time. Returns the
 * extent of one matrix if the batch has such sectors and no wide gaps, and otherwise 0. */
static uint32_t partly_written_bytes(const gms_small_operand *operand)
{
    const uint64_t edges = operand->run_bytes | operand->run_stride | (uint64_t)operand->matrix_stride;
    const int64_t compact_stride = (int64_t)operand->runs * (operand->run_bytes + 2 * GMS_SMALL_SECTOR);
    const uint32_t extent = (operand->runs - 1) * operand->run_stride + operand->run_bytes;
    const bool is_partial = operand->copy != GMS_SMALL_ONE_RUN && edges % GMS_SMALL_SECTOR != 0;
    return is_partial && gms_max(operand->matrix_stride, extent) <= compact_stride ? extent : 0;
}

gms_small_operand gms_small_operand_at(const gms_small_layout *layout, uint32_t buffer, int32_t group,
                                       int32_t threads)
{
    gms_small_operand operand = layout->operand;
    operand.buffer = buffer;
    if (layout->written && !layout->indirect)
        operand.prefetch_bytes = partly_written_bytes(&operand);
    if (operand.copy == GMS_SMALL_ALIGNED_RUNS) {
        operand.run_chunks = gms_divisor_of(operand.run_bytes / GMS_SMALL_CHUNK);
        operand.matrix_chunks = gms_divisor_of(operand.run_chunks.value * operand.runs);
    } else if (operand.copy == GMS_SMALL_ANY_RUNS) {
        operand.matrix_runs = gms_divisor_of(operand.runs);
        operand.team_shift = team_shift(layout, group, threads);
    }
    return operand;
}
