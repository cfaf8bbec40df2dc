"""The block that the wgmma, weights and wide loops share, as templates/kernel/wgmma/block.h lays it out."""

from dataclasses import dataclass

from generator.arch import Arch
from generator.fields import Fields
from generator.kernel import Header

WARPGROUP = 128
SLAB = 64  # the rows of one instruction
LINE_BYTES = 128  # one k block of one row
TMA_BOX_ROWS = 256
GROUP_GRAIN = 32  # as in templates/args/wgmma.h
STAGING_BYTES = 2 * SLAB * LINE_BYTES  # of one consumer
STAGE_BARRIER_BYTES = 16
CONSUMER_BARRIER_BYTES = 48
MAILBOX_BYTES = 8 * 48  # as in templates/kernel/wgmma/mailbox.h


@dataclass(frozen=True)
class Registers:
    """For each thread, after the producer has handed over what it does not need."""

    producer: int
    consumer: int


def split_registers(arch: Arch, consumers: int, *, crowded: bool = False, listed: bool = False) -> Registers:
    at_entry = arch.limits.registers_per_sm // ((consumers + 1) * WARPGROUP) // 8 * 8
    # In a list the producer also keeps what other kernels have as constants.
    producer = 72 if listed else 24 if crowded else 40 if consumers == 2 else 56
    return Registers(producer, (at_entry * (consumers + 1) - producer) // consumers // 8 * 8)


def block_bytes(stages: int, stage_bytes: int, consumers: int, *, grouped: bool = False) -> int:
    """All of a block's shared memory."""
    ring = stages * (stage_bytes + STAGE_BARRIER_BYTES)
    return ring + consumers * (STAGING_BYTES + CONSUMER_BARRIER_BYTES) + MAILBOX_BYTES * grouped


def read_role(fields: Fields) -> tuple[bool, bool]:
    """Whether the kernel is for groups, or for lists, in place of lone products."""
    grouped, listed = fields.flag("grouped"), fields.flag("listed")
    fields.require(not (grouped and listed), "listed", "a kernel runs groups or lists, but not both")
    return grouped, listed


def check_cluster(fields: Fields, tile: tuple[int, ...], cluster: tuple[int, ...]) -> None:
    fields.require(all(blocks in (1, 2, 4) for blocks in cluster), "cluster", "each side must be 1, 2 or 4")
    for rows, sharers in ((tile[0], cluster[1]), (tile[1], cluster[0])):
        fields.require(rows % (8 * sharers) == 0, "cluster", "each block must load a multiple of 8 rows")
        fields.require(
            rows // sharers <= TMA_BOX_ROWS, "tile", "a block loads at most 256 rows of an operand"
        )


def wgmma_from_registers(type_name: str, n: int) -> Header:
    """The instruction that takes A from registers. The function has its header's name."""
    name = f"wgmma_registers_{type_name}_n{n}"
    return Header(f"{name}.h", "primitives/wgmma_registers.h.j2", {"name": name, "type": type_name, "n": n})
