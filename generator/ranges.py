"""From a pack's parameter ranges to every parameter set that they stand for."""

import itertools
import math
import re
from collections.abc import Iterator
from typing import Any

from generator.fields import Fields

SHAPES = ("tile", "warp", "instruction", "cluster", "piece")
TILE_SIDES = ("m", "n", "k")
MOST_SETS = 100_000
RANGE = re.compile(r"\s*(\d+)\s*(?::\s*(\d+)\s*(?::\s*(\d+)\s*)?)?", re.ASCII)


def require_few(fields: Fields, key: str, count: int) -> None:
    fields.require(count <= MOST_SETS, key, f"makes {count} combinations; the most is {MOST_SETS}")


def values_of(fields: Fields, key: str, value: Any) -> list[Any]:
    """A string that starts with a digit is a comma list of N and FIRST:LAST[:STEP]."""
    if not isinstance(value, str) or not value.strip()[:1].isdigit():
        return [value]
    numbers: list[int] = []
    for item in value.split(","):
        match = RANGE.fullmatch(item)
        if not match:
            fields.refuse(key, f"'{item}' must be a number, or FIRST:LAST[:STEP]")
        first, last, step = int(match[1]), int(match[2] or match[1]), int(match[3] or 1)
        fields.require(first <= last and step > 0, key, f"'{item}' must count upwards")
        require_few(fields, key, (last - first) // step + 1)
        numbers += range(first, last + 1, step)
    return numbers


def shapes_of(fields: Fields, key: str, shape: list[Any]) -> list[list[Any]]:
    sides = [values_of(fields, key, side) for side in shape]
    require_few(fields, key, math.prod(map(len, sides)))
    return [list(chosen) for chosen in itertools.product(*sides)]


def alternatives(fields: Fields, key: str) -> list[Any]:
    """A list holds alternatives, unless it is one shape."""
    value = fields.values[key]
    fields.require(value != [], key, "must not be empty")
    if key not in SHAPES:
        return [
            one
            for item in (value if isinstance(value, list) else [value])
            for one in values_of(fields, key, item)
        ]
    fields.require(isinstance(value, list), key, "must be a list of sizes, or a list of such lists")
    shapes = value if all(isinstance(item, list) for item in value) else [value]
    return [one for shape in shapes for one in shapes_of(fields, key, shape)]


def with_tile_sides(values: dict[str, Any]) -> dict[str, Any]:
    """In the other shapes, "m", "n" and "k" stand for the tile's."""
    sides = dict(zip(TILE_SIDES, values.get("tile", ()), strict=False))
    return {
        key: [sides.get(side, side) if isinstance(side, str) else side for side in value]
        if key in SHAPES
        else value
        for key, value in values.items()
    }


def combinations(fields: Fields) -> Iterator[Fields]:
    choices = {key: alternatives(fields, key) for key in fields.values if key != "types"}
    require_few(fields, "the set", math.prod(map(len, choices.values())))
    for chosen in itertools.product(*choices.values()):
        yield Fields(with_tile_sides(dict(zip(choices, chosen, strict=True))), fields.where)
