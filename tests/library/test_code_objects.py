"""Each code object of the build holds the matrix instruction that its kernel is meant to use. A compiler
may accept an instruction that a GPU lacks, and put a slow imitation in its place."""

import json
import os
import re
import shlex
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from built import BUILD, run

from generator.arch import load_arch
from generator.expand import expand_arch
from generator.kernel import Kernel
from generator.mma import Mma

GENERATED = BUILD / "generated"

# NVIDIA's spelling, then AMD's.
WARP_INSTRUCTIONS = {
    "f16": r"HMMA\.\d+\.F32(\.F32\.STEP| )|v_(mfma|wmma)_f32_\d+x\d+x\d+_?f16",
    "bf16": r"HMMA\.\d+\.F32\.BF16|v_(mfma|wmma)_f32_\d+x\d+x\d+_?bf16",
    "tf32": r"HMMA\.\d+\.F32\.TF32|v_mfma_f32_\w+_xf32",
    "f32": r"v_mfma_f32_\d+x\d+x\d+_?f32",
    "f64": r"DMMA\.|v_mfma_f64_",
    "int8": r"IMMA\.\d+\.[SU]8|v_mfma_i32_\w+i8|v_wmma_i32_\w+_iu8",
    "int4": r"IMMA\.\d+\.[SU]4|v_wmma_i32_\w+_iu4",
    "fp8": r"QMMA\.|v_wmma_f32_\w+_(fp8|bf8)",
    "fp8_fnuz": r"v_mfma_f32_\w+_(fp8|bf8)",
    "b1_and": r"BMMA\.\d+\.AND",
    "b1_xor": r"BMMA\.\d+\.XOR",
}


def disassemble_volta(kernel: Kernel, path: Path) -> str:
    """CUDA 13's nvdisasm refuses Volta's files, but Turing encodes these instructions alike."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run("cuobjdump", "--extract-elf", "all", path, folder=folder)
        (cubin,) = folder.iterdir()
        run("objcopy", "-Ielf64-little", f"--dump-section=.text.{kernel.name}=code", cubin, folder=folder)
        return run("nvdisasm", "--binary", "SM75", "code", folder=folder)


def disassemble(kernel: Kernel) -> str:
    path = GENERATED / f"{kernel.name}.bin"
    if kernel.arch.startswith("gfx"):
        return run("llvm-objdump-19", "--disassemble", path)
    return disassemble_volta(kernel, path) if kernel.arch == "sm_70" else run("cuobjdump", "-sass", path)


def expected_instruction(kernel: Kernel) -> str | None:
    if not kernel.portable:
        return r"[HIQB]GMMA\.64x"
    for mma in (value for header in kernel.headers for value in header.values.values()):
        if isinstance(mma, Mma) and not mma.emulated:
            return WARP_INSTRUCTIONS[mma.type]
    return None


def built_names() -> dict[str, set[str]]:
    names: dict[str, set[str]] = {}
    for row in json.loads((GENERATED / "manifest.json").read_text()):
        names.setdefault(row["arch"], set()).add(row["name"])
    return names


@pytest.mark.parametrize(("arch", "names"), built_names().items(), ids=built_names())
def test_each_kernel_has_its_instruction(arch: str, names: set[str]) -> None:
    kernels = [k for k in expand_arch(load_arch(arch)) if k.name in names and expected_instruction(k)]
    assert kernels, "no kernel uses a matrix instruction"

    def lacks_it(kernel: Kernel) -> bool:
        return not re.search(str(expected_instruction(kernel)), disassemble(kernel))

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        assert [k.name for k, lacks in zip(kernels, pool.map(lacks_it, kernels), strict=True) if lacks] == []


SPILLS = """
    b128 x[70];
    UNROLL for (int i = 0; i < 70; i++) x[i] = shared_load_b128(16 * (thread_index() + i));
    block_sync();
    UNROLL for (int i = 0; i < 70; i++) shared_store_b128(16 * (thread_index() + i), x[69 - i]);"""
INDEXES_AN_ARRAY = """
    uint32_t x[999];
    ROLLED for (int i = 0; i < 999; i++) x[i] = global_load_b32(*args + 4 * i);
    global_store_b32(*args, x[thread_index()]);"""


@pytest.mark.skipif("gfx1100" not in built_names(), reason="the build has no gfx1100")
@pytest.mark.parametrize(
    ("body", "cause"), [(SPILLS, "spills registers"), (INDEXES_AN_ARRAY, "local memory")]
)
def test_slow_amd_code_is_refused(body: str, cause: str, tmp_path: Path) -> None:
    """Runs the build's own command, so that a compiler that words its reports differently shows here."""
    name, source = "gfx1100_count_b1", tmp_path / "planted.cu"
    source.write_text(f'#include "primitives.h"\nKERNEL(planted, 256, 1, uint64_t) {{{body}}}\n')
    commands = run("ninja", "-t", "commands", "-s", f"generated/{name}.bin", folder=BUILD)
    command = commands.split(" && ")[1].replace(f"{GENERATED}/{name}", str(source.with_suffix("")))
    assert re.search(f"planted is refused: .*{cause}", run(*shlex.split(command), status=1))
