"""One kernel, as a loop's module describes it to the templates and the registry."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

NUMBER_BYTES = {"f32": 4, "s32": 4, "f64": 8, "cf32": 8, "cf64": 16}  # of each type of accumulator


def dimensions(shape: Iterable[int]) -> str:
    return "x".join(map(str, shape))


def tags(**values: int | bool) -> str:
    """The optional end of a label: `_NAME` for a flag that is set, and `_NAMEn` for a count above 1."""
    return "".join(
        f"_{name}" if value is True else f"_{name}{value}" if value > 1 else ""
        for name, value in values.items()
    )


@dataclass(frozen=True)
class Header:
    """A header that kernels share, expanded from a template."""

    name: str
    template: str
    values: Mapping[str, object]

    @property
    def stem(self) -> str:
        return self.name.removesuffix(".h")


@dataclass(frozen=True, kw_only=True)
class Kernel:
    arch: str
    loop: str  # names templates/LOOP.cu.j2, and gms_LOOP_loop if `is_gemm`
    label: str  # the rest of the name: spells out the type and the parameters
    threads: int
    shared_bytes: int = 0  # the most that a launch asks for
    blocks_per_sm: int = 1
    sized_at_launch: bool = False  # a launch may take more than its share, and so lower `blocks_per_sm`
    is_gemm: bool = True
    grouped: bool = False  # it runs only grouped products, which its loop's other kernels cannot
    plain_only: bool = False  # it cannot take a fused epilogue
    listed: bool = False  # it runs a list of products in one launch
    type: str | None = None  # of A and B; None if it takes every type with this accumulator
    accumulator: str | None = None
    listed_type: str = ""  # the name in its set's `types`
    pack: str = ""  # the kernel pack that it is part of
    math: str = "default"  # or the mode that a problem must ask for: "fast" or "tf32"
    portable: bool = True  # later GPUs have its instructions too
    tile: tuple[int, ...] = (0, 0, 0)
    warp: tuple[int, ...] = (0, 0)
    instruction: tuple[int, ...] = (1, 1, 1)
    cluster: tuple[int, ...] = (1, 1)
    stages: int = 1
    schedule: str = ""
    derived: Mapping[str, object] = field(default_factory=dict)  # more values for the template
    headers: tuple[Header, ...] = ()

    @property
    def name(self) -> str:
        return f"{self.arch}_{self.loop}_{self.label}" + (f"_{self.pack}" if self.pack else "")
