"""The loop for packed int4 and int8 weights: they are widened in registers, and feed wgmma from there."""

from generator.arch import Arch
from generator.fields import Fields
from generator.kernel import Kernel, dimensions, tags
from generator.loop import Loop
from generator.loops.hopper import (
    GROUP_GRAIN,
    LINE_BYTES,
    SLAB,
    WARPGROUP,
    Registers,
    block_bytes,
    read_role,
    split_registers,
    wgmma_from_registers,
)
from generator.loops.packed_weights import BAND_ROWS, record_room, weight_bits

KEYS = ("tile", "stages", "blocks_per_sm", "grouped", "listed")
TYPES = ("bf16", "f16")

CONSUMERS = 2
SHARED_SM_REGISTERS = Registers(producer=32, consumer=104)  # two blocks enter with 80 for each thread
GROUPED_SHARED_SM_REGISTERS = Registers(producer=40, consumer=96)


def expand(fields: Fields, arch: Arch, type_name: str) -> Kernel:
    tile = fields.shape("tile", 3)
    m, n, k = tile
    stages = fields.count("stages")
    blocks_per_sm = fields.count("blocks_per_sm", 1)
    fields.require(m in (BAND_ROWS, 2 * BAND_ROWS), "tile", "m must be 128 or 256: one or two bands")
    fields.require(n % 8 == 0 and m * n <= 128 * 256, "tile", "n must be a multiple of 8, up to 32768 / m")
    bits = weight_bits(fields, k)
    fields.require(blocks_per_sm <= 2, "blocks_per_sm", "an SM has registers for at most 2 blocks")
    fields.require(stages >= 2, "stages", "one stage must load while another multiplies")
    grouped, listed = read_role(fields)
    fields.require(not listed or blocks_per_sm == 1, "listed", "needs an SM to itself")
    fields.require(
        not grouped or n < GROUP_GRAIN or n % GROUP_GRAIN == 0,
        "tile",
        f"with groups, an n above {GROUP_GRAIN} must be a multiple of it",
    )

    stage_bytes = m // BAND_ROWS * record_room(k) + k // 64 * n * LINE_BYTES
    shared_sm = GROUPED_SHARED_SM_REGISTERS if grouped else SHARED_SM_REGISTERS
    registers = split_registers(arch, CONSUMERS, listed=listed) if blocks_per_sm == 1 else shared_sm
    wgmma = wgmma_from_registers(type_name, n)
    return Kernel(
        arch=arch.name,
        loop="weights",
        label=f"{type_name}_int{bits}_{dimensions(tile)}_s{stages}"
        + tags(b=blocks_per_sm, grouped=grouped, listed=listed),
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
        shared_bytes=block_bytes(stages, stage_bytes, CONSUMERS, grouped=grouped),
        derived={
            "wgmma": wgmma.stem,
            "bits": bits,
            "slabs": m // CONSUMERS // SLAB,
            "record_room": record_room(k),
            "registers": registers,
        },
        headers=(wgmma,),
    )


LOOP = Loop(KEYS, TYPES, expand, needs_wgmma=True)
