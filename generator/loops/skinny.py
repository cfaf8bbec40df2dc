"""The skinny loop: streams A once against a narrow B, from any address and strides."""

from generator.arch import Arch
from generator.fields import Fields
from generator.kernel import Kernel, dimensions
from generator.loop import Loop
from generator.mma import Fragment, Mma, find_mma

KEYS = ("schedule", "tile", "warp", "instruction", "stages", "threads", "blocks_per_sm")
TYPES = ("bf16", "f16")
SCHEDULES = ("staged", "direct")

VECTOR = 8  # elements in the 16 bytes that a thread copies at once


def is_made_of_matrices(fragment: Fragment) -> bool:
    """Whether each register is an 8x8 matrix, spread over the lanes as load_matrices spreads it."""
    for (lane, i), cell in fragment.cells.items():
        row, k = fragment.cells[0, i - i % 2]
        if cell != (row + lane // 4, k + lane % 4 * 2 + i % 2):
            return False
    return True


def is_made_of_runs(mma: Mma) -> bool:
    """Whether each lane has one aligned run of consecutive k, of one row, and the same in A and B."""
    run = mma.a.elements
    return (
        mma.a.cells == mma.b.cells
        and run in (4, 8, 16)
        and all(
            (row, k) == (lane % mma.shape[0], mma.a.cells[lane, 0][1] // run * run + i)
            for (lane, i), (row, k) in mma.a.cells.items()
        )
    )


def describe_lanes(fields: Fields, mma: Mma) -> dict[str, int]:
    if is_made_of_runs(mma):
        return {"row_elements": mma.a.elements, "lane_run": mma.a.elements}
    loadable = is_made_of_matrices(mma.a) and is_made_of_matrices(mma.b)
    fields.require(
        loadable and (mma.a.registers, mma.b.registers) == (4, 2),
        "instruction",
        "A must be four, and B two, of the 8x8 matrices that load_matrices reads; "
        "or each lane must hold one run of 4, 8 or 16 k",
    )
    return {"row_elements": 4, "lane_run": 2}


def check_stages(fields: Fields, mma: Mma, tile: tuple[int, ...], stages: int, threads: int) -> None:
    fields.require(stages >= 2, "stages", "a staged kernel needs at least 2")
    least = VECTOR * threads
    fields.require(
        min(tile[:2]) * tile[2] >= least, "tile", f"each operand's stage must hold {least} elements"
    )
    fields.require(
        max(tile) <= min(threads, VECTOR * mma.lanes),
        "tile",
        f"no size may exceed the threads, or the {VECTOR * mma.lanes} elements that a warp copies at once",
    )


def count_slices(fields: Fields, mma: Mma, tile: tuple[int, ...], warp: tuple[int, ...], threads: int) -> int:
    """The warps that the tile's rows and columns leave over share its k."""
    fields.require(
        all(
            size % part == 0 and part % least == 0
            for size, part, least in zip(tile, warp, mma.shape[:2], strict=False)
        ),
        "warp",
        "must divide the tile, and be a multiple of the instruction",
    )
    fields.require(max(tile[:2]) <= threads, "tile", "its rows and columns may not exceed the threads")
    slice_threads = tile[0] // warp[0] * (tile[1] // warp[1]) * mma.lanes
    fields.require(
        threads >= slice_threads,
        "warp",
        f"needs at least {slice_threads} threads for this tile",
    )
    slices = threads // slice_threads
    least = 2 * mma.shape[2] * slices
    fields.require(
        tile[2] >= least,
        "tile",
        f"k must be at least {least}, to share among {slices} warps",
    )
    return slices


def stage_bytes(tile: tuple[int, ...]) -> int:
    """In the operand order that pads most: each line has a spare vector."""
    m, n, k = tile
    return sum(2 * (rows * k + VECTOR * max(rows, k)) for rows in (m, n))


def sums_bytes(tile: tuple[int, ...], slices: int) -> int:
    m, n, _ = tile
    return slices * 4 * (m * n + 4 * max(2 * m, n))


def expand(fields: Fields, arch: Arch, type_name: str) -> Kernel:
    schedule = fields.choice("schedule", SCHEDULES)
    tile, warp = fields.shape("tile", 3), fields.shape("warp", 2)
    stages, threads = fields.count("stages"), fields.count("threads")
    fields.require(all(size.bit_count() == 1 for size in tile), "tile", "each size must be a power of two")
    fields.require(threads.bit_count() == 1, "threads", "must be a power of two")
    mma = find_mma(arch, fields, type_name)
    lanes = describe_lanes(fields, mma)
    slices = count_slices(fields, mma, tile, warp, threads)
    shared_bytes = sums_bytes(tile, slices)
    if schedule == "staged":
        check_stages(fields, mma, tile, stages, threads)
        shared_bytes = max(shared_bytes, stages * stage_bytes(tile))
    warp_shape = dimensions((*warp, tile[2] // slices))
    return Kernel(
        arch=arch.name,
        loop="skinny",
        label=f"{type_name}_{dimensions(tile)}_w{warp_shape}_s{stages}_{schedule}",
        type=type_name,
        accumulator=mma.accumulator,
        threads=threads,
        shared_bytes=shared_bytes,
        blocks_per_sm=fields.count("blocks_per_sm"),
        plain_only=tile[0] * tile[1] >= 128 * 64 and fields.count("blocks_per_sm") > 1,
        tile=tile,
        warp=warp,
        instruction=(1, 1, 1) if mma.emulated else mma.shape,
        stages=stages,
        schedule=schedule,
        derived={"mma": mma, "k_slices": slices, **lanes},
        headers=(mma.header,),
    )


LOOP = Loop(KEYS, TYPES, expand)
