# Kernel packs: see docs/packs.md.
include_guard(GLOBAL)
include(${CMAKE_CURRENT_LIST_DIR}/generate.cmake)

# The pack's kernels as C, for the simulator of `arch`. They link to an empty library with that one's name, and
# so find the real one in any process that has loaded it.
function(gemmsmith_add_pack_twin target arch)
    set(twin ${target}_sim_${arch})
    file(CONFIGURE OUTPUT ${GEMMSMITH_GENERATED}/empty.c CONTENT "typedef int nothing;\n")
    add_library(${twin}_name SHARED EXCLUDE_FROM_ALL ${GEMMSMITH_GENERATED}/empty.c)
    set_target_properties(${twin}_name PROPERTIES
        OUTPUT_NAME gemmsmith_sim_${arch} LIBRARY_OUTPUT_DIRECTORY ${GEMMSMITH_GENERATED})

    set_source_files_properties(${GEMMSMITH_SOURCES_${arch}} PROPERTIES LANGUAGE C)
    add_library(${twin} MODULE ${GEMMSMITH_SOURCES_${arch}})
    set_target_properties(${twin} PROPERTIES PREFIX "" OUTPUT_NAME ${GEMMSMITH_PACK_NAME}.sim_${arch}
        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} SKIP_BUILD_RPATH ON C_STANDARD 11)
    target_include_directories(${twin} PRIVATE ${GEMMSMITH_ROOT}/src/simulator/primitives ${GEMMSMITH_KERNEL_INCLUDES})
    target_compile_options(${twin} PRIVATE
        ${GEMMSMITH_SIMULATOR_FLAGS} -O1 -g1 -include ${GEMMSMITH_GENERATED}/${arch}/target.h)
    target_link_libraries(${twin} PRIVATE -Wl,--no-as-needed ${twin}_name m)
    add_dependencies(${target} ${twin})
endfunction()

# gemmsmith_add_pack(TARGET FILE [SIMULATOR] [ARCHS ARCH...])
# Builds NAME.so from the TOML file, in the current binary folder.
function(gemmsmith_add_pack target file)
    cmake_parse_arguments(PARSE_ARGV 2 pack SIMULATOR "" ARCHS)
    if(pack_UNPARSED_ARGUMENTS)
        message(FATAL_ERROR "gemmsmith_add_pack takes SIMULATOR and ARCHS, not ${pack_UNPARSED_ARGUMENTS}")
    endif()
    cmake_path(ABSOLUTE_PATH file NORMALIZE)
    cmake_path(GET CMAKE_CURRENT_FUNCTION_LIST_DIR PARENT_PATH root)
    list(TRANSFORM pack_ARCHS PREPEND --arch=)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    gemmsmith_generate(${root} ${CMAKE_CURRENT_BINARY_DIR}/${target}_generated --pack=${file} ${pack_ARCHS})
    # Every kernel must round the expression alike. AMD's compiler is always told so.
    set(GEMMSMITH_FLAGS_cuda --fmad=false)
    gemmsmith_embed_kernels("")

    add_library(${target} MODULE ${GEMMSMITH_GENERATED}/registry.c)
    set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${GEMMSMITH_PACK_NAME}
        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} C_STANDARD 11 C_VISIBILITY_PRESET hidden)
    target_include_directories(${target} PRIVATE ${root}/src/runtime ${GEMMSMITH_KERNEL_INCLUDES})
    target_compile_options(${target} PRIVATE -O2 -ffp-contract=off)
    target_link_libraries(${target} PRIVATE m)
    if(pack_SIMULATOR)
        foreach(arch IN LISTS GEMMSMITH_ARCH_NAMES)
            gemmsmith_add_pack_twin(${target} ${arch})
        endforeach()
    endif()
endfunction()
