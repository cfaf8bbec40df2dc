file(GLOB sources CONFIGURE_DEPENDS *.c */*.c)
list(FILTER sources EXCLUDE REGEX "/main.c$")

# cuBLAS is loaded at run time, never linked; only its headers are needed here.
if(cuda IN_LIST GEMMSMITH_PLATFORMS)
    file(REAL_PATH ${GEMMSMITH_NVCC} toolkit)
    cmake_path(GET toolkit PARENT_PATH toolkit)
    cmake_path(GET toolkit PARENT_PATH toolkit)
    find_path(GEMMSMITH_CUBLAS_HEADERS cublasLt.h HINTS ${toolkit}/include)
endif()
if(GEMMSMITH_CUBLAS_HEADERS)
    list(FILTER sources EXCLUDE REGEX "/no_peer.c$")
else()
    list(FILTER sources EXCLUDE REGEX "/peer.c$")
    message(STATUS "No cuBLAS headers: the profiler will have no peer")
endif()

foreach(arch IN LISTS GEMMSMITH_ARCH_NAMES)
    set(code_object ${CMAKE_CURRENT_BINARY_DIR}/checks_${arch}.bin)
    gemmsmith_add_code_object(${code_object} ${CMAKE_CURRENT_SOURCE_DIR}/checks/checks.cu ${arch})
    list(APPEND check_objects ${code_object})
    string(APPEND embedded "EMBED_FILE(checks_${arch}, \"checks_${arch}.bin\");\n")
    string(APPEND rows "{\"${arch}\", checks_${arch}}, ")
endforeach()
set(images ${CMAKE_CURRENT_BINARY_DIR}/check_images.c)
file(CONFIGURE OUTPUT ${images} CONTENT
     "#include \"checks/images.h\"\n${embedded}const check_image check_images[] = {${rows}{0}};\n")
set_source_files_properties(${images} PROPERTIES
    OBJECT_DEPENDS "${check_objects}"
    COMPILE_OPTIONS -Wa,-I${CMAKE_CURRENT_BINARY_DIR})

add_library(gemmsmith_profiler STATIC ${sources} ${images})
target_include_directories(gemmsmith_profiler PUBLIC .)
target_link_libraries(gemmsmith_profiler PUBLIC gemmsmith_static)

add_executable(gemmsmith_cli main.c)
set_target_properties(gemmsmith_cli PROPERTIES OUTPUT_NAME gemmsmith)
target_link_libraries(gemmsmith_cli PRIVATE gemmsmith_profiler)

if(GEMMSMITH_CUBLAS_HEADERS)
    target_include_directories(gemmsmith_profiler SYSTEM PRIVATE ${GEMMSMITH_CUBLAS_HEADERS})
    set_property(TARGET gemmsmith_cli APPEND PROPERTY BUILD_RPATH ${toolkit}/lib64 ${toolkit}/lib)
endif()
