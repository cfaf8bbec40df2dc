/* The whole formula of docs/epilogues.md, for real types. It is a part of epilogue.h.
 *
 *     x = alpha (scales sum) + bias
 *     D = d_scale activation(x + beta C)
 *     D = d_scale (activation(x) x' + beta C)    with a gate, where x' is the next x along the gated side
 *
 * Every path is built from the steps here, so all round alike. */
#pragma once

#include "kernel/bit_lines.h"

#if SCALED_EPILOGUE
#include "kernel/scaled_epilogue.h"
#endif

/* A kernel with no registers to spare defines this as 0. */
#ifndef FUSED_EPILOGUE
#define FUSED_EPILOGUE 1
#endif

/* Exact s32 results have nothing fused. */
enum { CAN_FUSE = FUSED_EPILOGUE && (NUMBER_TYPE != GMS_S32 || SCALED_EPILOGUE) };

DEVICE bool is_fused(const gms_epilogue_args *out)
{
    return CAN_FUSE && out->fused.any;
}

/* Whether alpha sum + beta C falls short of the formula. */
DEVICE bool needs_whole_formula(const gms_epilogue_args *out)
{
#if SCALED_EPILOGUE
    if (is_scaled(out))
        return true;
#endif
    return is_fused(out);
}

DEVICE bool is_gated(const gms_epilogue_args *out)
{
    return is_fused(out) && out->fused.gate != GMS_NO_SIDE;
}

/* With s32 sums, a factor of such a problem holds the bits of an f32. */
DEVICE real real_of_factor(number factor)
{
    return NUMBER_TYPE == GMS_S32 ? f32_from_bits((uint32_t)factor) : (real)factor;
}

DEVICE real load_d_scale(const gms_epilogue_args *out)
{
    return out->fused.scales_d ? real_of_factor(load_factor(&out->fused.d_scale)) : 1;
}

/* ---- The bias ---- */

/* The bits of -0. Adding it changes nothing, not even the sign of a zero. */
#define NO_BIAS (1ULL << (8 * NUMBER_BYTES - 1))

DEVICE uint64_t bias_address(const gms_line_bias *bias, int64_t batch, int64_t line)
{
    return bias->address + gms_bias_offset(bias, batch, line);
}

/* The bias as it lies in memory. Converting it would wait for it. */
DEVICE uint64_t fetch_bias(const gms_line_bias *bias, uint64_t address)
{
    return NUMBER_BYTES == 8       ? global_load_b64(address)
           : bias->type == GMS_F32 ? global_load_b32(address)
                                   : global_load_b16(address);
}

/* With no bias, the bits are NO_BIAS. */
DEVICE real bias_from_bits(const gms_epilogue_args *out, uint64_t bits)
{
    const int type = out->fused.bias.type;
    if (NUMBER_BYTES == 8)
        return (real)f64_from_bits(bits);
    const float wide = f32_from_bits((uint32_t)bits << (type == GMS_BF16 ? 16 : 0)),
                half = f32_from_f16((uint16_t)bits);
    return type == GMS_F16 ? half : wide;
}

/* ---- The steps ---- */

DEVICE real biased(const factors *f, real scaled_sum, real bias)
{
    return f->uses_sum ? real_fma(real_of_factor(f->alpha), scaled_sum, bias) : 0 + bias;
}

DEVICE real with_c(const factors *f, real x, real c)
{
    return f->uses_c ? real_fma(real_of_factor(f->beta), c, x) : x;
}

/* ---- All the steps, for up to a run of neighbours in a row or a column of the product ---- */

/* Finds x for `count` (a constant) sums, of which `left` exist. */
DEVICE void start_results(const gms_epilogue_args *out, const factors *f, int64_t batch, int64_t row,
                          int64_t col, bool along_n, const number *sums, int count, int left, real *x)
{
    const gms_line_bias *bias = &out->fused.bias;
    uint64_t bias_bits[RUN];
    UNROLL
    for (int i = 0; i < count; i++)
        bias_bits[i] = NO_BIAS;
    if (bias->address) {
        const uint64_t first = bias_address(bias, batch, bias->side == GMS_SIDE_M ? row : col);
        bias_bits[0] = fetch_bias(bias, first);
        if ((bias->side == GMS_SIDE_N) == along_n) {
            UNROLL
            for (int i = 1; i < count; i++)
                if (i < left)
                    bias_bits[i] = fetch_bias(bias, first + gms_bias_offset(bias, 0, i));
        } else {
            UNROLL
            for (int i = 1; i < count; i++)
                bias_bits[i] = bias_bits[0];
        }
    }
#if SCALED_EPILOGUE
    const gms_side side = along_n ? GMS_SIDE_N : GMS_SIDE_M;
    const float across = load_line_scale(out, along_n ? GMS_SIDE_M : GMS_SIDE_N, batch, along_n ? row : col);
#endif
    UNROLL
    for (int i = 0; i < count; i++) {
#if SCALED_EPILOGUE
        const int64_t line = (along_n ? col : row) + (i < left ? i : 0);
        x[i] = scaled_by_lines(across, load_line_scale(out, side, batch, line), sums[i]);
#else
        x[i] = (real)sums[i];
#endif
    }
    UNROLL
    for (int i = 0; i < count; i++)
        x[i] = biased(f, x[i], bias_from_bits(out, bias_bits[i]));
}

#if CUSTOM_EPILOGUE
#include "kernel/custom_epilogue.h"
#else
/* From x and C to results, in place. With a gate, they are the first half. */
DEVICE void finish_results(const gms_epilogue_args *out, const factors *f, real *x, const real *c, int count,
                           bool gated)
{
    const real d_scale = load_d_scale(out);
    real y[RUN];
    UNROLL
    for (int i = 0; i < count; i++)
        y[i] = gated ? x[i] : with_c(f, x[i], c[i]);
    activate(out->fused.activation, out->fused.rough, y, count);
    UNROLL
    for (int i = 0; 2 * i + 1 < count; i++)
        y[i] = gated ? with_c(f, real_multiply(y[2 * i], x[2 * i + 1]), c[i]) : y[i];
    UNROLL
    for (int i = 0; i < count; i++)
        x[i] = real_multiply(d_scale, y[i]);
}
#endif

/* With a gate, the sums must run along the gated side, from an even place. */
DEVICE void store_by_whole_formula(const gms_epilogue_args *out, const factors *f, int64_t batch, int64_t row,
                                   int64_t col, bool along_n, const number *sums, int count, int left)
{
    real x[RUN], c[RUN] = {0};
    start_results(out, f, batch, row, col, along_n, sums, count, left, x);
    const bool gated = count > 1 && is_gated(out);
    const int results = (left < count ? left : count) >> gated;
    row >>= gated && !along_n;
    col >>= gated && along_n;
    if (f->uses_c) {
        bit_line from = bit_line_from(&out->c, batch, row, col, along_n);
        UNROLL
        for (int i = 0; i < count; i++) { /* reading the last again keeps the loads in flight together */
            c[i] = load_real(&out->c, from.first);
            from.first += i + 1 < results ? from.step : 0;
        }
    }
#if CUSTOM_EPILOGUE
    finish_custom(out, f, batch, row, col, along_n, x, c, count, results);
#else
    finish_results(out, f, x, c, count, gated);
#endif
    store_reals(&out->d, bit_line_from(&out->d, batch, row, col, along_n), x, count, results);
}

/* The same for a line of any length, a run at a time. It overwrites the sums. */
DEVICE void store_line_by_whole_formula(const gms_epilogue_args *out, const factors *f, destination to,
                                        int64_t row, int64_t col, bool along_n, number *sums, int count,
                                        int left)
{
    left = left < count ? left : count;
    ROLLED
    for (int done = 0; done < count && done < left; done += RUN) {
        store_by_whole_formula(out, f, to.batch, row + (along_n ? 0 : done), col + (along_n ? done : 0),
                               along_n, sums, count < RUN ? count : (int)RUN, left - done);
        UNROLL
        for (int i = 0; i + RUN < count; i++) /* constant indices keep them in registers */
            sums[i] = sums[i + RUN];
    }
}
