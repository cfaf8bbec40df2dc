/* The one place that decides whether TMA can address a matrix. */
#pragma once

#include "device/driver.h"

typedef enum gms_tma_order {
    GMS_TMA_CANNOT = 0,
    GMS_TMA_ALONG_COLUMNS, /* the column index is the contiguous one: K-major, for A and B */
    GMS_TMA_ALONG_ROWS
} gms_tma_order;

/* How TMA reads a batch of rows x cols matrices, or writes it. It moves whole bytes. */
gms_tma_order gms_tma_order_of(const gms_view *matrix, int64_t rows, int64_t cols, int64_t batch,
                               bool writes);

/* One matrix, seen so that line y at place z is its line y + z, and y ends at `height`. It must keep its
 * address: TMA reads there in place of whatever a box has outside the tensor. */
gms_tensor gms_window_of(gms_tensor matrix, uint32_t height);

/* The tensor of a view that TMA can address in that order. The caller sets the box and the swizzle. */
gms_tensor gms_tensor_of(const gms_view *matrix, int64_t rows, int64_t cols, int64_t batch,
                         gms_tma_order order);

/* Whether TMA can interleave the rows of a matrix that lies in two halves, `second_half` rows apart. */
bool gms_tma_reads_halves(const gms_view *matrix, int64_t rows, int64_t cols, int64_t batch,
                          int64_t second_half);

/* The tensor that does so, with a box like `matrix`'s. Half h of matrix b has 2b + h as its second
 * coordinate. */
gms_tensor gms_halves_of(gms_tensor matrix, int64_t second_half);
