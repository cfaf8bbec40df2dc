# AMD GPUs: clang writes an ELF code object. ROCm's clang serves, and so does any from version 19 with its lld.

find_program(GEMMSMITH_HIP_CLANG NAMES amdclang clang-19 clang-20 clang-21 clang-22 clang
    HINTS ENV ROCM_PATH /opt/rocm PATH_SUFFIXES bin
    DOC "The compiler of AMD kernels")
if(NOT GEMMSMITH_HIP_CLANG)
    message(FATAL_ERROR "AMD targets need ROCm's compiler, or clang-19 and lld-19. Install one, or set GEMMSMITH_HIP_CLANG.")
endif()

# Version 5 of the format is the latest that every ROCm from 6.0 on loads. AMD has nothing like PTX.
# Newer versions of clang ignore -MD for device code.
function(gemmsmith_hip_compiler result target portable output)
    set(${result} ${GEMMSMITH_HIP_CLANG} -x hip --cuda-device-only --no-gpu-bundle-output --offload-arch=${target}
        -nogpulib -nogpuinc -mcode-object-version=5 -O3 -ffp-contract=off -fno-strict-aliasing
        "-Rpass-analysis=(kernel-resource-usage|stack-frame-layout)"
        -Xclang -dependency-file -Xclang ${output}.d -Xclang -MT -Xclang ${output} PARENT_SCOPE)
endfunction()
