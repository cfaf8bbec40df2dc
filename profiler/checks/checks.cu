/* The profiler's own kernels. They are plain on purpose, and share nothing with those that they check. */
#include "checks.h"
#include "curves.h"

#define CHECK_KERNEL(name, args_type)                                                                        \
    extern "C" __global__ void __launch_bounds__(CHECK_THREADS, 1)                                           \
        name(const __grid_constant__ args_type args)

#define FOR_MY_SHARE(index, count)                                                                           \
    for (int64_t index = (int64_t)blockIdx.x * CHECK_THREADS + threadIdx.x; index < (count);                 \
         index += (int64_t)gridDim.x * CHECK_THREADS)

CHECK_KERNEL(check_fill, fill_args)
{
    const int64_t units = units_in(&args.target);
    FOR_MY_SHARE(i, args.copies * units)
    fill_unit(&args, i / units, i % units);
}

CHECK_KERNEL(check_compare, compare_args)
{
    tally found = {0, 0, UINT64_MAX, 0};
    FOR_MY_SHARE(scalar, args.d.scalars)
    compare_scalar(&args, scalar, &found);
    __shared__ unsigned long long block_checksum;
    if (threadIdx.x == 0)
        block_checksum = 0;
    __syncthreads();
    atomicAdd(&block_checksum, found.checksum);
    __syncthreads();
    if (threadIdx.x == 0)
        atomicAdd((unsigned long long *)&args.tally->checksum, block_checksum);
    if (found.wrong || found.stray) {
        atomicAdd((unsigned long long *)&args.tally->wrong, found.wrong);
        atomicAdd((unsigned long long *)&args.tally->stray, found.stray);
        atomicMin((unsigned long long *)&args.tally->first, found.first);
    }
}

CHECK_KERNEL(check_gather, gather_args)
{
    const int parts = args.from.parts;
    FOR_MY_SHARE(i, args.count * parts)
    {
        const int64_t row = args.row + (args.along_row ? 0 : i / parts);
        const int64_t col = args.col + (args.along_row ? i / parts : 0);
        store_code(args.to, args.from.format.bits, i, code_at(&args.from, args.matrix, row, col, i % parts));
    }
}

/* Keeps the stream busy for `args` clock cycles, while the host queues what is to be timed. */
CHECK_KERNEL(check_hold, int64_t)
{
#ifdef __HIP__ /* RDNA's counter has only 20 bits. A unit of sleep is 64 cycles. */
    for (int64_t slept = 0; slept < args; slept += 16 * 64)
        __builtin_amdgcn_s_sleep(16);
#else
    const int64_t start = clock64();
    while (clock64() - start < args) {
    }
#endif
}

/* ---- The reference product: 16 x 16 threads take 4 x 4 scalars each of a 64 x 64 tile. ---- */

enum { SIDE = 16, EACH = PRODUCT_TILE / SIDE, DEPTH = 16 };
/* Blocks share out a long k in runs of this many steps. */
enum { RUN = 4096 };

typedef struct staged {
    double value[DEPTH][PRODUCT_TILE + 1];
    float size[DEPTH][PRODUCT_TILE + 1];
} staged;

typedef struct tile_place {
    int64_t matrix, row, col, run;
    int part;
    interval rows, cols, k; /* of its product */
} tile_place;

static __device__ bool holds(interval range, int64_t index)
{
    return range.begin <= index && index < range.end;
}

static __device__ bool meets(interval range, int64_t first, int64_t count)
{
    return range.begin < first + count && first < range.end;
}

static __device__ double scaled(const scaling *by, double value, int64_t matrix, int64_t row, int64_t col)
{
    if (!by->scales.address)
        return value;
    const int64_t i = by->block_rows < 0 ? 0 : row / by->block_rows,
                  j = by->block_cols < 0 ? 0 : col / by->block_cols;
    const double zero = by->zero_points.address ? value_at(&by->zero_points, matrix, i, j, 0) : 0;
    return (value - zero) * value_at(&by->scales, matrix, i, j, 0);
}

/* Stages A, or B, for DEPTH steps from `first_step`, with zeros beyond the edges. Each part of a complex
 * product is a real one of twice the depth: a step is one part of one k. */
static __device__ void stage(staged *to, const product_args *args, bool is_b, tile_place tile,
                             int64_t first_step)
{
    const region *from = is_b ? &args->b : &args->a;
    const bool k_contiguous = from->row_major != is_b;
    for (int i = threadIdx.x; i < DEPTH * PRODUCT_TILE; i += CHECK_THREADS) {
        const int step = k_contiguous ? i % DEPTH : i / PRODUCT_TILE;
        const int line = k_contiguous ? i / DEPTH : i % PRODUCT_TILE;
        const int64_t k = from->parts == 2 ? (first_step + step) / 2 : first_step + step;
        const int64_t row = is_b ? k : tile.row + line, col = is_b ? tile.col + line : k;
        const int a_part = from->parts == 2 ? step % 2 : 0, part = is_b ? a_part ^ tile.part : a_part;
        double value = 0, size = 0;
        if (holds(tile.k, k) && (is_b ? holds(tile.cols, col) : holds(tile.rows, row))) {
            value = value_at(from, tile.matrix, row, col, part);
            value = args->signs
                        ? 1 - 2 * value
                        : scaled(is_b ? &args->b_scaling : &args->a_scaling, value, tile.matrix, row, col);
            size = fabs(value);
            if (is_b && from->parts == 2)
                size += fabs(value_at(from, tile.matrix, row, col, 1 - part));
        }
        to->value[step][line] = is_b && a_part && part ? -value : value;
        to->size[step][line] = (float)size;
    }
}

static __device__ uint32_t wrapped(double integer)
{
    return (uint32_t)(int64_t)integer;
}

static __device__ expectation *sums_for(const product_args *args, place in_d, int half)
{
    const region *d = &args->d;
    return &args->expected[half * d->matrices * d->rows * d->cols + rank_of(d, in_d)];
}

/* Of an element of the product. */
static __device__ expectation *sums_at(const product_args *args, place at)
{
    const fusing *fused = &args->fused;
    if (!fused->gates_rows && !fused->gates_cols)
        return sums_for(args, at, 0);
    const int64_t line = fused->gates_rows ? at.row : at.col,
                  lines = fused->gates_rows ? args->d.rows : args->d.cols;
    const int half = fused->interleaved ? line % 2 : line >= lines;
    const int64_t in_d = fused->interleaved ? line / 2 : line - half * lines;
    at.row = fused->gates_rows ? in_d : at.row;
    at.col = fused->gates_cols ? in_d : at.col;
    return sums_for(args, at, half);
}

/* Adds a run's share of the sum, and of |A||B|, to each scalar of a tile. */
static __device__ void multiply_tile(const product_args *args, tile_place tile)
{
    __shared__ staged a, b;
    const int x = threadIdx.x % SIDE, y = threadIdx.x / SIDE;
    double sum[EACH][EACH] = {};
    float size[EACH][EACH] = {};
    const int64_t begin = tile.k.begin * args->a.parts + tile.run * RUN;
    const int64_t end = min(tile.k.end * args->a.parts, begin + RUN);
    if (begin >= end || !meets(tile.rows, tile.row, PRODUCT_TILE) ||
        !meets(tile.cols, tile.col, PRODUCT_TILE))
        return;
    for (int64_t first_step = begin; first_step < end; first_step += DEPTH) {
        stage(&a, args, false, tile, first_step);
        stage(&b, args, true, tile, first_step);
        __syncthreads();
        UNROLL_STEPS
        for (int step = 0; step < DEPTH; step++)
            for (int i = 0; i < EACH; i++)
                for (int j = 0; j < EACH; j++) {
                    sum[i][j] += a.value[step][x + SIDE * i] * b.value[step][y + SIDE * j];
                    size[i][j] += a.size[step][x + SIDE * i] * b.size[step][y + SIDE * j];
                }
        __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < EACH; i++)
#pragma unroll
        for (int j = 0; j < EACH; j++) {
            const place at = {tile.matrix % args->d.matrices, tile.row + x + SIDE * i,
                              tile.col + y + SIDE * j, tile.part, true};
            if (at.row < args->a.rows && at.col < args->b.cols) {
                expectation *sums = sums_at(args, at);
                atomicAdd(&sums->value, sum[i][j]);
                atomicAdd(&sums->bound, size[i][j]);
            }
        }
}

CHECK_KERNEL(check_multiply, product_args)
{
    const region *d = &args.d;
    const int64_t down = (args.a.rows + PRODUCT_TILE - 1) / PRODUCT_TILE;
    const int64_t across = (args.b.cols + PRODUCT_TILE - 1) / PRODUCT_TILE;
    const int64_t runs = (args.a.cols * args.a.parts + RUN - 1) / RUN;
    const grouping *groups = &args.groups;
    for (int64_t i = blockIdx.x; i < down * across * runs * d->parts * groups->count; i += gridDim.x) {
        const int64_t layer = i / (down * across), product = layer / runs / d->parts;
        const tile_place tile = {product,
                                 i % down * PRODUCT_TILE,
                                 i / down % across * PRODUCT_TILE,
                                 layer % runs,
                                 (int)(layer / runs % d->parts),
                                 interval_of(groups, groups->of_rows, product, args.a.rows),
                                 interval_of(groups, groups->of_cols, product, args.b.cols),
                                 interval_of(groups, groups->of_k, product, args.a.cols)};
        multiply_tile(&args, tile);
    }
}

static __device__ double size_of(const double parts[2])
{
    return fabs(parts[0]) + fabs(parts[1]);
}

/* alpha A B + bias, with its magnitude as the bound. */
static __device__ expectation biased_sum(const product_args *args, place in_d, int half)
{
    const fusing *fused = &args->fused;
    const place at = in_product(fused, &args->d, in_d, half);
    const int64_t row = fused->bias_by_columns ? 0 : at.row, col = fused->bias_by_columns ? at.col : 0;
    const double bias =
        fused->bias.address ? value_at(&fused->bias, product_at(&args->groups, at), row, col, 0) : 0;
    const expectation sums = *sums_for(args, in_d, half);
    const expectation x = {args->alpha[0] * sums.value + bias,
                           fabs(args->alpha[0]) * sums.bound + fabs(bias)};
    return x;
}

/* The same for the whole fused formula. */
static __device__ expectation fused_result(const product_args *args, place at, double beta_c)
{
    const fusing *fused = &args->fused;
    expectation x = biased_sum(args, at, 0);
    if (fused->gates_rows || fused->gates_cols) {
        const expectation other = biased_sum(args, at, 1);
        const double opening = along_curve(fused->curve, x.value);
        x.bound =
            x.bound * (fabs(other.value) + args->per_magnitude * other.bound) + other.bound * fabs(opening);
        x.value = opening * other.value + beta_c;
    } else {
        x.value = along_curve(fused->curve, x.value + beta_c);
    }
    const expectation result = {fused->d_scale * x.value, fabs(fused->d_scale) * (x.bound + fabs(beta_c))};
    return result;
}

static __device__ bool fuses(const fusing *fused)
{
    return fused->bias.address || fused->gates_rows || fused->gates_cols || fused->curve ||
           fused->d_scale != 1;
}

/* Turns one element's sums into its expected value and bound. */
static __device__ void finish_element(const product_args *args, place at)
{
    expectation *expected = &args->expected[rank_of(&args->d, at)];
    const int parts = args->d.parts;
    const double *alpha = args->alpha, *beta = args->beta;
    const interval k = interval_of(&args->groups, args->groups.of_k, at.matrix, args->a.cols);
    const double sum[2] = {args->counts_unequal ? ((double)(k.end - k.begin) - expected[0].value) / 2
                                                : expected[0].value,
                           parts == 2 ? expected[1].value : 0};
    double c[2] = {0, 0};
    if (size_of(beta) != 0) {
        c[0] = value_at(&args->c, at.matrix, at.row, at.col, 0);
        c[1] = parts == 2 ? value_at(&args->c, at.matrix, at.row, at.col, 1) : 0;
    }

    double value[2] = {alpha[0] * sum[0] - alpha[1] * sum[1] + (beta[0] * c[0] - beta[1] * c[1]),
                       alpha[0] * sum[1] + alpha[1] * sum[0] + (beta[0] * c[1] + beta[1] * c[0])};
    double magnitude = size_of(alpha) * expected[0].bound + size_of(beta) * size_of(c);
    if (fuses(&args->fused)) {
        const expectation result = fused_result(args, at, beta[0] * c[0]);
        value[0] = result.value;
        magnitude = result.bound;
    }
    const number_format output = args->d.format;
    if (output.bits <= 8)
        value[0] = fmax(-output.largest - (output.exponent_bits == 0), fmin(value[0], output.largest));
    else if (output.exponent_bits == 0)
        value[0] = (int32_t)(wrapped(alpha[0]) * wrapped(sum[0]) + wrapped(beta[0]) * wrapped(c[0]));
    const double bound = args->per_magnitude * magnitude + args->per_value * size_of(value) + args->absolute;
    for (int part = 0; part < parts; part++) {
        expected[part].value = part ? value[1] : value[0];
        expected[part].bound = bound;
    }
}

CHECK_KERNEL(check_finish, product_args)
{
    FOR_MY_SHARE(scalar, args.d.scalars)
    {
        const place at = place_of(&args.d, scalar);
        if (at.inside && at.part == 0)
            finish_element(&args, at);
    }
}
