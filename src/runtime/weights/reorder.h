/* GPTQ's activation order. The packer sorts the inputs by group and keeps that order after the records;
 * each call then copies the activations in the same order. */
#pragma once

#include "launch/pack.h"

/* The bytes that the order of `k` inputs takes. */
int64_t gms_order_bytes(int64_t k);

/* Waits for `stream`, checks the layer's g_idx, and writes its order to `order` on the device, unless the
 * inputs are sorted already. */
gms_status gms_sort_inputs(gms_context *gms, const gms_checkpoint *layer, void *order, void *stream,
                           bool *moved);

/* Where the order of a task's A lies, or 0 if it has none. */
uint64_t gms_order_of(const gms_gemm_args *gemm);

/* Does a packing that has an order. */
gms_status gms_launch_reorder(gms_context *gms, const gms_packing *packing, int sms, void *stream);
