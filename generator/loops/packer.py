"""The packer of quantised weights. One kernel takes every type."""

from generator.arch import Arch
from generator.fields import Fields
from generator.kernel import Kernel

KEYS = ("blocks_per_sm",)
TYPES = ("u8",)
THREADS = 256  # as in templates/args/weights.h


def expand(fields: Fields, arch: Arch, type_name: str) -> Kernel:
    return Kernel(
        arch=arch.name,
        loop="packer",
        label="records",
        is_gemm=False,
        type=type_name,
        threads=THREADS,
        blocks_per_sm=fields.count("blocks_per_sm"),
    )
