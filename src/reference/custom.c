/* A pack's epilogue on the host. The pack holds its expression as C, in f32 and in f64. */
#include "args/custom.h"
#include "formats.h"

#include <float.h>
#include <math.h>

enum { ROUNDINGS = 8 }; /* that an input may meet on its way through the expression, and the result after */

static gms_expression_inputs inputs_of(const gms_problem *problem, int64_t batch, int64_t row, int64_t col)
{
    const gms_pack_epilogue *known = problem->epilogue.definition;
    gms_expression_inputs in = {.row = row, .col = col, .batch = batch};
    for (int i = 0; i < known->scalar_count; i++) {
        const double value = problem->epilogue.scalars[i];
        in.scalars[i] = problem->d.type == GMS_F64 ? value : (float)value;
    }
    for (int i = 0; i < known->vector_count; i++) {
        const gms_vector *vector = &problem->epilogue.vectors[i];
        const int64_t line = known->axes[i] == GMS_EACH_ROW      ? row
                             : known->axes[i] == GMS_EACH_COLUMN ? col
                                                                 : 0;
        double value[2];
        gms_read_element(vector->data, known->types[i], batch * vector->batch_stride + line, value);
        in.vectors[i] = value[0];
    }
    return in;
}

/* Infinite if only one of them is a number, and so a right result may be either. */
static double distance(double a, double b)
{
    if (a == b || (isnan(a) && isnan(b)))
        return 0;
    return isfinite(a) && isfinite(b) ? fabs(a - b) : INFINITY;
}

/* How far the result moves if `*input` is off by `error`, either way. */
static double effect_of(const gms_pack_epilogue *known, gms_expression_inputs *in, double *input,
                        double error, double result)
{
    if (error == 0 || !isfinite(*input))
        return 0;
    const double exact = *input;
    *input = exact - error;
    const double below = distance(known->in_f64(in), result);
    *input = exact + error;
    const double above = distance(known->in_f64(in), result);
    *input = exact;
    return fmax(below, above);
}

static double error_of(const gms_pack_epilogue *known, gms_expression_inputs *in, double acc_error,
                       bool in_f64, double result)
{
    const double roundoff = ROUNDINGS * (in_f64 ? 0x1p-53 : 0x1p-24);
    /* Even an exact zero may have either sign. */
    double error = effect_of(known, in, &in->acc, acc_error + roundoff * fabs(in->acc) + DBL_MIN, result);
    for (int i = 0; i < known->scalar_count; i++)
        error += effect_of(known, in, &in->scalars[i], roundoff * fabs(in->scalars[i]), result);
    for (int i = 0; i < known->vector_count; i++)
        if (known->types[i] != GMS_S32)
            error += effect_of(known, in, &in->vectors[i], roundoff * fabs(in->vectors[i]), result);
    if (!in_f64) /* this also sees what overflows in f32 alone */
        error += 2 * distance(known->in_f32(in), result);
    const double tolerance = known->tolerance * (in_f64 ? 0x1p-29 : 1);
    return error + (isfinite(result) ? roundoff * fabs(result) + tolerance : 0);
}

gms_expected gms_reference_custom(const gms_problem *problem, const gms_tolerance *tolerance, int64_t batch,
                                  int64_t row, int64_t col, gms_expected acc)
{
    const gms_pack_epilogue *known = problem->epilogue.definition;
    const gms_format *output = gms_format_of(problem->d.type);
    gms_expression_inputs in = inputs_of(problem, batch, row, col);
    in.acc = acc.real;
    const double value = known->in_f64(&in), scale = problem->d_scale.real;
    gms_expected result = {.real =
                               gms_saturates(output) ? gms_saturated(output, scale * value) : scale * value};
    if (!tolerance)
        return result;
    const double error = fabs(scale) * error_of(known, &in, acc.bound, problem->d.type == GMS_F64, value);
    const double size = isfinite(result.real) ? fabs(result.real) : 0;
    result.bound = error * (1 + tolerance->per_value) + tolerance->per_value * size + tolerance->absolute;
    return result;
}
