"""The loop for packed int4 and int8 weights: they are widened in registers, and feed wgmma from there."""

from generator.arch import Arch
from generator.fields import Fields
from generator.kernel import Header, Kernel, dimensions
from generator.loops.wgmma import (
    GROUP_GRAIN,
    LINE_BYTES,
    MAILBOX_BYTES,
    SLAB,
    STAGING_BYTES,
    WARPGROUP,
    Registers,
    read_role,
    split_registers,
)

NEEDS = ("wgmma",)
KEYS = ("tile", "stages", "blocks_per_sm", "grouped", "listed")
TYPES = ("bf16", "f16")

CONSUMERS = 2
SHARED_SM_REGISTERS = Registers(producer=32, consumer=104)  # two blocks enter with 80 for each thread
GROUPED_SHARED_SM_REGISTERS = Registers(producer=40, consumer=96)
# As in templates/args/weights.h.
BAND_ROWS = 128
RECORD_ROW_BITS = 512
FINEST_GROUP = 32


def expand(fields: Fields, arch: Arch, type_name: str) -> Kernel:
    tile = fields.shape("tile", 3)
    m, n, k = tile
    stages = fields.count("stages")
    blocks_per_sm = fields.count("blocks_per_sm", 1)
    fields.require(m in (BAND_ROWS, 2 * BAND_ROWS), "tile", "m must be 128 or 256: one or two bands")
    fields.require(n % 8 == 0 and m * n <= 128 * 256, "tile", "n must be a multiple of 8, up to 32768 / m")
    fields.require(k in (64, 128), "tile", "k must be 128, for 4-bit weights, or 64, for 8-bit ones")
    fields.require(blocks_per_sm <= 2, "blocks_per_sm", "an SM has registers for at most 2 blocks")
    fields.require(stages >= 2, "stages", "one stage must load while another multiplies")
    grouped, listed = read_role(fields)
    fields.require(not listed or blocks_per_sm == 1, "listed", "needs an SM to itself")
    fields.require(
        not grouped or n < GROUP_GRAIN or n % GROUP_GRAIN == 0,
        "tile",
        f"with groups, an n above {GROUP_GRAIN} must be a multiple of it",
    )

    bits = RECORD_ROW_BITS // k
    record_room = BAND_ROWS * (RECORD_ROW_BITS // 8 + 4 * k // FINEST_GROUP)
    stage_bytes = m // BAND_ROWS * record_room + k // 64 * n * LINE_BYTES
    shared_sm = GROUPED_SHARED_SM_REGISTERS if grouped else SHARED_SM_REGISTERS
    registers = (
        split_registers(arch, CONSUMERS, crowded=False, listed=listed) if blocks_per_sm == 1 else shared_sm
    )
    wgmma = f"wgmma_registers_{type_name}_n{n}"
    label = f"{type_name}_int{bits}_{dimensions(tile)}_s{stages}"
    return Kernel(
        arch=arch.name,
        loop="weights",
        label=label
        + (f"_b{blocks_per_sm}" if blocks_per_sm > 1 else "")
        + ("_grouped" if grouped else "_listed" if listed else ""),
        listed=listed,
        grouped=grouped,
        type=type_name,
        accumulator="f32",
        tile=tile,
        warp=(m // CONSUMERS, n),
        instruction=(SLAB, n, 16),
        stages=stages,
        schedule="cooperative",
        threads=(CONSUMERS + 1) * WARPGROUP,
        blocks_per_sm=blocks_per_sm,
        shared_bytes=stages * (stage_bytes + 16) + CONSUMERS * (STAGING_BYTES + 48) + MAILBOX_BYTES * grouped,
        derived={
            "wgmma": wgmma,
            "bits": bits,
            "slabs": m // CONSUMERS // SLAB,
            "record_room": record_room,
            "registers": registers,
        },
        headers=(
            Header(
                f"{wgmma}.h", "primitives/wgmma_registers.h.j2", {"name": wgmma, "type": type_name, "n": n}
            ),
        ),
    )
