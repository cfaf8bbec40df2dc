/* Packed weights on the host: the word that names their format, their layout, and the rules for use. */
#pragma once

#include "args/weights.h"
#include "error.h"
#include "registry.h"

/* The bits of gms_matrix.packing and gms_view.packing. */
enum {
    GMS_PACKING_MARK = 0x100, /* the layout's version */
    GMS_PACKING_GROUP_SHIFT = 3,
    GMS_PACKING_ZEROS = 4,
    GMS_PACKING_BF16 = 8,
    GMS_PACKING_ORDERED = 16, /* see reorder.h */
    GMS_PACKING_GATED = 32    /* the two halves of the rows are interleaved */
};

static inline gms_type gms_activations_of(uint32_t packing)
{
    return packing & GMS_PACKING_BF16 ? GMS_BF16 : GMS_F16;
}

/* The layout of `rows` by `k` weights, with address zero and `matrix_bytes` the size of one matrix. */
gms_records gms_lay_out_records(gms_type type, uint32_t packing, int64_t rows, int64_t k);

/* Those of a product whose A is packed weights. */
gms_records gms_records_of(const gms_gemm_args *gemm);

/* Why a kernel for packed weights cannot take this A, or NULL. */
const char *gms_refuse_records(const gms_kernel *kernel, const gms_view *a);

/* Describes a batch of them, with k as its columns. The strides count as many elements as fill the bytes. */
gms_matrix gms_packed_weights(const void *memory, gms_type type, uint32_t packing, int64_t rows, int64_t k);

static inline bool gms_is_packed_weights(const gms_matrix *matrix)
{
    return matrix->packing || matrix->storage == GMS_PACKED_WEIGHTS;
}

/* Checks a problem in which some matrix is packed weights. */
gms_status gms_check_packed_weights(const gms_problem *problem);
