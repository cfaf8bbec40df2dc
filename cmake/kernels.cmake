# Runs the generator, compiles each kernel to a compressed code object, and embeds them in the registry.
# Sets GEMMSMITH_GENERATED, GEMMSMITH_ARCH_NAMES, GEMMSMITH_SOURCES_<arch> and GEMMSMITH_KERNEL_INCLUDES.

find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)

set(GEMMSMITH_GENERATED ${PROJECT_BINARY_DIR}/generated)
set(GEMMSMITH_KERNEL_INCLUDES ${PROJECT_SOURCE_DIR}/templates ${PROJECT_SOURCE_DIR}/include ${GEMMSMITH_GENERATED})

# platforms/PLATFORM.cmake defines gemmsmith_PLATFORM_compiler(result target portable), which gives the start of a
# command that takes -I, -MD, -MF and -o. The platform's primitives are in templates/primitives/PLATFORM.
function(gemmsmith_add_code_object output source arch)
    set(platform ${GEMMSMITH_PLATFORM_${arch}})
    cmake_path(GET source STEM name)
    set(portable ON)
    if(name IN_LIST GEMMSMITH_UNPORTABLE_NAMES)
        set(portable OFF)
    endif()
    cmake_language(CALL gemmsmith_${platform}_compiler compiler ${GEMMSMITH_TARGET_${arch}} ${portable})
    set(includes ${PROJECT_SOURCE_DIR}/templates/primitives/${platform} ${GEMMSMITH_GENERATED}/${arch}
        ${GEMMSMITH_KERNEL_INCLUDES})
    list(TRANSFORM includes PREPEND -I)
    cmake_path(GET output FILENAME shown)
    add_custom_command(
        OUTPUT ${output}
        COMMAND ${Python3_EXECUTABLE} ${PROJECT_SOURCE_DIR}/generator/compile_kernel.py ${output}
                ${compiler} ${includes} -MD -MF ${output}.d -o ${output} ${source}
        DEPENDS ${source}
        DEPFILE ${output}.d
        COMMENT "Compiling ${shown}"
        VERBATIM)
endfunction()

# The generator runs at configure time, because it decides which build rules exist. Ninja reruns it when
# an input changes, and it rewrites only the sources that differ.
list(TRANSFORM GEMMSMITH_ARCHS PREPEND --arch= OUTPUT_VARIABLE arch_flags)
list(TRANSFORM GEMMSMITH_KERNELS PREPEND --kernels= OUTPUT_VARIABLE kernel_flags)
if(GEMMSMITH_SAMPLE)
    list(APPEND kernel_flags --sample)
endif()
execute_process(
    COMMAND ${Python3_EXECUTABLE} tools/gemmsmith-generate ${arch_flags} ${kernel_flags} --out=${GEMMSMITH_GENERATED}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMAND_ERROR_IS_FATAL ANY)
include(${GEMMSMITH_GENERATED}/manifest.cmake)
foreach(platform IN LISTS GEMMSMITH_PLATFORMS)
    include(${CMAKE_CURRENT_LIST_DIR}/platforms/${platform}.cmake)
endforeach()
list(TRANSFORM GEMMSMITH_ARCH_FILES REPLACE "toml$" costs OUTPUT_VARIABLE cost_files)
file(GLOB_RECURSE generator_inputs CONFIGURE_DEPENDS generator/*.py templates/*.j2)
file(GLOB cost_files CONFIGURE_DEPENDS ${cost_files})
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${generator_inputs} ${GEMMSMITH_ARCH_FILES} ${cost_files})

set(code_object_folder ${GEMMSMITH_GENERATED})
if(GEMMSMITH_CODE_OBJECTS)
    set(code_object_folder ${GEMMSMITH_CODE_OBJECTS})
endif()
foreach(arch IN LISTS GEMMSMITH_ARCH_NAMES)
    foreach(name IN LISTS GEMMSMITH_NAMES_${arch})
        list(APPEND GEMMSMITH_SOURCES_${arch} ${GEMMSMITH_GENERATED}/${name}.cu)
        list(APPEND code_objects ${code_object_folder}/${name}.bin)
        if(NOT GEMMSMITH_CODE_OBJECTS)
            gemmsmith_add_code_object(${code_object_folder}/${name}.bin ${GEMMSMITH_GENERATED}/${name}.cu ${arch})
        endif()
    endforeach()
endforeach()
set_source_files_properties(${GEMMSMITH_GENERATED}/registry.c PROPERTIES
    OBJECT_DEPENDS "${code_objects}"
    COMPILE_OPTIONS -Wa,-I${code_object_folder})
