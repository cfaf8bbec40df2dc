/* The reference GEMM. It works on small blocks that it decodes to doubles on the stack, so it is quick and
 * cannot fail. Each sum runs in k order. Integer sums are exact in a double for any k below 2^37. */
#include "formats.h"

#include <math.h>

enum { BLOCK = 32 };

typedef double plane[BLOCK][BLOCK];

typedef struct block {
    plane real, imag; /* imag of complex types only */
    plane magnitude;  /* only where bounds are wanted */
} block;

/* Up to BLOCK x BLOCK elements of one matrix of a batch. */
typedef struct region {
    int64_t batch, row, col;
    int rows, cols;
} region;

typedef struct range {
    int64_t begin, end;
} range;

/* A problem whose C is set, and whose scalars are values that the accumulator can hold. */
typedef struct product {
    gms_problem problem;
    gms_tolerance tolerance;
    bool is_complex, is_integer, uses_sum, uses_c, wants_bounds;
    bool sums_integers;  /* which wrap in 32 bits before they meet their scales, whatever D's type */
    range rows, cols, k; /* that the current matrix of the batch takes, of D and of the sum */
    bool gates_rows;     /* rather than columns, if there is a gate */
} product;

static gms_scalar resolve_scalar(gms_scalar scalar, gms_type accumulator)
{
    double value[2] = {scalar.real, scalar.imag};
    double rounded[2] = {0, 0};
    gms_write_element(rounded, accumulator, 0, value);
    gms_read_element(scalar.device ? scalar.device : rounded, accumulator, 0, value);
    return (gms_scalar){value[0], value[1], NULL};
}

static product product_of(const gms_problem *problem, bool wants_bounds)
{
    const gms_format *output = gms_format_of(problem->d.type);
    product p = {.problem = *problem, .wants_bounds = wants_bounds};
    if (problem->c.type == GMS_NO_TYPE)
        p.problem.c = problem->d;
    p.problem.alpha = resolve_scalar(problem->alpha, gms_factor_type(output));
    p.problem.beta = resolve_scalar(problem->beta, gms_factor_type(output));
    p.problem.d_scale = resolve_scalar(problem->d_scale, gms_factor_type(output));
    p.gates_rows = problem->gate && problem->d.rows != problem->a.rows;
    p.tolerance = gms_reference_tolerance(&p.problem);
    p.is_complex = output->parts == 2;
    p.is_integer = problem->d.type == GMS_S32;
    p.sums_integers =
        gms_is_integer(gms_format_of(problem->a.type)) && gms_is_integer(gms_format_of(problem->b.type));
    p.uses_c = p.problem.beta.real != 0 || p.problem.beta.imag != 0;
    return p;
}

/* Moves on to matrix `batch`. With groups, it must follow the one before it. */
static void enter_matrix(product *p, int64_t batch)
{
    const gms_problem *problem = &p->problem;
    range *const ranges[] = {[GMS_AXIS_M] = &p->rows, [GMS_AXIS_N] = &p->cols, [GMS_AXIS_K] = &p->k};
    const int64_t sizes[] = {
        [GMS_AXIS_M] = problem->d.rows, [GMS_AXIS_N] = problem->d.cols, [GMS_AXIS_K] = problem->a.cols};
    for (int axis = GMS_AXIS_M; axis <= GMS_AXIS_K; axis++) {
        range taken = {0, sizes[axis]};
        if (axis == problem->group_axis) {
            taken.begin = ranges[axis]->end;
            taken.end = problem->group_ends[batch] < taken.end ? problem->group_ends[batch] : taken.end;
            taken.end = taken.end < taken.begin ? taken.begin : taken.end;
        }
        *ranges[axis] = taken;
    }
    p->uses_sum = p->k.end > p->k.begin && (problem->alpha.real != 0 || problem->alpha.imag != 0);
}

static int block_extent(int64_t start, int64_t end, int most)
{
    return end - start < most ? (int)(end - start) : most;
}

static const void *data_of(const gms_matrix *matrix, int64_t batch)
{
    return matrix->storage == GMS_POINTER_ARRAY ? ((const void *const *)matrix->data)[batch] : matrix->data;
}

static int64_t index_of(const gms_matrix *matrix, int64_t batch, int64_t row, int64_t col)
{
    const int64_t start = matrix->storage == GMS_POINTER_ARRAY ? 0 : batch * matrix->batch_stride;
    return start + matrix->offset + row * matrix->row_stride + col * matrix->col_stride;
}

/* The real parts (0) or the imaginary parts (1) of a planar matrix. */
static gms_matrix plane_of(const gms_matrix *matrix, int part)
{
    gms_matrix parts = *matrix;
    parts.type = matrix->type == GMS_CF16 ? GMS_F16 : matrix->type == GMS_CF32 ? GMS_F32 : GMS_F64;
    parts.data = part ? matrix->imaginary : matrix->data;
    return parts;
}

/* Reads `count` elements of a row. */
static void read_elements(const gms_matrix *matrix, int64_t batch, int64_t row, int64_t col, int count,
                          double *real, double *imag)
{
    const int64_t first = index_of(matrix, batch, row, col);
    if (!matrix->imaginary)
        gms_read_line(data_of(matrix, batch), gms_format_of(matrix->type), first, matrix->col_stride, count,
                      real, imag);
    for (int part = 0; matrix->imaginary && part < 2; part++) {
        const gms_matrix parts = plane_of(matrix, part);
        gms_read_line(data_of(&parts, batch), gms_format_of(parts.type), first, parts.col_stride, count,
                      part ? imag : real, NULL);
    }
}

static double read_scale(const gms_scales *scales, const void *data, int64_t batch, int64_t row, int64_t col)
{
    const int64_t i = scales->block_rows == GMS_ALL ? 0 : row / scales->block_rows;
    const int64_t j = scales->block_cols == GMS_ALL ? 0 : col / scales->block_cols;
    double value[2];
    gms_read_element(data, scales->type,
                     scales->offset + batch * scales->batch_stride + i * scales->row_stride +
                         j * scales->col_stride,
                     value);
    return value[0];
}

/* Turns row `i` of a region into the numbers that its elements stand for. */
static void scale_line(const gms_scales *scales, region at, int i, double *line)
{
    for (int j = 0; j < at.cols; j++) {
        if (scales->zero_points)
            line[j] -= read_scale(scales, scales->zero_points, at.batch, at.row + i, at.col + j);
        line[j] *= read_scale(scales, scales->data, at.batch, at.row + i, at.col + j);
    }
}

static void read_block(const product *p, const gms_matrix *matrix, region at, block *to)
{
    for (int i = 0; i < at.rows; i++) {
        read_elements(matrix, at.batch, at.row + i, at.col, at.cols, to->real[i], to->imag[i]);
        if (matrix->scales.type && !p->sums_integers)
            scale_line(&matrix->scales, at, i, to->real[i]);
        for (int j = 0; p->is_complex && matrix->conjugate && j < at.cols; j++)
            to->imag[i][j] = -to->imag[i][j];
        for (int j = 0; p->wants_bounds && j < at.cols; j++)
            to->magnitude[i][j] = fabs(to->real[i][j]) + (p->is_complex ? fabs(to->imag[i][j]) : 0);
    }
}

/* sum += sign * a b */
static void accumulate(double (*restrict sum)[BLOCK], double sign, plane a, plane b, region at, int depth)
{
    for (int i = 0; i < at.rows; i++)
        for (int l = 0; l < depth; l++) {
            const double factor = sign * a[i][l];
            for (int j = 0; j < at.cols; j++)
                sum[i][j] += factor * b[l][j];
        }
}

static void accumulate_bits(const product *p, plane sum, plane a, plane b, region at, int depth)
{
    const bool signs = p->problem.bit_op == GMS_BIT_SIGNS;
    for (int i = 0; i < at.rows; i++)
        for (int l = 0; l < depth; l++)
            for (int j = 0; j < at.cols; j++)
                sum[i][j] += a[i][l] != b[l][j] ? (signs ? -1 : 1) : signs;
}

static uint32_t wrapped(double integer)
{
    return (uint32_t)(int64_t)integer;
}

/* Such a product has at most one scale for each row of A and each column of B. */
static void wrap_and_scale(const product *p, region at, block *sum)
{
    const gms_scales *a = &p->problem.a.scales, *b = &p->problem.b.scales;
    for (int i = 0; i < at.rows; i++)
        for (int j = 0; j < at.cols; j++) {
            const double scale = (a->type ? read_scale(a, a->data, at.batch, at.row + i, 0) : 1) *
                                 (b->type ? read_scale(b, b->data, at.batch, 0, at.col + j) : 1);
            sum->real[i][j] = scale * (int32_t)wrapped(sum->real[i][j]);
            sum->magnitude[i][j] *= fabs(scale);
        }
}

static void multiply(const product *p, region at, block *sum)
{
    for (int i = 0; i < at.rows; i++)
        for (int j = 0; j < at.cols; j++)
            sum->real[i][j] = sum->imag[i][j] = sum->magnitude[i][j] = 0;

    block a;
    block b;
    for (int64_t l = p->k.begin; p->uses_sum && l < p->k.end; l += BLOCK) {
        const int depth = block_extent(l, p->k.end, BLOCK);
        read_block(p, &p->problem.a, (region){at.batch, at.row, l, at.rows, depth}, &a);
        read_block(p, &p->problem.b, (region){at.batch, l, at.col, depth, at.cols}, &b);
        if (p->problem.bit_op == GMS_BIT_AND)
            accumulate(sum->real, 1, a.real, b.real, at, depth);
        else
            accumulate_bits(p, sum->real, a.real, b.real, at, depth);
        if (p->is_complex) {
            accumulate(sum->real, -1, a.imag, b.imag, at, depth);
            accumulate(sum->imag, 1, a.real, b.imag, at, depth);
            accumulate(sum->imag, 1, a.imag, b.real, at, depth);
        }
        if (p->wants_bounds)
            accumulate(sum->magnitude, 1, a.magnitude, b.magnitude, at, depth);
    }
    if (p->uses_sum && p->sums_integers)
        wrap_and_scale(p, at, sum);
}

/* Adds factor * x to `total`, whose `bound` collects the magnitude. */
static void add_term(const product *p, gms_scalar factor, const double x[2], double magnitude,
                     gms_expected *total)
{
    if (p->is_integer) {
        total->real = (int32_t)(wrapped(total->real) + wrapped(factor.real) * wrapped(x[0]));
    } else if (p->is_complex) {
        total->real += factor.real * x[0] - factor.imag * x[1];
        total->imag += factor.real * x[1] + factor.imag * x[0];
    } else {
        total->real += factor.real * x[0];
    }
    total->bound += (fabs(factor.real) + fabs(factor.imag)) * magnitude;
}

/* The sums behind a region of D. With a gate there are two sets, in which `step` rows or columns lead from
 * one element's sum to the next one's. */
typedef struct sums {
    block part[2];
    region at[2];
    int row_step, col_step;
} sums;

static void find_sums(const product *p, region at, sums *found)
{
    const gms_problem *problem = &p->problem;
    const int step = problem->gate == GMS_GATE_INTERLEAVED ? 2 : 1;
    found->row_step = p->gates_rows ? step : 1;
    found->col_step = p->gates_rows ? 1 : step;
    for (int part = 0; part < (problem->gate ? 2 : 1); part++) {
        const int64_t shift = part * (step == 2 ? 1 : p->gates_rows ? problem->d.rows : problem->d.cols);
        found->at[part] = (region){at.batch, at.row * found->row_step + (p->gates_rows ? shift : 0),
                                   at.col * found->col_step + (p->gates_rows ? 0 : shift),
                                   (at.rows - 1) * found->row_step + 1, (at.cols - 1) * found->col_step + 1};
        multiply(p, found->at[part], &found->part[part]);
    }
}

/* alpha A B + bias, with its magnitude as the bound. */
static gms_expected biased_sum(const product *p, const sums *found, int part, int i, int j)
{
    const block *sum = &found->part[part];
    const region at = found->at[part];
    const gms_bias *bias = &p->problem.bias;
    gms_expected x = {0, 0, 0};
    i *= found->row_step;
    j *= found->col_step;
    if (p->uses_sum)
        add_term(p, p->problem.alpha, (double[]){sum->real[i][j], sum->imag[i][j]}, sum->magnitude[i][j], &x);
    if (bias->type) {
        const int64_t line = bias->axis == GMS_PER_ROW ? at.row + i : at.col + j;
        double value[2];
        gms_read_element(bias->data, bias->type, at.batch * bias->batch_stride + line * bias->stride, value);
        add_term(p, (gms_scalar){.real = 1}, value, fabs(value[0]), &x);
    }
    return x;
}

static void add_c(const product *p, region at, int i, int j, gms_expected *total)
{
    if (!p->uses_c)
        return;
    const gms_matrix *matrix = &p->problem.c;
    double c[2] = {0, 0};
    read_elements(matrix, at.batch, at.row + i, at.col + j, 1, &c[0], &c[1]);
    c[1] = matrix->conjugate ? -c[1] : c[1];
    add_term(p, p->problem.beta, c, fabs(c[0]) + fabs(c[1]), total);
}

static double activated(gms_activation activation, double x)
{
    switch (activation) {
    case GMS_RELU:
        return x < 0 ? 0 : x;
    case GMS_GELU:
        return x * (0.5 * erfc(-x * M_SQRT1_2));
    case GMS_GELU_TANH:
        return x * (0.5 * (1 + tanh(sqrt(M_2_PI) * (x + 0.044715 * x * x * x))));
    case GMS_SILU:
        return x / (1 + exp(-x));
    default:
        return x;
    }
}

/* Before saturation and rounding. The bound is still a magnitude. */
static gms_expected evaluate(const product *p, const sums *found, region at, int i, int j)
{
    const gms_problem *problem = &p->problem;
    gms_expected result = biased_sum(p, found, 0, i, j);
    if (!problem->gate)
        add_c(p, at, i, j, &result);
    result.real = activated((gms_activation)problem->activation, result.real);
    if (problem->gate) {
        /* Each factor's error meets the other factor, and that one's error. */
        const gms_expected other = biased_sum(p, found, 1, i, j);
        result.bound = result.bound * (fabs(other.real) + p->tolerance.per_magnitude * other.bound) +
                       other.bound * fabs(result.real);
        result.real *= other.real;
        add_c(p, at, i, j, &result);
    }
    result.real *= problem->d_scale.real;
    result.bound *= fabs(problem->d_scale.real);
    return result;
}

static gms_expected finish_custom(const product *p, const sums *found, region at, int i, int j)
{
    gms_expected acc = biased_sum(p, found, 0, i, j);
    add_c(p, at, i, j, &acc);
    acc.bound *= p->tolerance.per_magnitude;
    return gms_reference_custom(&p->problem, p->wants_bounds ? &p->tolerance : NULL, at.batch, at.row + i,
                                at.col + j, acc);
}

static gms_expected finish(const product *p, const sums *found, region at, int i, int j)
{
    if (p->problem.epilogue.definition)
        return finish_custom(p, found, at, i, j);
    gms_expected result = evaluate(p, found, at, i, j);
    const gms_format *output = gms_format_of(p->problem.d.type);
    if (gms_saturates(output) || p->problem.activation == GMS_RELU) /* these make a number of an infinity */
        result.bound = isfinite(result.real) && isfinite(result.bound) ? result.bound : 0;
    if (gms_saturates(output))
        result.real = gms_saturated(output, result.real);
    result.bound = p->tolerance.per_magnitude * result.bound +
                   p->tolerance.per_value * (fabs(result.real) + fabs(result.imag)) + p->tolerance.absolute;
    return result;
}

static void visit_region(const product *p, region at, gms_visitor *visitor, void *user)
{
    sums found;
    find_sums(p, at, &found);
    for (int i = 0; i < at.rows; i++)
        for (int j = 0; j < at.cols; j++)
            visitor(user, at.batch, at.row + i, at.col + j, finish(p, &found, at, i, j));
}

static void visit_all(product *p, gms_visitor *visitor, void *user)
{
    const int side = p->problem.gate == GMS_GATE_INTERLEAVED ? BLOCK / 2 : BLOCK;
    for (int64_t batch = 0; p->problem.d.rows > 0 && p->problem.d.cols > 0 && batch < p->problem.batch;
         batch++) {
        enter_matrix(p, batch);
        const int64_t m = p->rows.end, n = p->cols.end;
        for (int64_t row = p->rows.begin; row < m; row += side)
            for (int64_t col = p->cols.begin; col < n; col += side)
                visit_region(
                    p, (region){batch, row, col, block_extent(row, m, side), block_extent(col, n, side)},
                    visitor, user);
    }
}

static void store_result(void *matrix, int64_t batch, int64_t row, int64_t col, gms_expected result)
{
    const gms_matrix *d = matrix;
    const int64_t index = index_of(d, batch, row, col);
    const double value[] = {result.real, result.imag};
    if (!d->imaginary)
        gms_write_element((void *)data_of(d, batch), d->type, index, value);
    for (int part = 0; d->imaginary && part < 2; part++) {
        const gms_matrix parts = plane_of(d, part);
        gms_write_element((void *)data_of(&parts, batch), parts.type, index, (double[]){value[part], 0});
    }
}

void gms_reference_gemm(const gms_problem *problem)
{
    product p = product_of(problem, false);
    visit_all(&p, store_result, &p.problem.d);
}

void gms_reference_visit(const gms_problem *problem, gms_visitor *visitor, void *user)
{
    product p = product_of(problem, true);
    visit_all(&p, visitor, user);
}

gms_expected gms_reference_element(const gms_problem *problem, int64_t batch, int64_t row, int64_t col)
{
    product p = product_of(problem, true);
    for (int64_t earlier = problem->group_axis ? 0 : batch; earlier <= batch; earlier++)
        enter_matrix(&p, earlier);
    const region at = {batch, row, col, 1, 1};
    sums found;
    find_sums(&p, at, &found);
    return finish(&p, &found, at, 0, 0);
}
