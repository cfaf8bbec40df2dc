# NVIDIA GPUs: nvcc writes a compressed fat binary.

find_program(GEMMSMITH_NVCC nvcc HINTS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES bin REQUIRED)
set(GEMMSMITH_PTXAS_12 "" CACHE FILEPATH "CUDA 12's ptxas, which sm_70 needs beside a later nvcc")
execute_process(COMMAND ${GEMMSMITH_NVCC} --list-gpu-code OUTPUT_VARIABLE GEMMSMITH_NVCC_TARGETS
    COMMAND_ERROR_IS_FATAL ANY)

# A portable kernel keeps to the instructions that later GPUs have too, and carries its PTX for them.
function(gemmsmith_cuda_compiler result target portable output)
    string(REGEX MATCH "[0-9]+" number ${target})
    if(GEMMSMITH_NVCC_TARGETS MATCHES "sm_${number}\n")
        set(code arch=compute_${number},code=[sm_${number},compute_${number}])
        if(NOT portable)
            set(code arch=compute_${number}a,code=sm_${number}a)
        endif()
        set(command ${GEMMSMITH_NVCC} -fatbin -gencode ${code} -Xfatbin -compress-all -Xptxas -v)
    elseif(number GREATER_EQUAL 75)
        message(FATAL_ERROR "${GEMMSMITH_NVCC} cannot compile for ${target}. Set GEMMSMITH_NVCC to a later one.")
    elseif(GEMMSMITH_PTXAS_12)
        set(command ${Python3_EXECUTABLE} ${GEMMSMITH_ROOT}/generator/compile_volta.py ${GEMMSMITH_NVCC}
            ${GEMMSMITH_PTXAS_12} ${number})
    else()
        message(FATAL_ERROR "${target} needs CUDA 12. Set GEMMSMITH_NVCC to its nvcc, or GEMMSMITH_PTXAS_12 to its "
            "ptxas, which `pip install nvidia-cuda-nvcc-cu12` brings.")
    endif()
    set(${result} ${command} -MD -MF ${output}.d PARENT_SCOPE)
endfunction()
