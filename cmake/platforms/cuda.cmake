# NVIDIA GPUs: nvcc writes a compressed fat binary.

find_program(GEMMSMITH_NVCC nvcc HINTS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES bin REQUIRED)

# A portable kernel keeps to the instructions that later GPUs have too, and carries its PTX for them.
function(gemmsmith_cuda_compiler result target portable)
    string(REPLACE sm_ "" number ${target})
    set(code arch=compute_${number},code=sm_${number})
    if(portable)
        string(REPLACE a "" number ${number})
        set(code arch=compute_${number},code=[sm_${number},compute_${number}])
    endif()
    set(${result} ${GEMMSMITH_NVCC} -fatbin -gencode ${code} -Xfatbin -compress-all -Xptxas -v PARENT_SCOPE)
endfunction()
