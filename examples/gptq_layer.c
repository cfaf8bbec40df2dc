/* Packs one layer of a GPTQ checkpoint, and multiplies a few tokens by it: Y = X W^T.
 * With no GPU, set GEMMSMITH_DEVICE=sim:sm_90a. */
#include "example.h"

enum { INPUTS = 256, OUTPUTS = 64, GROUP = 128, GROUPS = INPUTS / GROUP, TOKENS = 2 };

/* Stands in for loading a tensor: `count` int32 words, all the same. */
static void *tensor_of(gms_context *gms, uint32_t word, size_t count)
{
    static uint32_t words[INPUTS * OUTPUTS];
    for (size_t i = 0; i < count; i++)
        words[i] = word;
    void *tensor;
    check(gms_alloc(gms, &tensor, sizeof word * count));
    check(gms_upload(gms, tensor, words, sizeof word * count));
    return tensor;
}

int main(void)
{
    const uint32_t f16_halves = 0x38003800, f16_ones = 0x3C003C00;
    gms_context *gms;
    check(gms_open(&gms, NULL));

    /* Every weight is 11 and every zero point 8, which this format stores as 7. */
    void *qweight = tensor_of(gms, 0xBBBBBBBB, INPUTS * OUTPUTS / 8);
    void *qzeros = tensor_of(gms, 0x77777777, GROUPS * OUTPUTS / 8);
    void *scales = tensor_of(gms, f16_halves, GROUPS * OUTPUTS / 2);
    const gms_checkpoint layer = {.format = GMS_GPTQ,
                                  .bits = 4,
                                  .inputs = INPUTS,
                                  .outputs = OUTPUTS,
                                  .group_size = GROUP,
                                  .qweight = qweight,
                                  .scales = scales,
                                  .qzeros = qzeros,
                                  .scale_type = GMS_F16};
    int64_t bytes;
    void *memory;
    gms_matrix weights;
    check(gms_checkpoint_bytes(&layer, &bytes));
    check(gms_alloc(gms, &memory, (size_t)bytes));
    check(gms_pack_checkpoint(gms, &layer, memory, &weights, NULL));

    float y[TOKENS][OUTPUTS];
    void *x = tensor_of(gms, f16_ones, TOKENS * INPUTS / 2), *results;
    check(gms_alloc(gms, &results, sizeof y));
    const gms_problem problem =
        gms_product(gms_row_major(x, GMS_F16, TOKENS, INPUTS, INPUTS), gms_transposed(weights),
                    gms_row_major(results, GMS_F32, TOKENS, OUTPUTS, OUTPUTS));
    check(gms_gemm(gms, &problem, NULL));
    check(gms_download(gms, y, results, sizeof y));

    const float expected = INPUTS * (11 - 8) * 0.5F;
    printf("y[1][5] is %g, and should be %g\n", y[1][5], expected);
    void *const allocations[] = {qweight, qzeros, scales, memory, x, results};
    for (size_t i = 0; i < sizeof allocations / sizeof *allocations; i++)
        check(gms_free(gms, allocations[i]));
    gms_close(gms);
    return y[1][5] == expected ? EXIT_SUCCESS : EXIT_FAILURE;
}
