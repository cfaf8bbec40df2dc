"""The kernel that adds split-K partial sums."""

from generator.arch import Arch
from generator.fields import Fields
from generator.kernel import Kernel

KEYS = ("threads", "blocks_per_sm")
NUMBER_BYTES = {"f32": 4, "s32": 4, "f64": 8, "cf32": 8, "cf64": 16}
TYPES = tuple(NUMBER_BYTES)


def expand(fields: Fields, arch: Arch, type_name: str) -> Kernel:
    threads = fields.count("threads")
    fields.require(threads.bit_count() == 1 and threads >= 32, "threads", "must be a power of two from 32")
    return Kernel(
        arch=arch.name,
        loop="reduce",
        label=type_name,
        is_gemm=False,
        accumulator=type_name,
        threads=threads,
        blocks_per_sm=fields.count("blocks_per_sm"),
        shared_bytes=16 * threads,
    )
