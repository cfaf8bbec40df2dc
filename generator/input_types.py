"""The types of A and B that a user may ask for, and which kernels multiply them."""

from collections.abc import Collection

from generator.fields import SpecError, nearest

# "weights" stands for quantised weights, packed or not, times f16 or bf16.
ACCUMULATORS = {
    **dict.fromkeys(("bf16", "f16", "f32", "e4m3", "e5m2", "e4m3fnuz", "e5m2fnuz", "fp8", "weights"), "f32"),
    **dict.fromkeys(("s8", "u8", "int8", "s4", "u4", "int4", "b1"), "s32"),
    "f64": "f64",
    "cf16": "cf32",
    "cf32": "cf32",
    "cf64": "cf64",
}
FOUR_BITS = ("int4", "s4", "u4")
# What the names in a loop's `types` serve, where that is more than themselves.
SERVED = {
    "fp8": ("fp8", "e4m3", "e5m2"),
    "fp8_fnuz": ("fp8", "e4m3fnuz", "e5m2fnuz"),
    "int8": ("int8", "s8", "u8", *FOUR_BITS),
    "int4": FOUR_BITS,
    "tf32": ("f32",),
    "f32fast": ("f32",),
}
WEIGHTS_LOOPS = ("weights", "records")


def check_types(names: Collection[str], flag: str) -> None:
    for name in names:
        if name not in ACCUMULATORS:
            raise SpecError(f"{flag}: no type '{name}': {nearest(name, ACCUMULATORS)}")


def serves(loop: str, listed_type: str, wanted: Collection[str]) -> bool:
    """Whether a loop's kernels for one name of its `types` multiply any of the wanted types."""
    if loop in WEIGHTS_LOOPS:
        return "weights" in wanted
    if listed_type.startswith("any"):
        return any(ACCUMULATORS[name] == listed_type.removeprefix("any") for name in wanted)
    return any(name in wanted for name in SERVED.get(listed_type, (listed_type,)))
