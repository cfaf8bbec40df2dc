"""The small loop: large batches of tiny matrices, a group of whole ones for each block.

A `piece` is the part of a matrix of D that one thread computes, or one warp if there is an `instruction`.
A kernel takes any matrices that fit in shared memory; its tile is an m, n and k up to which all do.
"""

from generator.arch import Arch
from generator.fields import Fields
from generator.kernel import Kernel, dimensions
from generator.loop import Loop
from generator.mma import Fragment, Mma, find_mma

KEYS = ("piece", "instruction", "threads", "blocks_per_sm")
ELEMENT_BYTES = {"bf16": 2, "f16": 2, "f32": 4, "f64": 8, "cf32": 8, "cf64": 16}
TYPES = tuple(ELEMENT_BYTES)
CHUNK_BYTES = 16  # an mma stores elements of this size straight from its registers
MOST_SUM_BYTES = 256  # in one thread's registers
MOST_FUSED_BYTES = 48  # of a thread's sums: more leave no registers for a fused epilogue
SIDES = (64, 48, 32, 16)  # of the tile
LINE_PADDING = 64  # the most bytes that the runtime adds to a row or column


def has_uniform_steps(operand: Fragment) -> bool:
    """Whether a lane's elements are as far apart along k as every other lane's."""
    return all(
        k == operand.cells[lane, 0][1] + operand.cells[0, i][1] for (lane, i), (_, k) in operand.cells.items()
    )


def sum_columns(fields: Fields, mma: Mma) -> int:
    """How many columns of an instruction's sums each lane holds."""
    cells = mma.c.cells
    columns = len({cells[0, i][1] for i in range(mma.c.elements)})
    in_rows = all(
        cell == (cells[lane, i - i % columns][0], cells[lane, i % columns][1])
        for (lane, i), cell in cells.items()
    )
    fields.require(in_rows, "instruction", "a lane's sums must be whole rows of the same columns")
    uniform = has_uniform_steps(mma.a) and has_uniform_steps(mma.b)
    fields.require(uniform, "instruction", "every lane's operands must take the same steps along k")
    return columns


def largest_side(fields: Fields, element_sizes: list[int], shared_bytes: int) -> int:
    """`element_sizes` has the widest element of each operand that gets a buffer."""
    fitting = [
        n for n in SIDES if sum(n * (n * size + LINE_PADDING) for size in element_sizes) <= shared_bytes
    ]
    fields.require_room(bool(fitting), "types", f"matrices of {SIDES[-1]} rows do not fit in shared memory")
    return fitting[0]


def expand(fields: Fields, arch: Arch, type_name: str) -> Kernel:
    accumulator = "f32" if ELEMENT_BYTES[type_name] == 2 else type_name
    threads = fields.count("threads")
    fields.require(
        threads.bit_count() == 1 and threads >= arch.lanes,
        "threads",
        f"must be a power of two from {arch.lanes}",
    )

    rows, cols = piece = fields.shape("piece", 2)
    mma = find_mma(arch, fields, type_name.removeprefix("c")) if "instruction" in fields.values else None
    sum_cols = 1
    if mma:
        whole = rows % mma.shape[0] == 0 and cols % mma.shape[1] == 0
        fields.require(whole, "piece", f"must be a multiple of the instruction's {dimensions(mma.shape[:2])}")
        sum_cols = sum_columns(fields, mma)
        rows, cols = rows // mma.shape[0] * (mma.c.elements // sum_cols), cols // mma.shape[1] * sum_cols
    fits = rows * cols * ELEMENT_BYTES[accumulator] <= MOST_SUM_BYTES
    fields.require(fits, "piece", f"a thread's sums must fit in {MOST_SUM_BYTES} bytes")
    buffers_d = mma is None or ELEMENT_BYTES[type_name] < CHUNK_BYTES
    outputs = [ELEMENT_BYTES[accumulator]] * (2 if buffers_d else 1)
    side = largest_side(fields, [ELEMENT_BYTES[type_name]] * 2 + outputs, arch.shared_bytes_for(1))

    return Kernel(
        arch=arch.name,
        loop="small",
        label=f"{type_name}_{'mma' if mma else 'fma'}{dimensions(piece)}_t{threads}",
        type=type_name,
        accumulator=accumulator,
        threads=threads,
        blocks_per_sm=fields.count("blocks_per_sm"),
        shared_bytes=arch.shared_bytes_for(1),
        sized_at_launch=True,
        plain_only=type_name.startswith("c") or rows * cols * ELEMENT_BYTES[accumulator] > MOST_FUSED_BYTES,
        tile=(side, side, side),
        warp=piece,
        instruction=mma.shape if mma else (1, 1, 1),
        headers=(mma.header,) if mma else (),
        derived={
            "element_bytes": ELEMENT_BYTES[type_name],
            "thread_tile": (rows, cols),
            "buffers_d": buffers_d,
            "mma": mma,
            "sum_cols": sum_cols,
        },
    )


LOOP = Loop(KEYS, TYPES, expand)
