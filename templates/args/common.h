/* What the host passes to every kernel. Both sides compile the headers of this folder. */
#pragma once

#include "args/custom.h"

#include <gemmsmith/gemmsmith.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef __CUDACC__
#define GMS_SHARED_CODE static __device__ __forceinline__
#elif defined(__HIP__)
#define GMS_SHARED_CODE static inline __attribute__((device, always_inline))
#else
#define GMS_SHARED_CODE static inline
#endif

/* A batch of matrices in device memory. Strides and `offset` are in elements. A view of A or B has k as
 * its columns, so one piece of code reads both. */
typedef struct gms_view {
    uint64_t address;
    int64_t row_stride, col_stride, batch_stride;
    int64_t offset; /* zero unless `indirect` or the type is under a byte: else it is in `address` */
    uint8_t type;   /* gms_type */
    uint8_t bits;   /* of one element; of one part if `planar` */
    bool indirect;  /* `address` is an array of one pointer for each matrix */
    bool conjugate;
    bool planar;       /* all the above describes the real parts of a complex type */
    uint8_t unused;    /* in place of padding, so that views compare as bytes */
    uint16_t packing;  /* the format of packed weights; zero otherwise */
    int64_t imaginary; /* if `planar`, the bytes from `address` to its twin for the imaginary parts */
} gms_view;

GMS_SHARED_CODE int gms_element_bits(const gms_view *view)
{
    return view->bits << view->planar;
}

/* alpha or beta, real part first: in the accumulator's type, but f32 if integer sums leave as another. */
typedef struct gms_factor {
    union {
        float f32[2];
        double f64[2];
        int32_t s32;
    } value;
    uint64_t address; /* if not zero, read it here instead */
} gms_factor;

/* An f32 for each row of D, or for each column. Strides are in scales. */
typedef struct gms_line_scales {
    uint64_t address; /* 0: every scale is 1 */
    int64_t stride;   /* 0: one for all */
    int64_t batch_stride;
} gms_line_scales;

/* The product's rows, or its columns. */
typedef enum gms_side { GMS_NO_SIDE, GMS_SIDE_M, GMS_SIDE_N } gms_side;

typedef struct gms_line_bias {
    uint64_t address;              /* 0: there is none */
    int64_t odd_bytes, pair_bytes; /* from an even line to the next line, and to the next even one */
    int64_t batch_bytes;
    int32_t type; /* gms_type */
    int32_t side; /* gms_side */
} gms_line_bias;

/* In bytes. */
GMS_SHARED_CODE int64_t gms_bias_offset(const gms_line_bias *bias, int64_t batch, int64_t line)
{
    return batch * bias->batch_bytes + (line >> 1) * bias->pair_bytes + (line & 1 ? bias->odd_bytes : 0);
}

/* All zero if nothing is fused. To a kernel, the lines of a gated side are always interleaved: line 2i is
 * the gate of line 2i + 1, and together they give line i of C and D. m and n are the product's. */
typedef struct gms_fused_args {
    gms_line_bias bias;
    gms_factor d_scale;
    int64_t second_half; /* if not zero, the odd lines' scales start this many lines on */
    bool operand_apart;  /* and so do those lines of A or B; a packed copy has them interleaved */
    bool any, scales_d;
    bool rough;         /* D is narrow enough for the quicker form of the activation */
    uint8_t activation; /* gms_activation */
    uint8_t gate;       /* gms_side */
    uint8_t unused[2];  /* in place of padding */
    gms_custom_args custom;
} gms_fused_args;

/* From a count or an index of the product's lines, to C's and D's. */
GMS_SHARED_CODE int64_t gms_halved(const gms_fused_args *fused, gms_side side, int64_t lines)
{
    return fused->gate == side ? lines >> 1 : lines;
}

/* Where the caller keeps the scales of one of the product's lines. */
GMS_SHARED_CODE int64_t gms_source_line(const gms_fused_args *fused, gms_side side, int64_t line)
{
    return fused->second_half && fused->gate == side ? (line >> 1) + (line & 1) * fused->second_half : line;
}

/* Whether that is also where the operand keeps it. */
GMS_SHARED_CODE bool gms_lies_in_halves(const gms_fused_args *fused, gms_side side)
{
    return fused->operand_apart && fused->gate == side;
}

typedef struct gms_epilogue_args {
    gms_view c, d;
    gms_factor alpha, beta;
    gms_line_scales row_scales, col_scales; /* a sum is multiplied by their product, then by alpha */
    gms_fused_args fused;
} gms_epilogue_args;

/* D(m, n) = alpha * sum over k of a(m, k) b(n, k) + beta * C(m, n), `batch` times. */
typedef struct gms_gemm_args {
    int64_t m, n, k, batch;
    gms_view a, b;
    gms_epilogue_args out;
} gms_gemm_args;

/* Division by a number fixed at launch, as a multiplication: exact for dividends below 2^31. */
typedef struct gms_divisor {
    uint32_t value, multiplier, shift;
} gms_divisor;

/* For the host. */
static inline gms_divisor gms_divisor_of(uint32_t value)
{
    gms_divisor divisor = {value, 1U << 31, 31};
    if (value > 1) {
        divisor.shift = 63 - (uint32_t)__builtin_clz(value - 1);
        divisor.multiplier = (uint32_t)(((1ULL << divisor.shift) + value - 1) / value);
    }
    return divisor;
}

GMS_SHARED_CODE uint32_t gms_divide(uint32_t dividend, gms_divisor divisor)
{
    return (uint32_t)(((uint64_t)dividend * divisor.multiplier) >> divisor.shift);
}

/* The driver's opaque description of a tensor, for TMA. */
typedef struct __attribute__((aligned(64))) gms_tensor_map {
    uint64_t opaque[16];
} gms_tensor_map;
