foreach(example first_gemm scaled_gemm binary_gemm gptq_layer fused_layer grouped_gemm)
    add_executable(${example} ${example}.c)
    target_link_libraries(${example} PRIVATE gemmsmith)
endforeach()
