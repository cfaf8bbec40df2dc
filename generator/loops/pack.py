"""The pack step. A copy moves bits, so the kernel for one type serves every type of its size.
Only 4-bit integers change, widened to bytes, and f32 numbers that the wide loop wants in pieces."""

from generator.arch import Arch
from generator.fields import Fields
from generator.kernel import Kernel
from generator.loop import Loop

KEYS = ("blocks_per_sm",)
SOURCE_BITS = {"b1": 1, "u4": 4, "u8": 8, "f16": 16, "f32": 32, "f64": 64, "cf64": 128}
TYPES = tuple(SOURCE_BITS)

# As in templates/args/pack.h.
THREADS = 256
TILE_BYTES = THREADS * 4 * 16


def expand(fields: Fields, arch: Arch, type_name: str) -> Kernel:
    bits = SOURCE_BITS[type_name]
    return Kernel(
        arch=arch.name,
        loop="pack",
        label=f"{bits}bit",
        is_gemm=False,
        type=type_name,
        threads=THREADS,
        blocks_per_sm=fields.count("blocks_per_sm"),
        shared_bytes=TILE_BYTES,
        derived={
            "source_bits": bits,
            "element_bits": 8 if bits == 4 else bits,
            "cuts": arch.has.wgmma and bits in (32, 64),
        },
    )


LOOP = Loop(KEYS, TYPES, expand)
