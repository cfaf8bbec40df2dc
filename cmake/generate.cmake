# What the library and kernel packs share: running the generator, and compiling what it writes.
include_guard(GLOBAL)

# platforms/PLATFORM.cmake defines gemmsmith_PLATFORM_compiler(result target portable output), which gives the
# start of a command that takes -I and -o, and lists its inputs in OUTPUT.d.
# The platform's primitives are in templates/primitives/PLATFORM.
# Further arguments are flags for the compiler.
function(gemmsmith_add_code_object output source arch)
    set(platform ${GEMMSMITH_PLATFORM_${arch}})
    cmake_path(GET source STEM name)
    set(portable ON)
    if(name IN_LIST GEMMSMITH_UNPORTABLE_NAMES)
        set(portable OFF)
    endif()
    cmake_language(CALL gemmsmith_${platform}_compiler compiler ${GEMMSMITH_TARGET_${arch}} ${portable} ${output})
    set(includes ${GEMMSMITH_ROOT}/templates/primitives/${platform} ${GEMMSMITH_GENERATED}/${arch}
        ${GEMMSMITH_KERNEL_INCLUDES})
    list(TRANSFORM includes PREPEND -I)
    cmake_path(GET output FILENAME shown)
    set(fit "")
    if(GEMMSMITH_PACK_NAME)
        set(fit --warn)
    elseif(NOT GEMMSMITH_TUNED_${arch})
        set(fit --fit)
    endif()
    add_custom_command(
        OUTPUT ${output}
        COMMAND ${Python3_EXECUTABLE} ${GEMMSMITH_ROOT}/generator/compile_kernel.py ${fit} ${output}
                ${compiler} ${ARGN} ${includes} -o ${output} ${source}
        DEPENDS ${source}
        DEPFILE ${output}.d
        COMMENT "Compiling ${shown}"
        VERBATIM)
endfunction()

# Runs the generator with the remaining arguments, at configure time, because it decides which build rules exist.
# The build reruns it when an input changes, and it rewrites only the sources that differ. Sets GEMMSMITH_ROOT,
# GEMMSMITH_GENERATED, GEMMSMITH_KERNEL_INCLUDES, GEMMSMITH_SIMULATOR_FLAGS and all of templates/manifest.cmake.j2.
macro(gemmsmith_generate root folder)
    find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
    set(GEMMSMITH_ROOT ${root})
    set(GEMMSMITH_GENERATED ${folder})
    set(GEMMSMITH_KERNEL_INCLUDES ${root}/templates ${root}/include ${folder})
    # Sanitizers and shadow stacks cannot follow fibers, and the simulator checks kernels' accesses itself.
    set(GEMMSMITH_SIMULATOR_FLAGS -DGMS_SIMULATOR -fno-sanitize=all -fcf-protection=none -fno-strict-aliasing
        -ffp-contract=off)
    if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
        list(APPEND GEMMSMITH_SIMULATOR_FLAGS -mavx2 -mfma)
    endif()

    execute_process(
        COMMAND ${Python3_EXECUTABLE} ${root}/tools/gemmsmith-generate ${ARGN} --out=${folder}
        WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
        COMMAND_ERROR_IS_FATAL ANY)
    include(${folder}/manifest.cmake)
    foreach(platform IN LISTS GEMMSMITH_PLATFORMS)
        include(${root}/cmake/platforms/${platform}.cmake)
    endforeach()
    list(TRANSFORM GEMMSMITH_ARCH_FILES REPLACE "toml$" costs OUTPUT_VARIABLE cost_files)
    file(GLOB_RECURSE generator_inputs CONFIGURE_DEPENDS ${root}/generator/*.py ${root}/templates/*.j2)
    file(GLOB cost_files CONFIGURE_DEPENDS ${cost_files})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
        ${generator_inputs} ${GEMMSMITH_ARCH_FILES} ${GEMMSMITH_INTERFACE_FILES} ${cost_files})
endmacro()

# Embeds a compressed code object for each kernel in registry.c, and sets GEMMSMITH_SOURCES_<arch>. The code objects
# come from the folder `compiled`, or are compiled with GEMMSMITH_FLAGS_<platform> if that is empty.
function(gemmsmith_embed_kernels compiled)
    set(folder ${GEMMSMITH_GENERATED})
    if(compiled)
        set(folder ${compiled})
    endif()
    set(code_objects "")
    foreach(arch IN LISTS GEMMSMITH_ARCH_NAMES)
        set(sources "")
        foreach(name IN LISTS GEMMSMITH_NAMES_${arch})
            list(APPEND sources ${GEMMSMITH_GENERATED}/${name}.cu)
            list(APPEND code_objects ${folder}/${name}.bin)
            if(NOT compiled)
                gemmsmith_add_code_object(${folder}/${name}.bin ${GEMMSMITH_GENERATED}/${name}.cu ${arch}
                    ${GEMMSMITH_FLAGS_${GEMMSMITH_PLATFORM_${arch}}})
            endif()
        endforeach()
        set(GEMMSMITH_SOURCES_${arch} ${sources} PARENT_SCOPE)
    endforeach()
    set_source_files_properties(${GEMMSMITH_GENERATED}/registry.c PROPERTIES
        OBJECT_DEPENDS "${code_objects}"
        COMPILE_OPTIONS -Wa,-I${folder})
endfunction()
