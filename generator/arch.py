"""An architecture: what a GPU has, its instructions, and the parameter sets to expand.
src/runtime/arch.h repeats the three tables of numbers and flags."""

import re
from dataclasses import dataclass, fields
from pathlib import Path

from generator.arch_file import find_file, read_file
from generator.fields import Fields

TARGET_FORMS = {"cuda": (r"sm_\d{2,3}a?", "sm_90a"), "hip": (r"gfx[0-9a-f]+", "gfx942")}
KEYS = ("name", "extends", "platform", "target", "lanes", "tuned")
TABLES = ("has", "limits", "rates", "instructions", "loops")
MAX_NAME_LENGTH = 31  # gms_device_info holds it


@dataclass(frozen=True)
class Limits:
    shared_bytes_per_block: int
    shared_bytes_per_sm: int
    shared_bytes_reserved: int  # by the driver, for each block
    registers_per_sm: int
    threads_per_block: int
    threads_per_sm: int
    blocks_per_sm: int
    blocks_per_cluster: int


@dataclass(frozen=True)
class Rates:
    """Of a typical GPU of the kind. They guide selection until it is calibrated."""

    sms: int
    megahertz: int
    # The rest are for one SM in one clock.
    memory_bytes: int  # its share of the bandwidth of device memory
    f32_fma: int
    f64_fma: int
    f16_mma: int  # multiply-adds by warp-wide matrix instructions
    f64_mma: int


@dataclass(frozen=True)
class Capabilities:
    """Kernels see each as HAS_NAME. Where a primitive has no instruction, plain C stands in."""

    async_copy: bool
    load_matrices: bool
    bf16: bool  # conversions of pairs to 16-bit floats, and bf16 arithmetic
    fp8: bool  # conversions
    dependent_launch: bool
    wgmma: bool  # with TMA


@dataclass(frozen=True)
class Arch:
    name: str
    files: tuple[Path, ...]  # its own, then those that it extends
    platform: str  # picks the compiler, the primitives and the driver
    target: str  # the GPU that the compiler writes code for
    lanes: int
    tuned: bool  # its sets were chosen by measurement, so a kernel may not give up blocks for registers
    has: Capabilities
    limits: Limits
    rates: Rates
    instructions: Fields
    loops: Fields

    @property
    def path(self) -> Path:
        return self.files[0]

    def shared_bytes_for(self, blocks_per_sm: int) -> int:
        """What each block may have when this many share an SM."""
        share = self.limits.shared_bytes_per_sm // blocks_per_sm - self.limits.shared_bytes_reserved
        return min(share, self.limits.shared_bytes_per_block)


def keys_of(table: Fields, kind: type[Limits | Rates | Capabilities]) -> list[str]:
    keys = [field.name for field in fields(kind)]
    table.allow_only(keys)
    return keys


def read_counts(table: Fields, kind: type[Limits | Rates], may_be_zero: str) -> list[int]:
    return [
        0 if key == may_be_zero and table.get(key) == 0 else table.count(key) for key in keys_of(table, kind)
    ]


def read_name(top: Fields, path: Path) -> str:
    name = top.text("name", path.stem)
    top.require(
        re.fullmatch(r"[a-z][a-z0-9_]*", name) is not None and len(name) <= MAX_NAME_LENGTH,
        "name",
        f"must be up to {MAX_NAME_LENGTH} small letters, digits and underscores, like 'sm_90a'; "
        "without this key, it is the file's name",
    )
    return name


def load_arch(name_or_file: str) -> Arch:
    table, files = read_file(find_file(name_or_file, Path.cwd()))
    top = Fields(table, str(files[0]))
    top.allow_only([*KEYS, *TABLES])
    platform = top.choice("platform", TARGET_FORMS)
    form, example = TARGET_FORMS[platform]
    top.require(re.fullmatch(form, top.text("target")) is not None, "target", f"must be like '{example}'")
    top.require(top.count("lanes") in (32, 64), "lanes", "must be 32 or 64")
    has = top.table("has")
    return Arch(
        name=read_name(top, files[0]),
        files=tuple(dict.fromkeys(files)),
        platform=platform,
        target=top.text("target"),
        lanes=top.count("lanes"),
        tuned=top.flag("tuned"),
        has=Capabilities(*map(has.flag, keys_of(has, Capabilities))),
        limits=Limits(*read_counts(top.table("limits"), Limits, may_be_zero="shared_bytes_reserved")),
        rates=Rates(*read_counts(top.table("rates"), Rates, may_be_zero="f64_mma")),
        instructions=top.table("instructions"),
        loops=top.table("loops"),
    )
