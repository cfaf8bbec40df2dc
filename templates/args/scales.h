/* Scales that a main loop applies: those of fp8 by block, and those of quantised weights. */
#pragma once

#include "args/common.h"

/* Of an operand that has k as its columns. Its element (row, k) stands for (element - zero point) * scale,
 * both at gms_scale_offset. A stride along which there is one block is 0. */
typedef struct gms_block_scales {
    uint64_t address;                           /* 0: every scale is 1 */
    uint64_t zero_points;                       /* laid out like the scales; 0: every zero point is 0 */
    int64_t row_stride, k_stride, batch_stride; /* in scales, from one block to the next */
    gms_divisor block_rows, block_k;            /* 2^30 for GMS_ALL */
    uint32_t first_row;   /* where in its block row 0 lies: a panel may start inside one */
    uint16_t type, bytes; /* gms_type, and the size of one scale */
} gms_block_scales;

/* In bytes. */
GMS_SHARED_CODE int64_t gms_scale_offset(const gms_block_scales *scales, int64_t batch, uint32_t row,
                                         uint32_t k)
{
    return (batch * scales->batch_stride +
            gms_divide(scales->first_row + row, scales->block_rows) * scales->row_stride +
            gms_divide(k, scales->block_k) * scales->k_stride) *
           scales->bytes;
}
