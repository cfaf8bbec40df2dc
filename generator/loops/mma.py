"""The mma loop: a ring of stages in shared memory, and any warp-wide matrix instruction."""

from generator.arch import Arch
from generator.fields import Fields
from generator.kernel import NUMBER_BYTES, Kernel, dimensions, tags
from generator.loop import Loop
from generator.mma import OPERANDS, Fragment, Mma, find_mma

KEYS = ("tile", "warp", "instruction", "stages", "slices", "blocks_per_sm", "padded", "math")
TYPES = (*OPERANDS, "cf64")

CHUNK_BYTES = 16  # what a thread copies at once, and the padding of a line that has any
MOST_IN_PLACE_SUM_BYTES = 256  # in a thread; more leave no registers for any strides, or for groups


def check_maps(fields: Fields, mma: Mma) -> None:
    """A kernel finds an element's address from a part for the lane and a constant one for the element."""
    for name, fragment in {"a": mma.a, "b": mma.b, "c": mma.c}.items():
        cells = fragment.cells
        apart = all(
            cell[axis] == cells[lane, 0][axis] + cells[0, i][axis] == cells[lane, 0][axis] ^ cells[0, i][axis]
            for (lane, i), cell in cells.items()
            for axis in range(2)
        )
        fields.require(apart, "instruction", f"in the map of {name}, lane and i must set different bits")


def run_bytes(fields: Fields, operand: Fragment, bits: int) -> int:
    """The widest load whose elements are neighbours along k, in every part of every lane's fragment."""

    def has_runs(length: int) -> bool:
        return operand.elements % length == 0 and all(
            k % length == i % length and (side, k - i % length) == operand.cells[lane, i - i % length]
            for (lane, i), (side, k) in operand.cells.items()
        )

    widths = [size for size in (16, 8, 4) if 8 * size >= bits and has_runs(8 * size // bits)]
    fields.require(bool(widths), "instruction", "a register of A or B must hold neighbours along k")
    return widths[0]


def is_made_of_matrices(operand: Fragment, bits: int, fragments: int) -> bool:
    """Whether each register is an 8x8 matrix as load_matrices reads it, and they come in fours."""
    if bits > 32 or operand.registers not in (1, 2, 4) or fragments * operand.registers % 4:
        return False
    per_word = 32 // bits
    return all(
        operand.cells[lane, 0] == (lane // 4, lane % 4 * per_word) for lane, _ in operand.cells
    ) and all(operand.cells[0, i][1] % (4 * per_word) == i % per_word for i in range(operand.elements))


def fills_sectors(mma: Mma) -> bool:
    """Whether the lanes' first sums make up whole columns of four, which is 32 bytes of f64."""
    cells = {mma.c.cells[lane, 0] for lane in range(mma.lanes)}
    return all((row ^ other, col) in cells for row, col in cells for other in range(4))


def check_copies(fields: Fields, lines: int, line_bytes: int, threads: int) -> None:
    chunks = line_bytes // CHUNK_BYTES
    fields.require(
        line_bytes % CHUNK_BYTES == 0 and lines * (chunks & -chunks) % threads == 0,
        "tile",
        f"{threads} threads cannot share {lines} lines of {line_bytes} bytes evenly, {CHUNK_BYTES} at a time",
    )


def count_threads(fields: Fields, mma: Mma, tile: tuple[int, ...], warp: tuple[int, ...], slices: int) -> int:
    fits = all(tile[i] % warp[i] == 0 and warp[i] % mma.shape[i] == 0 for i in range(2))
    fields.require(fits, "warp", "must divide the tile, and be a multiple of the instruction")
    warps = tile[0] // warp[0] * (tile[1] // warp[1])
    fields.require(warps.bit_count() == 1, "warp", "the tile must hold a power of two of them")
    fields.require(slices.bit_count() == 1, "slices", "must be a power of two")
    least = 2 * slices * mma.shape[2]
    fields.require(
        tile[2].bit_count() == 1 and tile[2] >= least, "tile", f"k must be {least} times a power of two"
    )
    return mma.lanes * warps * slices


def plan_slabs(
    tile: tuple[int, ...], fragments: int, sum_bytes: int, slices: int, room: int
) -> tuple[int, int]:
    """Sums leave through shared memory, in the fewest slabs of rows that fit: their number and size."""
    sizes = {
        slabs: slices * (rows * tile[1] * sum_bytes + max(rows, tile[1]) * CHUNK_BYTES)
        for slabs in range(1, fragments + 1)
        if fragments % slabs == 0 and (rows := tile[0] // slabs)
    }
    slabs = next((slabs for slabs, size in sizes.items() if size <= room), fragments)
    return slabs, sizes[slabs]


def schedule_of(mma: Mma, in_place: bool) -> str:
    """What the runtime must know about a kernel, beyond its type and shapes."""
    traits = {
        "in_place": in_place,  # it reads operands of any strides
        "wmma": mma.wmma,
        "signed": len(mma.forms) < len(mma.element.formats),  # it has only the first format
        "xor": mma.type == "b1_xor",
    }
    return next((name for name, holds in traits.items() if holds), "")


def expand(fields: Fields, arch: Arch, type_name: str) -> Kernel:
    is_complex = type_name == "cf64"
    mma = find_mma(arch, fields, "f64" if is_complex else type_name)
    check_maps(fields, mma)
    bits = mma.element.bits * (2 if is_complex else 1)
    accumulator = type_name if is_complex else mma.accumulator
    fast = fields.choice("math", ("default", "fast"), "default") == "fast"
    fields.require(not fast or is_complex or mma.promote, "math", f"{type_name} has no faster method")

    tile, warp, slices = fields.shape("tile", 3), fields.shape("warp", 2), fields.count("slices", 1)
    threads = count_threads(fields, mma, tile, warp, slices)
    fields.require(slices == 1 or bits > 1, "slices", "must be 1 for bits")
    stages = fields.count("stages")
    fields.require(stages >= 2, "stages", "must be at least 2")
    fields.require_room(stages == 2 or arch.has.async_copy, "stages", "must be 2 without has.async_copy")

    padded = fields.flag("padded")
    fields.require(not padded or bits == 64, "padded", "is only for f64")
    padding = 2 * CHUNK_BYTES if padded else CHUNK_BYTES if mma.wmma else 0  # WMMA's loads know no swizzle
    operand_bytes = []
    for rows in tile[:2]:
        orders = [(rows, tile[2] * bits // 8)] + [(tile[2], rows * bits // 8)] * (bits >= 16)
        for lines, line_bytes in orders:
            check_copies(fields, lines, line_bytes, threads)
        operand_bytes.append(max(lines * (line_bytes + padding) for lines, line_bytes in orders))
    ring_bytes = stages * sum(operand_bytes)
    fragments = [warp[i] // mma.shape[i] for i in range(2)]
    slabs, slab_bytes = plan_slabs(tile, fragments[0], NUMBER_BYTES[accumulator], slices, ring_bytes)

    in_place = bits >= 64 and warp[0] * warp[1] * bits // 8 <= mma.lanes * MOST_IN_PLACE_SUM_BYTES
    blocks_per_sm = fields.count("blocks_per_sm", 1)
    return Kernel(
        arch=arch.name,
        loop="mma",
        label=f"{type_name}_{dimensions(tile)}_w{dimensions(warp)}_i{dimensions(mma.shape)}_s{stages}"
        + tags(k=slices, b=blocks_per_sm, padded=padded, wmma=mma.wmma, fast=fast),
        type=type_name if is_complex else mma.element.formats[0],
        accumulator=accumulator,
        math="tf32" if type_name == "tf32" else "fast" if fast else "default",
        tile=tile,
        warp=warp,
        instruction=mma.shape,
        stages=stages,
        schedule=schedule_of(mma, in_place),
        threads=threads,
        blocks_per_sm=blocks_per_sm,
        shared_bytes=max(ring_bytes, slab_bytes),
        headers=(mma.header,),
        derived={
            "mma": mma,
            "bits": bits,
            "stores_directly": bits >= 64 and slices == 1 and fills_sectors(mma),
            "padding": padding,
            "in_place": in_place,
            "slices": slices,
            "slabs": slabs,
            "operand_bytes": operand_bytes,
            "run_bytes": [run_bytes(fields, operand, mma.element.bits) for operand in (mma.a, mma.b)],
            "in_matrices": [
                arch.has.load_matrices and is_made_of_matrices(operand, bits, count)
                for operand, count in zip((mma.a, mma.b), fragments, strict=True)
            ],
            "products": ("three" if fast else "four") if is_complex else "real",
            "promotes": mma.promote and not fast,
        },
    )


LOOP = Loop(KEYS, TYPES, expand)
