/* Multiplies two bf16 matrices on the GPU, and checks the result.
 *
 *     cc -Iinclude examples/first_gemm.c -Lbuild/lib -lgemmsmith -Wl,-rpath,"$PWD/build/lib" -o first_gemm
 *     ./first_gemm [M N K]
 *
 * With no GPU, set GEMMSMITH_DEVICE=sim:sm_90a. GEMMSMITH_LOG=info shows which kernel runs, and why. */
#include <gemmsmith/gemmsmith.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { LARGEST_SIZE = 1 << 20 };

static void die(const char *message)
{
    fprintf(stderr, "first_gemm: %s\n", message);
    exit(EXIT_FAILURE);
}

static void check(gms_status status)
{
    if (status != GMS_OK)
        die(gms_last_error());
}

static int64_t parse_size(const char *text)
{
    char *end;
    const int64_t size = strtoll(text, &end, 10);
    if (*end || size < 1 || size > LARGEST_SIZE)
        die("each size must be a whole number from 1 to 1048576");
    return size;
}

static size_t bytes_of(gms_type type, int64_t count)
{
    return (size_t)(count * gms_type_bits(type) / 8);
}

static void *host_array(gms_type type, int64_t count)
{
    void *array = malloc(bytes_of(type, count));
    if (!array)
        die("out of host memory");
    return array;
}

/* Small integers: their products and sums are exact, so the check needs no tolerance. */
static double *small_integers(int64_t count, uint32_t seed)
{
    double *values = host_array(GMS_F64, count);
    for (int64_t i = 0; i < count; i++) {
        seed = seed * 1664525 + 1013904223;
        values[i] = (double)((seed >> 16) % 5) - 2;
    }
    return values;
}

static void *to_device(gms_context *gms, const double *values, gms_type type, int64_t count)
{
    void *staged = host_array(type, count), *device;
    check(gms_from_doubles(staged, type, values, count));
    check(gms_alloc(gms, &device, bytes_of(type, count)));
    check(gms_upload(gms, device, staged, bytes_of(type, count)));
    free(staged);
    return device;
}

/* Compares D x with A (B x) for one vector x, which covers every element at far less than a product's cost.
 */
static int64_t count_wrong_rows(const double *a, const double *b, const float *d, int64_t m, int64_t n,
                                int64_t k)
{
    double *b_x = host_array(GMS_F64, k);
    for (int64_t l = 0; l < k; l++) {
        b_x[l] = 0;
        for (int64_t j = 0; j < n; j++)
            b_x[l] += b[j * k + l] * (double)(1 + j % 251);
    }
    int64_t wrong = 0;
    for (int64_t i = 0; i < m; i++) {
        double difference = 0;
        for (int64_t l = 0; l < k; l++)
            difference += a[i * k + l] * b_x[l];
        for (int64_t j = 0; j < n; j++)
            difference -= d[i * n + j] * (double)(1 + j % 251);
        wrong += difference != 0;
    }
    free(b_x);
    return wrong;
}

int main(int argc, char **argv)
{
    if (argc != 1 && argc != 4)
        die("usage: first_gemm [M N K]");
    const int64_t m = argc == 4 ? parse_size(argv[1]) : 256;
    const int64_t n = argc == 4 ? parse_size(argv[2]) : 192;
    const int64_t k = argc == 4 ? parse_size(argv[3]) : 128;

    gms_context *gms;
    check(gms_open(&gms, NULL));
    double *host_a = small_integers(m * k, 1), *host_b = small_integers(k * n, 2);
    void *a = to_device(gms, host_a, GMS_BF16, m * k), *b = to_device(gms, host_b, GMS_BF16, k * n), *d;
    check(gms_alloc(gms, &d, bytes_of(GMS_F32, m * n)));

    /* D = A B. Each matrix is: data, type, rows, columns, leading dimension. */
    const gms_problem problem =
        gms_product(gms_row_major(a, GMS_BF16, m, k, k), gms_col_major(b, GMS_BF16, k, n, k),
                    gms_row_major(d, GMS_F32, m, n, n));
    check(gms_gemm(gms, &problem, NULL));

    float *host_d = host_array(GMS_F32, m * n);
    check(gms_download(gms, host_d, d, bytes_of(GMS_F32, m * n)));
    const int64_t wrong = count_wrong_rows(host_a, host_b, host_d, m, n, k);

    gms_device_info device;
    check(gms_describe_device(gms, &device));
    printf("%" PRId64 "x%" PRId64 "x%" PRId64 " on %s: %" PRId64 " wrong rows\n", m, n, k, device.name,
           wrong);

    check(gms_free(gms, a));
    check(gms_free(gms, b));
    check(gms_free(gms, d));
    gms_close(gms);
    free(host_a);
    free(host_b);
    free(host_d);
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
