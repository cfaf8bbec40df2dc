/* What gms_pack and gms_packed_bytes do with quantised weights. */
#pragma once

#include "context.h"

/* Whether the matrix is int4 or int8 with 16-bit scales, or is already packed. */
bool gms_is_for_packer(const gms_matrix *matrix);

gms_status gms_weights_bytes(const gms_matrix *matrix, int64_t batch, int64_t *bytes);
/* What packing into `memory` would give, without doing it. */
gms_status gms_describe_packed_weights(const gms_matrix *matrix, int64_t batch, bool gated,
                                       const void *memory, gms_matrix *packed);
gms_status gms_pack_weights(gms_context *gms, const gms_matrix *matrix, int64_t batch, void *memory,
                            gms_matrix *packed, void *stream);
