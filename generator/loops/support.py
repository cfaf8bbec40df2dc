"""The small kernels that run before or after a main loop. Each template opens with what its kernel does."""

from generator.arch import Arch
from generator.fields import Fields
from generator.kernel import NUMBER_BYTES, Kernel
from generator.loop import Loop

THREADS = 256  # as in templates/args/weights.h and reorder.h
RANGE_THREADS = 32 * 32  # as in templates/args/pieces.h


def lone_kernel(name: str, type_name: str, label: str, threads: int = THREADS, shared_bytes: int = 0) -> Loop:
    """A loop with one kernel, whose one type may stand for others."""

    def expand(fields: Fields, arch: Arch, _type_name: str) -> Kernel:
        return Kernel(
            arch=arch.name,
            loop=name,
            label=label,
            is_gemm=False,
            type=type_name,
            threads=threads,
            blocks_per_sm=fields.count("blocks_per_sm", 1),
            shared_bytes=shared_bytes,
        )

    return Loop(("blocks_per_sm",), (type_name,), expand)


def expand_reduce(fields: Fields, arch: Arch, type_name: str) -> Kernel:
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


LOOPS = {
    "count": lone_kernel("count", "b1", label="b1"),
    "packer": lone_kernel("packer", "u8", label="records"),
    "range": lone_kernel("range", "f32", label="f32", threads=RANGE_THREADS, shared_bytes=8 * RANGE_THREADS),
    "reduce": Loop(("threads", "blocks_per_sm"), tuple(NUMBER_BYTES), expand_reduce),
    "reorder": lone_kernel("reorder", "f16", label="b16"),
}
