add_executable(first_gemm first_gemm.c)
target_link_libraries(first_gemm PRIVATE gemmsmith)
add_executable(gptq_layer gptq_layer.c)
target_link_libraries(gptq_layer PRIVATE gemmsmith)
