"""The kernel that counts the bits set in each row of two binary operands."""

from generator.arch import Arch
from generator.fields import Fields
from generator.kernel import Kernel

KEYS = ("blocks_per_sm",)
TYPES = ("b1",)


def expand(fields: Fields, arch: Arch, type_name: str) -> Kernel:
    return Kernel(
        arch=arch.name,
        loop="count",
        label=type_name,
        is_gemm=False,
        type=type_name,
        threads=256,
        blocks_per_sm=fields.count("blocks_per_sm"),
    )
