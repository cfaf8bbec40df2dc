"""The kernel that finds the range of each row of f32 numbers, before they are cut into f16 pieces."""

from generator.arch import Arch
from generator.fields import Fields
from generator.kernel import Kernel

KEYS = ()
TYPES = ("f32",)

THREADS = 32 * 32  # as in templates/args/pieces.h


def expand(_fields: Fields, arch: Arch, type_name: str) -> Kernel:
    return Kernel(
        arch=arch.name,
        loop="range",
        label=type_name,
        is_gemm=False,
        type=type_name,
        threads=THREADS,
        shared_bytes=8 * THREADS,
    )
