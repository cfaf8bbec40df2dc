/* A pack's expression, in the activation's place. It is a part of fused_epilogue.h. */
#pragma once

#include "custom_expression.h"

typedef struct custom_value {
    real number;
    int32_t integer;
} custom_value;

/* An element's place in the caller's D. */
typedef struct custom_place {
    int64_t row, col, batch;
} custom_place;

DEVICE custom_place custom_place_of(const gms_custom_args *custom, int64_t batch, int64_t row, int64_t col)
{
    const custom_place at = {custom->first_row + (custom->swapped ? col : row),
                             custom->first_col + (custom->swapped ? row : col), custom->first_batch + batch};
    return at;
}

/* The last two arguments are constants. */
DEVICE custom_value load_custom_value(const gms_custom_vector *vector, custom_place at, int axis, int type)
{
    const int64_t line = axis == GMS_EACH_ROW ? at.row : axis == GMS_EACH_COLUMN ? at.col : 0;
    const int bytes = type == GMS_F64 ? 8 : type == GMS_F16 || type == GMS_BF16 ? 2 : 4;
    const uint64_t address = vector->address + at.batch * vector->batch_bytes + line * bytes;
    custom_value value = {0, 0};
    if (type == GMS_S32)
        value.integer = (int32_t)global_load_b32(address);
    else if (type == GMS_F64)
        value.number = (real)f64_from_bits(global_load_b64(address));
    else if (type == GMS_F32)
        value.number = f32_from_bits(global_load_b32(address));
    else
        value.number = type == GMS_F16 ? f32_from_f16(global_load_b16(address))
                                       : f32_from_bf16(global_load_b16(address));
    return value;
}

DEVICE void load_custom_values(const gms_custom_args *custom, custom_place at,
                               custom_value values[GMS_MOST_VECTORS])
{
    const custom_value none = {0, 0};
    UNROLL
    for (int i = 0; i < GMS_MOST_VECTORS; i++)
        values[i] = none;
    (void)custom, (void)at;
#define LOAD_VECTOR(index, axis, type)                                                                       \
    values[index] = load_custom_value(&custom->vectors[index], at, axis, type);
    FOR_EACH_CUSTOM_VECTOR(LOAD_VECTOR)
#undef LOAD_VECTOR
}

DEVICE real evaluate_custom(const gms_custom_args *custom, custom_place at, const custom_value *vector,
                            real acc)
{
    const int64_t row = at.row, col = at.col, batch = at.batch;
    real scalar[GMS_MOST_SCALARS];
    UNROLL
    for (int i = 0; i < GMS_MOST_SCALARS; i++)
        scalar[i] = sizeof(real) == 8 ? (real)f64_from_bits(custom->scalars[i])
                                      : f32_from_bits((uint32_t)custom->scalars[i]);
    (void)row, (void)col, (void)batch, (void)scalar, (void)vector, (void)acc;
    return CUSTOM_EXPRESSION;
}

/* From x and C to results, for `count` (a constant) neighbours of which `left` exist. All loads go first. */
DEVICE void finish_custom(const gms_epilogue_args *out, const factors *f, int64_t batch, int64_t row,
                          int64_t col, bool along_n, real *x, const real *c, int count, int left)
{
    const gms_custom_args *custom = &out->fused.custom;
    const real d_scale = load_d_scale(out);
    custom_place at[RUN];
    custom_value values[RUN][GMS_MOST_VECTORS];
    UNROLL
    for (int i = 0; i < count; i++) {
        const int step = i < left ? i : 0;
        at[i] = custom_place_of(custom, batch, row + (along_n ? 0 : step), col + (along_n ? step : 0));
        load_custom_values(custom, at[i], values[i]);
    }
    UNROLL
    for (int i = 0; i < count; i++)
        x[i] = real_multiply(d_scale, evaluate_custom(custom, at[i], values[i], with_c(f, x[i], c[i])));
}
