add_executable(first_gemm first_gemm.c)
target_link_libraries(first_gemm PRIVATE gemmsmith)
