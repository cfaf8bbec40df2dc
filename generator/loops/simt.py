"""The loop of plain multiply-adds, which takes every problem."""

from generator.arch import Arch
from generator.fields import Fields
from generator.kernel import NUMBER_BYTES, Kernel, dimensions
from generator.loop import Loop

KEYS = ("tile", "warp", "stages", "blocks_per_sm", "unroll")
# "anyT" decodes every input type that is summed in T. A plain name copies that one type, which is quicker.
TYPES = ("anyf32", "anys32", "anycf32", "anycf64", "f32", "f64")

LANES = (8, 4)  # how a warp's lanes cover its tile
VECTOR_BYTES = 16
LARGE_WARP_TILE = 4096  # its products take longer than a trip to memory


def check_shapes(fields: Fields, tile: tuple[int, ...], warp: tuple[int, ...], number_bytes: int) -> int:
    """Returns the number of threads."""
    fields.require(all(side.bit_count() == 1 for side in tile), "tile", "each size must be a power of two")
    fields.require(tile[0] % warp[0] == 0 and tile[1] % warp[1] == 0, "warp", "must divide the tile")
    least = [lanes * VECTOR_BYTES // number_bytes for lanes in LANES]
    fields.require(warp[0] >= least[0] and warp[1] >= least[1], "warp", f"must be at least {least}")
    threads = 32 * (tile[0] // warp[0]) * (tile[1] // warp[1])
    fields.require(threads >= max(tile), "tile", f"no size may exceed the block's {threads} threads")
    return threads


def expand(fields: Fields, arch: Arch, type_name: str) -> Kernel:
    accumulator = type_name.removeprefix("any")
    copies = accumulator == type_name
    number_bytes = NUMBER_BYTES[accumulator]
    vector = VECTOR_BYTES // number_bytes

    tile, warp = fields.shape("tile", 3), fields.shape("warp", 2)
    threads = check_shapes(fields, tile, warp, number_bytes)
    least = threads * (vector if copies else 1)
    fields.require(min(tile[:2]) * tile[2] >= least, "tile", f"a k block of A or B needs {least} elements")
    stages = fields.count("stages", 2)
    fields.require(stages >= 2, "stages", "must be at least 2")
    fields.require(copies or stages == 2, "stages", f"must be 2 for {type_name}, which loads into registers")
    unroll = fields.count("unroll", tile[2])
    fields.require(tile[2] % unroll == 0, "unroll", "must divide the tile's k")

    stage_numbers = tile[2] * (tile[0] + tile[1] + 2 * vector)
    sum_numbers = tile[0] * (tile[1] + 1)
    return Kernel(
        arch=arch.name,
        loop="simt",
        label=f"{type_name}_{dimensions(tile)}_w{dimensions(warp)}_s{stages}"
        + (f"_u{unroll}" if unroll < tile[2] else ""),
        type=type_name if copies else None,
        accumulator=accumulator,
        tile=tile,
        warp=warp,
        stages=stages,
        threads=threads,
        blocks_per_sm=fields.count("blocks_per_sm", 1),
        shared_bytes=max(stages * stage_numbers, sum_numbers) * number_bytes,
        derived={
            "copies": copies,
            "copies_b_late": copies and stages > 2 and warp[0] * warp[1] >= LARGE_WARP_TILE,
            "unrolled_k": unroll,
            "scaled": type_name in ("anyf32", "anys32"),
            "narrower_outputs": type_name in ("anyf32", "anycf32"),
        },
    )


LOOP = Loop(KEYS, TYPES, expand)
