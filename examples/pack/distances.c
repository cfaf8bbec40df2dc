/* Squared distances between two sets of points, from the kernel pack of distances.toml.
 * Usage: distances PACK.so [POINTS]. With no GPU, set GEMMSMITH_DEVICE=sim:sm_90a. */
#include "../example.h"

enum { DIMENSIONS = 256, USUAL_POINTS = 160, MOST_POINTS = 16384, CHECKED_ROWS = 64 };

typedef struct points {
    double *on_host;
    gms_matrix matrix; /* a row for each point */
    void *norms;
} points;

static void *host_array(size_t count, size_t size)
{
    void *array = calloc(count, size);
    if (!array)
        abort();
    return array;
}

static void *device_array(gms_context *gms, gms_type type, const double *values, size_t count)
{
    const size_t bytes = count * (size_t)gms_type_bits(type) / 8;
    void *staged = host_array(bytes, 1), *device;
    check(gms_from_doubles(staged, type, values, (int64_t)count));
    check(gms_alloc(gms, &device, bytes));
    check(gms_upload(gms, device, staged, bytes));
    free(staged);
    return device;
}

/* Small integers make every distance exact. */
static points make_points(gms_context *gms, size_t count, unsigned seed)
{
    points set = {.on_host = host_array(count * DIMENSIONS, sizeof(double))};
    double *norms = host_array(count, sizeof *norms);
    for (size_t i = 0; i < count * DIMENSIONS; i++) {
        seed = seed * 1664525 + 1013904223;
        set.on_host[i] = (double)(seed >> 28) - 8;
        norms[i / DIMENSIONS] += set.on_host[i] * set.on_host[i];
    }
    const void *coordinates = device_array(gms, GMS_BF16, set.on_host, count * DIMENSIONS);
    set.matrix = gms_row_major(coordinates, GMS_BF16, (int64_t)count, DIMENSIONS, DIMENSIONS);
    set.norms = device_array(gms, GMS_F32, norms, count);
    free(norms);
    return set;
}

static void free_points(gms_context *gms, points set)
{
    check(gms_free(gms, (void *)set.matrix.data));
    check(gms_free(gms, set.norms));
    free(set.on_host);
}

static int count_wrong(const points *x, const points *y, const float *distances, size_t count)
{
    int wrong = 0;
    for (size_t row = 0; row < count; row += count / CHECKED_ROWS + 1) {
        for (size_t col = 0; col < count; col++) {
            double sum = 0;
            for (size_t i = 0; i < DIMENSIONS; i++) {
                const double apart = x->on_host[row * DIMENSIONS + i] - y->on_host[col * DIMENSIONS + i];
                sum += apart * apart;
            }
            wrong += distances[row * count + col] != sum;
        }
    }
    return wrong;
}

int main(int argc, char **argv)
{
    const long count = argc > 2 ? strtol(argv[2], NULL, 10) : USUAL_POINTS;
    if (argc < 2 || count < 1 || count > MOST_POINTS) {
        fprintf(stderr, "usage: distances PACK.so [POINTS, up to %d]\n", MOST_POINTS);
        return EXIT_FAILURE;
    }
    gms_context *gms;
    check(gms_open(&gms, NULL));
    check(gms_load_pack(gms, argv[1]));

    const points x = make_points(gms, (size_t)count, 1), y = make_points(gms, (size_t)count, 2);
    const size_t bytes = (size_t)(count * count) * sizeof(float);
    void *d;
    check(gms_alloc(gms, &d, bytes));
    gms_problem problem =
        gms_product(x.matrix, gms_transposed(y.matrix), gms_row_major(d, GMS_F32, count, count, count));
    check(gms_use_epilogue(&problem, "distances"));
    check(gms_set_vector(&problem, "x_norms", x.norms, 0));
    check(gms_set_vector(&problem, "y_norms", y.norms, 0));

    /* gms_gemm would do; a plan also says what runs. */
    gms_plan *plan;
    gms_variant_info variant;
    check(gms_plan_create(gms, &problem, &plan));
    check(gms_plan_run(plan, NULL, NULL));
    check(gms_plan_describe(plan, &variant));

    float *distances = host_array(bytes, 1);
    check(gms_download(gms, distances, d, bytes));
    const int wrong = count_wrong(&x, &y, distances, (size_t)count);
    printf("%ld x %ld distances by %s, %s: %d wrong\n", count, count, variant.name,
           variant.chosen_by == GMS_CHOICE_TUNED ? "tuned" : "not tuned", wrong);

    free(distances);
    gms_plan_destroy(plan);
    check(gms_free(gms, d));
    free_points(gms, x);
    free_points(gms, y);
    gms_close(gms);
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
