/* The pack step: copies a batch of matrices, from any address and strides, into a layout that TMA reads. */
#pragma once

#include "pieces.h"
#include "tma.h"

typedef struct gms_packing {
    gms_view from, to; /* `to` is contiguous along rows or columns; its padding becomes zero */
    int64_t rows, cols, batch;
    int64_t
        second_half;   /* if not zero, `from` has the copy's even rows, and this many rows on its odd ones */
    gms_pieces pieces; /* in place of `to`, if they have a count */
    uint64_t order;    /* if not zero, the columns are copied in this order: see reorder.h */
    int64_t bytes;     /* of the copy */
} gms_packing;

/* Lays out the copy, with `to.address` zero. It is contiguous the way the source is, or along the columns
 * if the source is neither. A source that the whole batch shares is copied once. */
gms_packing gms_lay_out_packing(const gms_view *from, int64_t rows, int64_t cols, int64_t batch);

/* Tensor cores read types of under 16 bits only along k, and have no 4-bit type. */
static inline bool gms_must_be_k_major(const gms_view *operand)
{
    return operand->bits < 16;
}

static inline uint8_t gms_packed_bits(const gms_view *from)
{
    return from->bits == 4 ? 8 : (uint8_t)gms_element_bits(from);
}

/* Whether TMA can bring an operand to the tensor cores as it lies. It would bring stray bits along with
 * a row that ends inside a byte. */
static inline bool gms_tensor_cores_read(const gms_view *operand, int64_t rows, int64_t k, int64_t batch)
{
    const gms_tma_order order = gms_tma_order_of(operand, rows, k, batch, false);
    return gms_must_be_k_major(operand) ? order == GMS_TMA_ALONG_COLUMNS && k * operand->bits % 8 == 0
                                        : order != GMS_TMA_CANNOT;
}

/* Lays out a copy of a view of A or B, in an order and a type that tensor cores read. What a feed says
 * of B applies to the view. */
gms_packing gms_lay_out_operand(const gms_view *from, int64_t rows, int64_t k, int64_t batch, gms_feed feed);

/* Puts a copy that was laid out at `address`. */
void gms_place_packing(gms_packing *packing, uint64_t address);

/* Does one or two packings in one launch, on at most `sms` SMs. */
gms_status gms_launch_pack(gms_context *gms, const gms_packing *packings, int count, int sms, void *stream);

/* Microseconds that the launch adds to a call. */
float gms_predict_pack(const gms_context *gms, const gms_packing *packings, int count, int sms);
