"""The portable loop for packed int4 and int8 weights. It takes a matrix instruction if the architecture
has one whose A fragments lie as the records do, and plain multiply-adds otherwise."""

from generator.arch import Arch
from generator.fields import Fields, LimitError
from generator.kernel import Kernel, dimensions
from generator.loop import Loop
from generator.loops.packed_weights import BAND_ROWS, record_room, weight_bits
from generator.mma import Mma, find_mma

KEYS = ("tile", "stages", "blocks_per_sm")
TYPES = ("bf16", "f16")

THREADS = 2 * BAND_ROWS  # as a record is laid out
VECTOR_BYTES = 16


def lies_as_records(mma: Mma) -> bool:
    def k_of(lane: int, i: int, register: int) -> int:
        return register * 8 + lane % 4 * 2 + i % 2

    return all(
        cell == (lane // 4 + i // 2 % 2 * 8, k_of(lane, i, i // 4)) for (lane, i), cell in mma.a.cells.items()
    ) and all(cell == (lane // 4, k_of(lane, i, i // 2)) for (lane, i), cell in mma.b.cells.items())


def find_instruction(arch: Arch, fields: Fields, type_name: str) -> Mma | None:
    """It does not depend on the set, so that every tile adds in the same order."""
    for k in (16, 8):
        try:
            mma = find_mma(arch, Fields({"instruction": [16, 8, k]}, fields.where), type_name)
        except LimitError:
            continue
        if not mma.emulated and lies_as_records(mma):
            return mma
    return None


def expand(fields: Fields, arch: Arch, type_name: str) -> Kernel:
    m, n, k = tile = fields.shape("tile", 3)
    stages, blocks_per_sm = fields.count("stages"), fields.count("blocks_per_sm", 1)
    fields.require(m == BAND_ROWS, "tile", f"m must be {BAND_ROWS}: one band")
    fields.require(n % 8 == 0, "tile", "n must be a multiple of 8")
    bits = weight_bits(fields, k)
    fields.require(stages >= 2, "stages", "one stage must load while another multiplies")
    mma = find_instruction(arch, fields, type_name)
    most_n = 128 if mma else 32
    fields.require_room(n <= most_n, "tile", f"registers hold the sums of at most n = {most_n}")

    stage_bytes = record_room(k) + n * (2 * k + VECTOR_BYTES)
    return Kernel(
        arch=arch.name,
        loop="records",
        label=f"{type_name}_int{bits}_{dimensions(tile)}_s{stages}",
        type=type_name,
        accumulator="f32",
        tile=tile,
        warp=(arch.lanes // 2, n),
        instruction=mma.shape if mma else (1, 1, 1),
        stages=stages,
        threads=THREADS,
        blocks_per_sm=blocks_per_sm,
        shared_bytes=max(stages * stage_bytes, 4 * m * n + VECTOR_BYTES * max(m, n)),
        derived={"mma": mma, "bits": bits, "record_room": record_room(k)},
        headers=(mma.header,) if mma else (),
    )


LOOP = Loop(KEYS, TYPES, expand)
