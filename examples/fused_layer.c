/* Layers with their bias, activation and gate in one call each. */
#include "example.h"

enum { TOKENS = 2, INPUTS = 2, OUTPUTS = 4 };

int main(void)
{
    gms_context *gms;
    check(gms_open(&gms, NULL));
    void *x = on_device(gms, GMS_BF16, (double[]){1, 2, -3, 1}, TOKENS * INPUTS);
    void *w = on_device(gms, GMS_BF16, (double[]){1, 0, 0, 1, 1, 1, 2, -1}, OUTPUTS * INPUTS);
    void *bias = on_device(gms, GMS_BF16, (double[]){0, 0.5, 1, -1}, OUTPUTS);
    void *residual = on_device(gms, GMS_BF16, (double[]){8, 8, 8, 8, 1, 1, 1, 1}, TOKENS * OUTPUTS);
    void *y = on_device(gms, GMS_BF16, NULL, 0);

    /* y = x w^T + bias, with w stored as torch.nn.Linear does. */
    gms_problem layer = gms_product(gms_row_major(x, GMS_BF16, TOKENS, INPUTS, INPUTS),
                                    gms_transposed(gms_row_major(w, GMS_BF16, OUTPUTS, INPUTS, INPUTS)),
                                    gms_row_major(y, GMS_BF16, TOKENS, OUTPUTS, OUTPUTS));
    layer.bias = gms_bias_per_column(bias, GMS_BF16);
    int right = run(gms, "linear", &layer, (double[]){1, 2.5, 4, -1, -3, 1.5, -1, -8}, TOKENS * OUTPUTS);

    /* y = relu(x w^T + bias + residual) / 2 */
    gms_problem p = layer;
    p.c = gms_row_major(residual, GMS_BF16, TOKENS, OUTPUTS, OUTPUTS);
    p.beta = gms_real(1);
    p.activation = GMS_RELU;
    p.d_scale = gms_real(0.5);
    right &= run(gms, "residual", &p, (double[]){4.5, 5.25, 6, 3.5, 0, 1.25, 0, 0}, TOKENS * OUTPUTS);

    /* SwiGLU. The first half of w's rows are the gates of the second, so y is half as wide. */
    p = layer;
    p.d = gms_row_major(y, GMS_BF16, TOKENS, OUTPUTS / 2, OUTPUTS / 2);
    p.activation = GMS_SILU;
    p.gate = GMS_GATE_HALVES;
    right &=
        run(gms, "SwiGLU", &p, (double[]){2.921875, -2.3125, 0.142578125, -9.8125}, TOKENS * OUTPUTS / 2);

    void *const arrays[] = {x, w, bias, residual, y};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        check(gms_free(gms, arrays[i]));
    gms_close(gms);
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
