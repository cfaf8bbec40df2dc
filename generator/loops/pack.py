"""The pack step. A copy moves bits, so the kernel for one type serves every type of its size."""

from generator.arch import Arch
from generator.fields import Fields
from generator.kernel import Kernel

KEYS = ("threads", "blocks_per_sm")
ELEMENT_BYTES = {"u8": 1, "f16": 2, "f32": 4, "f64": 8, "cf64": 16}
TYPES = tuple(ELEMENT_BYTES)

UNIT_BYTES = 16384  # GMS_PACK_UNIT_VECTORS in templates/args/pack.h


def expand(fields: Fields, arch: Arch, type_name: str) -> Kernel:
    threads = fields.count("threads")
    fields.require(threads in (128, 256, 512, 1024), "threads", "must be 128, 256, 512 or 1024")
    element_bytes = ELEMENT_BYTES[type_name]
    return Kernel(
        arch=arch.name,
        loop="pack",
        label=f"{8 * element_bytes}bit",
        is_gemm=False,
        type=type_name,
        threads=threads,
        blocks_per_sm=fields.count("blocks_per_sm"),
        shared_bytes=UNIT_BYTES,
        derived={"element_bytes": element_bytes},
    )
