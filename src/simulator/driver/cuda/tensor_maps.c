/* The driver's rules for tensor maps. */
#include "calls.h"

#include <inttypes.h>
#include <string.h>

enum { RANK = 3, MAX_BOX = 256, UNIT = 16 };

_Static_assert(sizeof(sim_tensor) <= sizeof(gms_tensor_map), "a map holds a tensor");

#define REFUSE(...) sim_error(CUDA_INVALID_VALUE, "tensor map: " __VA_ARGS__)

static cuda_result check_dimension(int dimension, uint64_t extent, uint64_t stride, uint32_t box)
{
    if (extent < 1 || extent > 1ULL << 32)
        return REFUSE("extent %d is %" PRIu64 ", but must be from 1 to 2^32", dimension, extent);
    if (stride % UNIT || stride >= 1ULL << 40)
        return REFUSE("stride %d is %" PRIu64 " bytes, but must be a multiple of 16 below 2^40", dimension,
                      stride);
    if (box < 1 || box > MAX_BOX)
        return REFUSE("box size %d is %u, but must be from 1 to %d", dimension, box, MAX_BOX);
    return CUDA_OK;
}

static cuda_result check_tensor(const sim_tensor *tensor)
{
    const uint32_t row_bytes = tensor->box[0];
    if (tensor->address % UNIT)
        return REFUSE("the address %#" PRIx64 " is not aligned to 16 bytes", tensor->address);
    if (row_bytes % UNIT)
        return REFUSE("the box's rows have %u bytes, which is not a multiple of 16", row_bytes);
    if (tensor->swizzle && row_bytes > tensor->swizzle)
        return REFUSE("the box's rows have %u bytes, more than the swizzle's %u", row_bytes, tensor->swizzle);
    if (row_bytes * tensor->box[1] * tensor->box[2] > SIM_MAX_SHARED_BYTES)
        return REFUSE("the box is larger than shared memory");
    return CUDA_OK;
}

cuda_result cuTensorMapEncodeTiled(void *map, int type, uint32_t rank, void *address, const uint64_t *extents,
                                   const uint64_t *byte_strides, const uint32_t *box,
                                   const uint32_t *element_strides, int interleave, int swizzle,
                                   int l2_promotion, int fill)
{
    static const uint32_t type_bytes[] = {1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4};
    ENTER(NEEDS_CONTEXT);
    if ((uintptr_t)map % _Alignof(gms_tensor_map))
        return REFUSE("the map itself is not aligned to 64 bytes");
    if ((unsigned)swizzle > CUDA_SWIZZLE_128 || (unsigned)l2_promotion > 3)
        return REFUSE("swizzle %d or L2 promotion %d is not from 0 to 3", swizzle, l2_promotion);
    if (rank != RANK || (unsigned)type >= sizeof type_bytes / sizeof *type_bytes ||
        interleave != CUDA_INTERLEAVE_NONE || fill != CUDA_FILL_ZEROS ||
        memcmp(element_strides, (uint32_t[RANK]){1, 1, 1}, RANK * sizeof *element_strides) != 0)
        return sim_error(SIM_NOT_SUPPORTED, "only dense, zero-filled tensor maps of rank 3 are modelled");

    sim_tensor tensor = {.signature = SIM_TENSOR_SIGNATURE,
                         .address = (uintptr_t)address,
                         .element_bytes = type_bytes[type],
                         .as_tf32 = type == CUDA_TENSOR_TF32,
                         .swizzle = swizzle ? 16U << swizzle : 0};
    for (int i = 0; i < RANK; i++) {
        const uint32_t scale = i ? 1 : tensor.element_bytes;
        tensor.stride[i] = i ? byte_strides[i - 1] : 0;
        TRY(check_dimension(i, extents[i], tensor.stride[i], box[i]));
        tensor.extent[i] = extents[i] * scale;
        tensor.box[i] = box[i] * scale;
    }
    TRY(check_tensor(&tensor));
    memcpy(memset(map, 0, sizeof(gms_tensor_map)), &tensor, sizeof tensor);
    return CUDA_OK;
}
