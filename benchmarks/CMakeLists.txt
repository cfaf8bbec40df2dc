# Not built by default: it links the GPU driver.
find_package(CUDAToolkit QUIET)
if(TARGET CUDA::cuda_driver)
    add_executable(host_time EXCLUDE_FROM_ALL host_time.c)
    target_link_libraries(host_time PRIVATE gemmsmith CUDA::cuda_driver)
endif()

if(TARGET gemmsmith_profiler)
    add_executable(ways ways.c)
    target_link_libraries(ways PRIVATE gemmsmith_profiler)
endif()
