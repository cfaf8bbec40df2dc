"""The Hopper loop: TMA, a producer and consumer warpgroups, and wgmma."""

import math
from dataclasses import dataclass

from generator.arch import Arch
from generator.fields import Fields
from generator.kernel import Header, Kernel, dimensions, tags
from generator.loop import Loop
from generator.loops.hopper import (
    GROUP_GRAIN,
    LINE_BYTES,
    SLAB,
    WARPGROUP,
    Registers,
    block_bytes,
    check_cluster,
    read_role,
    split_registers,
)

SHAPE_KEYS = ("tile", "warp", "instruction", "cluster")
KEYS = (*SHAPE_KEYS, "stages", "schedule", "blocks_per_sm", "math", "grouped", "listed")


@dataclass(frozen=True)
class Inputs:
    """The operand types of one kernel. Each operand has two forms, chosen at run time: its two orders if
    it has 16 bits, or else `first` and `second`."""

    first: str
    second: str
    bits: int
    accumulator: str
    loses_bits: bool = False  # the instruction's sums are narrower than its accumulators


INPUTS = {
    "bf16": Inputs("bf16", "bf16", 16, "f32"),
    "f16": Inputs("f16", "f16", 16, "f32"),
    "fp8": Inputs("e4m3", "e5m2", 8, "f32", loses_bits=True),
    "int8": Inputs("s8", "u8", 8, "s32"),
    "int4": Inputs("s4", "u4", 4, "s32"),
    "b1": Inputs("b1", "b1", 1, "s32"),
}
TYPES = tuple(INPUTS)

WORKING_REGISTERS = 48  # what a consumer needs besides its results
PROMOTING_REGISTERS = 32  # the same, while it also holds a partial sum
SCALING_REGISTERS = 12  # more for types that can have scales
SLAB_REGISTERS = 12  # more for each further slab
GROUP_REGISTERS = 4  # more for a consumer of groups
CHUNK_REGISTERS = 16  # 64 columns of rounded results
MOST_REGISTERS = 255
LOW_PLANES = 3  # as templates/kernel/wgmma/nibbles.h explains


@dataclass(frozen=True, kw_only=True)
class Block:
    """A parameter set for one type, and what follows from it alone."""

    inputs: Inputs
    tile: tuple[int, ...]
    warp: tuple[int, ...]
    cluster: tuple[int, ...]
    stages: int
    blocks_per_sm: int
    ping_pong: bool
    fast: bool
    grouped: bool
    listed: bool

    @property
    def consumers(self) -> int:
        return 2 if self.ping_pong else self.tile[0] // self.warp[0]

    @property
    def slabs(self) -> int:
        return self.warp[0] // SLAB

    @property
    def sums(self) -> int:
        """Of one thread."""
        return self.slabs * self.tile[1] // 2

    @property
    def promotes(self) -> bool:
        return self.inputs.loses_bits and not self.fast

    @property
    def overlaps(self) -> bool:
        """There is room for two partial sums, so that one is promoted while the other multiplies."""
        return self.promotes and self.slabs == 1 and self.sums <= 64 and not (self.grouped or self.listed)

    @property
    def partial_sums(self) -> int:
        return self.promotes * (1 + self.overlaps) * self.tile[1] // 2

    @property
    def crowded(self) -> bool:
        """The consumers need all but the least that a producer can work with."""
        return self.promotes and (
            self.slabs > 1 or (self.overlaps and self.sums == 64 and self.consumers > 1)
        )


def check_tile(fields: Fields, tile: tuple[int, ...], inputs: Inputs) -> None:
    _, n, k = tile
    line = 8 * LINE_BYTES // inputs.bits
    fields.require(k == line, "tile", f"k must be {line}: one 128-byte line of shared memory")
    fields.require(n % 8 == 0 and n <= 256, "tile", "n must be a multiple of 8, up to 256")
    if inputs.accumulator == "s32":
        fields.require(n < 32 or n % 16 == 0, "tile", "for integers, n above 32 must be a multiple of 16")


def check_warp(fields: Fields, tile: tuple[int, ...], warp: tuple[int, ...], ping_pong: bool) -> None:
    m, n, _ = tile
    fields.require(warp[0] % SLAB == 0, "warp", "a warpgroup's m must be a multiple of 64")
    fields.require(warp[1] == n, "warp", "a warpgroup's n must be the tile's")
    if ping_pong:
        fields.require(warp[0] == m, "warp", "under ping-pong a warpgroup takes the whole tile")
    else:
        fields.require(
            m in (warp[0], 2 * warp[0], 3 * warp[0]), "warp", "1 to 3 warpgroups must cover the tile"
        )


def check_widening(fields: Fields, block: Block) -> None:
    m, n, _ = block.tile
    fields.require(m == SLAB and n % 16 == 0, "tile", "int4 needs m = 64, and a multiple of 16 as n")
    fields.require(not block.ping_pong, "schedule", "int4 has one consumer")
    fields.require(block.stages % LOW_PLANES == 0, "stages", f"int4 needs a multiple of {LOW_PLANES}")


def check_role(fields: Fields, block: Block) -> None:
    (m, n, _), cluster = block.tile, block.cluster
    fields.require(
        block.inputs.bits >= 8 and not block.ping_pong,
        "grouped" if block.grouped else "listed",
        "needs 8 or 16 bits, and the cooperative schedule",
    )
    if block.grouped:
        fields.require(n % 128 == 0, "tile", "with groups n must be 128 or 256, which leaves D no narrow box")
        fields.require(m <= 2 * SLAB and block.slabs == 1, "warp", "groups need 1 or 2 warpgroups of 64 rows")
        fields.require(cluster[1] == 1 and cluster[0] <= 2, "cluster", "groups allow only a pair along m")
    else:
        fits = block.consumers == 2 and block.blocks_per_sm == 1 and cluster == (1, 1)
        fields.require(fits, "listed", "needs two warpgroups, an SM to itself and no cluster")


def read_block(fields: Fields, arch: Arch, inputs: Inputs) -> Block:
    grouped, listed = read_role(fields)
    block = Block(
        inputs=inputs,
        tile=fields.shape("tile", 3),
        warp=fields.shape("warp", 2),
        cluster=fields.shape("cluster", 2, (1, 1)),
        stages=fields.count("stages"),
        blocks_per_sm=fields.count("blocks_per_sm", 1),
        ping_pong=fields.choice("schedule", ("cooperative", "pingpong"), "cooperative") == "pingpong",
        fast=fields.choice("math", ("default", "fast"), "default") == "fast",
        grouped=grouped,
        listed=listed,
    )
    fields.require(inputs.loses_bits or not block.fast, "math", "only fp8 has a faster, less exact form")
    check_tile(fields, block.tile, inputs)
    check_warp(fields, block.tile, block.warp, block.ping_pong)
    check_cluster(fields, block.tile, block.cluster)
    most = arch.limits.blocks_per_cluster
    fields.require(math.prod(block.cluster) <= most, "cluster", f"a cluster has at most {most} blocks")
    if inputs.bits == 4:
        check_widening(fields, block)
    fields.require(block.stages >= 2, "stages", "one stage must load while another multiplies")
    fields.require(
        inputs.bits == 16 or block.slabs <= 2, "warp", "for this type a warpgroup's m is at most 128"
    )
    if grouped or listed:
        check_role(fields, block)
    return block


def plan_threads(arch: Arch, block: Block) -> tuple[int, Registers | None]:
    """Only a whole warpgroup can hand over registers. Where none are needed, each job gets a warp."""
    if block.consumers > 1 and block.blocks_per_sm == 1:
        registers = split_registers(arch, block.consumers, crowded=block.crowded, listed=block.listed)
        return (block.consumers + 1) * WARPGROUP, registers
    return block.consumers * WARPGROUP + arch.lanes * (1 + block.consumers + block.grouped), None


def count_spare_registers(fields: Fields, block: Block, available: int) -> int:
    working = (
        WORKING_REGISTERS + SCALING_REGISTERS * (block.inputs.bits < 16) + GROUP_REGISTERS * block.grouped
    )
    if block.promotes:
        working = max(working, block.partial_sums + PROMOTING_REGISTERS)
    spare = available - block.sums - working
    fields.require(
        spare >= 0, "warp", f"{block.sums} accumulators leave too few of a thread's {available} registers"
    )
    return spare


def count_held_chunks(block: Block, spare: int) -> int:
    """Of rounded results, which wait in spare registers and leave during the next tile."""
    if block.ping_pong or block.listed or block.overlaps or block.tile[1] < 64 or block.inputs.bits < 8:
        return 0
    room = max(0, spare - SLAB_REGISTERS * (block.slabs - 1)) // CHUNK_REGISTERS
    return min(room, block.slabs * math.ceil(block.tile[1] / 64))


def can_fuse(block: Block) -> bool:
    """A fused epilogue needs registers, and a warp's lanes hold the bias of only two slabs."""
    has_registers = block.sums <= 64 if block.consumers == 3 else block.sums < 160
    return has_registers and block.slabs <= 2


def expand(fields: Fields, arch: Arch, type_name: str) -> Kernel:
    block = read_block(fields, arch, INPUTS[type_name])
    m, n, _ = block.tile
    multiplied, low_planes = ("int8", LOW_PLANES) if type_name == "int4" else (type_name, 0)
    native = (SLAB, n, 256 // INPUTS[multiplied].bits)
    instruction = fields.shape("instruction", 3, native)
    fields.require(instruction == native, "instruction", f"this tile's instruction is {list(native)}")
    widths = [*range(GROUP_GRAIN, n, GROUP_GRAIN), n] if block.grouped else [n]
    instructions = {width: f"wgmma_{multiplied}_n{width}" for width in widths}

    threads, registers = plan_threads(arch, block)
    even_share = min(MOST_REGISTERS, arch.limits.registers_per_sm // (threads * block.blocks_per_sm))
    spare = count_spare_registers(fields, block, registers.consumer if registers else even_share)
    staggers = block.consumers == 2 and not block.ping_pong and block.sums > 96
    stage_bytes = (m + n) * LINE_BYTES
    schedule = "pingpong" if block.ping_pong else "cooperative"
    return Kernel(
        arch=arch.name,
        loop="wgmma",
        label=f"{type_name}_{dimensions(block.tile)}_w{dimensions(block.warp)}_s{block.stages}"
        f"_c{dimensions(block.cluster)}_{schedule}"
        + tags(b=block.blocks_per_sm, fast=block.fast, grouped=block.grouped, listed=block.listed),
        listed=block.listed,
        grouped=block.grouped,
        type=block.inputs.first,
        accumulator=block.inputs.accumulator,
        math="fast" if block.fast else "default",
        tile=block.tile,
        warp=block.warp,
        instruction=instruction,
        cluster=block.cluster,
        stages=block.stages,
        schedule=schedule,
        threads=threads,
        blocks_per_sm=block.blocks_per_sm,
        plain_only=not can_fuse(block),
        shared_bytes=block_bytes(block.stages, stage_bytes, block.consumers, grouped=block.grouped)
        + low_planes * stage_bytes,
        derived={
            "instructions": instructions,
            "inputs": block.inputs,
            "low_planes": low_planes,
            "promotes": block.promotes,
            "consumers": block.consumers,
            "slabs": block.slabs,
            "ping_pong": block.ping_pong,
            "may_split_k": block.cluster == (1, 1) and not (block.ping_pong or block.grouped or block.listed),
            "overlaps": block.overlaps,
            "held_chunks": count_held_chunks(block, spare),
            "lead_blocks": min(3, block.stages - 1) if staggers else 0,
            "registers": registers,
            "crowded": block.crowded,
        },
        headers=tuple(
            Header(
                f"{name}.h", "primitives/wgmma.h.j2", {"name": name, "inputs": INPUTS[multiplied], "n": width}
            )
            for width, name in instructions.items()
        ),
    )


LOOP = Loop(KEYS, TYPES, expand, needs_wgmma=True)
