/* Constructors and views. They cannot fail: they record bad arguments, and the call explains them. */
#include "matrix.h"

#include <ctype.h>
#include <inttypes.h>

typedef enum fault {
    NO_FAULT,
    SHORT_ROWS,     /* ld, cols */
    SHORT_COLUMNS,  /* ld, rows */
    OUTSIDE_ROWS,   /* the block's first row, its rows, the matrix's rows */
    OUTSIDE_COLS,   /* the same for columns */
    BLOCK_OVERFLOW, /* row, col */
    BAD_TRANS,      /* the letter */
    PACKED_BLOCK,
    NO_IMAGINARY,
    FAULTY_SCALES,
    SCALE_ROWS,     /* the scales' rows, the blocks, the rows of a block */
    SCALE_COLS,     /* the same for columns */
    CUT_SCALE_ROWS, /* the view's first row, the rows of a block */
    CUT_SCALE_COLS  /* the same for columns */
} fault;

/* Keeps the first fault. Its values go in the reserved space, which a faulty matrix has no other use for. */
static gms_matrix with_fault(gms_matrix matrix, fault kind, int64_t first, int64_t second, int64_t third)
{
    if (matrix.fault == NO_FAULT) {
        matrix.fault = (int32_t)kind;
        matrix.reserved[0] = first;
        matrix.reserved[1] = second;
        matrix.reserved[2] = third;
    }
    return matrix;
}

static gms_status explain_short(const char *field, const int64_t values[], bool by_rows)
{
    const char *hint = by_rows ? " (to repeat one row, give a valid ld, then set row_stride to 0)"
                               : " (to repeat one column, give a valid ld, then set col_stride to 0)";
    return gms_fail(GMS_ERROR_INVALID,
                    "%s: the leading dimension ld is %" PRId64 "; it must be at least %" PRId64
                    ", the length of a %s%s",
                    field, values[0], values[1], by_rows ? "row" : "column", values[0] == 0 ? hint : "");
}

static gms_status explain_outside(const char *field, const int64_t values[], const char *axis)
{
    return gms_fail(GMS_ERROR_INVALID,
                    "%s: gms_block got %s %" PRId64 " and %ss %" PRId64
                    "; a block must lie inside its matrix, which has %" PRId64 " %ss",
                    field, axis, values[0], axis, values[1], values[2], axis);
}

static gms_status explain_scale_count(const char *field, const int64_t values[], const char *axis)
{
    return gms_fail(GMS_ERROR_INVALID,
                    "%s: gms_scaled got scales with %" PRId64 " %s; with block_%s %" PRId64
                    " they must have %" PRId64 ", one for each block",
                    field, values[0], axis, axis, values[2], values[1]);
}

static gms_status explain_cut_scales(const char *field, const int64_t values[], const char *axis)
{
    return gms_fail(GMS_ERROR_INVALID,
                    "%s: gms_block got %s %" PRId64 "; it must be a multiple of %" PRId64
                    ", where a block of scales starts",
                    field, axis, values[0], values[1]);
}

gms_status gms_explain_fault(const gms_matrix *matrix, const char *field)
{
    const int64_t *values = matrix->reserved;
    switch (matrix->fault) {
    case SHORT_ROWS:
    case SHORT_COLUMNS:
        return explain_short(field, values, matrix->fault == SHORT_ROWS);
    case OUTSIDE_ROWS:
        return explain_outside(field, values, "row");
    case OUTSIDE_COLS:
        return explain_outside(field, values, "col");
    case BLOCK_OVERFLOW:
        return gms_fail(GMS_ERROR_INVALID,
                        "%s: gms_block got row %" PRId64 " and col %" PRId64
                        ", whose offset overflows; it must fit in 64 bits",
                        field, values[0], values[1]);
    case PACKED_BLOCK:
        return gms_fail(GMS_ERROR_INVALID,
                        "%s: gms_block got packed weights; take the block first, and pack that", field);
    case NO_IMAGINARY:
        return gms_fail(GMS_ERROR_INVALID, "%s: gms_planar got NULL; the imaginary parts need an address",
                        field);
    case FAULTY_SCALES:
        return gms_fail(
            GMS_ERROR_INVALID,
            "%s: gms_scaled got scales that are a pointer array, or were made with bad arguments; "
            "they must be a valid strided matrix",
            field);
    case SCALE_ROWS:
    case SCALE_COLS:
        return explain_scale_count(field, values, matrix->fault == SCALE_ROWS ? "rows" : "cols");
    case CUT_SCALE_ROWS:
    case CUT_SCALE_COLS:
        return explain_cut_scales(field, values, matrix->fault == CUT_SCALE_ROWS ? "row" : "col");
    case BAD_TRANS: {
        const int letter = (unsigned char)values[0];
        return gms_fail(GMS_ERROR_INVALID, "trans%s is '%c' (code %d); it must be 'N', 'T' or 'C'", field,
                        isprint(letter) ? letter : '?', letter);
    }
    default:
        return gms_fail(GMS_ERROR_INVALID,
                        "%s.fault is %" PRId32 "; it must be 0: start from gms_row_major or gms_col_major",
                        field, matrix->fault);
    }
}

/* A single line, or lines with nothing in them, may have any leading dimension. */
static bool is_short(int64_t ld, int64_t lines, int64_t length)
{
    return lines > 1 && length > 0 && ld < length;
}

gms_matrix gms_row_major(const void *data, gms_type type, int64_t rows, int64_t cols, int64_t ld)
{
    const gms_matrix matrix = {
        .data = data, .type = (int32_t)type, .rows = rows, .cols = cols, .row_stride = ld, .col_stride = 1};
    return is_short(ld, rows, cols) ? with_fault(matrix, SHORT_ROWS, ld, cols, 0) : matrix;
}

gms_matrix gms_col_major(const void *data, gms_type type, int64_t rows, int64_t cols, int64_t ld)
{
    const gms_matrix matrix = {
        .data = data, .type = (int32_t)type, .rows = rows, .cols = cols, .row_stride = 1, .col_stride = ld};
    return is_short(ld, cols, rows) ? with_fault(matrix, SHORT_COLUMNS, ld, rows, 0) : matrix;
}

static void exchange(int64_t *first, int64_t *second)
{
    const int64_t kept = *first;
    *first = *second;
    *second = kept;
}

gms_matrix gms_transposed(gms_matrix matrix)
{
    exchange(&matrix.rows, &matrix.cols);
    exchange(&matrix.row_stride, &matrix.col_stride);
    exchange(&matrix.scales.block_rows, &matrix.scales.block_cols);
    exchange(&matrix.scales.row_stride, &matrix.scales.col_stride);
    return matrix;
}

static bool is_inside(int64_t first, int64_t count, int64_t size)
{
    return first >= 0 && count >= 0 && first <= size && count <= size - first;
}

static bool advance(int64_t *offset, int64_t steps, int64_t stride)
{
    int64_t distance;
    return !__builtin_mul_overflow(steps, stride, &distance) &&
           !__builtin_add_overflow(*offset, distance, offset);
}

/* Whether a view starts inside one block of scales and runs into the next. */
static bool cuts_scales(int64_t first, int64_t count, int64_t block)
{
    return block > 0 && first % block != 0 && count > block - first % block;
}

static gms_matrix with_scales_from(gms_matrix block, int64_t row, int64_t col)
{
    gms_scales *scales = &block.scales;
    if (cuts_scales(row, block.rows, scales->block_rows))
        return with_fault(block, CUT_SCALE_ROWS, row, scales->block_rows, 0);
    if (cuts_scales(col, block.cols, scales->block_cols))
        return with_fault(block, CUT_SCALE_COLS, col, scales->block_cols, 0);
    if (!advance(&scales->offset, gms_blocks_along(row + 1, scales->block_rows) - 1, scales->row_stride) ||
        !advance(&scales->offset, gms_blocks_along(col + 1, scales->block_cols) - 1, scales->col_stride))
        return with_fault(block, BLOCK_OVERFLOW, row, col, 0);
    return block;
}

gms_matrix gms_block(gms_matrix matrix, int64_t row, int64_t col, int64_t rows, int64_t cols)
{
    gms_matrix block = matrix;
    block.rows = rows;
    block.cols = cols;
    if (matrix.packing)
        return with_fault(block, PACKED_BLOCK, 0, 0, 0);
    if (!is_inside(row, rows, matrix.rows))
        return with_fault(block, OUTSIDE_ROWS, row, rows, matrix.rows);
    if (!is_inside(col, cols, matrix.cols))
        return with_fault(block, OUTSIDE_COLS, col, cols, matrix.cols);
    if (rows == 0 || cols == 0)
        return block;
    if (!advance(&block.offset, row, matrix.row_stride) || !advance(&block.offset, col, matrix.col_stride))
        return with_fault(block, BLOCK_OVERFLOW, row, col, 0);
    return with_scales_from(block, row, col);
}

gms_matrix gms_batched(gms_matrix matrix, int64_t batch_stride)
{
    matrix.batch_stride = batch_stride;
    return matrix;
}

gms_matrix gms_pointer_array(gms_matrix matrix, const void *pointers)
{
    matrix.data = pointers;
    matrix.storage = GMS_POINTER_ARRAY;
    matrix.batch_stride = 0;
    return matrix;
}

gms_matrix gms_planar(gms_matrix matrix, const void *imaginary)
{
    matrix.imaginary = imaginary;
    return matrix.data && !imaginary ? with_fault(matrix, NO_IMAGINARY, 0, 0, 0) : matrix;
}

/* A bad size of block is left for the call to name. */
static bool covers(int64_t scales, int64_t size, int64_t block)
{
    return size < 1 || (block < 1 && block != GMS_ALL) || scales == gms_blocks_along(size, block);
}

gms_matrix gms_scaled(gms_matrix matrix, gms_matrix scales, int64_t block_rows, int64_t block_cols)
{
    matrix.scales = (gms_scales){.data = scales.data,
                                 .zero_points = matrix.scales.zero_points,
                                 .type = scales.type,
                                 .block_rows = block_rows,
                                 .block_cols = block_cols,
                                 .row_stride = scales.row_stride,
                                 .col_stride = scales.col_stride,
                                 .batch_stride = scales.batch_stride,
                                 .offset = scales.offset};
    if (scales.fault || scales.storage != GMS_STRIDED || scales.type == GMS_NO_TYPE)
        return with_fault(matrix, FAULTY_SCALES, 0, 0, 0);
    if (!covers(scales.rows, matrix.rows, block_rows))
        return with_fault(matrix, SCALE_ROWS, scales.rows, gms_blocks_along(matrix.rows, block_rows),
                          block_rows);
    if (!covers(scales.cols, matrix.cols, block_cols))
        return with_fault(matrix, SCALE_COLS, scales.cols, gms_blocks_along(matrix.cols, block_cols),
                          block_cols);
    return matrix;
}

gms_matrix gms_with_zero_points(gms_matrix matrix, const void *zero_points)
{
    matrix.scales.zero_points = zero_points;
    return matrix;
}

gms_scalar gms_real(double value)
{
    return (gms_scalar){.real = value};
}

gms_scalar gms_complex(double real, double imag)
{
    return (gms_scalar){.real = real, .imag = imag};
}

gms_scalar gms_on_device(const void *pointer)
{
    /* A null pointer would read as a host zero, so it becomes a value that the checks know and refuse. */
    return pointer ? (gms_scalar){.device = pointer} : (gms_scalar){.device = GMS_NULL_SCALAR};
}

gms_problem gms_product(gms_matrix a, gms_matrix b, gms_matrix d)
{
    return (gms_problem){.signature = GMS_PROBLEM_SIGNATURE,
                         .a = a,
                         .b = b,
                         .d = d,
                         .alpha = {.real = 1},
                         .d_scale = {.real = 1},
                         .batch = 1,
                         .workspace_bytes = GMS_DEFAULT_WORKSPACE};
}

/* op(X), which has `rows` and `cols`. */
static gms_matrix blas_operand(char trans, const void *data, gms_type type, int64_t rows, int64_t cols,
                               int64_t ld)
{
    if (trans == 'N' || trans == 'n')
        return gms_col_major(data, type, rows, cols, ld);
    const bool conjugate = trans == 'C' || trans == 'c';
    if (!conjugate && trans != 'T' && trans != 't')
        return with_fault(gms_col_major(data, type, rows, cols, rows), BAD_TRANS, trans, 0, 0);
    const int64_t stored_rows = cols, stored_cols = rows;
    gms_matrix matrix = gms_transposed(gms_col_major(data, type, stored_rows, stored_cols, ld));
    matrix.conjugate = conjugate;
    return matrix;
}

gms_problem gms_blas(char transa, char transb, int64_t m, int64_t n, int64_t k, gms_scalar alpha,
                     const void *a, gms_type a_type, int64_t lda, const void *b, gms_type b_type, int64_t ldb,
                     gms_scalar beta, void *c, gms_type c_type, int64_t ldc)
{
    gms_problem problem =
        gms_product(blas_operand(transa, a, a_type, m, k, lda), blas_operand(transb, b, b_type, k, n, ldb),
                    gms_col_major(c, c_type, m, n, ldc));
    problem.alpha = alpha;
    problem.beta = beta;
    return problem;
}
