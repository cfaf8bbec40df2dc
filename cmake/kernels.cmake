# Runs the generator, compiles each kernel to a compressed code object, and embeds them in the registry.
# Sets GEMMSMITH_GENERATED, GEMMSMITH_ARCH_NAMES, GEMMSMITH_SOURCES_<arch> and GEMMSMITH_KERNEL_INCLUDES.

find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
find_program(GEMMSMITH_NVCC nvcc HINTS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES bin REQUIRED)

set(GEMMSMITH_GENERATED ${PROJECT_BINARY_DIR}/generated)
set(GEMMSMITH_KERNEL_INCLUDES ${PROJECT_SOURCE_DIR}/templates ${PROJECT_SOURCE_DIR}/include ${GEMMSMITH_GENERATED})

function(gemmsmith_add_code_object output source arch)
    string(REPLACE sm_ compute_ virtual_arch ${arch})
    set(includes ${PROJECT_SOURCE_DIR}/templates/primitives/cuda ${GEMMSMITH_KERNEL_INCLUDES})
    list(TRANSFORM includes PREPEND -I)
    cmake_path(GET output FILENAME shown)
    add_custom_command(
        OUTPUT ${output}
        COMMAND ${Python3_EXECUTABLE} ${PROJECT_SOURCE_DIR}/generator/compile_kernel.py ${output}
                ${GEMMSMITH_NVCC} -fatbin -gencode arch=${virtual_arch},code=${arch} -Xfatbin -compress-all
                -Xptxas -v ${includes} -MD -MF ${output}.d -o ${output} ${source}
        DEPENDS ${source}
        DEPFILE ${output}.d
        COMMENT "Compiling ${shown}"
        VERBATIM)
endfunction()

# The generator runs at configure time, because it decides which build rules exist. Ninja reruns it when
# an input changes, and it rewrites only the sources that differ.
list(TRANSFORM GEMMSMITH_ARCHS PREPEND --arch= OUTPUT_VARIABLE arch_flags)
list(TRANSFORM GEMMSMITH_KERNELS PREPEND --kernels= OUTPUT_VARIABLE kernel_flags)
execute_process(
    COMMAND ${Python3_EXECUTABLE} tools/gemmsmith-generate ${arch_flags} ${kernel_flags} --out=${GEMMSMITH_GENERATED}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMAND_ERROR_IS_FATAL ANY)
include(${GEMMSMITH_GENERATED}/manifest.cmake)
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
        list(APPEND code_objects ${code_object_folder}/${name}.fatbin)
        if(NOT GEMMSMITH_CODE_OBJECTS)
            gemmsmith_add_code_object(${code_object_folder}/${name}.fatbin ${GEMMSMITH_GENERATED}/${name}.cu ${arch})
        endif()
    endforeach()
endforeach()
set_source_files_properties(${GEMMSMITH_GENERATED}/registry.c PROPERTIES
    OBJECT_DEPENDS "${code_objects}"
    COMPILE_OPTIONS -Wa,-I${code_object_folder})
