"""The Hopper loop for elements of 32 bits and more: A reaches wgmma through registers."""

from dataclasses import dataclass

from generator.arch import Arch
from generator.fields import Fields
from generator.kernel import Kernel, dimensions
from generator.loop import Loop
from generator.loops.hopper import (
    LINE_BYTES,
    SLAB,
    WARPGROUP,
    block_bytes,
    check_cluster,
    split_registers,
    wgmma_from_registers,
)
from generator.mma import load_mma

KEYS = ("tile", "stages", "cluster")


@dataclass(frozen=True)
class Method:
    """How tensor cores multiply one type."""

    type: str
    bits: int
    multiplied: str  # the instruction's type
    parts: int = 1  # 2 if complex
    pieces: int = 1  # that each f32 is cut into
    math: str = "default"  # that a problem must ask for


METHODS = {
    "tf32": Method("f32", 32, "tf32", math="tf32"),
    "f32": Method("f32", 32, "bf16", pieces=3),
    "f32fast": Method("f32", 32, "f16", pieces=2, math="fast"),
    "cf16": Method("cf16", 32, "f16", parts=2),
    "cf32": Method("cf32", 64, "bf16", parts=2, pieces=3),
}
TYPES = tuple(METHODS)

CONSUMERS = 2
MOST_SUMS = 128  # of a thread, partial sums included
PIECE_ROW_BYTES = 64  # as in templates/args/pieces.h
REPAIR_INSTRUCTION = "mma_f64_m16n8k4"


def expand(fields: Fields, arch: Arch, type_name: str) -> Kernel:
    method = METHODS[type_name]
    in_pieces = method.pieces > 1
    m, n, k = tile = fields.shape("tile", 3)
    stages = fields.count("stages")
    cluster = fields.shape("cluster", 2, (1, 1))
    # With fewer products for each line, it takes two to cover the other consumer's cutting and adding.
    lines = 2 if method.pieces == 2 else 1
    block_k = lines * 8 * LINE_BYTES // method.bits
    widest = 2 * MOST_SUMS // method.parts // (2 if in_pieces else 1)
    fields.require(m == CONSUMERS * SLAB, "tile", f"m must be {CONSUMERS * SLAB}")
    fields.require(n == 16 or n % 32 == 0, "tile", "n must be 16, or a multiple of 32")
    fields.require(n <= widest, "tile", f"registers hold the sums of n up to {widest}")
    fields.require(k == block_k, "tile", f"k must be {block_k}")
    fields.require(stages >= 2 * lines, "stages", "one k block must load while another multiplies")
    check_cluster(fields, tile, cluster)
    fields.require(cluster in ((1, 1), (2, 1)), "cluster", "must be [1, 1] or [2, 1]")
    fields.require(cluster == (1, 1) or not in_pieces, "cluster", "blocks do not share pieces")

    b_row_bytes = method.pieces * PIECE_ROW_BYTES if in_pieces else LINE_BYTES
    wgmma = wgmma_from_registers(method.multiplied, n)
    repair = load_mma(arch, REPAIR_INSTRUCTION).header
    return Kernel(
        arch=arch.name,
        loop="wide",
        label=f"{type_name}_{dimensions(tile)}_s{stages}_c{dimensions(cluster)}",
        type=method.type,
        accumulator="cf32" if method.parts > 1 else "f32",
        math=method.math,
        tile=tile,
        warp=(SLAB, n),
        instruction=(SLAB, n, 8 if method.multiplied == "tf32" else 16),
        cluster=cluster,
        stages=stages,
        schedule="cooperative",
        threads=(CONSUMERS + 1) * WARPGROUP,
        shared_bytes=block_bytes(stages, m * LINE_BYTES + n * b_row_bytes, CONSUMERS),
        derived={
            "wgmma": wgmma.stem,
            "method": method,
            "repair": repair.name,
            "may_split_k": method.parts == 1 and cluster == (1, 1),
            "registers": split_registers(arch, CONSUMERS),
        },
        headers=(wgmma, repair),
    )


LOOP = Loop(KEYS, TYPES, expand, needs_wgmma=True)
