/* Over 2^31 elements, and more tiles or matrices than a grid's dimension holds. The operands repeat a short
 * pattern, so the host never holds them; it checks samples of D with plain dot products. */
#include "support/gpu.h"
#include "support/trial.h"

#include <inttypes.h>
#include <stdlib.h>

enum { PERIOD = 8191, SAMPLES = 96, ELEMENT_BYTES = 2 };

/* Element i of its memory is values[i % PERIOD]. */
typedef struct periodic {
    double values[PERIOD];
    char *memory;
    int64_t elements;
} periodic;

typedef struct large_case {
    const char *transposes;
    int64_t m, n, k, batch;
    double beta;
} large_case;

static void write_pattern(const periodic *x)
{
    uint16_t pattern[PERIOD];
    const int64_t bytes = x->elements * ELEMENT_BYTES;
    MUST(gms_from_doubles(pattern, GMS_F16, x->values, PERIOD));
    for (int64_t done = 0, step = 0; done < bytes; done += step) {
        const bool doubles = done > 0 && on_gpu();
        step = doubles ? done : (int64_t)sizeof pattern;
        step = step < bytes - done ? step : bytes - done;
        if (doubles)
            MUST_DRIVER(gpu()->cuMemcpyDtoDAsync_v2((uintptr_t)(x->memory + done), (uintptr_t)x->memory,
                                                    (size_t)step, NULL));
        else
            MUST(gms_upload(test_context(), x->memory + done, pattern, (size_t)step));
    }
}

static void create_periodic(periodic *x, int64_t elements, uint64_t *random)
{
    for (int i = 0; i < PERIOD; i++)
        x->values[i] = (double)(random_below(random, 7) - 3);
    x->elements = elements;
    x->memory = device_memory(elements * ELEMENT_BYTES);
    write_pattern(x);
}

static int64_t position(const gms_matrix *matrix, int64_t batch, int64_t row, int64_t col)
{
    return batch * matrix->batch_stride + row * matrix->row_stride + col * matrix->col_stride;
}

/* Half of the samples are near an end. */
static int64_t sample_below(int64_t size, uint64_t *random)
{
    if (random_one_in(random, 2))
        return random_below(random, size);
    const int64_t distance = random_below(random, 2) % size;
    return random_one_in(random, 4) ? distance : size - 1 - distance;
}

static void check_sample(const gms_problem *p, const periodic x[3], uint64_t *random)
{
    const int64_t batch = sample_below(p->batch, random);
    const int64_t row = sample_below(p->d.rows, random);
    const int64_t col = sample_below(p->d.cols, random);
    const int64_t at = position(&p->d, batch, row, col);
    double sum = p->beta.real * x[2].values[at % PERIOD];
    for (int64_t l = 0; l < p->a.cols; l++)
        sum += x[0].values[position(&p->a, batch, row, l) % PERIOD] *
               x[1].values[position(&p->b, batch, l, col) % PERIOD];

    uint16_t bits[2];
    double values[2];
    MUST(gms_from_doubles(&bits[0], GMS_F16, &sum, 1));
    MUST(gms_download(test_context(), &bits[1], x[2].memory + at * ELEMENT_BYTES, ELEMENT_BYTES));
    MUST(gms_to_doubles(values, bits, GMS_F16, 2));
    cr_assert(values[0] == values[1], "%s: D(%" PRId64 ", %" PRId64 ") of matrix %" PRId64 " is %g, not %g",
              p->kernel ? p->kernel : "the library's pick", row, col, batch, values[1], values[0]);
}

static void run_and_sample(const gms_problem *problem, const char *variant, const periodic x[3],
                           uint64_t *random)
{
    const gms_problem pinned = pinned_to(*problem, variant);
    write_pattern(&x[2]);
    MUST(gms_gemm(test_context(), &pinned, NULL));
    for (int i = 0; i < SAMPLES; i++)
        check_sample(&pinned, x, random);
}

static void check_large(large_case c)
{
    static periodic x[3];
    uint64_t random = 1;
    create_periodic(&x[0], c.m * c.k * c.batch, &random);
    create_periodic(&x[1], c.k * c.n * c.batch, &random);
    create_periodic(&x[2], c.m * c.n * c.batch, &random);
    gms_problem p = gms_blas(c.transposes[0], c.transposes[1], c.m, c.n, c.k, gms_real(1), x[0].memory,
                             GMS_F16, c.transposes[0] == 'T' ? c.k : c.m, x[1].memory, GMS_F16,
                             c.transposes[1] == 'T' ? c.n : c.k, gms_real(c.beta), x[2].memory, GMS_F16, c.m);
    p.batch = c.batch;
    p.a.batch_stride = c.m * c.k;
    p.b.batch_stride = c.k * c.n;
    p.d.batch_stride = c.m * c.n;

    run_and_sample(&p, NULL, x, &random);
    const variant_list kinds = variant_of_each_kind(&p);
    FOR_EACH_VARIANT (variant, kinds)
        run_and_sample(&p, variant->name, x, &random);
    free(kinds.items);
    for (int i = 0; i < 3; i++)
        MUST(gms_free(test_context(), x[i].memory));
}

Test(large, an_output_of_over_2_to_the_31_elements)
{
    check_large((large_case){"NT", sized(32768, 128), sized(65536, 256), 1, 1, 0});
    check_large((large_case){"TN", sized(32769, 129), sized(65600, 200), 8, 1, 1});
}

Test(large, millions_of_columns)
{
    check_large((large_case){"NN", 8, sized(16777217, 1025), 8, 1, 2});
}

Test(large, batches_beyond_a_grid_dimension)
{
    check_large((large_case){"NN", 16, 16, 8, sized(65536, 40), 0});
    check_large((large_case){"TN", 64, 64, 8, sized(524289, 5), 1}); /* D passes 2^31 elements */
}

/* The second is unaligned, and too large to pack at once. */
Test(large, an_input_of_over_2_to_the_31_elements)
{
    check_large((large_case){"TN", sized(1 << 20, 256) + 8, 8, sized(2048, 64), 1, 0});
    check_large((large_case){"NT", 8, sized(1 << 20, 256) + 9, sized(2048, 64), 1, 0});
}
