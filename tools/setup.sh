# Shared by the scripts of this folder: finds each tool, installs it only if it is missing, and builds.
# System packages come from apt; everything else goes under .local/.
# shellcheck shell=bash

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

readonly local_folder=$PWD/.local
readonly venv=$local_folder/venv
readonly cuda_wheels=(nvidia-cuda-nvcc==13.0.88 nvidia-nvvm==13.0.88 nvidia-cuda-crt==13.0.88
    nvidia-cuda-runtime==13.0.96)
readonly volta_wheel=nvidia-cuda-nvcc-cu12==12.9.86
readonly disassembler_wheels=(nvidia-cuda-cuobjdump==13.2.86 nvidia-cuda-nvdisasm==13.2.86)
readonly amd_llvm=19
build=${GEMMSMITH_BUILD:-build}

say() {
    printf '\n== %s\n' "$*"
}

die() {
    printf '%s: %s\n' "$0" "$*" >&2
    exit 1
}

have() {
    command -v "$1" >/dev/null
}

# Prints the comment that opens the calling script, if that is what the arguments ask for.
offer_help() {
    case ${1:-} in -h | --help)
        sed -n '2,/^[^#]/s/^# \?//p' "tools/${0##*/}"
        exit 0
        ;;
    esac
}

apt_install() {
    have apt-get || die "please install what Debian calls: $*"
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
    if ((EUID != 0)); then
        have sudo || die "please run as root: apt-get install $*"
        apt=(sudo "${apt[@]}")
    fi
    say "Installing $*"
    # One broken source fails the update, yet the packages may come from another.
    "${apt[@]}" update || true
    "${apt[@]}" install -y --no-install-recommends "$@" || die "could not install $*"
}

# Each argument is PROGRAM=PACKAGE.
need_programs() {
    local pair missing=()
    for pair; do
        have "${pair%=*}" || missing+=("${pair#*=}")
    done
    ((${#missing[@]} == 0)) || apt_install "${missing[@]}"
}

# Prints the first Python, 3.11 or later, that can import the module $1.
python_with() {
    local candidate
    for candidate in python3 /usr/bin/python3 python3.13 python3.12 python3.11 "$venv/bin/python"; do
        "$candidate" -c "import sys, $1; assert sys.version_info >= (3, 11); print(sys.executable)" 2>/dev/null &&
            return
    done
    return 1
}

need_venv() {
    "$venv/bin/python" -m pip --version &>/dev/null && return
    python_with ensurepip >/dev/null || apt_install python3-venv
    python_with ensurepip >/dev/null || apt_install python3.11-venv # Ubuntu 22.04's python3 is older
    "$(python_with ensurepip)" -m venv --clear "$venv"
}

pip_install() {
    need_venv
    "$venv/bin/python" -m pip install --quiet --disable-pip-version-check "$@" ||
        die "pip could not install: $*"
}

# Sets `python` to one that has every module named, each as a pip requirement.
need_python() {
    local modules=("${@%%[=>]*}")
    local list=${modules[*]}
    if ! python=$(python_with "${list// /,}"); then
        say "Installing $* into .local/"
        pip_install "$@"
        python=$venv/bin/python
    fi
}

# need_wheels FOLDER WHEEL...: unpacks them into .local/FOLDER, whole or not at all.
need_wheels() {
    local folder=$local_folder/$1
    [[ ! -d $folder ]] || return 0
    say "Installing ${*:2} into .local/"
    rm -rf "$folder.partial"
    pip_install --no-deps --target "$folder.partial" "${@:2}"
    mv "$folder.partial" "$folder"
}

# Sets `nvcc`. Releases before 12 cannot compile for Hopper.
need_nvcc() {
    local fetched=$local_folder/cuda/nvidia/cu13/bin/nvcc
    for nvcc in "${CUDA_HOME:-/nonexistent}/bin/nvcc" "$(command -v nvcc)" /usr/local/cuda/bin/nvcc "$fetched"; do
        [[ $("$nvcc" --version 2>/dev/null) =~ release\ ([0-9]+) ]] && ((BASH_REMATCH[1] >= 12)) && return
    done
    rm -rf "$local_folder/cuda"
    need_wheels cuda "${cuda_wheels[@]}"
    nvcc=$fetched
}

need_compilers() {
    # nvcc preprocesses with g++.
    need_programs cc=gcc g++=g++ cmake=cmake ninja=ninja-build
    need_python jinja2
    need_nvcc
}

# Sets `arch_flags` to what CMake needs for the architectures named, and installs their compilers.
need_compilers_for() {
    need_compilers
    local list=$*
    arch_flags=(-DGEMMSMITH_ARCHS="${list// /;}")
    if [[ $list == *sm_70* && $("$nvcc" --list-gpu-code) != *sm_70* ]]; then
        need_wheels cuda12 $volta_wheel
        arch_flags+=(-DGEMMSMITH_PTXAS_12="$local_folder/cuda12/nvidia/cuda_nvcc/bin/ptxas")
    fi
    if [[ $list == *gfx* ]]; then
        need_programs clang-$amd_llvm=clang-$amd_llvm ld.lld-$amd_llvm=lld-$amd_llvm \
            llvm-objdump-$amd_llvm=llvm-$amd_llvm
    fi
}

# Puts cuobjdump and nvdisasm on the path.
need_disassemblers() {
    PATH=$PATH:${nvcc%/*}
    have cuobjdump && have nvdisasm && return
    need_wheels disassemblers "${disassembler_wheels[@]}"
    PATH=$local_folder/disassemblers/nvidia/cu13/bin:$PATH
}

need_criterion() {
    cc -E -include criterion/criterion.h - </dev/null &>/dev/null || apt_install libcriterion-dev
}

# The arguments go to CMake.
configure() {
    need_compilers
    say "Configuring $build/"
    cmake -S . -B "$build" -G Ninja --log-level=WARNING -DPython3_EXECUTABLE="$python" -DGEMMSMITH_NVCC="$nvcc" "$@"
}

# The arguments are targets.
compile() {
    say "Building $build/"
    cmake --build "$build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "$@"
}

# verify_kernels DEVICE PROCESSES
verify_kernels() {
    say "Every kernel on $1"
    seq "$2" | xargs -P "$2" -I{} "$build/bin/gemmsmith" verify --device="$1" --shard="{}/$2"
}

run_examples() {
    say "The examples on $1"
    for example in examples/*.c; do
        GEMMSMITH_DEVICE=$1 "$build/bin/$(basename "$example" .c)"
    done
}

# run_test_program DEVICE PROCESSES
run_test_program() {
    say "The test program on $1"
    GEMMSMITH_DEVICE=$1 "$build/bin/gemmsmith_tests" --jobs "$2"
}

# The arguments go to pytest.
run_pytest() {
    need_python jinja2 pytest
    need_disassemblers
    say "pytest $*"
    GEMMSMITH_BUILD=$build "$python" -m pytest --quiet "$@"
}

device_for() {
    if [[ $1 == gfx* ]]; then echo hip; else echo cuda; fi
}

# Asks the library itself, which also knows of old drivers and of GPUs that it has no kernels for.
have_gpu() {
    local reason
    reason=$("$build/bin/gemmsmith" explain --device="$1" --{m,n,k}=8 --{A,B,D}=f16:row 2>&1) && return
    say "No usable GPU: $reason"
    return 1
}
