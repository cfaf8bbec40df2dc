"""The gemmsmith-generate command."""

import argparse
import sys
import zlib
from fnmatch import fnmatchcase
from pathlib import Path

from generator.arch import load_arch
from generator.emit import emit
from generator.expand import expand_arch
from generator.fields import SpecError
from generator.input_types import check_types, serves
from generator.kernel import Kernel
from generator.kernel_pack import load_pack


def keep_types(kernels: list[Kernel], types: list[str]) -> list[Kernel]:
    check_types(types, "--types")
    return [k for k in kernels if not k.is_gemm or serves(k.loop, k.listed_type, types)]


def keep_matching(kernels: list[Kernel], patterns: list[str]) -> list[Kernel]:
    """Support kernels always stay: any loop may need them."""
    for pattern in patterns:
        if not any(fnmatchcase(kernel.name, pattern) for kernel in kernels):
            raise SpecError(f"--kernels={pattern} matches no kernel")
    return [k for k in kernels if not k.is_gemm or any(fnmatchcase(k.name, pattern) for pattern in patterns)]


def keep_sample(kernels: list[Kernel]) -> list[Kernel]:
    """A kernel for each loop and matrix instruction of each architecture. Architectures that share their
    sets get different ones, because the order comes from a hash of the name. The mma loop has first call
    on the instructions."""
    covered: set[tuple[str, str]] = set()
    kept = set()
    for kernel in sorted(
        kernels, key=lambda kernel: (kernel.loop != "mma", zlib.crc32(kernel.name.encode()))
    ):
        uses = {(kernel.arch, part) for part in (kernel.loop, *(header.name for header in kernel.headers))}
        if not kernel.is_gemm or not uses <= covered:
            kept.add(kernel.name)
            covered |= uses
    return [kernel for kernel in kernels if kernel.name in kept]


def generate_pack(options: argparse.Namespace) -> str:
    if options.kernels or options.types or options.sample:
        raise SpecError("--pack takes its types and kernels from the file")
    pack = load_pack(options.pack, options.arch)
    if options.out:
        pack.require_loadable()
        emit(pack.archs, pack.kernels, options.out, pack)
    return pack.summary()


def generate_library(options: argparse.Namespace) -> str:
    if not options.arch:
        raise SpecError("--arch or --pack is required")
    archs = [load_arch(name) for name in options.arch]
    if len({arch.name for arch in archs}) < len(archs):
        raise SpecError("--arch names one architecture twice")
    kernels = [kernel for arch in archs for kernel in expand_arch(arch)]
    if options.types:
        kernels = keep_types(kernels, [name.strip() for names in options.types for name in names.split(",")])
    kernels = keep_matching(kernels, options.kernels or ["*"])
    kernels = keep_sample(kernels) if options.sample else kernels
    if not options.out:
        return f"{len(kernels)} kernels"
    emit(archs, kernels, options.out)
    return f"{len(kernels)} kernels in {options.out}"


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="gemmsmith-generate", description="Write kernel sources, a registry and a manifest."
    )
    parser.add_argument("--arch", action="append", help="a name or a TOML file; may repeat")
    parser.add_argument("--pack", type=Path, help="write this file's kernel pack, and not a library")
    goal = parser.add_mutually_exclusive_group(required=True)
    goal.add_argument("--out", type=Path, help="the folder to write")
    goal.add_argument("--count", action="store_true", help="only say how many kernels there are")
    parser.add_argument("--types", action="append", help="keep only the kernels for these types of A and B")
    parser.add_argument("--kernels", action="append", help="keep only names that match this shell pattern")
    parser.add_argument("--sample", action="store_true", help="keep a kernel of each loop and instruction")
    options = parser.parse_args(arguments)
    try:
        print(generate_pack(options) if options.pack else generate_library(options))
    except (SpecError, OSError) as error:
        print(f"gemmsmith-generate: {error}", file=sys.stderr)
        return 2 if isinstance(error, SpecError) else 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
