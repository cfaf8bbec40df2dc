/* Compares one string of bits with two others, in each of the three ways. */
#include "example.h"

enum { N = 2, K = 5 };

int main(void)
{
    gms_context *gms;
    check(gms_open(&gms, NULL));
    void *query = on_device(gms, GMS_B1, (double[]){1, 0, 1, 1, 0}, K);
    void *keys = on_device(gms, GMS_B1, (double[]){1, 0, 1, 0, 0, 0, 1, 0, 1, 1}, K * N);
    void *counts = on_device(gms, GMS_S32, NULL, 0);

    /* Sizes and leading dimensions count bits, so a line may start inside a byte. */
    gms_problem p = gms_product(gms_row_major(query, GMS_B1, 1, K, K), gms_col_major(keys, GMS_B1, K, N, K),
                                gms_row_major(counts, GMS_S32, 1, N, N));
    int right = run(gms, "ones in common", &p, (double[]){2, 1}, N);
    p.bit_op = GMS_BIT_XOR;
    right &= run(gms, "Hamming distance", &p, (double[]){1, 4}, N);
    p.bit_op = GMS_BIT_SIGNS;
    right &= run(gms, "dot product of signs", &p, (double[]){3, -3}, N);

    check(gms_free(gms, query));
    check(gms_free(gms, keys));
    check(gms_free(gms, counts));
    gms_close(gms);
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
