/* A mixture-of-experts layer and its weights' gradient as grouped products, and a list of unrelated sizes. */
#include "example.h"

enum { TOKENS = 4, INPUTS = 2, OUTPUTS = 2, EXPERTS = 3, EXPERT_WEIGHTS = OUTPUTS * INPUTS };

int main(void)
{
    gms_context *gms;
    check(gms_open(&gms, NULL));

    /* The tokens are sorted by expert: one for the first, none for the second, three for the third. A router
     * would write these ends on the device, and the host need never see them. */
    const int32_t *ends = on_device(gms, GMS_S32, (double[]){1, 1, 4}, EXPERTS);
    void *tokens = on_device(gms, GMS_BF16, (double[]){1, 2, 3, 4, 5, 6, 7, 8}, TOKENS * INPUTS);
    void *weights =
        on_device(gms, GMS_BF16, (double[]){1, 0, 0, 1, 9, 9, 9, 9, 1, 1, 0, -1}, EXPERTS * EXPERT_WEIGHTS);
    void *outputs = on_device(gms, GMS_BF16, NULL, 0), *gradients = on_device(gms, GMS_F32, NULL, 0);
    const gms_matrix x = gms_row_major(tokens, GMS_BF16, TOKENS, INPUTS, INPUTS);
    const gms_matrix w = gms_col_major(weights, GMS_BF16, INPUTS, OUTPUTS, INPUTS);
    const gms_matrix y = gms_row_major(outputs, GMS_BF16, TOKENS, OUTPUTS, OUTPUTS);

    /* Each expert takes its rows of X and Y, and has its own W. */
    gms_problem p = gms_grouped(gms_product(x, gms_batched(w, EXPERT_WEIGHTS), y), GMS_AXIS_M, ends, EXPERTS);
    int right = run(gms, "experts", &p, (double[]){1, 2, 7, -4, 11, -6, 15, -8}, TOKENS * OUTPUTS);

    /* In Y^T X the tokens are k, and each expert has its own result. */
    const gms_matrix dw = gms_row_major(gradients, GMS_F32, OUTPUTS, INPUTS, INPUTS);
    p = gms_grouped(gms_product(gms_transposed(y), x, gms_batched(dw, EXPERT_WEIGHTS)), GMS_AXIS_K, ends,
                    EXPERTS);
    right &= run(gms, "gradients", &p, (double[]){1, 2, 2, 4, 0, 0, 0, 0, 181, 214, -98, -116},
                 EXPERTS * EXPERT_WEIGHTS);

    /* A 3x2x2 product and a 1x1x4 one, whose results follow each other. */
    float *sums = gradients, found[7];
    const gms_problem list[] = {
        gms_product(gms_block(x, 0, 0, 3, INPUTS), w, gms_row_major(sums, GMS_F32, 3, OUTPUTS, OUTPUTS)),
        gms_product(gms_transposed(gms_block(x, 0, 0, TOKENS, 1)), gms_block(x, 0, 1, TOKENS, 1),
                    gms_row_major(sums + 6, GMS_F32, 1, 1, 1))};
    check(gms_gemm_list(gms, list, 2, NULL));
    check(gms_download(gms, found, sums, sizeof found));
    printf("list: %g ... %g, and %g\n", found[0], found[5], found[6]);
    right &= found[0] == 1 && found[5] == 6 && found[6] == 100;

    void *const arrays[] = {(void *)ends, tokens, weights, outputs, gradients};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        check(gms_free(gms, arrays[i]));
    gms_close(gms);
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
