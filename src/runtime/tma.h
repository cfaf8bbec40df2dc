/* The one place that decides whether TMA can address a matrix. */
#pragma once

#include "driver.h"

typedef enum gms_tma_order {
    GMS_TMA_CANNOT = 0,
    GMS_TMA_ALONG_COLUMNS, /* the column index is the contiguous one: K-major, for A and B */
    GMS_TMA_ALONG_ROWS
} gms_tma_order;

/* How TMA reads a batch of rows x cols matrices, or writes it. It moves whole bytes. */
gms_tma_order gms_tma_order_of(const gms_view *matrix, int64_t rows, int64_t cols, int64_t batch,
                               bool writes);

/* The tensor of a view that TMA can address in that order. The caller sets the box and the swizzle. */
gms_tensor gms_tensor_of(const gms_view *matrix, int64_t rows, int64_t cols, int64_t batch,
                         gms_tma_order order);
