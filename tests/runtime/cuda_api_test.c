/* Our declarations of the driver against the toolkit's header. */
#include "device/cuda_api.h"

#include <criterion/criterion.h>

#if __has_include(<cuda.h>)
#include <cuda.h>

#define SAME(ours, theirs) cr_expect_eq((long)(ours), (long)(theirs), #ours " is not " #theirs)

Test(cuda_api, constants)
{
    SAME(CUDA_OUT_OF_MEMORY, CUDA_ERROR_OUT_OF_MEMORY);
    SAME(CUDA_INVALID_IMAGE, CUDA_ERROR_INVALID_IMAGE);
    SAME(CUDA_NO_BINARY_FOR_GPU, CUDA_ERROR_NO_BINARY_FOR_GPU);
    SAME(CUDA_DEVICE_SM_COUNT, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    SAME(CUDA_DEVICE_L2_BYTES, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
    SAME(CUDA_DEVICE_CAPABILITY_MAJOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
    SAME(CUDA_DEVICE_CAPABILITY_MINOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    SAME(CUDA_DEVICE_SHARED_BYTES_PER_BLOCK, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    SAME(CUDA_FUNCTION_MAX_DYNAMIC_SHARED_BYTES, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
    SAME(CUDA_FUNCTION_SHARED_CARVEOUT, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT);
    SAME(CUDA_CAPTURE_RELAXED, CU_STREAM_CAPTURE_MODE_RELAXED);
    SAME(CUDA_ALLOCATION_PINNED, CU_MEM_ALLOCATION_TYPE_PINNED);
    SAME(CUDA_LOCATION_DEVICE, CU_MEM_LOCATION_TYPE_DEVICE);
    SAME(CUDA_POOL_RELEASE_THRESHOLD, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD);
    SAME(CUDA_LAUNCH_CLUSTER, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION);
    SAME(CUDA_LAUNCH_DEPENDENT, CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION);
    SAME(CUDA_TENSOR_U8, CU_TENSOR_MAP_DATA_TYPE_UINT8);
    SAME(CUDA_TENSOR_U16, CU_TENSOR_MAP_DATA_TYPE_UINT16);
    SAME(CUDA_TENSOR_U32, CU_TENSOR_MAP_DATA_TYPE_UINT32);
    SAME(CUDA_TENSOR_U64, CU_TENSOR_MAP_DATA_TYPE_UINT64);
    SAME(CUDA_TENSOR_TF32, CU_TENSOR_MAP_DATA_TYPE_TFLOAT32);
    SAME(CUDA_SWIZZLE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE);
    SAME(CUDA_SWIZZLE_32, CU_TENSOR_MAP_SWIZZLE_32B);
    SAME(CUDA_SWIZZLE_64, CU_TENSOR_MAP_SWIZZLE_64B);
    SAME(CUDA_SWIZZLE_128, CU_TENSOR_MAP_SWIZZLE_128B);
    SAME(CUDA_INTERLEAVE_NONE, CU_TENSOR_MAP_INTERLEAVE_NONE);
    SAME(CUDA_L2_PROMOTION_128, CU_TENSOR_MAP_L2_PROMOTION_L2_128B);
    SAME(CUDA_L2_PROMOTION_256, CU_TENSOR_MAP_L2_PROMOTION_L2_256B);
    SAME(CUDA_FILL_ZEROS, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
}

Test(cuda_api, layouts)
{
    SAME(sizeof(cuda_pool_properties), sizeof(CUmemPoolProps));
    SAME(offsetof(cuda_pool_properties, location_type), offsetof(CUmemPoolProps, location.type));
    SAME(offsetof(cuda_pool_properties, location_id), offsetof(CUmemPoolProps, location.id));
    SAME(sizeof(cuda_launch_attribute), sizeof(CUlaunchAttribute));
    SAME(offsetof(cuda_launch_attribute, value), offsetof(CUlaunchAttribute, value));
    SAME(sizeof(cuda_launch_config), sizeof(CUlaunchConfig));
    SAME(offsetof(cuda_launch_config, block), offsetof(CUlaunchConfig, blockDimX));
    SAME(offsetof(cuda_launch_config, shared_bytes), offsetof(CUlaunchConfig, sharedMemBytes));
    SAME(offsetof(cuda_launch_config, stream), offsetof(CUlaunchConfig, hStream));
    SAME(offsetof(cuda_launch_config, attributes), offsetof(CUlaunchConfig, attrs));
    SAME(offsetof(cuda_launch_config, attribute_count), offsetof(CUlaunchConfig, numAttrs));
}

#define TEXT_OF(name) #name

/* cuda.h renames a function when a newer version of it takes over. */
Test(cuda_api, every_symbol_is_the_current_one)
{
#define CURRENT(name, parameters) cr_expect_str_eq(#name, TEXT_OF(name));
    CUDA_FUNCTIONS(CURRENT)
#define SHARED_CURRENT(name, hip_name, parameters) cr_expect_str_eq(#name, TEXT_OF(name));
    GPU_FUNCTIONS(SHARED_CURRENT)
}

#else

Test(cuda_api, constants)
{
    cr_skip_test("cuda.h is not installed");
}

#endif
