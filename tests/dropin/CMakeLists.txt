add_executable(gemmsmith_user user/linked.c)
target_link_libraries(gemmsmith_user PRIVATE gemmsmith)
add_dependencies(gemmsmith_tests gemmsmith_cublas gemmsmith_user)
target_compile_definitions(gemmsmith_tests PRIVATE
    DROPIN_LIBRARY="$<TARGET_FILE:gemmsmith_cublas>"
    GEMMSMITH_USER="$<TARGET_FILE:gemmsmith_user>")

# blas_user is compiled with cuBLAS's own headers. It finds the mocks, or the real libraries, by LD_LIBRARY_PATH.
if(NOT GEMMSMITH_CUBLAS_HEADERS OR NOT TARGET gemmsmith_sim_sm_90a)
    return()
endif()

set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(CMAKE_SKIP_BUILD_RPATH ON)
include_directories(${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src/dropin ${PROJECT_SOURCE_DIR}/src/runtime)

# Like the real ones, a mock gives its symbols its soname as their version.
function(add_mock target name version source)
    add_library(${target} SHARED ${source})
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SUFFIX .so.${version})
    target_compile_definitions(${target} PRIVATE VERSION=${version})
    target_compile_options(${target} PRIVATE -O0)
    target_link_options(${target} PRIVATE LINKER:--default-symver)
endfunction()

add_mock(mock_driver cuda 1 mock/driver.c)
target_compile_definitions(mock_driver PRIVATE SIMULATOR="$<TARGET_FILE_NAME:gemmsmith_sim_sm_90a>")
target_link_options(mock_driver PRIVATE LINKER:--no-as-needed LINKER:-rpath,$<TARGET_FILE_DIR:gemmsmith_sim_sm_90a>)
target_link_libraries(mock_driver PRIVATE $<TARGET_FILE:gemmsmith_sim_sm_90a> ${CMAKE_DL_LIBS})
add_dependencies(mock_driver gemmsmith_sim_sm_90a)

add_mock(mock_lt cublasLt 13 mock/lt.c)
foreach(version 11 12 13)
    add_mock(mock_cublas${version} cublas ${version} mock/cublas.c)
    add_library(plugin${version} MODULE user/plugin.c)
    target_link_libraries(plugin${version} PRIVATE mock_cublas${version})
endforeach()
target_link_libraries(mock_cublas13 PRIVATE mock_lt)

add_executable(blas_user user/main.c user/gemms.c user/matmuls.c user/product.c)
target_include_directories(blas_user SYSTEM PRIVATE ${GEMMSMITH_CUBLAS_HEADERS})
target_link_libraries(blas_user PRIVATE mock_cublas13 mock_lt gemmsmith_static)
add_dependencies(blas_user mock_driver plugin11 plugin12 plugin13)

add_dependencies(gemmsmith_tests blas_user)
target_compile_definitions(gemmsmith_tests PRIVATE
    BLAS_USER_FOLDER="${CMAKE_CURRENT_BINARY_DIR}"
    REAL_CUBLAS_PATH="${GEMMSMITH_CUBLAS_HEADERS}/../lib64:${GEMMSMITH_CUBLAS_HEADERS}/../lib")
