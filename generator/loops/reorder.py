"""The kernel that puts activations in the order of weights that were packed with GPTQ's g_idx."""

from generator.arch import Arch
from generator.fields import Fields
from generator.kernel import Kernel

KEYS = ("blocks_per_sm",)
TYPES = ("f16",)  # stands for every type of 16 bits
THREADS = 256  # as in templates/args/reorder.h


def expand(fields: Fields, arch: Arch, type_name: str) -> Kernel:
    return Kernel(
        arch=arch.name,
        loop="reorder",
        label="b16",
        is_gemm=False,
        type=type_name,
        threads=THREADS,
        blocks_per_sm=fields.count("blocks_per_sm"),
    )
