/* The part of epilogue.h for sums that meet scales, or leave as a type of another kind. They take the whole
 * formula of fused_epilogue.h, in f32. */
#pragma once

DEVICE bool is_scaled(const gms_epilogue_args *out)
{
    if (NUMBER_TYPE == GMS_S32)
        return out->d.type != GMS_S32;
    return out->row_scales.address || out->col_scales.address || out->c.bits == 8 || out->d.bits == 8;
}

DEVICE float load_line_scale(const gms_epilogue_args *out, gms_side side, int64_t batch, int64_t line)
{
    const gms_line_scales *scales = side == GMS_SIDE_M ? &out->row_scales : &out->col_scales;
    const int64_t index =
        batch * scales->batch_stride + gms_source_line(&out->fused, side, line) * scales->stride;
    return scales->address ? f32_from_bits(global_load_b32(scales->address + 4 * index)) : 1.0F;
}

/* The two scales may change places without changing the result. */
DEVICE float scaled_by_lines(float row_scale, float col_scale, number sum)
{
    return f32_multiply(f32_multiply(row_scale, col_scale), (float)sum);
}
