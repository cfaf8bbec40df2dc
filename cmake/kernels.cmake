# The library's own kernels.
include(${CMAKE_CURRENT_LIST_DIR}/generate.cmake)

list(TRANSFORM GEMMSMITH_TYPES PREPEND --types= OUTPUT_VARIABLE type_flags)
list(TRANSFORM GEMMSMITH_ARCHS PREPEND --arch= OUTPUT_VARIABLE arch_flags)
list(TRANSFORM GEMMSMITH_KERNELS PREPEND --kernels= OUTPUT_VARIABLE kernel_flags)
if(GEMMSMITH_SAMPLE)
    list(APPEND kernel_flags --sample)
endif()
gemmsmith_generate(${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/generated ${arch_flags} ${type_flags} ${kernel_flags})
gemmsmith_embed_kernels("${GEMMSMITH_CODE_OBJECTS}")
