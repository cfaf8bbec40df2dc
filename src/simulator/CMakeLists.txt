# Builds the library `target`: a driver for the GPU of `target_header`, whose kernels are the remaining arguments.
# Sanitizers never reach those, so a build that takes another's code objects takes them too.
function(gemmsmith_add_simulator target platform target_header)
    set(include_target -include ${target_header})
    if(GEMMSMITH_CODE_OBJECTS)
        set(kernels ${GEMMSMITH_CODE_OBJECTS}/lib${target}_kernels.a)
    else()
        set(kernels ${target}_kernels)
        set_source_files_properties(${ARGN} PROPERTIES LANGUAGE C
            COMPILE_OPTIONS "-O1;-g1;-fsanitize=integer-divide-by-zero;-fno-sanitize-recover=all")
        add_library(${kernels} STATIC ${ARGN})
        set_target_properties(${kernels} PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${GEMMSMITH_GENERATED})
        target_compile_options(${kernels} PRIVATE ${include_target})
        target_link_libraries(${kernels} PRIVATE gemmsmith_sim_settings)
    endif()
    add_library(${target} MODULE ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/driver/target.c)
    target_compile_options(${target} PRIVATE ${include_target})
    target_link_libraries(${target} PRIVATE gemmsmith_sim_core gemmsmith_sim_driver_${platform}
        -Wl,--whole-archive ${kernels} -Wl,--no-whole-archive)
    # Like a driver, it keeps its state when its last user closes it.
    target_link_options(${target} PRIVATE LINKER:-z,nodelete LINKER:--no-undefined)
    # The kernels of packs find it by this name, and call its primitives.
    target_link_options(${target} PRIVATE LINKER:-soname,lib${target}.so LINKER:-Bsymbolic)
endfunction()

file(GLOB sources CONFIGURE_DEPENDS gpu/*.c)
add_library(gemmsmith_sim_core OBJECT ${sources})
target_compile_options(gemmsmith_sim_core PRIVATE -O3 -fno-semantic-interposition)
target_link_libraries(gemmsmith_sim_core PUBLIC gemmsmith_sim_settings)

add_library(gemmsmith_sim_settings INTERFACE)
target_include_directories(gemmsmith_sim_settings INTERFACE primitives . ../runtime ${GEMMSMITH_KERNEL_INCLUDES})
target_link_libraries(gemmsmith_sim_settings INTERFACE Threads::Threads m)
target_compile_options(gemmsmith_sim_settings INTERFACE ${GEMMSMITH_SIMULATOR_FLAGS})

foreach(platform cuda hip)
    file(GLOB sources CONFIGURE_DEPENDS driver/*.c driver/${platform}/*.c)
    list(FILTER sources EXCLUDE REGEX "/target.c$")
    add_library(gemmsmith_sim_driver_${platform} OBJECT EXCLUDE_FROM_ALL ${sources})
    string(TOUPPER SIM_${platform} flag)
    target_compile_definitions(gemmsmith_sim_driver_${platform} PRIVATE ${flag})
    target_link_libraries(gemmsmith_sim_driver_${platform} PRIVATE gemmsmith_sim_core)
endforeach()

foreach(arch IN LISTS GEMMSMITH_ARCH_NAMES)
    gemmsmith_add_simulator(gemmsmith_sim_${arch} ${GEMMSMITH_PLATFORM_${arch}} ${GEMMSMITH_GENERATED}/${arch}/target.h
        ${GEMMSMITH_SOURCES_${arch}})
endforeach()
