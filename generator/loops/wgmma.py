"""The Hopper loop: TMA, a producer and consumer warpgroups, and wgmma."""

from dataclasses import dataclass

from generator.arch import Arch
from generator.fields import Fields
from generator.kernel import Header, Kernel, dimensions

NEEDS = ("wgmma",)
KEYS = (
    "tile",
    "warp",
    "instruction",
    "stages",
    "cluster",
    "schedule",
    "blocks_per_sm",
    "math",
    "grouped",
    "listed",
)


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

WARPGROUP = 128
SLAB = 64  # the rows of one instruction
LINE_BYTES = 128  # one k block of one row
STAGING_BYTES = 2 * SLAB * LINE_BYTES  # of one consumer
TMA_BOX_ROWS = 256
WORKING_REGISTERS = 48  # what a consumer needs besides its results
PROMOTING_REGISTERS = 32  # the same, while it also holds a partial sum
SCALING_REGISTERS = 12  # more for types that can have scales
SLAB_REGISTERS = 12  # and more for each further slab
LOW_PLANES = 3  # as templates/kernel/wgmma/nibbles.h explains
CHUNK_REGISTERS = 16  # 64 columns of rounded results
GROUP_GRAIN = 32  # as in templates/args/wgmma.h
GROUP_REGISTERS = 4  # more for a consumer of groups
MAILBOX_BYTES = 8 * 48  # as templates/kernel/wgmma/mailbox.h lays it out


@dataclass(frozen=True)
class Registers:
    """For each thread, after the producer has handed over what it does not need."""

    producer: int
    consumer: int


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


def check_cluster(fields: Fields, tile: tuple[int, ...], cluster: tuple[int, ...]) -> None:
    fields.require(all(blocks in (1, 2, 4) for blocks in cluster), "cluster", "each side must be 1, 2 or 4")
    for rows, sharers in ((tile[0], cluster[1]), (tile[1], cluster[0])):
        fields.require(rows % (8 * sharers) == 0, "cluster", "each block must load a multiple of 8 rows")
        fields.require(
            rows // sharers <= TMA_BOX_ROWS, "tile", "a block loads at most 256 rows of an operand"
        )


def check_widening(fields: Fields, tile: tuple[int, ...], stages: int, ping_pong: bool) -> None:
    fields.require(
        tile[0] == SLAB and tile[1] % 16 == 0, "tile", "int4 needs m = 64, and a multiple of 16 as n"
    )
    fields.require(not ping_pong, "schedule", "int4 has one consumer")
    fields.require(stages % LOW_PLANES == 0, "stages", f"int4 needs a multiple of {LOW_PLANES}")


def check_grouped(
    fields: Fields, tile: tuple[int, ...], warp: tuple[int, ...], cluster: tuple[int, ...]
) -> None:
    fields.require(
        tile[1] % 128 == 0, "tile", "with groups n must be 128 or 256, which leaves D no narrow box"
    )
    fields.require(
        tile[0] <= 2 * SLAB and warp[0] == SLAB, "warp", "groups need 1 or 2 warpgroups of 64 rows"
    )
    fields.require(cluster[1] == 1 and cluster[0] <= 2, "cluster", "groups allow only a pair along m")


def read_role(fields: Fields) -> tuple[bool, bool]:
    """Whether the kernel is for groups, or for lists, in place of lone products."""
    grouped, listed = fields.flag("grouped"), fields.flag("listed")
    fields.require(not (grouped and listed), "listed", "a kernel runs groups or lists, but not both")
    return grouped, listed


def split_registers(arch: Arch, consumers: int, crowded: bool, listed: bool = False) -> Registers:
    at_entry = arch.limits.registers_per_sm // ((consumers + 1) * WARPGROUP) // 8 * 8
    # In a list the producer also keeps what other kernels have as constants.
    producer = 72 if listed else 24 if crowded else 40 if consumers == 2 else 56
    return Registers(producer, (at_entry * (consumers + 1) - producer) // consumers // 8 * 8)


def expand(fields: Fields, arch: Arch, type_name: str) -> Kernel:
    tile = fields.shape("tile", 3)
    warp = fields.shape("warp", 2)
    cluster = fields.shape("cluster", 2, (1, 1))
    stages = fields.count("stages")
    blocks_per_sm = fields.count("blocks_per_sm", 1)
    schedule = fields.choice("schedule", ("cooperative", "pingpong"), "cooperative")
    ping_pong = schedule == "pingpong"
    inputs = INPUTS[type_name]
    fast = fields.choice("math", ("default", "fast"), "default") == "fast"
    fields.require(inputs.loses_bits or not fast, "math", "only fp8 has a faster, less exact form")
    promotes = inputs.loses_bits and not fast
    check_tile(fields, tile, inputs)
    check_warp(fields, tile, warp, ping_pong)
    check_cluster(fields, tile, cluster)
    blocks = arch.limits.blocks_per_cluster
    fields.require(cluster[0] * cluster[1] <= blocks, "cluster", f"a cluster has at most {blocks} blocks")
    low_planes = LOW_PLANES if inputs.bits == 4 else 0
    if low_planes:
        check_widening(fields, tile, stages, ping_pong)
    multiplied = "int8" if low_planes else type_name
    native = (SLAB, tile[1], 256 // INPUTS[multiplied].bits)
    instruction = fields.shape("instruction", 3, native)
    fields.require(instruction == native, "instruction", f"this tile's instruction is {list(native)}")
    fields.require(stages >= 2, "stages", "one stage must load while another multiplies")

    consumers = 2 if ping_pong else tile[0] // warp[0]
    slabs = warp[0] // SLAB
    fields.require(inputs.bits == 16 or slabs <= 2, "warp", "for this type a warpgroup's m is at most 128")
    # Only a whole warpgroup can hand over registers. Where none are needed, a warp for each job is enough.
    crowded = promotes and slabs > 1
    grouped, listed = read_role(fields)
    fields.require(
        not (grouped or listed) or (inputs.bits >= 8 and not ping_pong),
        "grouped" if grouped else "listed",
        "needs 8 or 16 bits, and the cooperative schedule",
    )
    registers = (
        split_registers(arch, consumers, crowded, listed) if consumers > 1 and blocks_per_sm == 1 else None
    )
    if grouped:
        check_grouped(fields, tile, warp, cluster)
    fields.require(
        not listed or (consumers == 2 and blocks_per_sm == 1 and cluster == (1, 1)),
        "listed",
        "needs two warpgroups, an SM to itself and no cluster",
    )
    threads = consumers * WARPGROUP + (WARPGROUP if registers else 32 * (1 + consumers + grouped))
    available = (
        registers.consumer
        if registers
        else min(255, arch.limits.registers_per_sm // (threads * blocks_per_sm))
    )
    sums = slabs * tile[1] // 2
    working = WORKING_REGISTERS + (SCALING_REGISTERS if inputs.bits < 16 else 0) + GROUP_REGISTERS * grouped
    spare = available - sums - max(working, tile[1] // 2 + PROMOTING_REGISTERS if promotes else 0)
    fields.require(
        spare >= 0, "warp", f"{sums} accumulators leave too few of a thread's {available} registers"
    )
    chunks = slabs * -(-tile[1] // 64)
    held_chunks = (
        0
        if ping_pong or listed or tile[1] < 64 or inputs.bits < 8
        else min(chunks, max(0, spare - SLAB_REGISTERS * (slabs - 1)) // CHUNK_REGISTERS)
    )

    widths = [*(range(GROUP_GRAIN, tile[1], GROUP_GRAIN) if grouped else ()), tile[1]]
    instructions = {n: f"wgmma_{multiplied}_n{n}" for n in widths}
    barrier_bytes = 16 * stages + 48 * consumers + MAILBOX_BYTES * grouped
    label = f"{type_name}_{dimensions(tile)}_w{dimensions(warp)}_s{stages}_c{dimensions(cluster)}_{schedule}"
    return Kernel(
        arch=arch.name,
        loop="wgmma",
        label=label
        + (f"_b{blocks_per_sm}" if blocks_per_sm > 1 else "")
        + ("_fast" if fast else "")
        + ("_grouped" if grouped else "_listed" if listed else ""),
        listed=listed,
        grouped=grouped,
        type=inputs.first,
        accumulator=inputs.accumulator,
        math="fast" if fast else "default",
        tile=tile,
        warp=warp,
        instruction=instruction,
        cluster=cluster,
        stages=stages,
        schedule=schedule,
        threads=threads,
        blocks_per_sm=blocks_per_sm,
        plain_only=(consumers == 3 and sums > 64) or sums >= 160,
        shared_bytes=(stages + low_planes) * (tile[0] + tile[1]) * LINE_BYTES
        + consumers * STAGING_BYTES
        + barrier_bytes,
        derived={
            "instructions": instructions,
            "inputs": inputs,
            "low_planes": low_planes,
            "promotes": promotes,
            "consumers": consumers,
            "slabs": slabs,
            "ping_pong": ping_pong,
            "may_split_k": not ping_pong and not grouped and not listed and cluster == (1, 1),
            "held_chunks": held_chunks,
            "lead_blocks": min(3, stages - 1) if consumers == 2 and not ping_pong and sums > 96 else 0,
            "registers": registers,
            "crowded": crowded,
        },
        headers=tuple(
            Header(f"{name}.h", "primitives/wgmma.h.j2", {"name": name, "inputs": INPUTS[multiplied], "n": n})
            for n, name in instructions.items()
        ),
    )
