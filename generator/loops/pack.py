"""The pack step. A copy moves bits, so the kernel for one type serves every type of its size."""

from generator.arch import Arch
from generator.fields import Fields
from generator.kernel import Kernel

KEYS = ("blocks_per_sm",)
ELEMENT_BYTES = {"u8": 1, "f16": 2, "f32": 4, "f64": 8, "cf64": 16}
TYPES = tuple(ELEMENT_BYTES)

# As in templates/args/pack.h.
THREADS = 256
TILE_BYTES = THREADS * 4 * 16


def expand(fields: Fields, arch: Arch, type_name: str) -> Kernel:
    element_bytes = ELEMENT_BYTES[type_name]
    return Kernel(
        arch=arch.name,
        loop="pack",
        label=f"{8 * element_bytes}bit",
        is_gemm=False,
        type=type_name,
        threads=THREADS,
        blocks_per_sm=fields.count("blocks_per_sm"),
        shared_bytes=TILE_BYTES,
        derived={"element_bytes": element_bytes},
    )
