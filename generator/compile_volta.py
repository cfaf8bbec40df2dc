"""Compiles for a GPU that CUDA 13 has dropped: nvcc writes PTX, and CUDA 12's ptxas assembles it.

Usage: compile_volta.py NVCC PTXAS NUMBER NVCC_ARGUMENT...

The primitives keep to what the target has, and ptxas refuses any instruction that it lacks.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

OLDEST_IN_NVCC = "compute_75"
PTX_VERSION = "8.4"  # that of the oldest driver that the runtime takes


def retarget(ptx: str, target: str) -> str:
    ptx = re.sub(r"(?m)^\.version .*", f".version {PTX_VERSION}", ptx)
    return re.sub(r"(?m)^\.target .*", f".target {target}", ptx)


def main(nvcc: str, ptxas: str, number: str, *arguments: str) -> None:
    output = Path(arguments[arguments.index("-o") + 1])
    subprocess.run([nvcc, "-ptx", f"-arch={OLDEST_IN_NVCC}", "-DFOR_VOLTA", *arguments], check=True)
    with tempfile.TemporaryDirectory() as folder:
        ptx, cubin = Path(folder, "kernel.ptx"), Path(folder, "kernel.cubin")
        ptx.write_text(retarget(output.read_text(encoding="utf-8"), f"sm_{number}"), encoding="utf-8")
        subprocess.run([ptxas, "-v", f"-arch=sm_{number}", "-o", cubin, ptx], check=True)
        images = [
            f"--image3=kind={kind},sm={number},file={file}" for kind, file in (("elf", cubin), ("ptx", ptx))
        ]
        fatbinary = Path(nvcc).resolve().with_name("fatbinary")
        subprocess.run([fatbinary, "--64", "--compress-all", f"--create={output}", *images], check=True)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except subprocess.CalledProcessError as error:
        sys.exit(error.returncode)
